"""What a reviewer is sent. What calls share comes first, so that the provider's cache serves it."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping, Sequence

from ..core import agenda, carried, ledger, probes
from ..core.answers import Claim
from ..core.checks import CheckStanding
from ..core.jobs import Job
from ..core.ledger import Finding
from ..core.loop import Loop
from ..core.observations import Dismissal, TestChange
from ..core.settings import Lens
from ..core.trees import Skipped
from ..core.vocabulary import CHANGE_LENS, Status
from ..text import catalogue, say, section
from ..text.safe import fenced, one_line, path_text, visible

MAX_RULES = 32_000  # A rules file is cut to so many characters.
MAX_LISTED = 200
MAX_REPLY = 20_000
MAX_PROBLEM = 300  # Characters of a finding's problem, where it only has to be recognised.
MIN_MERGE_LIST = 2500  # Characters that the findings may take, however small the diff.


def _data(text: str, language: str = "text") -> str:
    return fenced(visible(text), language)


def _listed(lines: Sequence[str]) -> str:
    return _data("\n".join(lines[:MAX_LISTED]))


def request(loop: Loop, rules: Mapping[str, str]) -> str:
    """Returns what was asked for, and the project's rules."""
    task = loop.task
    if loop.settings.language:
        text = section("language", language=visible(loop.settings.language))
    else:
        text = section("language-of-task")
    if task.context:
        text += section("context", context="\n".join(map(_data, task.context)))
    if task.text.strip():
        text += section("task", task=_data(task.text))
    else:
        text += section("no-task")
    if task.instructions:
        text += section("instructions", instructions="\n".join(map(_data, task.instructions)))
    for path, body in rules.items():
        text += section("rules", path=path_text(path), rules=_data(body[:MAX_RULES]))
        if len(body) > MAX_RULES:
            text += section("rules-cut")
    return text


def reviewing(loop: Loop) -> str:
    return section("reviewing", block_on=loop.settings.block_on)


def setting(
    loop: Loop, folder: str, skipped: Sequence[Skipped], commands: Mapping[str, str]
) -> str:
    """Returns what follows from the request and the tree, and so needs no place in a call's key."""
    text = ""
    if loop.task.criteria:
        listed = [f"{criterion.id}: {criterion.text}" for criterion in loop.task.criteria]
        text += section("criteria", criteria=_listed(listed))
    if loop.rounds[-1].opens_request and (loop.task.text.strip() or loop.task.instructions):
        text += section("find-criteria")

    marked = {each.path: f"  ({say(f'why-{each.why}')})" for each in skipped}
    files = []
    for path in dict.fromkeys([*marked, *loop.now.files]):
        files.append(path_text(path) + marked.get(path, ""))
    place = {"folder": path_text(folder), "count": len(loop.now.files)}
    text += section("setting", files=_listed(files), **place)
    if commands:
        listed = [f"{id}: {command}" for id, command in commands.items()]
        text += section("checks", checks=_listed(listed))
    key = loop.rounds[-1].snapshot.key
    return text + test_changes([each for each in loop.seen(TestChange) if each.about == key])


def test_changes(changes: Sequence[TestChange]) -> str:
    if not changes:
        return ""
    lines = [say(f"test-{c.kind}", file=c.file or "", detail=c.detail) for c in changes]
    return section("test-changes", changes=_listed(lines))


def review(job: Job, is_everything: bool) -> str:
    """The diff comes first, since a provider caches the start that all lenses share."""
    text = section("diff" if is_everything else "diff-part", diff=_data(job.part.text, "diff"))
    for lens in job.lenses:
        text += section("lens", name=lens.name, text=lens.text)
    if job.name == CHANGE_LENS:
        text += section("main-lines")
    return text


def other_lenses(others: Sequence[Lens]) -> str:
    """An extra lens is told what is covered already, so that it keeps to its own subject."""
    subjects = []
    for lens in others:
        subject = catalogue("prompts").get(f"subject-{lens.name}") or one_line(lens.text, 200)
        subjects.append(f"- {lens.name}: {subject}")
    return section("other-lenses", subjects="\n".join(subjects))


def known(loop: Loop, dismissed: Sequence[Dismissal], but: Collection[str] = ()) -> str:
    """The findings that a claim may repeat: the ledger's, and the person's earlier dismissals."""
    listed = {}
    in_this_loop = {each.claim for each in loop.seen(Dismissal)}
    for dismissal in dismissed:
        if dismissal.claim and dismissal.claim not in in_this_loop:
            id = carried.id_of_dismissed(dismissal.claim)
            listed[id] = _brief(id, dismissal.claim, Status.DISMISSED, dismissal.why)
    for finding in ledger.findings(loop):
        if not (finding.id in but or finding.is_about_plan):
            listed[finding.id] = _brief(
                finding.id, finding.claim, finding.status, finding.dismissal
            )
    newest = list(listed.values())[-MAX_LISTED:]
    return section("known", findings=_json_lines(newest)) if newest else ""


def _brief(id: str, claim: Claim, status: Status, dismissal: str) -> dict[str, object]:
    return {
        "id": id,
        "status": status,
        "title": claim.title,
        "at": _place(claim),
        "problem": one_line(claim.problem, MAX_PROBLEM),
        "dismissed_because": dismissal,
    }


def _place(claim: Claim) -> str:
    return ":".join(str(part) for part in (claim.file, claim.line) if part)


def _json_lines(entries: Iterable[Mapping[str, object]]) -> str:
    lines = []
    for fields in entries:
        filled = {key: value for key, value in fields.items() if value}
        lines.append(json.dumps(filled, ensure_ascii=False))
    return _data("\n".join(lines), "json")


def to_merge(claims: Mapping[str, Claim], diff_size: int) -> str:
    """Each finding's place and title, and as much of its problem as keeps the prompt small."""
    entries = []
    for id, claim in claims.items():
        entries.append({"id": id, "at": _place(claim), "title": claim.title})
    spare = max(diff_size // 12, MIN_MERGE_LIST) - len(_json_lines(entries))
    share = min(spare // len(claims) - len(', "problem": ""'), MAX_PROBLEM)
    if share >= 40:  # Fewer characters than that would tell nothing.
        for fields, claim in zip(entries, claims.values()):
            fields["problem"] = one_line(claim.problem, share)
    return _json_lines(entries)


def merge(findings: str, folder: str) -> str:
    return section("merge", findings=findings, folder=path_text(folder))


def rereview(loop: Loop, diff: str | None, dismissed: Sequence[Dismissal]) -> str:
    """With no diff, other calls of the round are reading it."""
    round = loop.rounds[-1]
    text = section("carried") if round.opens_request and loop.scope.taken_in else ""
    if diff is None:
        text += section("fix-elsewhere")
    elif diff:
        text += section("fix", diff=_data(diff, "diff"))
    else:
        text += section("no-fix")
    judged = agenda.to_judge(loop)
    text += open_findings(judged) + known(loop, dismissed, but={each.id for each in judged})
    if round.reply:
        text += section("reply", reply=_data(round.reply[-MAX_REPLY:]))
    earlier = [f"{line.file}: {line.quote}" for named in probes.named(loop) for line in named]
    text += section("main-lines") + section(
        "main-lines-again", lines=_listed(earlier or [say("none")])
    )
    return text + section("rereview")


def refute(findings: Sequence[Finding], diff: str) -> str:
    text = section("diff-part", diff=_data(diff, "diff"))
    return text + open_findings(findings) + section("refute")


def second_look(findings: Sequence[Finding], changes: Sequence[TestChange], diff: str) -> str:
    text = section("diff-part", diff=_data(diff, "diff"))
    if findings:
        text += open_findings(findings) + section("second-look-scripts")
    if changes:
        text += test_changes(changes) + section("second-look-tests")
    return text


def old_failures(standing: CheckStanding) -> str:
    before, now = (_data(run.output if run else "") for run in (standing.at_start, standing.run))
    return section("old-failures", id=one_line(standing.check.id, 60), before=before, now=now)


def plan(text: str, folder: str, earlier: Sequence[Finding]) -> str:
    prompt = section("plan-setting", folder=path_text(folder)) + section("plan", plan=_data(text))
    if earlier:
        prompt += open_findings(earlier) + section("plan-again")
    return prompt


def open_findings(findings: Sequence[Finding]) -> str:
    return section("ledger", findings=_json_lines(map(_in_full, findings)))


def _in_full(finding: Finding) -> dict[str, object]:
    claim = finding.claim
    scripts: list[dict[str, object]] = []
    for script in finding.scripts.counting:
        scripts.append({"script": script.source.text})
        if run := finding.scripts.run(script, finding.tree):
            scripts[-1].update(exit=run.exit_code, output=run.no_result or run.output)
    return {
        "id": finding.id,
        "severity": claim.severity,
        "title": claim.title,
        "file": claim.file,
        "line": claim.line,
        "quote": claim.quote,
        "problem": claim.problem,
        "also_at": [_place(each) for each in ledger.places(finding)[1:]],
        "also_reported_as": ledger.other_wordings(finding),
        "evidence": finding.evidence,
        "scripts": scripts,
        "author_replies": [reply.text for reply in finding.replies],
        "earlier_rulings": [f"{ruling.status}: {ruling.reason}" for ruling, _ in finding.rulings],
    }
