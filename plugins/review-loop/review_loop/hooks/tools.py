"""The hooks before a tool runs: they approve the runner, hold back a push, and review a plan."""

from __future__ import annotations

import os
import re

from ..core import rounds
from ..core.vocabulary import PROMPT
from ..hosts import Action, Event, HookReply, ToolKind
from ..loop.record import Store
from ..loop.run import runner_script
from ..shell import outbound
from ..text import explained, say
from ..text.safe import one_line
from . import deadline, places
from .places import Live

_PERSONS_ONLY = (
    r"""(?:^|[;&|(\n])\s*(?:\S*/)?review-loop['"]?\s+"""
    r"(dismiss|reply|confirm|cancel|start|init|on|off)\b"
)


def _deny(reason: str) -> HookReply:
    return HookReply(Action.DENY_TOOL, to_author=reason)


def tool(event: Event) -> HookReply:
    live = places.live_loop(event)
    if event.tool and event.tool.kind is ToolKind.SHELL:
        is_own = live is not None and live.state.session_id == event.session
        return _shell(event, live if is_own else None, event.tool.text)
    if event.tool and event.tool.kind is ToolKind.WRITE and live:
        target = os.path.realpath(os.path.join(event.cwd, event.tool.text))
        if target == os.path.realpath(live.store.project.path(PROMPT)):
            return _deny(say("prompt-file-is-persons"))
        if target == os.path.realpath(live.store.project.path(live.loop.review_file)):
            return _deny(say("review-file-is-ours"))
    return HookReply()


def _shell(event: Event, live: Live | None, command: str) -> HookReply:
    """`live` is this session's loop. The person's commands and pushes are guarded without one."""
    if asked := re.search(_PERSONS_ONLY, command[: outbound.MAX_COMMAND]):
        return _deny(say("persons-only", name=asked[1]))
    if live and os.path.basename(PROMPT) in command:
        return _deny(say("prompt-file-is-persons"))
    store = live.store if live and live.state.active else None
    if store and live:
        is_a_run = "review-loop run" in command or "review-loop-run" in command
        if is_a_run and not rounds.is_pending(live.loop):
            from ..loop.stop import instructions

            instructions.catch_up(store, event)
        if runner_script.is_ours(store, command, event.cwd):
            runner_script.write(store)  # The plugin may have been updated, or moved, since.
            return HookReply(Action.ALLOW_RUNNER, to_author=say("runner-approved"))
    for step in outbound.parse(command):
        from ..loop.ship import pushing

        if objection := pushing.objection(store, event, step):
            return _deny(objection)
    return HookReply()


def plan(event: Event) -> HookReply:
    live = places.live_loop(event)
    if event.tool is None or live is None or not event.tool.text:
        return HookReply()
    is_wanted = live.loop.settings.review_plans or live.loop.session.plan_first
    if not (is_wanted and live.state.active and live.state.session_id == event.session):
        return HookReply()
    from ..loop.stop import instructions

    instructions.catch_up(live.store, event)
    return review_plan(live.store, event.tool.text, by_message=False)


def review_plan(store: Store, text: str, by_message: bool) -> HookReply:
    """In every host the hook itself waits for the model: the author can run nothing meanwhile."""
    from ..loop.run import planning
    from ..system import login_shell

    deadline.extend_for_review()
    try:
        login_shell.adopt_path()
        return planning.before_approval(store, text, by_message)
    except Exception as error:
        return HookReply(to_person=say("plan-not-reviewed", reason=one_line(explained(error), 600)))
