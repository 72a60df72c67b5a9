"""`review-loop status`: where the loop stands."""

from __future__ import annotations

import sys
from contextlib import suppress

from ... import report
from ...core import blocking, rounds
from ...core.loop import Loop
from ...core.vocabulary import STATE
from ...git.project import Project
from ...loop.record import lookup
from ...loop.record.store import Store
from ...report import last_message
from ...report.blocks import Block, Heading, Text
from ...settings import switch
from ...store import state_file
from ...store.state_file import State
from ...text.messages import Refusal, say
from ...text.safe import clean, one_line
from .. import output
from ..main import Invocation, Printed


def run(invocation: Invocation) -> Printed:
    project, given = invocation.project, invocation.given
    if given.has("line"):
        return Printed(_for_status_line(project))
    form = given.get("format")
    live = _live_state(project)
    if given.has("follow") and live:
        from ...loop.run import progress, runner

        display = progress.Display(sys.stderr if form else sys.stdout)
        runner.follow(Store(project, live.review_id), display)
        live = _live_state(project)

    facts: dict[str, object] = {
        "active": bool(live and live.active),
        "paused": bool(live and not live.active),
        "phase": live and live.phase,
        "session_id": (live and live.session_id) or None,
        "id": live and live.review_id,
        "always_on": switch.is_on(project),
    }
    always_on: list[Block] = [Text(say("status-on"))] if facts["always_on"] else []
    found = lookup.find_if_any(project)
    if found is None:
        title = (
            _standing(Store(project, live.review_id), None, live) if live else say("no-loop-yet")
        )
        return output.of_data(facts, [Heading(2, title), *always_on], form)

    store, as_stored = found
    loop = lookup.as_of_today(store, as_stored)
    if form in ("json", "sarif"):
        facts["stage"] = live and rounds.stage(loop)
        facts["running"] = store.is_running()
        facts["task"] = clean(loop.task.text)
        return output.of_loop(loop, form, 0, **facts)
    title = _standing(store, loop, live) if live else say("status-ended")
    return output.of_data(None, [Heading(2, title), *_details(loop, live), *always_on], form)


def _details(loop: Loop, live: State | None) -> list[Block]:
    data = report.build(loop)
    task = one_line(loop.task.text, 100) or loop.scope.words
    lines = [say("status-loop", id=loop.id, task=task), data["headline"], *data["details"]]
    lines += last_message.items(data)
    if loop.report_path:
        lines.append(say("report-at", path=loop.report_path))
    if live:
        lines.append(say("status-way-out" if live.active else "situation-paused"))
    return [Text(line) for line in lines]


def _live_state(project: Project) -> State | None:
    text = state_file.read(project.root)
    if text is None:
        return None
    try:
        live = state_file.parse(text)
    except Refusal as error:
        raise Refusal("state-unusable", problem=error, path=STATE) from error
    has_record = bool(Store(project, live.review_id).load())
    return live if has_record or not project.tracks(STATE) else None


def _for_status_line(project: Project) -> str:
    """It is drawn often, so it takes no snapshot, and is empty without a loop."""
    with suppress(Refusal):
        if live := _live_state(project):
            store = Store(project, live.review_id)
            return _standing(store, store.load(), live)
    return ""


def _standing(store: Store, loop: Loop | None, live: State) -> str:
    stage = rounds.stage(loop) if loop else live.phase
    facts = [str(stage) if live.active else say("line-paused")]
    if loop and loop.rounds:
        facts.append(say("line-round", round=loop.rounds[-1].number, rounds=loop.bounds.allowance))
    if store.is_running():
        facts.append(say("line-running"))
    if loop and (blockers := blocking.ids(loop)):
        facts.append(say("tally-blocking", count=len(blockers)))
    return say("line", facts=" · ".join(facts))
