"""Tables as people save them give the clean file's result, or a message that names the cause."""

import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surfrbf.errors import InputError, OptionError
from surfrbf.io.tables.cells import MISSING_NUMBER, to_number
from surfrbf.stats import read_table

pytestmark = pytest.mark.quick

CLEAN = "dose mg,région,y\n1.5,Nord,1200.25\n-2.25,West End,3.5\n4,Nord,0.125\n0.5,Süd,7\n"
CONTENT = {
    "dose mg": [1.5, -2.25, 4, 0.5],
    "région": ["Nord", "West End", "Nord", "Süd"],
    "y": [1200.25, 3.5, 0.125, 7],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in EUROPEAN.splitlines()),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "European thousands": EUROPEAN.replace("1200", "1.200"),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Trial 7\n\n" + CLEAN,
    "title right above": "Trial 7\n" + CLEAN,
    "title with a comma": "Trial 7, second arm\n" + EUROPEAN,
    "padded title": "Trial 7,,\n,,\n" + CLEAN,
    "comments": "# Exported: today\n# Source: here\n" + CLEAN,
    "Excel's hint": "sep=,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n4", "\n\n,,\n  \n4") + "\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "minus sign": CLEAN.replace("-", "−"),
    "decomposed accents": CLEAN.replace("é", "e\u0301").replace("ü", "u\u0308"),
    "letter case": CLEAN.replace("4,Nord", "4,nord"),
    "total": CLEAN + "3.75,Total,1210.875\n",
    "total among numbers": CLEAN + "Total:,,1210.875\n",
}


@pytest.fixture
def read(tmp_path):
    def content(text, saved_as="utf-8", **options):
        (tmp_path / "it's [1].csv").write_bytes(text.encode(saved_as))
        return cells_of(read_table(tmp_path / "it's [1].csv", **options))

    return content


def cells_of(table):
    return {
        name: [None if np.isnan(value) else each.levels[int(value)] if each.levels else value for value in each.values]
        for name, each in table.columns.items()
    }


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_table_reads_as_the_clean_one(read, form):
    assert read(SAVED[form]) == CONTENT


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(CLEAN, encoding)
    assert read(CLEAN, encoding, encoding=encoding) == CONTENT


def test_the_spellings_of_a_missing_number(read):
    rows = "".join(f"{cell.upper()},1\n" for cell in MISSING_NUMBER)
    assert read(f"x,y\n2.5,1\n{rows}")["x"] == [2.5] + [None] * len(MISSING_NUMBER)
    assert read("pain,y\nnone,1\nmild,2\nNA,3\n")["pain"] == ["none", "mild", None]


def test_letter_case_tells_codes_apart(read):
    assert read("gene,y\nAA,1\nAa,2\naa,3\n")["gene"] == ["AA", "Aa", "aa"]
    assert read("vowel,y\nhid,1\nhId,2\n")["vowel"] == ["hid", "hId"]
    assert read("smokes,y\nno,1\nNO,2\nno,3\nYes,4\n")["smokes"] == ["no", "no", "no", "Yes"]


def test_rows_of_empty_cells_stay_for_predictions(read):
    assert read("x,z\n1,2\n,\n\n3,4\n\n", every_row=True)["x"] == [1, None, 3]
    assert read('x\n1\n""\n3\n\n', every_row=True)["x"] == [1, None, 3]


def test_one_column(read):
    assert read("x\n1,5\n-2,25\n3\n", separator=";") == {"x": [1.5, -2.25, 3]}
    assert read("x\n1,5\n-2,25\n3,5\n") == {"x": [1.5, -2.25, 3.5]}
    assert read("city\nNew York\nSan José\n") == {"city": ["New York", "San José"]}


def test_no_header_and_spaces_between_cells(read):
    assert read("1,2.5\n3,4\n") == {"x1": [1, 3], "x2": [2.5, 4]}
    assert read("a b\n1 2.5\n3 4\n") == {"a": [1, 3], "b": [2.5, 4]}


def test_an_ambiguous_comma_is_asked_about(read):
    text = "x\ty\n1,250\t3\n2,500\t4\n"
    with pytest.raises(InputError, match="--decimal"):
        read(text)
    assert (read(text, decimal=",")["x"], read(text, decimal=".")["x"]) == ([1.25, 2.5], [1250, 2500])


def test_an_ambiguous_point_is_asked_about(read):
    text = "x;y\n950;3\n1.250;4\n"
    with pytest.raises(InputError, match="--decimal"):
        read(text)
    assert read(text, decimal=",")["x"] == [950, 1250]
    assert read("x;y\n9.500;300\n1.250;4\n")["x"] == [9.5, 1.25]


@pytest.mark.parametrize("title", ["Report,2024\n", "Trial 7, second arm\n,\n"])
def test_a_title_as_wide_as_the_table(read, title):
    assert read(f"{title}x,y\n1,2\n3,4\n") == {"x": [1, 3], "y": [2, 4]}
    assert read("x,y\n\nNA,NA\n3,4\n") == {"x": [None, 3], "y": [None, 4]}


def test_row_names_without_a_header_cell_as_r_writes_them(read):
    assert read('"x" "y"\n"1" 5 2\n"2" 7 4\n') == {"column 1": [1, 2], "x": [5, 7], "y": [2, 4]}


def test_a_line_break_in_a_late_cell_of_a_long_file(read, monkeypatch):
    monkeypatch.setattr("surfrbf.io.tables.mixed.BULK_CHARACTERS", 0)
    assert read("x,g\n" + "1,a\n" * 3000 + '2,"b\nc"\n')["g"] == ["a"] * 3000 + ["b\nc"]


@pytest.mark.parametrize("later", ["", '4,"d e"\n'])
def test_a_stray_quote_never_swallows_rows(read, later):
    with pytest.raises(InputError, match="line 3,002 opens quotes"):
        read("x,g\n" + "1,a\n" * 3000 + '2,"b\n' + "3,c\n" * 100 + later)
    assert read('x,g\n1,5" disk\n2,"a ""b"""\n')["g"] == ['5" disk', 'a "b"']


def test_levels_are_sorted_whatever_their_case(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,Yes\n2,no\n")
    assert read_table(tmp_path / "a.csv").columns["y"].levels == ("no", "Yes")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("\n,,\n", "empty"),
        ("x,y\n", "no rows"),
        ("x,x\n1,2\n", "two columns are named 'x'"),
        (CLEAN + "1,Nord\n", "row 5 has fewer cells"),
        (CLEAN + "1,Nord,2,3\n", "row 5 has more cells"),
        (CLEAN + '1,"Nord,2\n' + "1,Nord,2\n" * 3, "quotes"),
        (CLEAN + "1e200,Nord,2\n", "too large"),
    ],
)
def test_a_broken_table_is_refused(read, text, cause):
    with pytest.raises(InputError, match=rf"csv: .*{cause}"):
        read(text)


def test_bad_options_are_refused(read):
    for options in ({"separator": "ab"}, {"decimal": ";"}, {"encoding": "klingon"}):
        with pytest.raises(OptionError):
            read(CLEAN, **options)


@pytest.mark.parametrize(("cell", "rows"), [("1.2.3", [2]), ("l2", [2999]), ("inf", [0]), ("{} mg", range(3000))])
def test_a_mistyped_cell_never_makes_a_factor(surfrbf, tmp_path, cell, rows):
    cells = [cell.format(row / 8) if row in rows else row / 8 for row in range(3000)]
    (tmp_path / "a.csv").write_text("x,z,y\n" + "".join(f"{x},{i % 7},{i % 11 / 2}\n" for i, x in enumerate(cells)))
    done = surfrbf("fit-gam", tmp_path / "a.csv")
    assert done.returncode == 3 and f"column 'x' holds numbers, but row {rows[0] + 1} holds" in done.stderr
    assert surfrbf("fit-gam", tmp_path / "a.csv", "--ignore", "x").returncode == 0


def test_long_columns_of_names_and_of_prices(read):
    cells = read("who,price\n" + "".join(f'u{row},"${row:,}"\n' for row in range(21_000)))
    assert cells == {"who": [f"u{row}" for row in range(21_000)], "price": list(range(21_000))}


NUMBERS = st.floats(-1e90, 1e90)
LABELS = st.text(' ,;\t|"\n#éx', max_size=5).map(lambda middle: f"a{middle}z")


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(NUMBERS, LABELS, NUMBERS), min_size=3, max_size=8), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, delimiter=separator).writerows([("a", "b", "c"), *rows])
    try:
        table = read_table(path)
    except InputError as error:
        assert "--separator" in str(error)
        table = read_table(path, separator)
    assert cells_of(table) == dict(zip("abc", map(list, zip(*rows, strict=True)), strict=True))


@settings(derandomize=True, database=None)
@given(NUMBERS, st.text("0123456789.,-+e $%'", max_size=8))
def test_a_cell_is_its_number_or_none(number, text):
    assert to_number(repr(number)) == to_number(repr(number).replace(".", ","), ",") == number
    assert to_number(f"{number:,.2f}") == float(f"{number:.2f}")
    assert to_number(text) is None or np.isfinite(to_number(text))


def test_labels_with_an_underscore_are_not_numbers(read):
    assert read("plot,y\n1_10,1\n11_0,2\n")["plot"] == ["1_10", "11_0"]


@pytest.mark.parametrize("in_bulk", [False, True])
def test_late_surprises(read, monkeypatch, in_bulk):
    if in_bulk:
        monkeypatch.setattr("surfrbf.io.tables.mixed.BULK_CHARACTERS", 0)
        monkeypatch.setattr("surfrbf.io.tables.mixed.BLOCK_CHARACTERS", 1000)
    text = "x,y\n" + "007,2\n" * 2500
    assert read(text + "A1,2\n")["x"] == ["007"] * 2500 + ["A1"]
    with pytest.raises(InputError, match="row 2,501 has more cells"):
        read(text + "1,2,,7\n")


def test_a_row_of_units_is_left_out_with_a_warning(read, caplog):
    assert read("x,y\nmg,cm\n1,2\n") == {"x": [1], "y": [2]}
    assert "'mg,cm'" in caplog.text


def test_negative_numbers_as_accountants_write_them_never_make_a_factor(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n(1.5),1.5-\n(2.5),2.5-\n3,3\n")
    assert all(column.typo for column in read_table(tmp_path / "a.csv").columns.values())
