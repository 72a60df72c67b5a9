"""Records to and from plain JSON values, and their digests."""

from __future__ import annotations

import hashlib
from typing import Any, TypeVar, Union, cast

from .records import Word

T = TypeVar("T")

_TAG = "observed"  # Names the class of a record that could be one of several.


def digest(*parts: object) -> str:
    summed = hashlib.sha256()
    for part in parts:
        summed.update(str(part).encode("utf-8", "surrogatepass") + b"\0")
    return summed.hexdigest()


def encode(value: Any) -> Any:
    if isinstance(value, Word):
        return value.value
    if not isinstance(value, tuple):
        return value
    if not hasattr(value, "_fields"):
        return [encode(item) for item in value]
    fields = {}
    if type(value).__module__.endswith(".observations"):
        fields[_TAG] = type(value).__name__
    for name, item in zip(value._fields, value):
        fields[name] = encode(item)
    return fields


def decode(kind: type[T], value: object) -> T:
    """Raises ValueError or TypeError if the value is not of that kind."""
    return cast(T, _decode(kind, value))


def _decode(kind: Any, value: Any) -> Any:
    origin = getattr(kind, "__origin__", None)
    if origin is Union:
        return _decode_one_of(kind.__args__, value)
    if origin is tuple:
        return tuple(_decode(kind.__args__[0], item) for item in value)
    if hasattr(kind, "_fields"):
        return _decode_record(kind, dict(value))
    if value is None:
        raise TypeError(f"null is not {kind}")
    return (origin or kind)(value)


def _decode_one_of(kinds: tuple[Any, ...], value: Any) -> Any:
    if kinds[-1] is type(None):
        return None if value is None else _decode(kinds[0], value)
    tag = dict(value).get(_TAG)
    for kind in kinds:
        if kind.__name__ == tag:
            return _decode_record(kind, value)
    raise ValueError(f"{tag} is no known record")


def _decode_record(kind: Any, stored: dict[str, Any]) -> Any:
    fields = {}
    for name, field_kind in kind.__annotations__.items():
        if name in stored:
            fields[name] = _decode(field_kind, stored[name])
    return kind(**fields)
