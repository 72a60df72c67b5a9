"""The report's smaller entries, each made from one record."""

from typing import Optional, TypedDict

from ..core.criteria import CriterionStanding
from ..core.observations import Call, CiRun, PageVisit, TestChange
from ..core.vocabulary import Cause, CiState, Confinement, CriterionState, Program, TestChangeKind
from ..text.safe import path_text


class SkippedReport(TypedDict):
    file: Optional[str]
    reason: str


class TriageReport(TypedDict):
    file: str
    kind: str


class PlanReport(TypedDict):
    text: str
    reviewed: bool
    reason: Optional[str]


class CriterionReport(TypedDict):
    id: str
    text: str
    state: CriterionState
    evidence: str
    blocks: bool
    reply: Optional[str]
    dismissal: Optional[str]


def criterion(standing: CriterionStanding, reply: Optional[str]) -> CriterionReport:
    return {
        "id": standing.id,
        "text": standing.text,
        "state": standing.state,
        "evidence": standing.evidence,
        "blocks": standing.blocks,
        "reply": reply,
        "dismissal": standing.dismissal or None,
    }


class TestChangeReport(TypedDict):
    kind: TestChangeKind
    file: Optional[str]
    detail: str


def test_change(change: TestChange) -> TestChangeReport:
    return {
        "kind": change.kind,
        "file": change.file and path_text(change.file),
        "detail": change.detail,
    }


class PictureReport(TypedDict):
    page: str
    width: int
    before: Optional[str]
    after: Optional[str]


class PagesReport(TypedDict):
    seen: list[str]
    unseen: list[str]
    problems: list[str]
    pictures: list[PictureReport]


def pages(visit: PageVisit) -> PagesReport:
    pictures: list[PictureReport] = []
    for page, width, before, after in visit.pictures:
        pictures.append(
            {"page": page, "width": width, "before": before or None, "after": after or None}
        )
    return {
        "seen": list(visit.seen),
        "unseen": list(visit.unseen),
        "problems": list(visit.problems),
        "pictures": pictures,
    }


class CiReport(TypedDict):
    name: str
    state: CiState
    required: bool


def ci_run(run: CiRun) -> CiReport:
    return {"name": run.name, "state": run.state, "required": run.required}


class CallReport(TypedDict):
    round: int
    lens: str
    reviewer: Program
    model: Optional[str]
    model_reported: Optional[str]
    effort: str
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    seconds: float
    confinement: Confinement
    fallback: bool
    reused: bool
    failure: Optional[Cause]


def call(made: Call) -> CallReport:
    return {
        "round": made.round,
        "lens": made.label,
        "reviewer": made.reviewer.program,
        "model": made.reviewer.model or None,
        "model_reported": made.usage.model or None,
        "effort": made.reviewer.effort,
        "input_tokens": made.usage.input,
        "cached_tokens": made.usage.cached,
        "output_tokens": made.usage.output,
        "seconds": round(made.usage.seconds, 1),
        "confinement": made.confinement,
        "fallback": made.is_fallback,
        "reused": made.reused,
        "failure": made.failure.cause if made.failure else None,
    }
