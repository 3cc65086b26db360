"""The formula parser."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surfrbf.errors import OptionError
from surfrbf.stats.data.table import as_table
from surfrbf.stats.models.gam.formula import parse_formula, parse_offset

pytestmark = pytest.mark.quick

quickly = settings(max_examples=150, deadline=None, derandomize=True, database=None)
GAPS = st.sampled_from(["", " ", "\t", "\n "])
BARE = st.from_regex(r"[a-zA-Zéß年][a-z0-9._é]{0,4}( [a-z0-9]{1,3})?", fullmatch=True)
QUOTED = st.text(st.characters(exclude_characters="`"), min_size=1, max_size=6)
NAMES = BARE.map(lambda name: (name, name)) | QUOTED.map(lambda name: (name, f"`{name}`"))
PIECES = [*"~+-*/^(),=:`'\". 13xy\n", "s(", "te(", "c(", "log(", "offset(", "factor(", "k=", "by=", "bs=", "1e999"]
COLUMNS = {"a": np.array([0.5, 2, 3]), "b": np.array([-1.5, 4, 7])}
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


def test_mgcv_notation():
    formula = parse_formula(
        "log(y) ~ s(Solar.R, bs='cr', k=7) + te(a, b, k=c(4, 6)) + ti(a, b, k=5) + s(âge moyen, by=g) + factor(h)"
        " + I(x^2) + offset(log(n)) + . - id"
    )
    assert [(term.label, term.knots) for term in formula.terms] == [
        ("s(Solar.R)", (7,)),
        ("te(a,b)", (4, 6)),
        ("ti(a,b)", (5, 5)),
        ("s(âge moyen):g", None),
        ("h", None),
        ("I(x^2)", None),
    ]
    assert (formula.response.text, [offset.text for offset in formula.offsets]) == ("log(y)", ["log(n)"])
    assert (formula.others, formula.excluded, formula.factors) == (True, ["id"], ["h"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("y", "expected '~'"),
        ("y ~ s(x", r"expected '\)'"),
        ("y ~ s(x, k=2)", "k must be"),
        ("y ~ s(x, k=1e999)", "k must be"),
        ("y ~ s(x, bs='tp')", "only basis"),
        ("y ~ s(x, m=1)", "not 'm'"),
        ("y ~ s(a, b)", "one variable"),
        ("y ~ a * b", r"te\(a, b\)"),
        ("y ~ s(x) + s(x)", "twice"),
        ("y ~ 0 + x", "intercept"),
        ("y ~ __import__('os')", "not known"),
        ("y ~ I(" + "(" * 2000 + "x", "too long"),
    ],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(OptionError, match=cause):
        parse_formula(text)


@pytest.mark.parametrize(("text", "value"), [("-a^2", -4), ("a^3^a", 512), ("8/a/a", 2), ("9-a-1", 6), ("1+a*b", 9)])
def test_precedence_is_that_of_r(text, value):
    assert parse_offset(text).evaluate(as_table(COLUMNS))[1] == value


@quickly
@given(st.lists(st.tuples(NAMES, st.sampled_from(["plain", "s", "ti"]), st.integers(3, 500)), min_size=2), GAPS)
def test_written_terms_are_read_back(terms, gap):
    ((response, spelled), _, _), *rest = terms
    rest = list({term[0][0]: term for term in rest}.values())
    parts = [text if kind == "plain" else f"{kind}({gap}{text}{gap},k{gap}={k})" for (_, text), kind, k in rest]
    formula = parse_formula(f"{gap}{spelled}{gap}~{gap}" + f"{gap}+{gap}".join(parts) + gap)
    assert formula.response.text == response
    assert [(term.variables[0].text, term.kind, term.knots) for term in formula.terms] == [
        (name, kind, None if kind == "plain" else (k,)) for (name, _), kind, k in rest
    ]


def combined(parts):
    (left, one), sign, (right, other) = parts
    with np.errstate(all="ignore"):
        return f"({left} {sign}{right})", OPERATORS[sign](one, other)


LEAVES = st.sampled_from([*COLUMNS.items(), ("2.5e-1", np.full(3, 0.25)), ("abs(-b)", np.abs(COLUMNS["b"]))])
TREES = st.recursive(LEAVES, lambda inner: st.tuples(inner, st.sampled_from("+-*/"), inner).map(combined), max_leaves=9)


@quickly
@given(TREES)
def test_arithmetic_is_that_of_numpy(tree):
    text, expected = combined((tree, "+", ("a", COLUMNS["a"])))
    np.testing.assert_array_equal(parse_offset(text).evaluate(as_table(COLUMNS)), expected)


@settings(quickly, max_examples=600)
@given(st.sampled_from(["", "y~", "y~s(x,"]), st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text())
def test_any_text_is_a_formula_of_its_own_names_or_is_refused(start, rest):
    with suppress(OptionError):
        assert all(name in start + rest for name in parse_formula(start + rest).columns)
