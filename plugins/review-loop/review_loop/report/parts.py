"""The report's smaller entries, each made from one record."""

from __future__ import annotations

from typing import Any

from ..core.criteria import CriterionStanding
from ..core.observations import Call, CiRun, PageVisit, TestChange
from ..text.safe import path_text

Part = dict[str, Any]  # `data/schemas/report.schema.json` gives the keys of each kind.


def criterion(standing: CriterionStanding, reply: str | None) -> Part:
    return {
        "id": standing.id,
        "text": standing.text,
        "state": standing.state,
        "evidence": standing.evidence,
        "blocks": standing.blocks,
        "reply": reply,
        "dismissal": standing.dismissal or None,
    }


def test_change(change: TestChange) -> Part:
    return {
        "kind": change.kind,
        "file": change.file and path_text(change.file),
        "detail": change.detail,
    }


def pages(visit: PageVisit) -> Part:
    pictures: list[Part] = []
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


def ci_run(run: CiRun) -> Part:
    return {"name": run.name, "state": run.state, "required": run.required}


def call(made: Call) -> Part:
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
