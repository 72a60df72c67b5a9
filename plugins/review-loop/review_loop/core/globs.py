"""Globs as .gitignore reads them, plus `{a,b}`, matched without backtracking."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

MAX_ALTERNATIVES = 256


def matches(path: str, patterns: Iterable[str]) -> bool:
    """A pattern that matches a folder matches all that is in it. A later `!pattern` takes back."""
    names, matched = path.split("/"), False
    for pattern in patterns:
        negated = pattern.startswith("!")
        if negated == matched and any(_walk(names, s) for s in _segments(pattern[negated:])):
            matched = not negated
    return matched


@cache
def _segments(pattern: str) -> list[list[str]]:
    pending, done = [pattern], list[list[str]]()
    while pending:
        text = pending.pop()
        head, _, rest = text.partition("{")
        options, closed, tail = rest.partition("}")
        if closed and len(pending) + len(done) < MAX_ALTERNATIVES:
            pending += [head + option + tail for option in options.split(",")]
        else:
            anywhere = [] if "/" in text.rstrip("/") else ["**"]
            done.append(anywhere + [name for name in text.split("/") if name not in ("", ".")])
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
