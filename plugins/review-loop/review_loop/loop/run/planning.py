"""Has a plan reviewed before the person is asked to approve it. A failure lets it through."""

from __future__ import annotations

import os
from typing import NamedTuple

from ... import report
from ...change.site import Site
from ...core import blocking, plans, transitions
from ...core.loop import Loop
from ...core.observations import Plan
from ...core.trees import Snapshot
from ...core.vocabulary import Status
from ...report import handoff, last_message
from ...round import plan_review
from ...store.history import History
from ...system import files
from ...text.messages import Refusal, say
from ..record.store import Store

MAX_PLAN_BYTES = 256 * 1024
MAX_FINDINGS_TEXT = 8000  # Hosts cut a hook's reason at 10,000 characters.


class Reviewed(NamedTuple):
    sent_back: str = ""  # For the author. Empty lets the plan through.
    to_person: str = ""


def checked(text: str) -> str:
    if len(text.encode("utf-8", "replace")) > MAX_PLAN_BYTES:
        raise Refusal("plan-too-large")
    return text


def review(store: Store, site: Site, text: str, by_message: bool = False) -> Loop:
    """The caller holds the runner's lock, and not the project's."""
    plan = Plan(plans.key_of(checked(text)), text, by_message)
    loop = store.apply(lambda loop: transitions.observe(loop, [plan]))
    calls = plan_review.calls(site, loop)
    on = Snapshot(loop.now.snapshot.tree, key=plan.about)
    loop = store.apply(lambda loop: transitions.enter(transitions.observe(loop, calls), calls, on))
    store.log("plan", failure=calls[-1].failure.cause if calls and calls[-1].failure else None)
    return loop


def before_approval(store: Store, text: str, by_message: bool) -> Reviewed:
    lock = files.try_lock(store.runner_lock)
    if lock is None:
        return Reviewed()  # A second install has the same plan in hand.
    try:
        loop = review(store, store.site, text, by_message)
    finally:
        os.close(lock)
    grave = {finding.id for finding in blocking.plan_findings(loop)}
    goes_back = bool(grave) and plans.was_read(loop) and plans.may_be_sent_back(loop)
    if goes_back:
        loop = store.apply(transitions.send_plan_back)
    History(store.project).save(loop)

    data = report.build(loop)
    still_open = [f for f in data["findings"] if f["about_plan"] and f["status"] is Status.OPEN]
    if not goes_back:
        return Reviewed(to_person=last_message.of_plan(data, still_open))
    shown = "\n\n".join(handoff.plan_findings(still_open, MAX_FINDINGS_TEXT))
    return Reviewed(say("plan-sent-back", findings=shown, ids=", ".join(sorted(grave))))
