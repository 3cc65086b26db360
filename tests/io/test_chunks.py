"""A file read in chunks gives what it gives whole, in bounded memory."""

import tracemalloc

import lzf
import numpy as np
import pypcd4
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from survey_files import cartesian, write_e57_fields, write_las

from surfrbf.io import read_cloud
from surfrbf.io.clouds import expected_points, read_chunks
from surfrbf.io.formats.lzf_stream import LzfStream
from surfrbf.io.merge import merge_clouds

PTX_HEADER = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"
NAMES = ["x", "y", "z", "red", "green", "blue"]
TEXTS = {
    "a.xyz": ("", "{} {} {} {} {} {}"),
    "a.csv": (",".join(NAMES) + "\n", "{},{},{},{},{},{}"),
    "a.ptx": ("1\n{}\n" + PTX_HEADER, "{} {} {} 0.5 {} {} {}"),
    "a.obj": ("", "v {} {} {} {} {} {}\nvn 0 0 1"),
    "a.off": ("COFF\n{} 0 0\n", "{} {} {} {} {} {}"),
    "a.ply": (
        "ply\nformat ascii 1.0\nelement vertex {}\n" + "".join(f"property float {n}\n" for n in NAMES) + "end_header\n",
        "{} {} {} {} {} {}",
    ),
}
COUNTED = ["a.laz", "a.e57", "ascii.pcd", "binary.pcd", "binary_compressed.pcd"]
SEEDED = settings(derandomize=True, deadline=None, max_examples=60, database=None)


@pytest.fixture(autouse=True)
def streamed(monkeypatch):
    monkeypatch.setattr("surfrbf.io.formats.pcd_compressed.LARGEST_WHOLE", 0)


def write(path, count):
    """Only the last point shows that the colors are not fractions, and that the origin is near."""
    rows = np.column_stack([500 + np.random.default_rng(0).random((count, 3)).round(3), np.ones((count, 3))])
    rows[-1] = 1, 1, 1, 200, 100, 50
    if path.name in TEXTS:
        header, row = TEXTS[path.name]
        path.write_text(header.format(count) + "".join(row.format(*values) + "\n" for values in rows.tolist()))
    elif path.suffix == ".pcd":
        pypcd4.PointCloud.from_points(rows, NAMES, [np.float64] * 6).save(path, pypcd4.Encoding(path.stem))
    elif path.suffix == ".laz":
        write_las(path, rows[:, :3], **dict(zip(NAMES[3:], rows[:, 3:].T.astype(np.uint16), strict=True)))
    else:
        colors = dict(zip(["colorRed", "colorGreen", "colorBlue"], rows[:, 3:].T, strict=True))
        write_e57_fields(path, cartesian(rows[:, :3]) | colors | {"rowIndex": np.zeros(count)})
    return rows


@pytest.mark.parametrize("name", [*TEXTS, *COUNTED])
def test_chunks_are_the_whole(tmp_path, name):
    rows = write(path := tmp_path / name, 100)
    chunks, whole = list(read_chunks([path], None, 7)), read_cloud(path)
    assert max(len(chunk.points) for chunk in chunks) <= 7
    np.testing.assert_equal(merge_clouds(chunks).columns, whole.columns)
    np.testing.assert_allclose(np.hstack([whole.points, whole.colors]), rows, atol=1e-4)
    assert (whole.viewpoints is not None) == (name in ("a.ptx", "a.e57"))


@pytest.mark.parametrize("name", COUNTED)
def test_count_is_the_headers(tmp_path, name):
    write(tmp_path / name, 1000)
    assert expected_points([tmp_path / name], None) == 1000


@pytest.mark.parametrize("name", ["a.csv", "a.e57", "binary_compressed.pcd"])
def test_file_is_never_held_whole(tmp_path, name):
    rows = write(path := tmp_path / name, 100_000)
    next(read_chunks([path], None, 1000))  # Imports and compiles.
    tracemalloc.start()
    count = sum(len(chunk.points) for chunk in read_chunks([path], None, 1000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < rows.nbytes / 2) == (len(rows), True)


def as_block(data):
    return np.frombuffer(data, np.uint8)


@SEEDED
@given(runs=st.lists(st.tuples(st.binary(min_size=1), st.integers(1, 900)), min_size=1), step=st.integers(1, 20_000))
def test_lzf_in_parts(runs, step):
    data = b"".join(text * times for text, times in runs + runs)
    stream = LzfStream(as_block(lzf.compress(data, 2 * len(data) + 16)))
    parts = [stream.take(min(step, len(data) - start)) for start in range(0, len(data), step)]
    assert (b"".join(parts), stream.is_at_end) == (data, True)


@SEEDED
@given(block=st.binary(min_size=1, max_size=12))
def test_lzf_agrees_with_the_library_on_any_bytes(block):
    stream = LzfStream(as_block(block))
    try:
        data = lzf.decompress(block, 4000)
    except ValueError:
        with pytest.raises(ValueError, match="damaged"):
            while not stream.is_at_end:
                stream.take(1)
    else:
        assert (stream.take(len(data)).tobytes(), stream.is_at_end) == (data, True)
