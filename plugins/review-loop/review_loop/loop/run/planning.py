"""Has a plan reviewed before the person is asked to approve it. A failure lets it through."""

from __future__ import annotations

import os

from ... import report
from ...change import Site
from ...core import blocking, plans, transitions
from ...core.loop import Loop
from ...core.observations import Plan
from ...core.vocabulary import Status
from ...hosts import Action, HookReply
from ...report import handoff, last_message
from ...round import plan_review
from ...store.history import History
from ...system import files
from ...text import Refusal, say
from ..record import Store

MAX_FINDINGS_TEXT = 8000  # Hosts cut a hook's reason at 10,000 characters.


def checked(text: str) -> str:
    if len(text.encode("utf-8", "replace")) > plans.MAX_BYTES:
        raise Refusal("plan-too-large")
    return text


def review(store: Store, site: Site, text: str, by_message: bool = False) -> Loop:
    """The caller holds the runner's lock, and not the project's."""
    plan = Plan(plans.key_of(checked(text)), text, by_message)
    loop = store.observe([plan])
    calls = plan_review.calls(site, loop)
    loop = store.apply(lambda loop: transitions.enter(transitions.observe(loop, calls), calls))
    store.log("plan", failure=calls[-1].failure.cause if calls and calls[-1].failure else None)
    return loop


def before_approval(store: Store, text: str, by_message: bool) -> HookReply:
    lock = files.try_lock(store.runner_lock)
    if lock is None:
        return HookReply()  # A second install has the same plan in hand.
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
        told = last_message.of_plan(data, still_open)
        if by_message:
            told += "\n" + say("plan-answer-to-approve")
        return HookReply(to_person=told)
    shown = "\n\n".join(handoff.plan_findings(still_open, MAX_FINDINGS_TEXT))
    reason = say("plan-sent-back", findings=shown, ids=", ".join(sorted(grave)))
    return HookReply(Action.BLOCK if by_message else Action.DENY_TOOL, reason)
