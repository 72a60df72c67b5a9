"""Our quick `NamedTuple` has to behave as the standard one does."""

import typing

import pytest

from review_loop.core import tuples


def defined_on(base):
    class Point(base):
        x: int
        label: str = "origin"

        @property
        def twice(self):
            return 2 * self.x

    return Point


OURS, STANDARD = defined_on(tuples.NamedTuple), defined_on(typing.NamedTuple)


@pytest.mark.parametrize(
    "use",
    [
        lambda point: point(1),
        lambda point: point(label="a", x=2).twice,
        lambda point: point(1, "a")._replace(x=3),
        lambda point: point._make([1, "a"])._asdict(),
        lambda point: (point._fields, hash(point(1)), point(1) == (1, "origin")),
    ],
)
def test_it_gives_the_same_values_and_the_same_text(use):
    assert repr(use(OURS)) == repr(use(STANDARD))


@pytest.mark.parametrize(
    "misuse",
    [
        lambda point: point(),
        lambda point: point(1, "a", 2),
        lambda point: point(1, x=2),
        lambda point: point(1, y=2),
        lambda point: point(1)._replace(y=2),
        lambda point: setattr(point(1), "x", 2),
    ],
)
def test_it_refuses_the_same_mistakes(misuse):
    for point in (OURS, STANDARD):
        with pytest.raises((TypeError, ValueError, AttributeError)):
            misuse(point)
