"""Prepares to decompress a LAZ file. lazrs allocates what its chunks claim, and ends the process if it cannot."""

from pathlib import Path

import laspy
import lazrs

from surfrbf.io.formats.panics import catching_panics
from surfrbf.io.records import map_file

# In LASzip's record: the number of the first compressor, which has no chunks, and the place of the chunks' size.
_UNCHUNKED, _CHUNK_SIZE = b"\1\0", slice(12, 16)
_ONE_CHUNK = (2**32 - 2).to_bytes(4, "little")  # The largest size: one more means that the sizes vary.
_LARGEST_PARALLEL = 500_000  # Points in a chunk, ten times the usual. The threads decompress each chunk whole.
_OFFSET_BYTES, _AT_THE_END = 8, -1  # Of the table's offset, which precedes the points or else ends the file.


def prepare_chunks(reader: laspy.LasReader, path: Path) -> None:
    """Choose the decompressor, before any point is read. Raises ValueError if the table of chunks is impossible."""
    for record in reader.header.vlrs.get("LasZipVlr") if reader.header.point_count else ():
        if record.record_data.startswith(_UNCHUNKED):  # Its size of 0 would make lazrs look for a table.
            data = bytearray(record.record_data)
            data[_CHUNK_SIZE] = _ONE_CHUNK
            record.record_data, reader.laz_backend = bytes(data), laspy.LazBackend.Lazrs
        elif _largest_chunk(path, reader.header.offset_to_point_data, record.record_data) > _LARGEST_PARALLEL:
            reader.laz_backend = laspy.LazBackend.Lazrs


def _largest_chunk(path: Path, start: int, description: bytes) -> int:
    """In points, or 0 if there is no table, which lazrs deals with."""
    data = map_file(path)
    offset = int.from_bytes(data[start : start + _OFFSET_BYTES], "little", signed=True)
    if offset == _AT_THE_END:
        offset = int.from_bytes(data[-_OFFSET_BYTES:], "little", signed=True)
    if not start < offset < len(data):
        return 0
    if int.from_bytes(data[offset + 4 : offset + 8], "little") > len(data):  # The count follows a version.
        raise ValueError("it claims more chunks than it has bytes")
    with path.open("rb") as stream, catching_panics():
        stream.seek(start)
        table = lazrs.read_chunk_table(stream, lazrs.LazVlr(description))
    if sum(size for _, size in table) > len(data):
        raise ValueError("its chunks claim more bytes than it has")
    return max((points for points, _ in table), default=0)
