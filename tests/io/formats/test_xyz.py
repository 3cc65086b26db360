"""Text tables as people save them."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from surfrbf.io import read_cloud
from surfrbf.io.tables.head import HEAD_LINES
from surfrbf.io.tables.numbers import LINES_PER_BLOCK

pytestmark = pytest.mark.quick

NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


def table(*parts):
    return "".join(" ".join(map(str, row)) + "\n" for row in np.column_stack(parts).tolist())


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    rows=st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS), min_size=1, max_size=4),
    separator=st.sampled_from([" ", "   ", "\t", "\t\t", ",", ", ", ";", "|"]),
    names=st.sampled_from(["", "x,y,z", "X (m),Y (m),Z (m)", "//X,Y,Z", "# x,y,z", "Easting,Northing,Elevation"]),
    title=st.sampled_from(["", "\ufeff", "Scan of pier 3, 12 May 2024\n\n", "# 1 2 3\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    decimal=st.sampled_from(".,"),
    quote=st.sampled_from(["", '"']),
)
def test_any_dialect(saved, rows, separator, names, title, newline, decimal, quote):
    assume(decimal not in separator or quote)
    lines = [separator.join(quote + repr(value).replace(".", decimal) + quote for value in row) for row in rows]
    text = title + "\n".join([names.replace(",", separator), *lines])
    np.testing.assert_array_equal(read_cloud(saved("a.txt", text.replace("\n", newline))).points, rows)


@pytest.mark.parametrize(
    "text",
    [
        "name,z,x,y\nP1,3,1,2\n#2,6,4,5\n",
        ",x,y,z\n0,1,2,3\n1,4,5,6\n",
        '"Points:0","Points:1","Points:2"\n1,2,3\n4,5,6\n',
        "x,y,z\nm,m,m\n1,2,3\n,,\n4,5,6\n,,\n",
        "x,y,z\n1,2,3,\n4,5,6,\n",
        'x,y,z,note\n1,2,3,"wall, north"\n4,5,6,\n',
        "# x y z of the second survey\n1 2 3 # first\n# a pause\n4 5 6\n",
        "1 2 3 wall\n4 5 6 floor\n",
        "1\n1 2 3\n1\n4 5 6\n",
    ],
)
def test_same_points(saved, text):
    assert read_cloud(saved("a.csv", text)).points.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_decimal_points_may_come_late(saved):
    points = read_cloud(saved("a.csv", "0;0;0\n" * HEAD_LINES + "1.25;-;3.5\n")).points
    np.testing.assert_array_equal(points[-1], [1.25, np.nan, 3.5])


@pytest.mark.parametrize("missing", ["", "NA", "nan", "#DIV/0!"])
def test_missing_value_keeps_its_row(saved, missing):
    points = read_cloud(saved("a.csv", f"x,y,z\n1,2,3\n{missing},5,6\n")).points
    np.testing.assert_array_equal(points, [[1, 2, 3], [np.nan, 5, 6]])


@pytest.mark.parametrize(
    ("suffix", "columns"),
    [
        *((".xyz", columns) for columns in ("n", "c", "nc", "cn", "f", "ca", "sc", "sn", "sss")),
        (".pts", "ic"),
    ],
)
def test_columns_without_a_header(scan, saved, suffix, columns):
    points, normals, colors = scan
    parts = {
        "n": normals,
        "c": colors,
        "f": colors / 255,
        "a": np.full(40, 255),
        "i": colors[::-1, 0],
        "s": -points[:, 2],
    }
    cloud = read_cloud(saved(f"a{suffix}", table(points, *(parts[column] for column in columns))))
    np.testing.assert_array_equal(cloud.points, points)
    np.testing.assert_array_equal(cloud.normals, normals if "n" in columns else None)
    np.testing.assert_array_equal(cloud.colors, colors if {"c", "f"} & set(columns) else None)


def test_ambiguous_colors_are_left_out_with_a_warning(scan, saved, caplog):
    points, _, colors = scan
    assert read_cloud(saved("a.xyz", table(points, colors, colors[::-1, 0]))).colors is None
    assert "name them in a header" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2 oops\n4 5 6\n", "line 1: 'oops' is not a number"),
        ("1 2 3\n4 5 6_0\n", "line 2: '6_0' is not a number"),
        ("1 2 3\n" * LINES_PER_BLOCK + "\n4 5\n", f"line {LINES_PER_BLOCK + 2}: expected 3 values, found 2"),
        ("x,y,z\n1,5,2,5,3,5\n", "expected 3 values, found 6"),
        ("x;y;z\n1.23.4,5;2;3\n", "no thousands separator"),
        ("1,234\t56\t7\n", "decimals or thousands"),
        ("101.125;2;3\n120;5;6\n", "commas between cells"),
        ("0;0;0\n" * HEAD_LINES + "1,250;2,125;3,500\n", f"line {HEAD_LINES + 1}: '1,250' is not a number"),
        ("1 2\n3 4\n", "not a table of points"),
        ("x,y,z\n", "no row of numbers"),
        ("x,y,z,X\n1,2,3,4\n", "more than one column is named x"),
        ("age,height,weight,income\n1,2,3,4\n", "which columns are x, y and z"),
        ("lon,lat,alt\n8.1,47.2,400\n", "latitude and longitude"),
        ("1,5.5,6,7\n2,5.1,6,7\n3,5.2,7,7\n4,5.3,8,7\n", "number the points"),
        ("P1,5.5,6,7\n", "add a header"),
        ("3\n1 2 3\n4 5 6\n", "promises 3 points, but the file ends after 2"),
        ("1\n1 2 3\n4 5 6\n", "line 3: the file goes on"),
        ("ncols 3\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n7 8 9\n", "Esri ASCII grid"),
        ("1 2 3\n".encode("utf-16"), "UTF-16"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_faults(saved, refusal, text, cause):
    assert cause in refusal(saved("a.txt", text))


@pytest.mark.parametrize("after", ["", "c", "n", "i"])
@pytest.mark.parametrize("is_small", [False, True])
def test_row_and_column_before_the_coordinates(scan, saved, refusal, after, is_small):
    points, normals, colors = scan
    rest = {"c": colors, "n": normals, "i": np.linspace(0, 1, 40)}
    text = table(*np.divmod(np.arange(40), 8), points % 1 if is_small else points, *(rest[key] for key in after))
    assert "row and column" in refusal(saved("a.xyz", text))


@pytest.mark.parametrize("after", ["", "i", "c", "f", "n", "ic"])
def test_heights_on_a_grid_of_whole_numbers(scan, saved, after):
    points, normals, colors = scan
    grid = np.column_stack([*np.divmod(np.arange(40), 8), points[:, 2]])
    rest = {"c": colors, "f": (colors / 255).round(3), "n": normals, "i": np.linspace(0, 1, 40)}
    cloud = read_cloud(saved("a.xyz", table(grid, *(rest[key] for key in after))))
    np.testing.assert_array_equal(cloud.points, grid)


@pytest.mark.parametrize("name", ["a.xyzn", "a.XYZRGB"])
def test_a_suffix_that_names_the_columns_rules_out_row_and_column(saved, name):
    rows = np.column_stack([*np.divmod(np.arange(40), 8), np.random.default_rng(0).random((40, 4))])
    np.testing.assert_allclose(read_cloud(saved(name, table(rows))).points, rows[:, :3])
