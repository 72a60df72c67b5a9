"""The last screen of a report in a terminal: an index, the verdict, and what to do next."""

from __future__ import annotations

from collections.abc import Sequence

from ..text import say
from ..text.safe import one_line
from . import Report, document, terminal
from .finding_report import FindingReport

MAX_PLACE = 30  # Characters, on a line that has to be cut.
MIN_ROWS = 8  # The index keeps these, however long the verdict is.


def last(report: Report, next_steps: Sequence[str], colour: bool, width: int, rows: int) -> str:
    """The defects and all below them take at most `rows` lines. With no width, none is cut."""
    unmet = [each for each in report["criteria"] if each["blocks"]]
    ending = [one_line(say("criterion-line", **each), width or 300) for each in unmet]
    for line in terminal.wrapped(report["headline"], width):
        ending.append(terminal.in_tone(line, report["verdict"], colour))
    for text in [*report["details"], *next_steps]:
        ending += terminal.wrapped(text, width, rest="  ")

    defects = document.open_defects(report["findings"])
    rows = max(rows - len(ending) - 1, MIN_ROWS)
    lines = _index(defects, colour, width, is_cut=False)
    if width and len(lines) > rows:
        lines = _index(defects, colour, width, is_cut=True)
    if width and len(lines) > rows + 1:  # The first title may leave the screen.
        shown = defects[: rows - 2]  # One line is the other title, and one counts the rest.
        lines = _index(shown, colour, width, is_cut=True)
        lines.append(say("index-more", count=len(defects) - len(shown)))
    advice = document.advice_count(report["findings"])
    return "\n".join([*advice, *lines, "", *ending]).strip("\n")


def _index(defects: Sequence[FindingReport], colour: bool, width: int, is_cut: bool) -> list[str]:
    severities = [str(each["severity"]) for each in defects]
    evidence = [say(f"index-{each['evidence']}") for each in defects]
    lines = []
    for at, finding in enumerate(defects):
        if at == 0 or finding["blocks"] != defects[at - 1]["blocks"]:
            title = say("index-blocking" if finding["blocks"] else "index-not-blocking")
            lines.append(terminal.in_tone(title, "", colour))
        place = document.location(finding)
        if is_cut and len(place) > MAX_PLACE:
            place = "…" + place[1 - MAX_PLACE :]
        facts = [
            finding["id"],
            severities[at].ljust(max(map(len, severities))),
            evidence[at].ljust(max(map(len, evidence))),
        ]
        start = " ".join(facts) + " "
        rest = f"{place} {finding['title']}"
        if is_cut:
            rest = one_line(rest, max(width - len(start), 1))
        first, *more = terminal.wrapped(rest, width, start, " " * len(finding["id"] + " "))
        coloured = terminal.in_tone(severities[at], severities[at], colour)
        lines += [first.replace(severities[at], coloured, 1), *more]
    return lines
