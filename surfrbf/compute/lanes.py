"""Sixteen float32 values that kernels treat as one: explicit vector instructions for numba.

LLVM maps the type onto whatever the processor has (one AVX-512 register, two of AVX2, four of NEON). Arithmetic and
comparisons work as in NumPy, with scalars broadcast. The body of each function below is its NumPy equivalent, which
runs when the compiler is switched off and serves as the reference in tests; `_emits` gives its machine code.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from surfrbf.arrays import Flags, Singles
from surfrbf.compute.jit import Function

WIDTH = 16
Lanes = NDArray[np.floating]
Mask = Flags

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, WIDTH)
_FUSABLE = ("contract",)  # A multiplication and an addition may become one instruction.


class _VectorType(types.Type):
    def __init__(self, name: str, element: ir.Type) -> None:
        super().__init__(name)
        self.element = element


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:  # noqa: ANN401
        super().__init__(manager, kind, ir.VectorType(kind.element, WIDTH))


_LANES, _MASK = _VectorType("Lanes", _FLOAT), _VectorType("Mask", ir.IntType(1))
_ARRAY, _INDEX, _NUMBER = types.Array, types.Integer, types.Number


def _operand(context: Any, builder: ir.IRBuilder, value: ir.Value, kind: types.Type, role: object) -> ir.Value:  # noqa: ANN401
    """An argument as the emitter wants it: a vector, an array's address, or a 64-bit index."""
    if role is _ARRAY:
        return context.make_array(kind)(context, builder, value).data
    if role is _INDEX:
        return context.cast(builder, value, kind, types.int64)
    if isinstance(kind, _VectorType):
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), context.cast(builder, value, kind, types.float32), _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, WIDTH)(None))


def _emits(result: types.Type, emit: Callable[..., ir.Value], *forms: tuple) -> Callable[[Function], Function]:
    """Teach numba a function of the given argument forms, whose code `emit(builder, *operands)` writes."""

    def register(function: Function) -> Function:
        def typer(first: Any = None, second: Any = None, third: Any = None) -> types.Type | None:  # noqa: ANN401
            given = [kind for kind in (first, second, third) if kind is not None]
            return result if any(_matches(given, form) for form in forms) else None

        type_callable(function)(lambda _: typer)
        for form in forms:
            lower_builtin(function, *form)(_lowering(emit, form))
        return function

    return register


def _matches(given: list[types.Type], form: tuple) -> bool:
    if len(given) != len(form) or any(isinstance(kind, _ARRAY) and kind.dtype != types.float32 for kind in given):
        return False
    pairs = zip(given, form, strict=True)
    return all(isinstance(kind, role) if isinstance(role, type) else kind == role for kind, role in pairs)


def _lowering(emit: Callable[..., ir.Value], form: tuple) -> Callable[..., ir.Value]:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: tuple) -> ir.Value:  # noqa: ANN401
        operands = zip(values, signature.args, form, strict=True)
        made = emit(builder, *(_operand(context, builder, *operand) for operand in operands))
        return context.get_dummy_value() if signature.return_type == types.none else made

    return lower


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *operands: ir.Value, flags: tuple = ()) -> ir.Value:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, operands, fastmath=flags)


def _address(builder: ir.IRBuilder, data: ir.Value, index: ir.Value) -> ir.Value:
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _arithmetic(name: str) -> Callable[..., ir.Value]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=_FUSABLE)


def _comparison(sign: str) -> Callable[..., ir.Value]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


_ONE, _TWO = [(_LANES,)], [(_LANES, _LANES), (_LANES, _NUMBER), (_NUMBER, _LANES)]
for _name, _operators in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub, operator.isub),
    "fmul": (operator.mul, operator.imul),
    "fdiv": (operator.truediv, operator.itruediv),
}.items():
    for _operator in _operators:
        _emits(_LANES, _arithmetic(_name), *_TWO)(_operator)
for _sign, _comparer in {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}.items():
    _emits(_MASK, _comparison(_sign), *_TWO)(_comparer)
_emits(_MASK, lambda b, x, y: b.and_(x, y), (_MASK, _MASK))(operator.and_)
_emits(_MASK, lambda b, x, y: b.or_(x, y), (_MASK, _MASK))(operator.or_)
_emits(_LANES, lambda b, x: b.fneg(x), *_ONE)(operator.neg)
_emits(_LANES, lambda b, x: _call(b, "fabs", _VECTOR, x), *_ONE)(abs)


@_emits(_LANES, lambda b, x: x, (_NUMBER,))
def splat(value: float | np.floating) -> Lanes:
    return np.full(WIDTH, value, np.float32)


@_emits(_LANES, lambda b, data, at: b.load(_address(b, data, at), align=4, typ=_VECTOR), (_ARRAY, _INDEX))
def load(array: Singles, at: int) -> Lanes:
    """The values from flat position `at` of a C-contiguous array."""
    return array.reshape(-1)[at : at + WIDTH].copy()


@_emits(types.none, lambda b, data, at, x: b.store(x, _address(b, data, at), align=4), (_ARRAY, _INDEX, _LANES))
def store(array: Singles, at: int, values: Lanes) -> None:
    array.reshape(-1)[at : at + WIDTH] = values


@_emits(_LANES, lambda b, x: _call(b, "sqrt", _VECTOR, x), *_ONE)
def sqrt(values: Lanes) -> Lanes:
    return np.sqrt(values)


@_emits(_LANES, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y), *_TWO)
def minimum(a: Lanes, b: Lanes | float) -> Lanes:
    return np.where(a < b, a, b)


@_emits(_LANES, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y), *_TWO)
def maximum(a: Lanes, b: Lanes | float) -> Lanes:
    return np.where(a > b, a, b)


@_emits(_LANES, lambda b, m, x, y: b.select(m, x, y), *((_MASK, *form) for form in [*_TWO, (_NUMBER, _NUMBER)]))
def where(mask: Mask, a: Lanes | float, b: Lanes | float) -> Lanes:
    return np.where(mask, a, b).astype(np.float32)


@_emits(types.float32, lambda b, x: _call(b, "vector.reduce.fadd", _FLOAT, _FLOAT(-0.0), x, flags=("reassoc",)), *_ONE)
def total(values: Lanes) -> float:
    return float(values.sum())


@_emits(types.float32, lambda b, x: _call(b, "vector.reduce.fmax", _FLOAT, x, flags=("nnan", "nsz")), *_ONE)
def largest(values: Lanes) -> float:
    """The greatest of values that are not NaN."""
    return float(values.max())


@_emits(types.float32, lambda b, x, at: b.extract_element(x, at), (_LANES, _INDEX))
def lane(values: Lanes, at: int) -> float:
    return float(values[at])


@_emits(types.int64, lambda b, m: b.zext(b.bitcast(m, ir.IntType(WIDTH)), ir.IntType(64)), (_MASK,))
def bits(mask: Mask) -> int:
    """The mask as an integer, with lane i in bit i: nonzero if any lane is set."""
    return int(mask @ (1 << np.arange(WIDTH)))


@_emits(types.int64, lambda b, x: b.cttz(x, ir.IntType(1)(0)), (_INDEX,))
def lowest_bit(value: int) -> int:
    """The position of the lowest set bit."""
    return (int(value) & -int(value)).bit_length() - 1


@_emits(_LANES, lambda b: _VECTOR([float(i) for i in range(WIDTH)]), ())
def ramp() -> Lanes:
    """0, 1, ..., 15."""
    return np.arange(WIDTH, dtype=np.float32)


def aligned(*shape: int) -> Singles:
    """A zeroed array that starts on a cache line, so that no load straddles two."""
    size = int(np.prod(shape))
    memory = np.zeros(size + WIDTH, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[skip : skip + size].reshape(shape)
