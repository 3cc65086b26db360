"""Parses mgcv's formula notation. Nothing in a formula is ever run as code."""

import re
from dataclasses import dataclass, field
from typing import Any, NoReturn

from surfrbf.errors import OptionError
from surfrbf.stats.models.gam.expression import FUNCTIONS, Expression

SMOOTHS = ("s", "te", "ti")
FEWEST_KNOTS, MOST_KNOTS = 3, 500
_MOST_STEPS = 100  # In one expression: far more than a formula needs, and far less than Python's stack holds.
_SIGNS = r"~+\-*/^(),=:`'\""
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?=\s*(?:[{_SIGNS}]|$))
    |`(?P<quoted>[^`]+)`|'(?P<text>[^']*)'|"(?P<string>[^"]*)"
    |(?P<name>[^{_SIGNS}\s]+(?:[^\S\n]+[^{_SIGNS}\s]+)*)|(?P<sign>\S))""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Request:
    """A term as the formula asks for it."""

    kind: str  # "plain", or one of SMOOTHS.
    variables: tuple[Expression, ...]
    knots: tuple[int, ...] | None = None  # For each variable. None leaves it to the data.
    by: Expression | None = None
    df: float | None = None

    @property
    def label(self) -> str:
        names = ",".join(variable.text for variable in self.variables)
        return (names if self.kind == "plain" else f"{self.kind}({names})") + (f":{self.by.text}" if self.by else "")

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return self.variables + ((self.by,) if self.by else ())


@dataclass
class Formula:
    response: Expression | None = None
    terms: list[Request] = field(default_factory=list)
    offsets: list[Expression] = field(default_factory=list)
    others: bool = False  # A dot: every other column gets the term that suits it.
    excluded: list[str] = field(default_factory=list)
    factors: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        parts = [part for term in self.terms for part in term.expressions] + self.offsets
        return list(dict.fromkeys(name for part in parts for name in part.columns))


def parse_formula(text: str) -> Formula:
    """Raises OptionError."""
    return _Parser(text).formula()


def parse_offset(text: str) -> Expression:
    parser = _Parser(text)
    offset = parser.expression()
    parser.expect("")
    return offset


class _Parser:
    """Recursive descent. A token is (kind, text, start, end)."""

    def __init__(self, text: str) -> None:
        self.text, self.position, self.steps, self.result = text, 0, 0, Formula()
        found = _TOKEN.finditer(text.rstrip())
        self.tokens = [(str(each.lastgroup), each[str(each.lastgroup)], *each.span()) for each in found]
        self.tokens += [("sign", "", len(text), len(text))] * 2

    def formula(self) -> Formula:
        if not self.take("~"):
            self.result.response = self.expression()
            if len(set(self.result.response.columns)) != 1:
                self.fail("the response must be one column, or a function of one")
            self.expect("~")
            self.result.factors.clear()
        self.term()
        while not self.take(""):
            if self.take("+"):
                self.term()
            elif self.take("-"):
                self.exclusion()
            elif self.take(":") or self.take("*"):
                self.fail("write an interaction as te(a, b), ti(a, b) or s(a, by=b), and a product as I(a * b)")
            else:
                self.expect("+")
        return self.result

    def term(self) -> None:
        kind, word = self.tokens[self.position][:2]
        if kind == "number" or (kind, word) == ("name", "."):
            if word not in ("1", "."):
                self.fail("the model always has an intercept, and no other number is a term")
            self.position += 1
            self.result.others |= word == "."
        elif self.call("offset"):
            self.result.offsets.append(self.expression())
            self.expect(")")
        else:
            self.steps = 0
            smooth = self.call(*SMOOTHS)
            term = self.smooth(smooth) if smooth else Request("plain", (self.atom(),))
            if not term.variables[0].columns:
                self.fail(f"{term.label} names no column")
            if term.label in [other.label for other in self.result.terms]:
                self.fail(f"{term.label} appears twice")
            self.result.terms.append(term)

    def exclusion(self) -> None:
        left_out = self.atom()
        if left_out.operation != "column" or not self.result.others:
            self.fail("a minus takes a column out of a dot, as in y ~ . - id; put a name with a hyphen in `backticks`")
        self.result.excluded.append(left_out.text)

    def smooth(self, kind: str) -> Request:
        variables: list[Expression] = []
        settings: dict[str, Any] = {}
        while not (variables or settings) or self.take(","):
            if self.tokens[self.position + 1][:2] == ("sign", "="):
                name = self.tokens[self.position][1]
                self.position += 2
                settings[name] = self.setting(name)
            elif variables and self.tokens[self.position][0] == "number":
                settings["df"] = self.number()  # As R's gam package writes it: s(x, 4).
            else:
                variables.append(self.expression())
        self.expect(")")
        if not 1 <= len(variables) <= (1 if kind == "s" else 2):
            self.fail("s() takes one variable, and te() and ti() one or two")
        knots = settings.get("k")
        if knots and len(knots) not in (1, len(variables)):
            self.fail("k needs one number, or one for each variable")
        knots = knots and (knots * 2)[: len(variables)]
        return Request(kind, tuple(variables), knots, settings.get("by"), settings.get("df"))

    def setting(self, name: str) -> object:
        if name in ("by", "df"):
            return self.expression() if name == "by" else self.number()
        if name not in ("k", "bs"):
            self.fail(f"a smooth takes k, bs, by and df, not {name!r}")
        read, several = self.knots if name == "k" else self.basis, self.call("c")
        items = [read()]
        while several and self.take(","):
            items.append(read())
        if several:
            self.expect(")")
        return tuple(items)

    def knots(self) -> int:
        count = self.number()
        if not FEWEST_KNOTS <= count <= MOST_KNOTS or count != int(count):
            self.fail(f"k must be a whole number from {FEWEST_KNOTS} to {MOST_KNOTS}")
        return int(count)

    def basis(self) -> int:
        if self.tokens[self.position][1] != "cr":
            self.fail(f"the only basis is bs='cr', not {self.tokens[self.position][1]!r}")
        self.position += 1
        return 0

    def number(self) -> float:
        if self.tokens[self.position][0] != "number":
            self.unexpected("a number")
        self.position += 1
        return float(self.tokens[self.position - 1][1])

    def expression(self) -> Expression:
        self.steps = 0
        whole = self.chain()
        if not whole.columns:
            self.fail(f"{whole.text} names no column; put a name that is a number in `backticks`")
        return whole

    def chain(self, signs: str = "+-") -> Expression:
        """A sum of products, or with the signs */ a product of powers."""
        start, operand = self.position, self.power if signs == "*/" else lambda: self.chain("*/")
        total = operand()
        while sign := next((sign for sign in signs if self.take(sign)), None):
            total = self.made(sign, start, total, operand())
        return total

    def power(self) -> Expression:
        start, self.steps = self.position, self.steps + 1
        if self.steps > _MOST_STEPS:
            self.fail("an expression is too long")
        if self.take("-"):
            return self.made("-", start, Expression("number", "0"), self.power())
        base = self.atom()
        return self.made("^", start, base, self.power()) if self.take("^") else base

    def atom(self) -> Expression:
        start, (kind, word) = self.position, self.tokens[self.position][:2]
        if function := self.call("factor", "as.factor", *FUNCTIONS) or ("I" if self.take("(") else ""):
            inner = self.chain()
            self.expect(")")
            if function in FUNCTIONS:
                return self.made(function, start, inner)
            if inner.operation != "column":
                self.fail("factor() takes one column")
            self.result.factors.append(inner.text)
            return inner
        if kind == "sign":
            self.unexpected("a column")
        self.position += 1
        if kind == "name" and self.take("("):
            self.fail(f"{word}() is not known here; put a name with brackets in `backticks`")
        return Expression("number" if kind == "number" else "column", word)

    def made(self, operation: str, start: int, *operands: Expression) -> Expression:
        spelling = self.text[self.tokens[start][2] : self.tokens[self.position - 1][3]]
        return Expression(operation, spelling.strip(), operands)

    def call(self, *names: str) -> str:
        """Take `name(`, and return the name, if it is one of these."""
        (kind, word), following = self.tokens[self.position][:2], self.tokens[self.position + 1][:2]
        if kind != "name" or word not in names or following != ("sign", "("):
            return ""
        self.position += 2
        return word

    def take(self, sign: str) -> bool:
        found = self.tokens[self.position][:2] == ("sign", sign)
        self.position += found and bool(sign)
        return found

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            self.unexpected(repr(sign) if sign else "the end")

    def unexpected(self, wanted: str) -> NoReturn:
        rest = self.text[self.tokens[self.position][2] :].strip()
        self.fail(f"expected {wanted} " + (f"at {rest[:30]!r}" if rest else "at its end"))

    def fail(self, cause: str) -> NoReturn:
        raise OptionError(f"in the formula, {cause}")
