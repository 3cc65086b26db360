"""Each vector operation, compiled, against its NumPy body."""

import numba
import numpy as np
import pytest

from surfrbf.compute import lanes
from surfrbf.compute.lanes import WIDTH, aligned, load, store


def operate(a, b, rows):
    """Loads and stores start off the alignment of a vector."""
    x, y = load(a, 3), load(b, 5)
    running = x * 2
    running += y
    running -= 0.5
    running *= x
    running /= y
    results = (
        x + y, 2.0 - x, x * y, 3 / y, -x, abs(x), running,
        lanes.sqrt(abs(x)), lanes.minimum(x, y), lanes.maximum(x, 0.25), lanes.ramp(), lanes.splat(1.5),
        lanes.where(x < y, x, y), lanes.where(x <= y, x, 7.0), lanes.where(x > y, 1.0, 0.0),
    )  # fmt: skip
    for row in range(len(results)):
        store(rows, row * WIDTH + 1, results[row])
    masks = lanes.bits(x >= y), lanes.bits((x > 0.0) & (y > 0.0)), lanes.bits((x > 0.0) | (y > 0.0))
    return (lanes.total(y), lanes.largest(y), lanes.lane(y, 11)), masks


compiled = numba.njit(operate)


@pytest.mark.parametrize("special", [0.0, np.inf, -np.inf, np.nan])
def test_compiled_agrees_with_numpy(special):
    a, b = np.random.default_rng(0).normal(size=(2, 2 * WIDTH)).astype(np.float32)
    a[4], a[9] = special, b[11]  # The second makes two lanes equal.
    made, wanted = np.zeros((2, 16, WIDTH), np.float32)
    numbers, masks = compiled(a, b, made)
    with np.errstate(invalid="ignore"):
        wanted_numbers, wanted_masks = operate(a, b, wanted)
    np.testing.assert_allclose(made, wanted, rtol=1e-6)
    np.testing.assert_allclose(numbers, wanted_numbers, atol=1e-5)
    assert masks == wanted_masks


def test_lowest_bit():
    lowest_bit = numba.njit(lambda value: lanes.lowest_bit(value))
    for position in range(60):
        assert lowest_bit(5 << position) == lanes.lowest_bit(5 << position) == position


def test_doubles_are_not_loaded_as_singles():
    with pytest.raises(numba.TypingError):
        numba.njit(lambda array: lanes.total(load(array, 0)))(np.zeros(WIDTH))


@pytest.mark.parametrize("shape", [(1,), (3, WIDTH), (2, 5, 7)])
def test_aligned(shape):
    array = aligned(*shape)
    assert (array.shape, array.dtype, array.ctypes.data % 64, array.any()) == (shape, np.float32, 0, False)
