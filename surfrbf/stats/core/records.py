"""Dataclasses to and from the plain values of JSON, guided by their annotations."""

from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

_hints = cache(get_type_hints)


def to_plain(value: Any) -> Any:  # noqa: ANN401
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def from_plain(kind: Any, plain: Any) -> Any:  # noqa: ANN401
    """The value of type `kind`. Raises TypeError, ValueError, LookupError or AttributeError if `plain` is not one."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        (inner,) = set(arguments) - {NoneType}
        return None if plain is None else from_plain(inner, plain)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: from_plain(_hints(kind)[name], item) for name, item in plain.items()})
    if origin is dict:
        return {key: from_plain(arguments[1], item) for key, item in plain.items()}
    if origin in (list, tuple):
        return origin(from_plain(arguments[0], item) for item in _expect(list, plain))
    if kind in (str, int, bool):
        return _expect(kind, plain)
    # What is left is a float, or an array type such as NDArray[np.float64].
    value = float(plain) if kind is float else np.array(_expect(list, plain), (get_args(arguments[-1]) or arguments)[0])
    if not np.isfinite(value).all():
        raise ValueError("a number is not finite")
    return value


def _expect(kind: type, plain: Any) -> Any:  # noqa: ANN401
    if not isinstance(plain, kind):
        raise TypeError(f"expected {kind.__name__}, not {type(plain).__name__}")
    return plain
