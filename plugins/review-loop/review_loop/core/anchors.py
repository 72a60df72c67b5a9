"""Checks a claim's file, line and quote against the code, and whether the change touches it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from . import plans
from .answers import Anchor, Claim
from .records import NamedTuple, digest
from .vocabulary import Place

CONTEXT = 3
MAX_EXCERPT_LINES = 12
MAX_EXCERPT_WIDTH = 200
MAX_QUOTED_LINES = 40
MAX_JOINED_LINES = 13
MIN_QUOTE_TO_PLACE = 12  # Characters, by which a claim that names the wrong file is placed.
WHOLE_FILE = range(0)


class TouchedCode(NamedTuple):
    """What some diffs touch."""

    shown: dict[str, list[range]]  # Each file has the lines of its hunks. No range means all.
    edited: dict[str, set[int]]  # The lines added, and those on either side of a removal.
    names: frozenset[str]  # What they define, alter or remove, by which a caller is touched too.


class Versions(NamedTuple):
    """The lines of a claim's file, as a reviewer is shown them. None where it does not exist."""

    now: Sequence[str] | None
    before: Sequence[Sequence[str]] = ()
    at_start: Sequence[str] | None = None


def squeeze(text: str) -> str:
    return "".join(text.split())


def _code(lines: Iterable[str]) -> str:
    return digest(*(squeeze(line) for line in lines))


def anchored(
    claim: Claim, versions: Versions, change: TouchedCode, latest_edits: TouchedCode
) -> Claim:
    if claim.file is None:
        return claim._replace(line=None, anchor=Anchor(code=digest(claim.title), is_new_code=True))
    in_changed_file = claim.file in change.shown
    in_edited_file = claim.file in latest_edits.shown

    if versions.now is not None and (span := _find(claim, versions.now)) is not None:
        is_touched = claim.caused_by_fix or _touches(change, claim.file, span, versions.now)
        anchor = _at(span, versions.now)._replace(
            place=Place.TOUCHED if is_touched else Place.UNTOUCHED,
            in_changed_file=in_changed_file,
            in_latest_edits=_edits(latest_edits, claim.file, span),
            is_new_code=_is_new_code(span, versions.now, versions.at_start),
        )
        return claim._replace(line=span.start or None, anchor=anchor)

    for lines in versions.before:
        if (span := _find(claim, lines)) is not None:
            anchor = _at(span, lines)._replace(
                in_changed_file=in_changed_file, in_latest_edits=in_edited_file, deleted=True
            )
            return claim._replace(line=span.start or None, anchor=anchor)

    is_new_file = versions.at_start is None
    anchor = Anchor(Place.NOT_FOUND, in_changed_file, in_edited_file, is_new_code=is_new_file)
    return claim._replace(anchor=anchor._replace(code=digest(*(versions.now or ()))))


def as_it_stands(claim: Claim, lines: Sequence[str] | None) -> Claim:
    """The claim, tied to today's code: its quote if that is still there, or else the whole file."""
    if claim.file is None or claim.anchor.deleted or claim.anchor.code in intact([claim], lines):
        return claim
    span = _find(claim, lines or ()) or WHOLE_FILE
    here = _at(span, lines or ())
    return claim._replace(anchor=claim.anchor._replace(code=here.code, length=here.length))


def _at(span: range, lines: Sequence[str]) -> Anchor:
    if not span:
        return Anchor(code=digest(*lines))
    first = max(span.start - CONTEXT, 1)
    around = lines[first - 1 : span.stop - 1 + CONTEXT]
    excerpt = []
    for number, line in enumerate(around[:MAX_EXCERPT_LINES], first):
        excerpt.append(f"{number:>5} {line[:MAX_EXCERPT_WIDTH]}")
    return Anchor(excerpt="\n".join(excerpt), code=_code(around), length=len(around))


def intact(claims: Iterable[Claim], lines: Sequence[str] | None) -> set[str]:
    """The `code` of each of one file's claims whose lines are still there, wherever they moved."""
    lines = lines or ()
    by_length: dict[int, set[str]] = {0: {digest(*lines)}}
    found = set()
    for claim in claims:
        code, length = claim.anchor.code, claim.anchor.length
        if claim.file is None or plans.is_plan(code):  # It has no code that could change.
            found.add(code)
            continue
        if length not in by_length:
            starts = range(len(lines) - length + 1)
            by_length[length] = {_code(lines[at : at + length]) for at in starts}
        # A claim about deleted code is as it was for as long as those lines stay away.
        if (code in by_length[length]) != claim.anchor.deleted:
            found.add(code)
    return found


def _touches(reach: TouchedCode, path: str, span: range, lines: Sequence[str]) -> bool:
    if path in reach.shown:
        hunks = reach.shown[path]
        if not span or not hunks:
            return True
        if any(hunk.start < span.stop and span.start < hunk.stop for hunk in hunks):
            return True
    words = re.findall(r"\w+", " ".join(lines[number - 1] for number in span))
    return not reach.names.isdisjoint(words)


def _is_new_code(span: range, lines: Sequence[str], at_start: Sequence[str] | None) -> bool:
    """Whether the start lacks any of the blocks that enclose a line, or a line that is in none."""
    if at_start is None or not span:
        return at_start is None
    line = lines[span.start - 1]
    enclosing = [line]
    for above in reversed(lines[: span.start - 1]):
        if above.lstrip()[:1].isalpha() and _indent(above) < _indent(enclosing[-1]):
            enclosing.append(above)
    return not set(map(_name, at_start)).issuperset(map(_name, enclosing[1:] or [line]))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _name(line: str) -> str:
    """Returns a definition without its parameters or its value, which an edit may have changed."""
    return squeeze(line).partition("(")[0].partition("=")[0]


def _edits(reach: TouchedCode, path: str, span: range) -> bool:
    if path not in reach.shown:
        return False
    if not span or not reach.shown[path]:
        return True
    return not reach.edited[path].isdisjoint(span)


def _find(claim: Claim, lines: Sequence[str]) -> range | None:
    """Returns the lines that a claim is about, counted from 1."""
    quoted = _quoted_lines(claim.quote)
    if not quoted:
        if not claim.line:
            return WHOLE_FILE
        if claim.line <= len(lines):
            return range(claim.line, claim.line + 1)
        return None

    squeezed = [squeeze(line) for line in lines]
    longest_first = sorted(enumerate(quoted), key=lambda pair: -len(pair[1]))
    for lines_above, wanted in longest_first:
        if lines_above and len(wanted) < 4:
            continue  # A lone brace is found anywhere.
        hits = _lines_holding(wanted.rstrip(".…"), squeezed)
        if not hits:
            continue
        expected = (claim.line or 1) + lines_above
        hit = min(hits, key=lambda number: abs(number - expected))
        start = _start_of_quote(quoted[0], hit, lines_above, squeezed)
        end = max(start + len(quoted), hit + 1)
        return range(start, min(end, len(lines) + 1))
    return None


def _quoted_lines(quote: str) -> list[str]:
    """Drops white space, a diff's signs, backticks, and lines of dots."""
    quoted = []
    for line in quote.split("\n"):
        if line.startswith(("-", "+")):
            line = line[1:]
        bare = squeeze(line).strip("`")
        if bare.strip(".…"):
            quoted.append(bare)
    return quoted[:MAX_QUOTED_LINES]


def _lines_holding(wanted: str, squeezed: Sequence[str]) -> list[int]:
    hits = [number for number, line in enumerate(squeezed, 1) if wanted in line]
    if hits:
        return hits
    # A reviewer may join a statement that the file spreads over several lines.
    for index, line in enumerate(squeezed):
        following = squeezed[index : index + MAX_JOINED_LINES]
        if line and wanted.startswith(line) and wanted in "".join(following):
            hits.append(index + 1)
    return hits


def _start_of_quote(first: str, hit: int, lines_above: int, squeezed: Sequence[str]) -> int:
    """The file may have blank lines between those of the quote, so look twice as far up."""
    for number in range(hit - 1, max(hit - 2 * lines_above, 1) - 1, -1):
        if first in squeezed[number - 1]:
            return number
    return hit
