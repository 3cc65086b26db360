"""The candidate knots, and the inner products of all their hinges at once: Friedman's fast updates.

Each candidate has a slot. A number's slots are its knots in order, the first at its minimum, where the hinge is a line.
A factor's slots are its levels. Rows are summed into the slot below them, and a sweep from the top does the rest.
"""

import numpy as np

from surfrbf.compute.jit import kernel, unsigned
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Flags, Floats, Indices, Ints
from surfrbf.stats.data.schema import Dataset

# Knots for each predictor, by the number of predictors. The search keeps a few numbers for each knot and parent.
_PREDICTORS, _KNOTS = (4, 8, 32, 256, 2048), (512, 256, 64, 64, 8)
_ROWS_PER_KNOT, _SHORT_TABLE_KNOTS = 5, 12  # Closer knots chase runs of noise, as Friedman's minimum span says.
_FEATURES_PER_PIECE = 4  # Their sums stay in the cache.
_THREADED_CELLS = 40_000


class Knots:
    def __init__(self, data: Dataset) -> None:
        rows, count = data.values.shape
        most = min(int(np.interp(count, _PREDICTORS, _KNOTS)), rows // _ROWS_PER_KNOT + _SHORT_TABLE_KNOTS)
        self.is_factor = np.array([feature.levels is not None for feature in data.schema.features])
        own = [
            np.unique(x) if factor else _candidates(x, most)
            for x, factor in zip(data.values.T, self.is_factor, strict=True)
        ]
        self.starts = np.cumsum([0, *map(len, own)])  # Of each feature's slots.
        self.places = np.concatenate(own)
        self.features = np.repeat(np.arange(count), np.diff(self.starts))
        # The slot of the term that comes with each slot's hinge. For a line or a level it is the slot itself.
        self.lines = np.where(self.is_factor[self.features], np.arange(len(self.places)), self.starts[self.features])
        self.slots = np.empty((count, rows), np.int32)
        for index, (x, knots) in enumerate(zip(data.values.T, own, strict=True)):
            self.slots[index] = self.starts[index] + np.searchsorted(knots, x, "right") - 1
        self.offsets = np.ascontiguousarray(data.values.T - self.places[self.slots])
        self._piece = _FEATURES_PER_PIECE if rows * count > _THREADED_CELLS else count

    def products(self, weights: Floats, columns: Floats, width: int) -> Floats:
        """(width, slots): the sum over rows of weight × column × hinge, for the first `width` columns."""
        sums = np.zeros((len(self.places), 2, width))
        spread(_products, len(self.slots), self._piece, *self._layout, weights, columns, sums)
        return sums[:, 1].T

    def squares(self, parent: Floats) -> Floats:
        """(4, slots): parent × hinge squared, and times its line; and the parent's rows above and below the knot."""
        sums, out = np.zeros((len(self.places), 5)), np.zeros((4, len(self.places)))
        spread(_squares, len(self.slots), self._piece, *self._layout, parent, sums, out)
        return out

    @property
    def _layout(self) -> tuple[Ints, Flags, Floats, Indices, Floats]:
        return self.starts, self.is_factor, self.places, self.slots, self.offsets


def _candidates(x: Floats, most: int) -> Floats:
    """Values of x, half spread evenly through its rows and half through its distinct values, which ties tell apart."""
    ordered = np.sort(x)
    distinct = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    if len(distinct) <= most:
        return distinct
    shares = np.arange(most) / most
    picks = ordered[(shares[::2] * len(x)).astype(np.int64)], distinct[(shares[1::2] * len(distinct)).astype(np.int64)]
    return np.union1d(*picks)


@kernel
def _products(
    first: int,
    last: int,
    starts: Ints,
    is_factor: Flags,
    places: Floats,
    slots: Indices,
    offsets: Floats,
    weights: Floats,
    columns: Floats,
    sums: Floats,
) -> None:
    width = sums.shape[2]
    for row in range(len(weights)):
        weight = weights[row]
        if weight == 0:
            continue
        for feature in range(first, last):
            slot, moment = unsigned(slots[feature, row]), weight * offsets[feature, row]
            for column in range(width):
                value = columns[row, column]
                sums[slot, 0, column] += weight * value
                sums[slot, 1, column] += moment * value
    for feature in range(first, last):
        for slot in range(starts[feature + 1] - 1, starts[feature] - 1, -1):
            for column in range(width):
                if is_factor[feature]:
                    sums[slot, 1, column] = sums[slot, 0, column]
                elif slot + 1 < starts[feature + 1]:
                    above = sums[slot + 1, 0, column]
                    sums[slot, 0, column] += above
                    sums[slot, 1, column] += sums[slot + 1, 1, column] + (places[slot + 1] - places[slot]) * above


@kernel
def _squares(
    first: int,
    last: int,
    starts: Ints,
    is_factor: Flags,
    places: Floats,
    slots: Indices,
    offsets: Floats,
    parent: Floats,
    sums: Floats,
    out: Floats,
) -> None:
    for feature in range(first, last):
        support = 0.0
        for row in range(len(parent)):
            slot, offset, square = unsigned(slots[feature, row]), offsets[feature, row], parent[row] ** 2
            inside = 1.0 if square else 0.0
            support += inside
            sums[slot, 0] += square
            sums[slot, 1] += square * offset
            sums[slot, 2] += square * offset * offset
            sums[slot, 3] += inside
            sums[slot, 4] += inside if offset else 0.0
        mass = moment = length = rows = 0.0
        for slot in range(starts[feature + 1] - 1, starts[feature] - 1, -1):
            if is_factor[feature]:
                out[0, slot], out[1, slot], out[2, slot] = sums[slot, 0], sums[slot, 0], sums[slot, 3]
                continue
            gap = places[slot + 1] - places[slot] if mass else 0.0
            length += gap * (2 * moment + gap * mass) + sums[slot, 2]
            moment += gap * mass + sums[slot, 1]
            mass += sums[slot, 0]
            out[0, slot], out[1, slot] = length, length + (places[slot] - places[starts[feature]]) * moment
            out[2, slot] = rows + sums[slot, 4]
            rows += sums[slot, 3]
            out[3, slot] = support - rows
