"""Teaches numba a vector type, and how to turn functions on it straight into LLVM instructions."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from surfrbf.compute.jit import Function
from surfrbf.compute.numba_internals import Context, Signature, array_data, convert, nothing

LENGTH = 16
FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FUSABLE = ("contract",)  # A multiplication and an addition may become one instruction.


class _Vector(types.Type):
    def __init__(self, name: str, element: ir.Type, dtype: types.Type) -> None:
        super().__init__(name)
        self.machine_type, self.dtype = ir.VectorType(element, LENGTH), dtype


class _Numbers(_Vector):
    """Lanes of float32, or of float64 when loaded from such an array. The two do not mix."""


@register_model(_Vector)
@register_model(_Numbers)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:  # noqa: ANN401
        super().__init__(manager, kind, kind.machine_type)


SINGLES, _DOUBLES = _Numbers("Lanes", FLOAT, types.float32), _Numbers("DoubleLanes", ir.DoubleType(), types.float64)
MASK = _Vector("Mask", ir.IntType(1), types.boolean)
LANES, ARRAY, INDEX, NUMBER = _Numbers, types.Array, types.Integer, types.Number  # The roles of arguments.


def _precision(kinds: Sequence[types.Type]) -> _Numbers | None:
    """The type of lanes that goes with these arguments, or None if they disagree."""
    dtypes = {kind.dtype for kind in kinds if isinstance(kind, _Numbers | ARRAY)} or {types.float32}
    return next((lanes for lanes in (SINGLES, _DOUBLES) if dtypes == {lanes.dtype}), None)


def emits(result: object, emit: Callable[..., ir.Value], *forms: tuple) -> Callable[[Function], Function]:
    """Teach numba a function of the given argument forms, whose code `emit(builder, *operands)` writes."""

    def register(function: Function) -> Function:
        def typer(first: Any = None, second: Any = None, third: Any = None) -> object:  # noqa: ANN401
            given = [kind for kind in (first, second, third) if kind is not None]
            lanes = _precision(given) if any(_matches(given, form) for form in forms) else None
            return lanes if result is LANES or lanes is None else result

        type_callable(function)(lambda _: typer)
        for form in forms:
            lower_builtin(function, *form)(_lowering(emit, form))
        return function

    return register


def _matches(given: list[types.Type], form: tuple) -> bool:
    pairs = zip(given, form, strict=False)
    return len(given) == len(form) and all(
        kind == role or (isinstance(role, type) and isinstance(kind, role)) for kind, role in pairs
    )


def _lowering(emit: Callable[..., ir.Value], form: tuple) -> Callable[..., ir.Value]:
    def lower(context: Context, builder: ir.IRBuilder, signature: Signature, values: tuple) -> ir.Value:
        lanes = _precision(signature.args) or SINGLES

        def operand(value: ir.Value, kind: types.Type, role: object) -> ir.Value:
            if role is ARRAY:
                return array_data(context, builder, value, kind)
            if role is INDEX:
                return convert(context, builder, value, kind, types.int64)
            return _repeat(builder, convert(context, builder, value, kind, lanes.dtype)) if role is NUMBER else value

        made = emit(builder, *map(operand, values, signature.args, form))
        return nothing(context) if signature.return_type == types.none else made

    return lower


def _repeat(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    first = builder.insert_element(ir.VectorType(number.type, LENGTH)(ir.Undefined), number, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, LENGTH)(None))


def call(builder: ir.IRBuilder, name: str, *operands: ir.Value, result: ir.Type = None, flags: tuple = ()) -> ir.Value:
    """An LLVM intrinsic whose last operand is a vector, as is its result unless `result` says otherwise."""
    vector = operands[-1].type
    signature = ir.FunctionType(result or vector, [operand.type for operand in operands])
    name = f"llvm.{name}.v{LENGTH}{vector.element.intrinsic_name}"
    return builder.call(builder.module.declare_intrinsic(name, fnty=signature), operands, fastmath=flags)


def emit_load(builder: ir.IRBuilder, data: ir.Value, at: ir.Value) -> ir.Value:
    vector = ir.VectorType(data.type.pointee, LENGTH)
    return builder.load(builder.bitcast(builder.gep(data, [at]), vector.as_pointer()), align=4)


def emit_store(builder: ir.IRBuilder, data: ir.Value, at: ir.Value, vector: ir.Value) -> ir.Value:
    return builder.store(vector, builder.bitcast(builder.gep(data, [at]), vector.type.as_pointer()), align=4)


def arithmetic(name: str) -> Callable[..., ir.Value]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=_FUSABLE)


def comparison(sign: str) -> Callable[..., ir.Value]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)
