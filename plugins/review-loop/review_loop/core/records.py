"""How a record is defined, stored as plain JSON values, and digested.

`NamedTuple` and `Word`, an `Enum` of strings, stand in for the standard classes, which took a fifth
of a stop to define. Stored digests are made from their `repr`, so that has to stay as it is.
"""

from hashlib import sha256
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeVar, Union, cast

__all__ = ["NamedTuple", "Word", "decode", "digest", "encode"]

if TYPE_CHECKING:
    from enum import Enum
    from typing import NamedTuple

    class Word(str, Enum): ...

else:

    class NamedTuple(tuple):
        __slots__ = ()

        def __init_subclass__(cls):
            cls._fields = tuple(cls.__annotations__)
            cls._defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}
            for position, name in enumerate(cls._fields):
                setattr(cls, name, property(itemgetter(position)))

        def __new__(cls, *values, **named):
            if named or len(values) != len(cls._fields):
                given = {**cls._defaults, **named}
                rest = cls._fields[len(values) :]
                if not (rest and named.keys() <= {*rest} <= given.keys()):
                    raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
                values += tuple(map(given.get, rest))
            return tuple.__new__(cls, values)

        def _replace(self, **changes):
            values = tuple(map(changes.pop, self._fields, self))
            return type(self)(*values, **changes)  # A name that is left over is refused.

        def _asdict(self):
            return dict(zip(self._fields, self))

        def __repr__(self):
            fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
            return f"{type(self).__name__}({fields})"

    class _Words(type):
        def __iter__(cls):
            return iter(cls._members.values())

    class Word(str, metaclass=_Words):
        def __init_subclass__(cls):
            cls._members = {}
            for name in filter(str.isupper, list(vars(cls))):
                member = str.__new__(cls, vars(cls)[name])
                member.name, member.value = name, vars(cls)[name]
                cls._members[member.value] = member
                setattr(cls, name, member)

        def __new__(cls, value):
            if not (isinstance(value, str) and value in cls._members):
                raise ValueError(f"{value!r} is not a valid {cls.__name__}")
            return cls._members[value]

        def __repr__(self):
            return f"<{type(self).__name__}.{self.name}: {self.value!r}>"


T = TypeVar("T")

_TAG = "observed"  # Names the class of a record that could be one of several.


def digest(*parts: object) -> str:
    summed = sha256()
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
