"""A report as comments on a pull request. Each starts with a marker, by which it is found again."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..core.records import digest
from ..core.vocabulary import Status
from ..text import say
from . import Report, document, markdown
from .blocks import Block, Heading, Text
from .finding_report import FindingReport

MAX_BYTES = 60_000  # GitHub refuses a comment over 65,536 characters.
SUMMARY_MARKER = "<!-- review-loop:summary -->"
BODY_MARKER = "<!-- review-loop:body -->"
BODY_END = "<!-- review-loop:end -->"
_CLOSED_MARKER = "<!-- review-loop:closed -->"
_LEDGER_START = "<!-- review-loop:ledger "


def _first_lines(body: str) -> list[str]:
    return [line.strip() for line in body.split("\n", 3)[:3]]


def _code_marker(finding: FindingReport) -> str:
    return f"<!-- review-loop:finding {finding['fingerprint']} -->"


def _name_marker(finding: FindingReport) -> str:
    """It stays the same when the finding's code is edited."""
    return f"<!-- review-loop:name {digest(finding['id'], finding['title'])[:24]} -->"


def names(body: str, finding: FindingReport) -> bool:
    return _name_marker(finding) in _first_lines(body)


def is_on_code_of(body: str, finding: FindingReport) -> bool:
    return _code_marker(finding) in _first_lines(body)


def says_closed(body: str) -> bool:
    return _CLOSED_MARKER in _first_lines(body)


def is_finding(body: str) -> bool:
    return body.startswith("<!-- review-loop:finding ")


def is_summary(body: str) -> bool:
    return _first_lines(body)[0] == SUMMARY_MARKER


def ledger_in(summary: str) -> str:
    """Only the last line is ours for certain. Empty if it is no ledger."""
    last = summary.rstrip().rpartition("\n")[2]
    if not last.startswith(_LEDGER_START):
        return ""
    return last.removeprefix(_LEDGER_START).removesuffix(" -->")


def _body(marker: str, blocks: Sequence[Block], room: int = MAX_BYTES) -> str:
    """Whole blocks only: a cut inside a code fence would let its text out."""
    drawn = [marker]
    for block in blocks:
        text = markdown.render([block]).replace("<!-- review-loop", "<!- - review-loop")
        room -= len(text.encode()) + 2
        if room < 0:
            return "\n\n".join([*drawn, say("comment-cut")])
        drawn.append(text)
    return "\n\n".join(drawn)


def on_line(finding: FindingReport) -> str:
    markers = [_code_marker(finding), _name_marker(finding)]
    if finding["status"] != Status.OPEN:
        markers.append(_CLOSED_MARKER)
    # GitHub shows the code itself.
    blocks = document.finding_blocks({**finding, "excerpt": "", "quote": ""})
    return _body("\n".join(markers), blocks)


def summary(
    report: Report,
    head: str,
    chosen: Sequence[FindingReport],
    on_lines: Sequence[FindingReport],
    ledger: str,
) -> str:
    """The findings come last, so that a cut takes nothing else."""
    withheld = len(report["findings"]) - len(chosen)
    blocks: list[Block] = [
        Heading(2, say("comment-title")),
        *document.verdict_blocks(report),
        Text(say("comment-head", head=head[:12])),
    ]
    if withheld:  # The reviewer's summary could give them away.
        blocks.append(Text(say("comment-withheld", count=withheld)))
    elif report["summary"]:
        blocks.append(Text(report["summary"]))
    blocks += _evidence(report) + document.ci_blocks(report) + _listed(chosen)
    for finding in document.open_defects(chosen):
        if finding not in on_lines:
            blocks += document.finding_blocks(finding, is_whole=False)
    if blocker := next((finding for finding in chosen if finding["blocks"]), None):
        blocks.insert(3, Text(say("comment-how-to-answer", example=blocker["id"])))
    if not ledger:
        return _body(SUMMARY_MARKER, blocks)
    shown = _body(SUMMARY_MARKER, blocks, MAX_BYTES - len(ledger))
    return f"{shown}\n\n{_LEDGER_START}{ledger} -->"


def evidence_for_description(report: Report, caveats: Sequence[str]) -> str:
    """Our part of the description of a pull request that `--ship` opens."""
    blocks: list[Block] = []
    if report["summary"]:
        blocks.append(Text(report["summary"]))
    blocks += [
        Heading(2, say("comment-title")),
        *document.verdict_blocks(report),
        Text(" ".join([tree_line(report["tree"]), *caveats])),
        *_evidence(report),
        *_listed(report["findings"]),
    ]
    text = _body(BODY_MARKER, blocks, MAX_BYTES // 2)
    # GitHub closes any issue that a description says is fixed, and a model may not choose one.
    return re.sub(r"(?i)((?<!&)#|\bGH-)(?=[0-9])", "\\1\u2060", text)


def tree_line(tree: str) -> str:
    return say("ship-tree", tree=tree[:12])


def description(existing: str, evidence: str, closes: str) -> str:
    """What people wrote around our part stays. `closes` is an issue as GitHub names it."""
    before, _, rest = existing.partition(BODY_MARKER)
    _, end, after = rest.partition(BODY_END)
    if not end:
        before, after = existing.replace(BODY_MARKER, ""), ""
    parts = [before.strip(), evidence, BODY_END, after.strip()]
    if closes and not ships(existing, closes):
        parts.append(say("ship-closes", issue=closes))
    return "\n\n".join(filter(None, parts)) + "\n"


def ships(description: str, issue: str) -> bool:
    """Returns whether `--ship` wrote this description for that issue."""
    return say("ship-closes", issue=issue) in description.partition(BODY_END)[2].splitlines()


def _evidence(report: Report) -> list[Block]:
    """Without the output of checks, which is not for everyone's eyes."""
    return [
        *document.check_blocks(report, with_output=False),
        *document.test_change_blocks(report),
        *document.criteria_blocks(report),
        *document.skipped_blocks(report, most=30),
    ]


def _listed(findings: Sequence[FindingReport]) -> list[Block]:
    index = document.index_blocks(findings)
    return [Heading(2, say("title-findings")), *index] if index else []
