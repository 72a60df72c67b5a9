"""Whether each parser takes linear time, on a long run of any one piece of its own syntax."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from measure import Figure
from review_loop.text import Refusal
from support.parsers import PARSERS, pieces_of

SMALL, LARGE = 50_000, 200_000
TOO_SHORT_TO_TIME = 0.001


def _seconds(parse: Callable[[str], object], text: str) -> float:
    def once() -> float:
        began = time.process_time()
        with suppress(Refusal):
            parse(text)
        return time.process_time() - began

    return max(min(once() for _ in range(5)), TOO_SHORT_TO_TIME)


def parsers() -> Iterator[Figure]:
    growth = []
    for name, (parse, sample) in PARSERS.items():
        for piece in set(pieces_of(sample)):
            start = sample[: sample.index(piece)]
            small, large = (
                _seconds(parse, start + piece * (n // len(piece))) for n in (SMALL, LARGE)
            )
            growth.append((large / small, f"{name}, on {piece!r}; linear is 4, quadratic 16"))
    worst, where = max(growth)
    yield Figure("Worst growth of a parser's time, for 4 times the input", worst, 8, where)


ALL = (parsers,)
