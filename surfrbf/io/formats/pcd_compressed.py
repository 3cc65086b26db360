"""The data of a compressed PCD file: two lengths, then one LZF block that holds field after field."""

import mmap
from collections.abc import Iterator
from copy import copy

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.arrays import Bytes, slices
from surfrbf.errors import InputError
from surfrbf.io.records import view_records

# Bytes that are decompressed at once, which spares a small file the import of the compiler.
LARGEST_WHOLE = 32 << 20

Fields = dict[int, NDArray]


def compressed_fields(
    data: mmap.mmap, offset: int, dtype: np.dtype, count: int, wanted: list[int], size: int
) -> Iterator[Fields]:
    """The first value of each wanted field, for `size` points at a time."""
    packed_size, full_size = view_records(data, offset, np.dtype("<u4"), 2, "block lengths").tolist()
    if full_size != count * dtype.itemsize:
        raise InputError(f"the header promises {count:,} points, but the data hold {full_size // dtype.itemsize:,}")
    block = view_records(data, offset + 8, np.dtype("u1"), packed_size, "compressed bytes")
    types = [dtype[name] for name in dtype.names or ()]
    try:
        if count:
            yield from (_at_once if full_size <= LARGEST_WHOLE else _streamed)(block, types, count, wanted, size)
    except ValueError as error:
        raise InputError("its compressed data are damaged") from error


def _at_once(block: Bytes, types: list[np.dtype], count: int, wanted: list[int], size: int) -> Iterator[Fields]:
    import lzf

    starts = np.cumsum([0, *(count * kind.itemsize for kind in types)]).tolist()
    raw = lzf.decompress(block.tobytes(), starts[-1])
    if raw is None or len(raw) != starts[-1]:
        raise ValueError("the block has another length")
    for rows in slices(count, size):
        yield {index: np.frombuffer(raw, types[index], count, starts[index])[rows, 0] for index in wanted}


def _streamed(block: Bytes, types: list[np.dtype], count: int, wanted: list[int], size: int) -> Iterator[Fields]:
    """One pass finds where each field starts. From there, each is decompressed in step with the others."""
    from surfrbf.io.formats.lzf_stream import LzfStream

    stream, fields = LzfStream(block), []
    for kind in types:
        fields.append(copy(stream))
        stream.skip(count * kind.itemsize)
    if not stream.is_at_end:
        raise ValueError("the block goes on")
    for rows in slices(count, size):
        raw = {index: fields[index].take((rows.stop - rows.start) * types[index].itemsize) for index in wanted}
        yield {index: np.frombuffer(values.data, types[index])[:, 0] for index, values in raw.items()}
