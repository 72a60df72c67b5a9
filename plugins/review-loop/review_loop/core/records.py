"""Quick stand-ins for `NamedTuple` and for an `Enum` of strings, which every hook defines.

The standard ones took a fifth of a stop. Stored digests are made from their `repr`, so that has to
stay as it is.
"""

from operator import itemgetter
from typing import TYPE_CHECKING

__all__ = ["NamedTuple", "Word"]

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
