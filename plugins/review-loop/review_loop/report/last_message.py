"""The loop's last message. The person sees little else, so it has to be enough."""

from __future__ import annotations

from ..core.vocabulary import Verdict
from ..text import say
from ..text.safe import one_line
from . import Report, document
from .finding_report import FindingReport

MAX_LISTED = 10
MAX_IN_DIALOG = 4  # A host's approval dialog has room for about ten lines.


def render(report: Report, later_edits_are_reviewed: bool) -> str:
    lines = [say("prefixed", text=report["headline"]), *report["details"]]
    if report["verdict"] is not Verdict.CANCELLED:
        lines += items(report)
    lines += report["urgent_notes"]
    if report["left_for_person"]:
        lines.append(report["left_for_person"])
    if not later_edits_are_reviewed:
        lines.append(say("later-edits"))
    if report["report_file"]:
        lines.append(say("report-at", path=report["report_file"]))
    command = report["next_command"]
    if command and command not in (report["reason"] or ""):  # A failure names its own way on.
        lines.append(say("next-command", command=command))
    return "\n".join(lines)


def items(report: Report) -> list[str]:
    """Returns each finding in a line, with both sides of whatever still blocks."""
    defects = [each for each in report["findings"] if each["kind"] != "advice"]
    told = [each for each in defects if each["blocks"] or each["is_news"]]
    lines = []
    for finding in document.by_weight(told)[:MAX_LISTED]:
        lines.append(finding_line(finding))
        if finding["blocks"] and finding["replies"]:
            lines += _dispute(finding)
    if len(told) > MAX_LISTED:
        lines.append(say("more-open", count=len(told) - MAX_LISTED))
    if advice := len(report["findings"]) - len(defects):
        lines.append(say("advice-count", count=advice))

    for criterion in report["criteria"][:MAX_LISTED]:
        text = one_line(criterion["text"], 120)
        lines.append(say("criterion-line", id=criterion["id"], state=criterion["state"], text=text))
        if criterion["blocks"]:
            lines += _sides(criterion["reply"], criterion["evidence"])
    for check in report["checks"]:
        if check["blocks"] and check["reply"]:  # The headline has named it already.
            lines.append(say("check-fails", id=one_line(check["id"], 60)))
            lines += _sides(check["reply"])
    return lines + _pages(report)


def finding_line(finding: FindingReport) -> str:
    return say(
        "finding-line",
        id=finding["id"],
        fate=finding["fate"],
        severity=finding["severity"],
        title=finding["title"],
        place=one_line(document.location(finding), 100),
    )


def _dispute(finding: FindingReport) -> list[str]:
    """Returns the argument that the reviewer answered, and not a later "your call"."""
    ruling = finding["rulings"][-1] if finding["rulings"] else None
    answered = [each for each in finding["replies"] if ruling and each["round"] < ruling["round"]]
    reply = (answered or finding["replies"])[-1]
    reason = (ruling and ruling["reason"]) or finding["problem"]
    return _sides(reply["text"], reason, str(reply.get("by") or ""))


def _sides(author: str | None, reviewer: str = "", person: str = "") -> list[str]:
    if not author:
        return []
    lines = [say("side-person" if person else "side-author", who=person, text=one_line(author))]
    if reviewer:
        lines.append(say("side-reviewer", text=one_line(reviewer)))
    return lines


def _pages(report: Report) -> list[str]:
    pages = report["pages"]
    if pages is None:
        return []
    lines = [one_line(sentence, 400) for sentence in pages["unseen"][:2]]
    if pages["seen"]:
        lines.insert(0, say("pages-line", seen=len(pages["seen"]), count=len(pages["problems"])))
    return lines


def of_plan(report: Report, about_plan: list[FindingReport]) -> str:
    """For the person, who is about to approve the plan or not."""
    plan = report["plan"]
    if plan is None or not plan["reviewed"]:
        lines = [say("plan-not-reviewed", reason=(plan and plan["reason"]) or "")]
    elif about_plan:
        lines = [say("plan-still-open", count=len(about_plan))]
    else:
        lines = [say("plan-clear")]
    for finding in document.by_weight(about_plan)[:MAX_IN_DIALOG]:
        title = one_line(finding["title"], 100)
        lines.append(say("plan-finding-line", **{**finding, "title": title}))
    if len(about_plan) > MAX_IN_DIALOG:
        lines.append(say("plan-more", count=len(about_plan) - MAX_IN_DIALOG))
    return "\n".join(lines)
