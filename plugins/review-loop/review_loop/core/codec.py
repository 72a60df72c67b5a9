"""Records to and from plain JSON values, and their digests."""

from __future__ import annotations

import hashlib
from enum import Enum
from typing import Any, TypeVar, Union, cast

T = TypeVar("T")


def digest(*parts: object) -> str:
    summed = hashlib.sha256()
    for part in parts:
        summed.update(str(part).encode("utf-8", "surrogatepass") + b"\0")
    return summed.hexdigest()


def encode(value: Any) -> Any:
    if hasattr(value, "_fields"):
        return {name: encode(item) for name, item in zip(value._fields, value)}
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    return value.value if isinstance(value, Enum) else value


def decode(kind: type[T], value: object) -> T:
    """Raises ValueError or TypeError if the value is not of that kind."""
    return cast(T, _decode(kind, value))


def _decode(kind: Any, value: Any) -> Any:
    origin = getattr(kind, "__origin__", None)
    if origin is Union:
        return None if value is None else _decode(kind.__args__[0], value)
    if origin is tuple:
        return tuple(_decode(kind.__args__[0], item) for item in value)
    if hasattr(kind, "_fields"):
        fields = kind.__annotations__
        return kind(**{k: _decode(fields[k], v) for k, v in dict(value).items() if k in fields})
    if value is None:
        raise TypeError(f"null is not {kind}")
    return (origin or kind)(value)
