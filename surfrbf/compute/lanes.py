"""Sixteen float32 values that kernels treat as one: explicit vector instructions for numba.

LLVM maps the type onto whatever the processor has (one AVX-512 register, two of AVX2, four of NEON). Arithmetic and
comparisons work as in NumPy, with scalars broadcast. The body of each function below is its NumPy equivalent, which
serves as the reference in tests; `emits` gives its machine code.
"""

import operator

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from surfrbf.compute.vector_type import (
    ARRAY,
    FLOAT,
    INDEX,
    LANES,
    LENGTH,
    MASK,
    NUMBER,
    SINGLES,
    arithmetic,
    call,
    comparison,
    emit_load,
    emit_store,
    emits,
)
from surfrbf.core.arrays import Flags, Singles

WIDTH = LENGTH
Lanes = NDArray[np.floating]
Mask = Flags

_ONE, _TWO = [(LANES,)], [(LANES, LANES), (LANES, NUMBER), (NUMBER, LANES)]
for _name, _operators in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub, operator.isub),
    "fmul": (operator.mul, operator.imul),
    "fdiv": (operator.truediv, operator.itruediv),
}.items():
    for _operator in _operators:
        emits(LANES, arithmetic(_name), *_TWO)(_operator)
for _sign, _comparer in {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}.items():
    emits(MASK, comparison(_sign), *_TWO)(_comparer)
emits(MASK, lambda b, x, y: b.and_(x, y), (MASK, MASK))(operator.and_)
emits(MASK, lambda b, x, y: b.or_(x, y), (MASK, MASK))(operator.or_)
emits(LANES, lambda b, x: b.fneg(x), *_ONE)(operator.neg)
emits(LANES, lambda b, x: call(b, "fabs", x), *_ONE)(abs)


@emits(LANES, lambda b, x: x, (NUMBER,))
def splat(value: float | np.floating) -> Lanes:
    return np.full(WIDTH, value, np.float32)


@emits(LANES, emit_load, (ARRAY, INDEX))
def load(array: NDArray[np.floating], at: int) -> Lanes:
    """The values from flat position `at` of a C-contiguous array."""
    return array.reshape(-1)[at : at + WIDTH].copy()


@emits(types.none, emit_store, (ARRAY, INDEX, LANES))
def store(array: NDArray[np.floating], at: int, values: Lanes) -> None:
    array.reshape(-1)[at : at + WIDTH] = values


@emits(LANES, lambda b, x: call(b, "sqrt", x), *_ONE)
def sqrt(values: Lanes) -> Lanes:
    return np.sqrt(values)


@emits(LANES, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y), *_TWO)
def minimum(a: Lanes, b: Lanes | float) -> Lanes:
    return np.where(a < b, a, b)


@emits(LANES, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y), *_TWO)
def maximum(a: Lanes, b: Lanes | float) -> Lanes:
    return np.where(a > b, a, b)


@emits(LANES, lambda b, m, x, y: b.select(m, x, y), *((MASK, *form) for form in [*_TWO, (NUMBER, NUMBER)]))
def where(mask: Mask, a: Lanes | float, b: Lanes | float) -> Lanes:
    return np.where(mask, a, b).astype(np.float32)


@emits(
    types.float32,
    lambda b, x: call(b, "vector.reduce.fadd", FLOAT(-0.0), x, result=FLOAT, flags=("reassoc",)),
    (SINGLES,),
)
def total(values: Lanes) -> float:
    return float(values.sum())


@emits(types.float32, lambda b, x: call(b, "vector.reduce.fmax", x, result=FLOAT, flags=("nnan", "nsz")), (SINGLES,))
def largest(values: Lanes) -> float:
    """The greatest of values that are not NaN."""
    return float(values.max())


@emits(types.float32, lambda b, x, at: b.extract_element(x, at), (SINGLES, INDEX))
def lane(values: Lanes, at: int) -> float:
    return float(values[at])


@emits(types.int64, lambda b, m: b.zext(b.bitcast(m, ir.IntType(WIDTH)), ir.IntType(64)), (MASK,))
def bits(mask: Mask) -> int:
    """The mask as an integer, with lane i in bit i: nonzero if any lane is set."""
    return int(mask @ (1 << np.arange(WIDTH)))


@emits(types.int64, lambda b, x: b.cttz(x, ir.IntType(1)(0)), (INDEX,))
def lowest_bit(value: int) -> int:
    """The position of the lowest set bit."""
    return (int(value) & -int(value)).bit_length() - 1


@emits(LANES, lambda b: SINGLES.machine_type([float(i) for i in range(WIDTH)]), ())
def ramp() -> Lanes:
    """0, 1, ..., 15."""
    return np.arange(WIDTH, dtype=np.float32)


def aligned(*shape: int) -> Singles:
    """A zeroed array that starts on a cache line, so that no load straddles two."""
    size = int(np.prod(shape))
    memory = np.zeros(size + WIDTH, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[skip : skip + size].reshape(shape)
