"""A file gives the same numbers, or the same refusal, as a cloud and as a statistical table."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from surfrbf.errors import InputError
from surfrbf.io import read_cloud
from surfrbf.io.tables.cells import MISSING_NUMBER
from surfrbf.stats import read_table

pytestmark = pytest.mark.quick


def as_cloud(path):
    return read_cloud(path).points


def as_table(path):
    columns = list(read_table(path).columns.values())[:3]
    if typo := next((column.typo for column in columns if column.levels), None):
        raise InputError(typo)
    return np.column_stack([column.values for column in columns])


USES = pytest.mark.parametrize("read", [as_cloud, as_table])
AMOUNTS = st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)


@USES
@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    rows=st.lists(st.tuples(AMOUNTS, AMOUNTS, AMOUNTS), min_size=2, max_size=5),
    separator=st.sampled_from([" ", "   ", "\t", ",", ", ", ";", "|"]),
    names=st.sampled_from(["", "x,y,z", "X (m),Y (m),Z (m)", "//X,Y,Z", "# x,y,z", "x,y,z\nm,m,m"]),
    title=st.sampled_from(["", "\ufeff", "Survey\n", "Scan of pier 3, 12 May 2024\n\n", "# 1 2 3\n", "// by hand\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    marks=st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), ("'", ".")]),
    quote=st.sampled_from(["", '"']),
)
def test_any_dialect(saved, read, rows, separator, names, title, newline, marks, quote):
    assume("," not in separator or "," not in marks or quote)
    assume(names or not title.startswith("//"))  # Three words above three columns are a header as well.
    spelling = str.maketrans(dict(zip(",.", marks, strict=True)))
    lines = [separator.join(f"{quote}{value:,.2f}{quote}".translate(spelling) for value in row) for row in rows]
    text = title + "\n".join([names.replace(",", separator), *lines])
    np.testing.assert_array_equal(read(saved("a.txt", text.replace("\n", newline))), rows)


@USES
@pytest.mark.parametrize("first", [0, 1000])
def test_a_comma_in_the_title_is_no_separator(saved, read, first):
    text = f"Scan of pier 3, 12 May 2024\n\n0.00 0.00 {first:,.2f}\n0.00 0.00 1,000.00\n"
    assert read(saved("a.txt", text)).tolist() == [[0, 0, first], [0, 0, 1000]]


@USES
def test_quoted_thousands_between_spaces(saved, read):
    assert read(saved("a.txt", '"0.00"   "1,000.00"   "1,000.00"\n' * 2)).tolist() == [[0, 1000, 1000]] * 2


@USES
@pytest.mark.parametrize("mark", ["#VALUE!", "#DIV/0!", "#N/A", "-", "?"])
def test_a_missing_first_cell_keeps_its_row(saved, read, mark):
    np.testing.assert_array_equal(read(saved("a.csv", f"x,y,z\n{mark},2,3\n4,5,6\n")), [[np.nan, 2, 3], [4, 5, 6]])


@USES
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_every_missing_mark(saved, read, separator):
    rows = [["x", "y", "z"], *([mark.upper(), "2", mark] for mark in sorted(MISSING_NUMBER)), ["1", "2", "3"]]
    found = read(saved("a.csv", "\n".join(map(separator.join, rows))))
    np.testing.assert_array_equal(found, [[np.nan, 2, np.nan]] * len(MISSING_NUMBER) + [[1, 2, 3]])


@USES
@pytest.mark.parametrize(
    "text",
    [
        "x;y;z\n1.234,5;2;3\n4;5;-6\n",
        "x;y;z\n1 234,5;2;3\n4;5;−6\n",
        'x,y,z\n"1,234.5",2,3\n4,5,-6\n',
        "x,y,z\n1234.5,2,3\n# a pause\n\n,,\n4,5,-6,\n",
        'x,y,z,note\n1234.5,2,3,"two\nlines"\n4,5,-6,5" disk\n',
        "x y z note\n1234.5 2 3 \n4 5 -6 wall\n",
        '"1,234.5"   "2.0"   "3.0"\n"4.0"   "5.0"   "-6.0"\n',
        "1234.5 2 3 wall\n4 5 -6 floor\n",
    ],
)
def test_same_numbers(saved, read, text):
    assert read(saved("a.csv", text)).tolist() == [[1234.5, 2, 3], [4, 5, -6]]


@USES
@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("1,2,3,a,,7\n", "found 6|more cells"),
        ("1,2,3\n", "found 3|fewer cells"),
        ("1_10,2,3,a\n", "'1_10'"),
        ('1,2,3,"a\n1,2,3,a\n', "opens quotes"),
        ('1,2,3,"a\n', "opens quotes"),
    ],
)
@pytest.mark.parametrize("rows", [3, 3000])
def test_same_refusal(saved, read, last, cause, rows):
    with pytest.raises(InputError, match=cause):
        read(saved("a.csv", "x,y,z,note\n" + "1.5,2,3,a\n" * rows + last))


@USES
@pytest.mark.parametrize("text", ["x\ty\tz\n1,250\t2\t3\n", "x;y;z\n950;2;3\n1.250;5;6\n"])
def test_an_unclear_mark_is_refused(saved, read, text):
    with pytest.raises(InputError, match="decimals or thousands"):
        read(saved("a.csv", text))
