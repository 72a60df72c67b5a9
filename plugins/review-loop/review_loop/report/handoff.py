"""What the author is shown of a finished round: each blocker whole, the rest, and its task."""

from __future__ import annotations

from collections.abc import Mapping

from ..core.vocabulary import CriterionState, Outcome
from ..text import say
from ..text.safe import one_line
from . import Report, document, terminal
from .blocks import Block, Code, Heading, Text
from .finding_report import FindingReport

MAX_VERDICT = 3000
MIN_CUT = 300  # A part that is cut keeps this much.
POINTER_ROOM = 1000  # This is kept for such parts, and for the lines that say where the rest is.


def render(report: Report, commands: Mapping[str, str], most: int) -> str:
    """Returns at most `most` characters. `commands` are the checks' own, by id."""
    defects = document.open_defects(report["findings"])
    others = [_line(finding) for finding in defects if not finding["blocks"]]
    failing = _failing_checks(report, commands)
    rest = terminal.render(_other_evidence(report))
    ending = _ending(report, most // 3)

    room = most - len(ending) - POINTER_ROOM
    blockers = [finding for finding in defects if finding["blocks"]]
    wanted_below = min(len("\n".join(others) + failing + rest), most // 3)
    parts = _blockers(blockers, room, room_with_scripts=room - wanted_below)
    room -= len("\n\n".join(parts))

    if others:
        lines = _first_lines(others, room - min(len(failing + rest), room // 2))
        parts.append("\n".join([say("others-title"), *lines]))
        room -= len("\n".join(lines))
    parts.append(_cut(failing, room - min(len(rest), room // 3)))
    parts.append(_cut(rest, room - len(parts[-1])))
    return "\n\n".join(filter(None, [*parts, ending]))


def _blockers(blockers: list[FindingReport], room: int, room_with_scripts: int) -> list[str]:
    """Each has its places, quote, problem and fix before anything else gets room."""
    texts = [_cut(_finding(each, with_script=False), room // 2) for each in blockers]
    needed = len("\n\n".join(texts))
    if needed <= room:
        for at, finding in enumerate(blockers):
            longer = _finding(finding, with_script=True)
            if needed + len(longer) - len(texts[at]) <= room_with_scripts:
                needed += len(longer) - len(texts[at])
                texts[at] = longer
        return texts

    shown: list[str] = []
    lines = [_line(finding) for finding in blockers]
    left = room - min(len("\n".join(lines)), room // 3)
    while len(texts[len(shown)]) + 2 <= left:
        shown.append(texts[len(shown)])
        left -= len(shown[-1]) + 2
    lines = _first_lines(lines[len(shown) :], room - len("\n\n".join(shown)))
    return [*shown, "\n".join([say("more-blockers", count=len(blockers) - len(shown)), *lines])]


def _finding(finding: FindingReport, with_script: bool) -> str:
    """With its script come the lines around its quote."""
    excerpt = finding["excerpt"] if with_script or not finding["quote"] else ""
    shown: FindingReport = {**finding, "excerpt": excerpt, "also": document.other_titles(finding)}
    return terminal.render(document.finding_blocks(shown, is_whole=with_script))


def _line(finding: FindingReport) -> str:
    return one_line(document.finding_line(finding), 300)


def _first_lines(lines: list[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            return [*lines[:count], say("more-open", count=len(lines) - count)]
    return lines


def _failing_checks(report: Report, commands: Mapping[str, str]) -> str:
    """The log of a check that does not block is left to the report."""
    blocks: list[Block] = []
    for check in report["checks"]:
        if check["result"] is Outcome.PASS:
            continue
        cause = f" ({check['cause']})" if check["cause"] else ""
        key = "check-blocks" if check["blocks"] else f"check-is-{check['result']}"
        blocks.append(Heading(3, say(key, id=check["id"], cause=cause)))
        if check["blocks"] and check["id"] in commands:
            blocks.append(Text(say("check-command", id=check["id"], command=commands[check["id"]])))
        if check["blocks"] and check["output"]:
            blocks.append(Code(check["output"]))
    return terminal.render(blocks)


def _other_evidence(report: Report) -> list[Block]:
    not_met = [each for each in report["criteria"] if each["state"] is not CriterionState.MET]
    return [
        *document.criteria_blocks({**report, "criteria": not_met}),
        *document.page_blocks(report, with_pictures=False),
        *document.test_change_blocks(report),
        *document.skipped_blocks(report, most=10),
    ]


def _ending(report: Report, most: int) -> str:
    verdict = (report["headline"], *report["details"])
    said = [" ".join(line for line in verdict if line not in report["for_author"])[:MAX_VERDICT]]
    said += document.advice_count(report["findings"])
    if report["report_file"]:
        said.append(say("report-at", path=report["report_file"]))
    return ("\n".join(filter(None, said)) + "\n\n" + _cut(report["for_author"], most)).strip()


def _cut(text: str, most: int) -> str:
    most = max(most, MIN_CUT)
    if len(text) <= most:
        return text
    half = (most - len(say("cut"))) // 2 - 1
    return f"{text[:half]}\n{say('cut')}\n{text[-half:]}"


def plan_findings(reports: list[FindingReport], room: int) -> list[str]:
    """A plan has no code to show, and nothing to run."""
    shown = []
    defects = document.open_defects(reports)
    for finding in defects:
        text = say("plan-finding", **finding)
        if finding["fix"]:
            text += "\n" + say("suggested-fix", text=finding["fix"])
        shown.append(_cut(text, room // len(defects)))
    return shown[: room // MIN_CUT]
