"""Which lines and names a diff touches."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .anchors import TouchedCode
from .trees import FileDiff

_HUNK = r"@@ -[\d,]+ \+(\d{1,9})(?:,(\d{1,9}))? @@"
_DEFINITION = (
    r"\b(?:def|class|function|func|fn|fun|const|let|var|type|interface|struct|enum|trait)"
    r"[ \t]+(?:\([^()\n]{0,80}\)[ \t]*)?(\w{2,})"
    r"|^[-+](\w{2,})[ \t]*[:=]"
    r"|\b(\w{2,})\([^()\n]{0,200}\)[ \t]*\{"
)
_KEYWORDS = {"if", "for", "while", "switch", "catch", "function"}


def of(diffs: Iterable[FileDiff]) -> TouchedCode:
    shown = {}
    edited = {}
    names: set[str] = set()
    for diff in diffs:
        names |= _names(diff)
        shown[diff.path], edited[diff.path] = _lines(diff.text)
    return TouchedCode(shown, edited, frozenset(names - _KEYWORDS))


def with_whole_files(reach: TouchedCode, paths: Iterable[str]) -> TouchedCode:
    """These files changed too, and have no lines to go by."""
    shown, edited = dict(reach.shown), dict(reach.edited)
    for path in paths:
        shown[path] = []
        edited.pop(path, None)
    return TouchedCode(shown, edited, reach.names)


def _lines(text: str) -> tuple[list[range], set[int]]:
    hunks: list[range] = []
    edited: set[int] = set()
    number = 0
    removing = False
    for line in [*text.split("\n"), ""]:
        if removing and not line.startswith(("-", "+", "\\")):
            edited.update((number - 1, number))  # Lines went, and none took their place.
        if not line.startswith("\\"):
            removing = bool(hunks) and line.startswith("-")
        if line.startswith("@@") and (header := re.match(_HUNK, line)):
            number = int(header[1])
            hunks.append(range(number, number + int(header[2] or 1)))
        elif hunks and line.startswith("+"):
            edited.add(number)
            number += 1
        elif line.startswith(" "):
            number += 1
    return hunks, edited


def _names(diff: FileDiff) -> set[str]:
    names = set()
    enclosing: list[str] = []
    for line in diff.text.split("\n"):
        defined = ["".join(groups) for groups in re.findall(_DEFINITION, line[:300])]
        if line.startswith(("+", "-")):
            names.update(defined or enclosing)
        elif defined or line.startswith("@@"):
            enclosing = defined
    if diff.structural:  # Whatever imports the file names it.
        names.add(diff.old_path.rpartition("/")[2].partition(".")[0])
    return names
