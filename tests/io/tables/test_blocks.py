"""The bulk parsers against the reading of one row at a time, wherever the blocks end."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surfrbf.errors import InputError
from surfrbf.io.tables import bulk, mixed, numbers
from surfrbf.io.tables.lines import Lines
from surfrbf.io.tables.rows import Layout

ODD = [
    "",
    " ",
    "NA",
    "-",
    "nan",
    "inf",
    "1e999",
    "1_10",
    "007",
    " 2 ",
    "1,5",
    "1.234,5",
    "$3",
    "+.5",
    "1.",
    "0x1",
    "1e",
]
TEXT = ["a", "a b", 'a"b', "a\nb", "a;b", "#2", "//", "é"]
CELLS = st.integers(0, 9).map(str) | st.floats().map(repr) | st.sampled_from(ODD + TEXT)
FAULTS = ["", "\n", "# note\n", "1\n", "1{0}2{0}{0}7\n", "1{0}2{0}\n", '1{0}"a\n', '1{0}5" disk\n', '1{0} "a{0}b"\n']
TABLES = {
    "rows": st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6),
    "fault": st.just("") | st.sampled_from(FAULTS),
    "separator": st.sampled_from([",", ";", "\t", "|", " ", None]),
    "decimal": st.sampled_from(".,"),
}
SEEDED = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def written(rows, fault, separator):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator or " ", lineterminator="\n")
    writer.writerows(rows[:2])
    stream.write(fault.format(separator or " "))
    writer.writerows(rows[2:])
    return stream.getvalue()


def outcome(read, text, *options):
    try:
        return repr([np.asarray(part).tolist() for part in read(Lines(io.StringIO(text)), *options)])
    except InputError as error:
        return str(error)


@SEEDED
@given(**TABLES, block=st.sampled_from([1, 12, 1000]), keep_empty=st.booleans())
def test_polars(rows, fault, separator, decimal, block, keep_empty):
    text, layout = written(rows, fault, separator), Layout((), 2, separator, decimal, 2)
    expected = outcome(mixed.read_columns, text, layout, keep_empty)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mixed, "BULK_CHARACTERS", 0)
        patch.setattr(mixed, "BLOCK_CHARACTERS", block)
        assert outcome(mixed.read_columns, text, layout, keep_empty) == expected


def all_rows(lines, layout):
    return np.concatenate([np.empty((0, 1)), *numbers.read_rows(lines, layout)])


@SEEDED
@given(**TABLES, block=st.sampled_from([1, 2, 1000]))
def test_numpy(rows, fault, separator, decimal, block):
    def refuse(*_):
        raise ValueError

    text, layout = written(rows, fault, separator), Layout([0], 2, separator, decimal, 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numbers, "LINES_PER_BLOCK", block)
        found = outcome(all_rows, text, layout)
        patch.setattr(numbers, "_parse_in_bulk", refuse)
        assert found == outcome(all_rows, text, layout)


@pytest.mark.parametrize("text", ["1,2\n3,4\n", '1,"a,b"\nNA,"c ""d""\ne"\n', "1,\n,4"])
def test_well_formed_blocks_are_read_in_bulk(text):
    assert bulk.split_block(text, Layout((), 2, ",")).shape == (2, 2)
