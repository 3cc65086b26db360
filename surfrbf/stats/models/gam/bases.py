"""Builds terms from the data, in bases that make every penalty diagonal.

Diagonal penalties give log|S| in closed form, and keep a huge smoothing parameter from swamping the other columns.
"""

from dataclasses import dataclass, replace

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.stats.data.table import Table
from surfrbf.stats.models.gam.cubic import CubicSpline, spread_knots
from surfrbf.stats.models.gam.formula import FEWEST_KNOTS, Request
from surfrbf.stats.models.gam.terms import Strand, Term

_CLOSEST_KNOTS = 1e-30  # As a share of their span. The penalty grows with the inverse cube, and would overflow.


@dataclass(frozen=True)
class Block:
    """A term, with what fitting needs to know of it."""

    term: Term
    strands: list[Strand]
    penalties: Floats  # (penalties, columns): the diagonals.
    request: Request | None = None


def intercept_block(table: Table) -> Block:
    return _unpenalized(Term("(Intercept)", "intercept", (), (), np.ones((1, 1))), table)


def build_blocks(request: Request, table: Table, counts: tuple[int, ...], distinct: list[Floats]) -> list[Block]:
    """One block, or one for each level of a `by` factor. A smooth has `counts` knots among `distinct` values."""
    if request.kind == "plain":
        return [_unpenalized(_plain_term(request, table), table)]
    for variable, values in zip(request.variables, distinct, strict=True):
        if len(values) < FEWEST_KNOTS:
            raise InputError(
                f"{request.label} needs {FEWEST_KNOTS} distinct values of {variable.text}; use it without s()"
            )
    inputs = [variable.evaluate(table) for variable in request.variables]
    knots = tuple(map(spread_knots, distinct, counts))
    if any(np.diff(each).min() <= _CLOSEST_KNOTS * np.ptp(each) for each in knots):
        raise InputError(f"{request.label} spans too many orders of magnitude; remove the outliers, or take logarithms")
    levels = request.by.levels(table) if request.by else None
    # As in mgcv, a smooth that multiplies a number is not centered, and those of a factor's levels are on all rows.
    centered = request.kind != "ti" and (request.by is None or levels is not None)
    transform, penalties = _product(
        [_margin(each, x if request.kind == "ti" else None) for each, x in zip(knots, inputs, strict=True)]
    )
    if centered:
        transform, penalties = transform[:, 1:], penalties[:, 1:]
    term = Term(request.label, "smooth", request.variables, knots, transform, request.by)
    strands = term.strands_at(inputs)
    if centered:
        term = replace(term, transform=transform - sum(strand.column_sums() for strand in strands) / table.rows)
        strands = [replace(strand, cubics=cubics) for strand, cubics in zip(strands, term.cubics, strict=True)]
    if request.by is None:
        return [Block(term, strands, penalties, request)]
    if levels is None:
        request.by.finite_numbers(table)
    terms = [replace(term, label=term.label + name, level=index) for index, name in enumerate(levels or ())] or [term]
    return [
        Block(each, [strand.times(each.factors(table)) for strand in strands], penalties, request) for each in terms
    ]


def _unpenalized(term: Term, table: Table) -> Block:
    return Block(term, term.strands(table), np.zeros((0, term.size)))


def _plain_term(request: Request, table: Table) -> Term:
    (variable,) = request.variables
    if levels := variable.levels(table):
        return Term(request.label, "factor", request.variables, (), np.eye(len(levels))[:, 1:])
    x = variable.finite_numbers(table)
    knots = x.mean() + np.array([0, x.std() if np.ptp(x) else abs(x[0]) + 1])
    return Term(request.label, "linear", request.variables, (knots,), np.array([[0.0], [float(np.ptp(x) > 0)]]))


def _margin(knots: Floats, centered_on: Floats | None) -> tuple[Floats, Floats]:
    """Orthonormal columns of knot values, and the roughness of each: constant, linear, then ever rougher.

    With `centered_on`, they span only the splines whose mean there is zero.
    """
    spline = CubicSpline(knots)
    first, line = np.ones(len(knots)), knots - knots.mean()
    if centered_on is not None:
        first, line = Strand(spline.cubics, *spline.locate(centered_on)).column_sums(), knots - centered_on.mean()
    axes = np.linalg.qr(np.column_stack([first, line]), "complete").Q
    _, singular, turn = np.linalg.svd(spline.roughness_root @ axes[:, 2:])
    # Knots that nearly coincide would leave the gentlest bends with no roughness at all, by rounding.
    singular = np.maximum(singular, singular[0] * np.finfo(float).eps)
    columns, roughness = np.hstack([axes[:, :2], axes[:, 2:] @ turn[::-1].T]), np.append([0, 0], singular[::-1] ** 2)
    return (columns, roughness) if centered_on is None else (columns[:, 1:], roughness[1:])


def _product(margins: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """The tensor product's columns, and its penalty along each variable."""
    roughness = np.meshgrid(*(margin[1] for margin in margins), indexing="ij")
    columns = np.kron(margins[0][0], margins[1][0]) if len(margins) == 2 else margins[0][0]
    return np.asarray(columns), np.reshape(roughness, (len(margins), -1))
