"""The report: what `--format json` prints, and the one thing that every renderer is given."""

from __future__ import annotations

import posixpath
from typing import Any, TypedDict, cast

from ..core import checks, coverage, criteria, plans, probes, rounds, triage
from ..core.loop import Loop
from ..core.observations import ByProduct, Call, Note, PageVisit, Plan, Reading, Reply, TestChange
from ..core.verdict import awaits_ci, ci_runs, verdict, verification
from ..core.vocabulary import Evidence, Reach, Status, Verdict, Verification
from ..text import say
from ..text.safe import clean, path_text
from . import check_report, finding_report, headline, next_steps, parts
from .check_report import CheckReport
from .finding_report import FindingReport
from .parts import Part

SCHEMA = 1
MAX_BY_PRODUCTS = 50


class Report(TypedDict):
    schema: int
    id: str
    verdict: Verdict
    reason: str | None
    verification: Verification
    headline: str
    details: list[str]
    rounds: int
    started_at: str
    scope: str
    tree: str
    edited_since_review: int
    summary: str
    findings: list[FindingReport]
    checks: list[CheckReport]
    criteria: list[Part]
    test_changes: list[Part]
    reach: Reach
    main_lines: list[Part]
    pages: Part | None
    plan: Part | None
    files: list[str]
    skipped: list[Part]
    triage: list[Part]
    calls: list[Part]
    notes: list[str]
    urgent_notes: list[str]
    risks: list[str]
    ci: list[Part] | None
    awaiting_ci: bool
    report_file: str | None
    for_author: str
    left_for_person: str | None
    next_command: str | None


def build(loop: Loop) -> Report:
    findings = finding_report.build(loop)
    checked = check_report.build(loop)
    replies = {reply.item: reply.text for reply in loop.seen(Reply)}
    ruled = [parts.criterion(c, replies.get(c.id)) for c in criteria.standings(loop)]
    summaries = [reading.summary for reading in loop.seen(Reading) if reading.summary]
    fired = triage.kinds(loop.now.files, loop.settings.always_when)
    ci = ci_runs(loop)
    line, details = headline.in_two_parts(loop)
    report: Report = {
        "schema": SCHEMA,
        "id": loop.id,
        "verdict": verdict(loop),
        "reason": headline.reason(loop) or None,
        "verification": verification(loop),
        "headline": line,
        "details": details,
        "rounds": len(rounds.spent(loop)),
        "started_at": loop.started_at,
        "scope": loop.scope.words,
        "tree": loop.now.snapshot.tree,
        "edited_since_review": loop.now.edited,
        "summary": summaries[-1] if summaries else "",
        "findings": findings,
        "checks": checked,
        "criteria": ruled,
        "test_changes": _test_changes(loop),
        "reach": probes.reach(loop),
        "main_lines": check_report.main_lines(loop),
        "pages": _pages(loop),
        "plan": _plan(loop),
        "files": [path_text(path) for path in loop.now.files],
        "skipped": _skipped(loop),
        "triage": [{"file": path_text(path), "kind": kind} for path, kind in fired.items()],
        "calls": [parts.call(call) for call in loop.seen(Call)],
        "notes": _notes(loop),
        "urgent_notes": [note.text for note in loop.seen_since_resume(Note) if note.is_urgent],
        "risks": _risks(findings, checked, ruled),
        "ci": None if ci is None else [parts.ci_run(run) for run in ci],
        "awaiting_ci": awaits_ci(loop),
        "report_file": loop.report_path or None,
        "for_author": next_steps.for_author(loop, " ".join([line, *details])),
        "left_for_person": next_steps.left_for_person(loop) or _way_out(loop) or None,
        "next_command": next_steps.command_for_person(loop) or None,
    }
    return cast(Report, _cleaned(report))


def _way_out(loop: Loop) -> str:
    ids = [finding.id for finding in headline.only_named(loop)]
    return say("still-open-way-out", ids=" ".join(ids[:5])) if ids else ""


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    return clean(value) if type(value) is str else value


def _test_changes(loop: Loop) -> list[Part]:
    key = rounds.judged_tree(loop).key
    changes = dict.fromkeys(each for each in loop.seen(TestChange) if each.about == key)
    return [parts.test_change(change) for change in changes]


def _pages(loop: Loop) -> Part | None:
    for visit in reversed(loop.seen(PageVisit)):
        if visit.about == loop.now.key:
            return parts.pages(visit)
    return None


def _plan(loop: Loop) -> Part | None:
    presented = loop.seen(Plan)
    if not presented:
        return None
    return {
        "text": presented[-1].text,
        "reviewed": plans.was_read(loop),
        "reason": headline.why_plan_is_unread(loop) or None,
    }


def _skipped(loop: Loop) -> list[Part]:
    entries: list[tuple[str | None, str]] = []
    for each in coverage.skipped(loop):
        entries.append((path_text(each.path), say(f"why-{each.why}")))
    by_products = {each.path for each in loop.seen(ByProduct)}.difference(loop.now.files)
    for path in sorted(by_products)[:MAX_BY_PRODUCTS]:
        entries.append((path_text(path), say("why-by-product")))
    for reason in (*coverage.latest(loop).gaps, *coverage.left_out(loop)):
        entries.append((None, reason))
    for check in loop.setup.checks:
        if not checks.applies(check, loop):
            entries.append((None, say("check-idle", id=check.id)))
    return [{"file": file, "reason": reason} for file, reason in dict.fromkeys(entries)]


def _notes(loop: Loop) -> list[str]:
    notes = [note.text for note in loop.seen(Note)]
    if loop.now.settings_edited:
        notes.append(say("settings-edited"))
    for call in loop.seen(Call):
        for problem in call.answer.rejected if call.answer else ():
            notes.append(say("rejected", call=call.label, note=problem))
        if call.is_fallback:
            notes.append(say("fell-back", program=call.reviewer.program))
    return list(dict.fromkeys(notes))


def _risks(
    findings: list[FindingReport], checked: list[CheckReport], ruled: list[Part]
) -> list[str]:
    groups: dict[str, list[str]] = {"open": [], "unproven": [], "dismissed": [], "flaky": []}
    for finding in findings:
        if (
            finding["status"] is Status.OPEN
            and not finding["blocks"]
            and finding["kind"] != "advice"
        ):
            groups["open"].append(finding["id"])
        if finding["status"] is Status.RESOLVED and finding["evidence"] is not Evidence.FIX_PROVEN:
            groups["unproven"].append(finding["id"])
    dismissible: list[FindingReport | CheckReport | Part] = [
        *findings,
        *checked,
        *ruled,
    ]
    for item in dismissible:
        if item["dismissal"]:
            groups["dismissed"].append(f"{item['id']} ({item['dismissal']})")
    groups["flaky"] = [check["id"] for check in checked if check["flaky"]]
    return [say(f"risk-{kind}", ids=", ".join(ids)) for kind, ids in groups.items() if ids]


def with_pictures_from(report: Report, folder: str) -> Report:
    """With each picture's path as a page in that folder has to give it."""
    for picture in report["pages"]["pictures"] if report["pages"] else ():
        picture["before"] = picture["before"] and posixpath.relpath(picture["before"], folder)
        picture["after"] = picture["after"] and posixpath.relpath(picture["after"], folder)
    return report
