"""The forward pass: adds the pair of hinges, times a term already there, that lowers the residuals most.

It keeps an orthonormal basis of the terms, and for each candidate the squared length of its part outside that basis and
its product with the residuals. A new term then costs one pass over the rows, for all candidates.
"""

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.mars.criterion import EXACT, Criterion
from surfrbf.stats.models.mars.knots import Knots
from surfrbf.stats.models.mars.pairs import hidden_pair
from surfrbf.stats.models.mars.terms import Hinge, Term, basis, features_of

_INDEPENDENT = 1e-9  # The least share of a new term's squared length that lies outside the basis.
_CANCELLED = 1e-3  # Under this share, Gram–Schmidt needs a second pass.
_PATIENCE = 6  # Steps without a better GCV: a pure interaction pays only once its parent is there.
_NEGLIGIBLE = 1e-4  # The share by which GCV must fall to count as better.
# Without noise, the residuals are the hinges' own misfit, which sits in a few rows that any column can single out.
# So once they are under this share of the total sum of squares, a new predictor must remove that share of them.
_NOISELESS, _DECISIVE = 3e-4, 0.25
_RUN_CHANCE = 0.05  # Friedman's α: the chance that a run of noise at an end of the data passes for a hinge.


def forward_pass(data: Dataset, targets: Floats, degree: int, most_terms: int, criterion: Criterion) -> list[Term]:
    search = Search(data, targets, degree, most_terms)

    def extend(terms: list[Term]) -> int:
        return sum(search.add(term) for term in terms if len(search.terms) < most_terms)

    best, waited = np.inf, 0
    while len(search.terms) < most_terms and waited < _PATIENCE and search.residual > EXACT * search.total:
        hidden = hidden_pair(data, search.residuals()) if waited == 1 and degree > 1 else []
        if not (extend(hidden) or extend(search.best_pair(criterion))):
            break
        gcv = criterion.gcv(search.residual, len(search.terms), int(search.used.sum()))
        best, waited = (gcv, 0) if gcv < best * (1 - _NEGLIGIBLE) else (best, waited + 1)
    return search.terms


class Search:
    def __init__(self, data: Dataset, targets: Floats, degree: int, most_terms: int) -> None:
        rows, self.outputs = targets.shape
        self.values, self.degree, self.knots = data.values, degree, Knots(data)
        self.terms: list[Term] = []
        self.parents: list[Term] = []
        self.used = np.zeros(data.values.shape[1], bool)
        self.end_span = min(3 + np.log2(len(self.used) / _RUN_CHANCE), rows / 8)
        most_parents = most_terms if degree > 1 else 1
        self.columns = np.zeros((rows, self.outputs + most_terms))  # The targets, then the orthonormal basis.
        self.columns[:, : self.outputs] = self.targets = targets - targets.mean(axis=0)
        self.orthonormal = np.zeros((most_terms, rows))
        self.loadings = np.zeros((most_terms, self.outputs))  # Of the targets on the basis.
        self.total = self.residual = float(np.sum(self.targets**2))
        self.parent_columns = np.zeros((rows, most_parents))
        # For each parent and slot, of the candidate's part outside the basis: its squared length, its product with
        # that of its line and with the targets, and the least squared length at which it may enter.
        self.lengths, self.with_line, self.floors = np.zeros((3, most_parents, len(self.knots.places)))
        self.with_targets = np.zeros((self.outputs, *self.lengths.shape))
        self.add(())

    def residuals(self) -> Floats:
        count = len(self.terms)
        return self.targets - self.orthonormal[:count].T @ self.loadings[:count]

    def best_pair(self, criterion: Criterion) -> list[Term]:
        """Two mirrored terms, or one with a line or a level, or none if no candidate is left."""
        knots, lines = self.knots, self.knots.lines
        gains, extras = self.gains()
        noise = 2 * self.residual / len(self.values)  # What GCV asks for one degree of freedom.
        cost = noise * (1 + criterion.knot_cost / 2)
        scores = np.where(lines == np.arange(len(lines)), gains, extras + np.where(gains >= 0, gains - cost, 0)) - cost
        unused = ~self.used[knots.features]
        if self.residual < _NOISELESS * self.total:
            scores[unused & (scores + cost < _DECISIVE * self.residual)] = -np.inf
        scores -= noise * criterion.feature_cost * unused
        parent, slot = np.unravel_index(scores.argmax(), scores.shape)
        if scores[parent, slot] == -np.inf:
            return []
        feature, place = int(knots.features[slot]), float(knots.places[slot])
        kinds = ["level"] if knots.is_factor[feature] else ["line"] if lines[slot] == slot else ["above", "below"]
        return [(*self.parents[parent], Hinge(feature, kind, place)) for kind in kinds]

    def gains(self) -> tuple[Floats, Floats]:
        """(parents, slots) twice: what each slot's line would take off the residuals, and its hinge after that.

        Either is −∞ if it cannot enter.
        """
        count, lines = len(self.parents), self.knots.lines
        lengths, floors, with_line = self.lengths[:count], self.floors[:count], self.with_line[:count]
        inverse = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > floors)[:, lines]
        slopes, gains, extras = with_line * inverse, np.zeros_like(lengths), np.zeros_like(lengths)
        for products in self.with_targets[:, :count]:
            of_line = products[:, lines]
            gains += of_line**2
            extras += (products - slopes * of_line) ** 2
        left = lengths - slopes * with_line
        enters = left > floors + slopes**2 * np.where(inverse > 0, floors[:, lines], 0)
        extras = np.divide(extras, left, out=np.full_like(left, -np.inf), where=enters)
        return np.where(inverse > 0, gains * inverse, -np.inf), extras

    def add(self, term: Term) -> bool:
        """Unless the basis already spans it."""
        count, column = len(self.terms), basis([term], self.values)[:, 0]
        known, length = self.orthonormal[:count], column @ column
        fresh = column - (known @ column) @ known
        if fresh @ fresh < _CANCELLED * length:
            fresh -= (known @ fresh) @ known
        if fresh @ fresh <= _INDEPENDENT * length / 2:
            return False
        fresh /= np.sqrt(fresh @ fresh)
        self.orthonormal[count] = self.columns[:, self.outputs + count] = fresh
        self.loadings[count] = fresh @ self.targets
        self.residual -= float(np.sum(self.loadings[count] ** 2))
        self.terms.append(term)
        self.used[list(features_of(term))] = True
        if parents := len(self.parents):
            products = self.knots.products(fresh, self.parent_columns, parents)
            self.lengths[:parents] -= products**2
            self.with_line[:parents] -= products * products[:, self.knots.lines]
            self.with_targets[:, :parents] -= self.loadings[count, :, None, None] * products
        if len(term) < min(self.degree, len(self.used)):
            self._add_parent(term, column)
        return True

    def _add_parent(self, term: Term, column: Floats) -> None:
        knots, index, count = self.knots, len(self.parents), len(self.terms)
        self.parents.append(term)
        self.parent_columns[:, index] = column
        with_targets, inside = np.split(knots.products(column, self.columns, self.outputs + count), [self.outputs])
        lengths, with_line, above, below = knots.squares(column)
        self.lengths[index] = lengths - np.sum(inside**2, axis=0)
        self.with_line[index] = with_line - np.sum(inside * inside[:, knots.lines], axis=0)
        self.with_targets[:, index] = with_targets - self.loadings[:count].T @ inside
        # Products have thin tails, so they need twice the rows. A predictor's own line or level needs only one.
        span = self.end_span * (2 if term else 1)
        is_line = knots.lines == np.arange(len(above))
        allowed = np.where(is_line, above >= (span if term else 1), np.minimum(above, below) >= span)
        allowed &= ~np.isin(knots.features, features_of(term))
        self.floors[index] = np.where(allowed, _INDEPENDENT * lengths, np.inf)
