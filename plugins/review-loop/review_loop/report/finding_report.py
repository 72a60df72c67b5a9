"""A loop's findings, as the report holds them."""

from __future__ import annotations

from typing import TypedDict

from ..core import blocking, carried, ledger
from ..core.anchors import squeeze
from ..core.answers import Kind
from ..core.blocking import Exemption
from ..core.ledger import Finding
from ..core.loop import Loop
from ..core.records import digest
from ..core.vocabulary import (
    Disposition,
    Evidence,
    IntroducedBy,
    Place,
    Severity,
    Status,
)
from ..text import say
from ..text.safe import path_text
from .parts import Part


class FindingReport(TypedDict):
    id: str
    kind: Kind
    severity: Severity
    status: Status
    disposition: Disposition | None
    blocks: bool
    title: str
    file: str | None
    line: int | None
    places: list[Part]
    evidence: Evidence
    introduced_by: IntroducedBy | None
    heading: str
    fate: str
    is_news: bool
    about_plan: bool
    place: Place
    deleted: bool
    labels: list[str]
    fingerprint: str
    lenses: list[str]
    round: int
    quote: str
    excerpt: str
    problem: str
    fix: str
    also: list[str]
    reproduction: str | None
    run: Part | None
    scripts: list[Part]
    replies: list[Part]
    rulings: list[Part]
    dismissal: str | None


def build(loop: Loop) -> list[FindingReport]:
    reports = []
    on_same_code: dict[str, int] = {}
    for finding in ledger.findings(loop):
        # By file and quoted code, so that it survives moved lines and another machine's wording.
        claim = finding.claim
        code = digest(claim.file, squeeze(claim.quote or claim.title))[:24]
        on_same_code[code] = on_same_code.get(code, 0) + 1
        reports.append(_report(loop, finding, f"{code}:{on_same_code[code]}"))
    return reports


def disposition(finding: Finding) -> Disposition | None:
    """The first reply that has been understood sets it, and it then stays."""
    for reply in finding.replies:
        if meaning := finding.meaning_of(reply):
            return meaning.disposition
    return None


def fate(loop: Loop, finding: Finding) -> str:
    """Returns what became of it, as the key of a message."""
    exemption = blocking.exemption(finding, loop)
    if exemption is None:
        return "blocking"
    if exemption is Exemption.ADVICE:
        return str(Kind.ADVICE)
    if finding.status is Status.RESOLVED and finding.evidence is Evidence.FIX_PROVEN:
        return str(Evidence.FIX_PROVEN)
    if finding.status is Status.OPEN and finding.evidence is Evidence.NOT_REPRODUCED:
        return str(Evidence.NOT_REPRODUCED)
    return str(finding.status)


def _report(loop: Loop, finding: Finding, fingerprint: str) -> FindingReport:
    claim = finding.claim
    exemption = blocking.exemption(finding, loop)
    script, run = finding.scripts.best_on(finding.tree)
    if run and run.no_result:
        run = None
    places: list[Part] = []
    for place in ledger.places(finding):
        if place.file:
            places.append({"file": path_text(place.file), "line": place.line})
    facts = [f"[{finding.id}]", claim.severity, finding.status, disposition(finding)]
    facts.append(say("blocks-no" if exemption else "blocks-yes"))
    return {
        "id": finding.id,
        "kind": claim.kind,
        "severity": claim.severity,
        "status": finding.status,
        "disposition": disposition(finding),
        "blocks": exemption is None,
        "title": claim.title,
        "file": claim.file and path_text(claim.file),
        "line": claim.line,
        "places": places,
        "evidence": finding.evidence,
        "introduced_by": finding.introduced_by,
        "heading": f"{' · '.join(filter(None, facts))} — {claim.title}",
        "fate": say(f"fate-{fate(loop, finding)}"),
        "is_news": _is_news(loop, finding),
        "about_plan": finding.is_about_plan,
        "place": claim.anchor.place,
        "deleted": claim.anchor.deleted,
        "labels": _labels(loop, finding, exemption),
        "fingerprint": fingerprint,
        "lenses": list(finding.lenses),
        "round": finding.sightings[0].round,
        "quote": claim.quote,
        "excerpt": claim.anchor.excerpt,
        "problem": claim.problem,
        "fix": claim.fix,
        "also": ledger.other_wordings(finding),
        "reproduction": script.source.text if script else None,
        "run": {"exit_code": run.exit_code, "output": run.output} if run else None,
        "scripts": _scripts(finding),
        "replies": [
            {"round": reply.round, "text": reply.text, "by": reply.by or None}
            for reply in finding.replies
        ],
        "rulings": [
            {
                "status": each.status,
                "reason": each.reason,
                "round": each.round,
                "overruled": overruled,
            }
            for each, overruled in finding.rulings
        ],
        "dismissal": finding.dismissal or None,
    }


def _scripts(finding: Finding) -> list[Part]:
    reports: dict[str, Part] = {}
    for script in finding.scripts.counting:
        run = finding.scripts.latest_run(script, finding.tree)
        reports[script.source.text] = {
            "script": script.source.text,
            "exit_code": run.exit_code if run else None,
            "cause": (run.no_result or None) if run else None,
            "output": run.output if run else "",
        }
    return list(reports.values())


def _labels(loop: Loop, finding: Finding, exemption: Exemption | None) -> list[str]:
    anchor = finding.claim.anchor
    labels = []
    if finding.is_about_plan and finding.claim.file:
        labels.append(say("label-plan"))
    if carried.of(loop, finding.id):
        labels.append(say("label-carried"))
    if any(sighting.claim.about_security for sighting in finding.sightings):
        labels.append(say("label-security"))
    if finding.introduced_by:
        labels.append(say(f"introduced-{finding.introduced_by}"))
    elif anchor.place is not Place.TOUCHED:
        labels.append(say(f"place-{anchor.place}"))
    if anchor.deleted:
        labels.append(say("label-deleted"))
    if blocking.is_late(finding) and not finding.introduced_by:
        labels.append(say("label-late"))
    if exemption is None and finding.evidence is Evidence.NOT_REPRODUCED:
        labels.append(say("label-not-cleared"))
    if finding.status is Status.OPEN and finding.evidence is Evidence.FIX_PROVEN:
        labels.append(say("label-not-ruled-fixed"))
    _, run = finding.scripts.best_on(finding.tree)
    if run and run.no_result:
        labels.append(say("script-no-result", cause=run.no_result))
    return labels


def _is_news(loop: Loop, finding: Finding) -> bool:
    """It is no news if the person heard of it at an earlier ending, and it has not changed."""
    earlier = loop.rounds[: loop.bounds.resumed_at]
    last_earlier = max((round.number for round in earlier), default=0)
    if not (loop.has_author and earlier):
        return True
    if any(each.serial > len(earlier) for each in finding.sightings):
        return True
    for ruling, _ in finding.rulings:
        if ruling.round > last_earlier and ruling.status is not Status.OPEN:
            return True
    return finding.on_proof_alone
