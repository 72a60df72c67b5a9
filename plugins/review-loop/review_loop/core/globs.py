"""Globs as .gitignore reads them, plus `{a,b}`, matched without backtracking."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

MAX_ALTERNATIVES = 256


def matches(path: str, patterns: Iterable[str]) -> bool:
    """A pattern that matches a folder matches all that is in it. A later `!pattern` takes back."""
    names = path.split("/")
    matched = False
    for pattern in patterns:
        takes_back = pattern.startswith("!")
        if takes_back != matched:
            continue  # It could not change the answer.
        if any(_walk(names, segments) for segments in _alternatives(pattern.removeprefix("!"))):
            matched = not takes_back
    return matched


@cache
def _alternatives(pattern: str) -> list[list[str]]:
    """Returns each pattern that the braces stand for, as its segments."""
    pending = [pattern]
    done: list[list[str]] = []
    while pending:
        text = pending.pop()
        head, _, rest = text.partition("{")
        options, closed, tail = rest.partition("}")
        if closed and len(pending) + len(done) < MAX_ALTERNATIVES:
            pending += [head + option + tail for option in options.split(",")]
            continue
        segments = [name for name in text.split("/") if name not in ("", ".")]
        if "/" not in text.rstrip("/"):
            segments.insert(0, "**")  # With no slash inside, it matches in any folder.
        done.append(segments)
    return done


def _walk(names: list[str], segments: list[str]) -> bool:
    reached: Iterable[int] = [0]
    for segment in segments:
        if segment == "**":
            reached = range(min(reached), len(names) + 1)
        else:
            reached = [at + 1 for at in reached if at < len(names) and _fits(names[at], segment)]
            if not reached:
                return False
    return True


def _fits(name: str, segment: str) -> bool:
    if name == segment:
        return True
    if "?" in segment or "[" in segment or "*" in segment[1:]:
        from fnmatch import fnmatchcase  # Compiles a regex, which the plain cases are spared.

        return fnmatchcase(name, segment)
    return segment.startswith("*") and name.endswith(segment[1:])
