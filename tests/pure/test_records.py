"""Our quick `NamedTuple` and `Word` have to behave as the standard classes do."""

import enum
import hashlib
import json
import typing

import pytest

from review_loop.core import records


def defined_on(base):
    class Point(base):
        x: int
        label: str = "origin"

        @property
        def twice(self):
            return 2 * self.x

    return Point


OURS, STANDARD = defined_on(records.NamedTuple), defined_on(typing.NamedTuple)


@pytest.mark.parametrize(
    "use",
    [
        lambda point: point(1),
        lambda point: point(label="a", x=2).twice,
        lambda point: point(1, "a")._replace(x=3),
        lambda point: point(1, "a")._asdict(),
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


class StandardWord(str, enum.Enum):
    def __str__(self):
        return self.value


def words_on(base):
    class Colour(base):
        RED = "red"
        SKY_BLUE = ""

        @property
        def is_warm(self):
            return self is Colour.RED

    return Colour


@pytest.mark.parametrize(
    "use",
    [
        list,
        lambda colour: (colour("red").is_warm, colour(colour.RED) is colour.RED, colour("").name),
        lambda colour: (str(colour.RED), f"{colour.RED:>5}", json.dumps({colour.RED: colour.RED})),
        lambda colour: ({"red": 1}[colour.RED], "red" in list(colour), type(colour.RED.value)),
    ],
)
def test_a_word_gives_the_same_values_and_the_same_text(use):
    assert repr(use(words_on(records.Word))) == repr(use(words_on(StandardWord)))


@pytest.mark.parametrize("value", ["RED", None, [], 1])
def test_what_is_no_word_is_refused(value):
    with pytest.raises(ValueError, match="is not a valid Colour"):
        words_on(records.Word)(value)


def test_a_digest_is_the_standard_sha256():
    assert records.digest("é", 1) == hashlib.sha256("é\0".encode() + b"1\0").hexdigest()
