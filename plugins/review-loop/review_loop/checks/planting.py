"""Makes trees in which a probe, or a crash, stands before each of the change's main lines.

A probe is one statement that makes a marker folder. Each language is a row of `data/probes.json`.
These trees are objects in our own store, and only a workspace ever holds their files.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..change import Site, view
from ..core.answers import MainLine
from ..core.loop import Loop
from ..core.paths import is_test_file
from ..core.records import NamedTuple
from ..git import trees
from ..git.changes import Entry

CRASH_MESSAGE = "review-loop planted this crash"


class Located(NamedTuple):
    entry: Entry
    line: int
    language: dict[str, Any] | None


@cache
def _languages() -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(
        (Path(__file__).parents[1] / "data/probes.json").read_bytes()
    )
    return rows


def locate(site: Site, loop: Loop, main_line: MainLine) -> Located | None:
    """Finds the added line that holds the quote, nearest to the reviewer's line number.

    A line of a test does not count, since that a test runs shows nothing of the change.
    """
    quote = main_line.quote.strip().partition("\n")[0].strip().encode()
    entries = view.edits(site, loop, loop.scope.base, loop.now.snapshot)
    named = [entry for entry in entries if f"/{main_line.file}".endswith(f"/{entry.path}")]
    entry = max(named, key=lambda each: len(each.path), default=None)
    if entry is None or entry.aside or not (entry.blob and quote) or is_test_file(entry.path):
        return None
    lines = (site.git.read(entry.blob, sys.maxsize) or b"").split(b"\n")
    numbers = [number for number in _added(site, entry, len(lines)) if quote in lines[number - 1]]
    if not numbers:
        return None
    nearest = min(numbers, key=lambda number: abs(number - main_line.line))
    language = _language(entry.path, lines[0])
    number = _first_statement(lines, nearest, (language or {}).get("declaration"))
    return Located(entry, number, language) if number else None


def _first_statement(lines: Sequence[bytes], number: int, declaration: str | None) -> int | None:
    """A declaration runs when its file is loaded, so the first line of its body stands for it."""
    depth = -1
    for at, line in enumerate(lines[number - 1 :], number):
        indentation = len(line) - len(line.lstrip())
        if not line.strip():
            continue
        if indentation <= depth:
            return None  # The whole function was on one line.
        if not (declaration and re.match(declaration.encode(), line)):
            return at
        if not line.lstrip().startswith(b"@"):
            depth = indentation
    return None


def _added(site: Site, entry: Entry, length: int) -> list[int]:
    if not entry.old_blob:
        return list(range(1, length + 1))
    flags = ("-U0", "--text", "--no-color", "--no-ext-diff", "--no-textconv")
    numbers: list[int] = []
    for line in site.git("diff", *flags, entry.old_blob, entry.blob).split(b"\n"):
        if line.startswith(b"@@ "):
            start, _, count = line.split()[2].partition(b",")
            numbers += range(int(start), int(start) + int(count or 1))
    return numbers


def _language(path: str, first_line: bytes) -> dict[str, Any] | None:
    words = first_line.decode(errors="replace").split() if first_line.startswith(b"#!") else []
    programs = {word.rpartition("/")[2].rstrip("0123456789.") for word in words}
    for row in _languages():
        if path.rpartition(".")[2] in row["suffixes"] or programs & {*row.get("interpreters", ())}:
            return row
    return None


def planted(site: Site, tree: str, places: Sequence[Located], markers: str, crash: bool) -> str:
    """Returns the tree with a probe before each place, and a crash after each probe if asked.

    The probe for the place at position N makes the folder `markers`/N.
    """
    by_file: dict[Entry, list[tuple[int, Located]]] = {}
    for number, place in enumerate(places):
        by_file.setdefault(place.entry, []).append((number, place))
    replaced = []
    for entry, own in by_file.items():
        lines = (site.git.read(entry.blob, sys.maxsize) or b"").split(b"\n")
        row = own[0][1].language or {}
        for number, place in own:
            marker = json.dumps(f"{markers}/{number}", ensure_ascii=False)
            statements = [row["probe"].replace("MARKER", marker)]
            if crash:
                statements.append(row["crash"].replace("MESSAGE", json.dumps(CRASH_MESSAGE)))
            line = lines[place.line - 1]
            indent = line[: len(line) - len(line.lstrip())]
            lines[place.line - 1] = b"\n".join([*(indent + s.encode() for s in statements), line])
        if "import" in row:
            opening = row["import_after"].encode()
            at = next((n for n, line in enumerate(lines) if line.startswith(opening)), 0)
            lines.insert(at + 1, row["import"].encode())
        blob = site.git.store(b"\n".join(lines))
        replaced.append((entry.path, entry.mode, blob))
    return trees.with_files(site.git, tree, replaced)
