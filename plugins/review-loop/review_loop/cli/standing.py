"""What `status` says of a loop. It is imported while git takes the snapshot."""

from __future__ import annotations

from .. import report
from ..core import blocking, rounds
from ..core.loop import Loop
from ..git.project import Project
from ..loop.record import Store
from ..report import last_message
from ..report.blocks import Block, Heading, Text
from ..settings import switch
from ..store.state_file import State
from ..text import say
from ..text.safe import clean, one_line
from . import Printed, output


def in_full(project: Project, loop: Loop | None, live: State | None, form: str) -> Printed:
    facts: dict[str, object] = {
        "active": bool(live and live.active),
        "paused": bool(live and not live.active),
        "phase": live and live.phase,
        "session_id": (live and live.session_id) or None,
        "id": live and live.review_id,
        "always_on": switch.is_on(project),
    }
    if loop and form in ("json", "sarif"):
        facts["stage"] = live and rounds.stage(loop)
        facts["running"] = Store(project, loop.id).is_running()
        facts["task"] = clean(loop.task.text)
        return output.of_loop(loop, form, 0, **facts)
    title = say("status-ended" if loop else "no-loop-yet")
    if live:
        title = in_a_line(project, loop, live)
    lines = _details(loop, live) if loop else []
    if facts["always_on"]:
        lines.append(say("status-on"))
    blocks: list[Block] = [Heading(2, title), *map(Text, lines)]
    return output.of_data(facts, blocks, form)


def _details(loop: Loop, live: State | None) -> list[str]:
    data = report.build(loop)
    task = one_line(loop.task.text, 100) or loop.scope.words
    lines = [say("status-loop", id=loop.id, task=task), data["headline"], *data["details"]]
    lines += last_message.items(data)
    if loop.report_path:
        lines.append(say("report-at", path=loop.report_path))
    if live:
        lines.append(say("status-way-out" if live.active else "situation-paused"))
    return lines


def in_a_line(project: Project, loop: Loop | None, live: State) -> str:
    stage = rounds.stage(loop) if loop else live.phase
    facts = [str(stage) if live.active else say("line-paused")]
    if loop and loop.rounds:
        facts.append(say("line-round", round=loop.rounds[-1].number, rounds=loop.bounds.allowance))
    if Store(project, live.review_id).is_running():
        facts.append(say("line-running"))
    if loop and (blockers := blocking.ids(loop)):
        facts.append(say("tally-blocking", count=len(blockers)))
    return say("line", facts=" · ".join(facts))
