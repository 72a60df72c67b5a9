"""Follows lines from one version of a file to another: by a mark, or through an edit.

A mark holds checksums and no text, since the line of a finding can hold a secret. White space
does not count, and neither does anything that is added at the end of the line, such as a comment.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import Optional
from zlib import crc32

from .records import NamedTuple

SHORTEST = 12  # A line with fewer characters, such as `return x`, is found anywhere.
MAX_LINES = 4
NEIGHBOURS = 3


SHORTEST_DISTINCT = 4  # A line with fewer characters, such as a lone brace, shows nothing.


class Mark(NamedTuple):
    path: str
    line: int  # Where it started when it was made, from 0.
    length: int
    checksum: int
    neighbours: tuple[int, ...]  # The checksums of the lines around it.


@lru_cache(maxsize=256)
def squeezed(data: bytes) -> tuple[bytes, ...]:
    return tuple(b"".join(line.split()) for line in data.split(b"\n"))


@lru_cache(maxsize=256)
def _checksums(data: bytes) -> frozenset[int]:
    return frozenset(map(crc32, squeezed(data)))


def at(path: str, lines: Sequence[bytes], index: int, start: Optional[int] = None) -> Mark:
    start = index if start is None else start
    text = b"".join(lines[start : index + 1])
    around = [*lines[max(start - NEIGHBOURS, 0) : start], *lines[index + 1 :][:NEIGHBOURS]]
    return Mark(path, start, len(text), crc32(text), tuple(map(crc32, filter(None, around))))


def of_new_code(
    path: str, lines: Sequence[bytes], index: int, before: Sequence[bytes]
) -> Optional[Mark]:
    """Returns a mark that is not found in `before`. It takes in lines above until that is so."""
    starts = [each for each in range(min(index, len(lines) - 1), -1, -1) if lines[each]]
    for start in starts[:MAX_LINES]:
        mark = at(path, lines, index, start)
        is_long_enough = mark.length >= SHORTEST or start == starts[-1]
        if is_long_enough and find(mark, before) is None:
            return mark
    return None


def find(mark: Mark, lines: Sequence[bytes]) -> Optional[int]:
    """Returns the line on which it starts."""
    text = b"".join(lines)
    hits = []
    for index, offset in enumerate(accumulate(map(len, lines[:-1]), initial=0)):
        if crc32(text[offset : offset + mark.length]) == mark.checksum and lines[index]:
            hits.append(index)
    return min(hits, key=lambda index: abs(index - mark.line), default=None)


def has_its_neighbours(mark: Mark, data: bytes) -> bool:
    """In a file of another name, one line alone could be a coincidence."""
    present = _checksums(data)
    return 2 * sum(each in present for each in mark.neighbours) >= len(mark.neighbours)


def changed_lines(old: Sequence[bytes], new: Sequence[bytes]) -> list[int]:
    """Returns the lines of `new` that were added, and those that follow a removal."""
    found: list[int] = []
    for action, _, _, start, end in SequenceMatcher(None, old, new).get_opcodes():
        if action != "equal":
            found += range(start, max(end, start + 1))
    return found


def successor(old: Sequence[bytes], index: int, new: Sequence[bytes]) -> Optional[int]:
    """Returns the line of `new` that was written in place of this one of `old`."""
    for action, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        if action == "replace" and old_start <= index < old_end:
            characters = set(old[index])
            return min(range(start, end), key=lambda each: len(characters ^ set(new[each])))
    return None


def undone(before: bytes, after: bytes, now: bytes) -> bytes:
    """`now`, without those hunks of the edit from `before` to `after` that it still has."""
    if now in (before, after):
        return before
    old, new, lines = before.split(b"\n"), after.split(b"\n"), now.split(b"\n")
    bare, known = squeezed(now), set(squeezed(before))
    places = {-1: -1, len(new): len(lines)}  # Where each line of `after` is in `now`.
    for there, here, size in SequenceMatcher(None, squeezed(after), bare).get_matching_blocks():
        for step in range(size):
            places[there + step] = here + step

    result = [[line] for line in lines] + [[]]
    for action, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        left = [places[index] for index in range(start, end) if index in places]
        if action == "delete":
            if start in places and places.get(start - 1) == places[start] - 1:
                result[places[start]][:0] = old[old_start:old_end]
        elif action != "equal":
            written = [bare[index] for index in left if bare[index]]
            is_distinct = any(len(x) >= SHORTEST_DISTINCT and x not in known for x in written)
            if is_distinct or (written and len(left) == end - start):
                for index in left:
                    result[index].pop()
                result[left[0]] += old[old_start:old_end]
    return b"\n".join(line for group in result for line in group)
