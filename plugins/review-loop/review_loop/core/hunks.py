"""Finds an edit again in a file that may have changed since, and takes it back."""

from __future__ import annotations

from difflib import SequenceMatcher

from .marks import squeezed

SHORTEST_DISTINCT = 4  # Characters. A lone brace shows nothing.


def undone(before: bytes, after: bytes, now: bytes) -> bytes:
    """`now`, without those hunks of the edit from `before` to `after` that it still has."""
    if now in (before, after):
        return before
    old, new, lines = before.split(b"\n"), after.split(b"\n"), now.split(b"\n")
    bare, known = squeezed(now), set(squeezed(before))
    places = {-1: -1, len(new): len(lines)}  # Where each line of `after` is in `now`.
    for there, here, size in SequenceMatcher(None, squeezed(after), bare).get_matching_blocks():
        places.update({there + step: here + step for step in range(size)})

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
