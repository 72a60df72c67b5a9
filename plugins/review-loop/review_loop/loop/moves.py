"""Gathers the facts of a stop, lets the table decide, and does what it says."""

from __future__ import annotations

import os

from ..core import blocking, machine, rounds, transitions
from ..core.answers import Failure
from ..core.loop import Loop
from ..core.machine import Move, Stop
from ..core.trees import Snapshot
from ..core.vocabulary import Cause, Phase, Program, Situation
from ..hosts import host_named
from ..hosts.interface import Action, Event, Reply
from ..parse import replies
from ..parse.state import State
from ..round import view
from ..system import files, state_file
from ..system.roots import upward
from ..text.messages import say
from ..text.safe import some
from . import following, listening, prompt_file, runner_script
from .store import Store
from .unlocked import PlanPresented, RoundOpened

MAX_MESSAGE = 20_000

# The rest is imported where it is needed: the history and the report cost time that a block
# does not have.


def make(store: Store, loop: Loop, state: State, event: Event, now: Snapshot | None) -> Reply:
    """With no snapshot, work is still going on."""
    loop = loop._replace(session=loop.session._replace(by_hand=False))
    loop, stop = _facts(store, listening.with_task_of(loop, state), event, now)
    loop, rule = machine.decide(listening.to_person(loop, event), stop)
    if rule.move is Move.DROP:
        from . import automatic

        automatic.drop(store, loop)
        return Reply()
    store.project.log("stop", id=loop.id, situation=rule.situation, move=rule.move)
    if rule.move is Move.END:
        from . import end

        return Reply(to_person=end.at_stop(store, _with_last_facts(store, loop, event)))
    if rule.move is Move.PLAN:
        store.save(loop)
        raise PlanPresented
    if rule.move is Move.WAIT:
        store.save(loop)
        return Reply(
            to_person=say("prefixed", text=_why_waiting(store, loop, rule.situation, event))
        )
    if rule.move is Move.SHIP:
        from . import shipping

        return Reply(Action.BLOCK, shipping.request(store, store.save(loop)))
    loop = hand_to_runner(store, loop, event.cwd, writes_prompt=rule.move is Move.REVIEW)
    if rounds.is_pending(loop) and host_named(event.host).ROUNDS_RUN_IN_HOOK:
        raise RoundOpened(store)
    return Reply(Action.BLOCK, _block_text(loop, rule.situation))


def _facts(store: Store, loop: Loop, event: Event, now: Snapshot | None) -> tuple[Loop, Stop]:
    message = host_named(event.host).closing_message(event)
    carried: Loop | None = loop
    if now:
        carried = following.followed(store.site, loop)
        loop = view.refreshed(store.site, carried or loop, now)
    check_ids = [check.id for check in loop.setup.checks]
    is_forged = not loop.report_path and bool(files.read(store.project.path(loop.review_file), 1))
    return loop, Stop(
        message=message[-MAX_MESSAGE:],
        replies=replies.parse(message, check_ids) if loop.rounds else (),
        says_waiting=replies.starts_a_line_with(message, "WAITING"),
        says_plan=loop.session.plan_first and replies.starts_a_line_with(message, "PLAN"),
        ends_in_question=replies.ends_in_question(message),
        busy=now is None,
        shells=event.shells,
        planning=event.planning,
        head_moved=carried is None,
        forged=is_forged,
        reviewer_missing=_reviewer_missing(loop),
    )


def _reviewer_missing(loop: Loop) -> bool:
    programs = [each.program for each in (loop.settings.reviewer, loop.settings.fallback) if each]
    if any(program is Program.COMMAND or files.which(program) for program in programs):
        return False
    from ..system import login_shell

    login_shell.adopt_path()  # The runner will have that PATH.
    return not any(map(files.which, programs))


def hand_to_runner(store: Store, loop: Loop, cwd: str, writes_prompt: bool) -> Loop:
    project = store.project
    if host_named(loop.session.host).ROUNDS_RUN_IN_HOOK:
        return store.save(loop)
    if writes_prompt:
        from ..round.orders import Orders

        orders = Orders(store.site, loop)
        for first in orders.first[:1]:
            prompt_file.write(store, orders.prompt(first, loop, project.root))
    runner_script.write(store)
    loop = transitions.name_runner(loop, runner_script.command(project, cwd))
    store.save(loop)  # Before the block is printed: one that is not counted would have no bound.
    state_file.amend(project.root, phase=Phase.ADDRESSING, round=loop.rounds[-1].number)
    return loop


def _with_last_facts(store: Store, loop: Loop, event: Event) -> Loop:
    if loop.ending is Situation.IGNORED:
        folders = (store.project.root, event.cwd)
        if host_named(event.host).confines_runner(folders, loop.session.runner):
            return transitions.end_as_failed(loop, Failure(Cause.HOST_SANDBOX))
    if loop.session.ship:
        from . import shipping

        loop = transitions.observe(loop, shipping.confirmation(store, loop))
    if loop.ending is not Situation.HEAD_MOVED and store.project.head != loop.start.head.commit:
        from . import whereabouts

        loop = transitions.observe(loop, whereabouts.notes(store, loop))
    return loop


def _why_waiting(store: Store, loop: Loop, situation: Situation, event: Event) -> str:
    root = store.project.root
    top = upward(os.path.realpath(event.cwd))[-1]
    if situation is Situation.UNCHANGED and top != root and os.path.exists(f"{top}/.git"):
        return say("working-elsewhere", root=root, there=top)
    return say(f"situation-{situation}")


def _block_text(loop: Loop, situation: Situation) -> str:
    round = loop.rounds[-1]
    blockers = blocking.ids(loop)
    program = loop.settings.reviewer.program
    values = {
        "round": round.number,
        "rounds": loop.bounds.allowance,
        "program": program,
        "install": say(f"install-{program}"),
        "reminder": loop.bounds.reminders,
        "open": some(blockers, 10),
        "example": next(iter(blockers), ""),
        "command": loop.session.runner,
    }
    is_pending = rounds.is_pending(loop)
    if is_pending and round.kind.is_review and loop.bounds.told_to_install:
        said = [say("block-install", **values)]
    else:
        said = [say(f"block-{situation}", **values)]
    if is_pending:
        said.append(say("block-run", **values))
    return "\n\n".join([*said, say("block-way-out")])
