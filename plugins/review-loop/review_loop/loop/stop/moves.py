"""Gathers the facts of a stop, lets the table decide, and does what it says."""

from __future__ import annotations

from ... import secrets
from ...change import view
from ...core import blocking, carried, machine, rounds, transitions
from ...core.answers import Failure
from ...core.loop import Loop
from ...core.machine import Move, Stop
from ...core.trees import Snapshot
from ...core.vocabulary import RULES_FILES, Cause, Phase, Program, Situation
from ...git import reflog
from ...hosts import Action, Event, HookReply, host_named
from ...store import state_file
from ...store.state_file import State
from ...system import files
from ...text import replies, say
from ...text.safe import decode_saved, some
from ..record import Store
from ..run import prompt_file, runner_script
from . import instructions

MAX_MESSAGE = 20_000

# The rest is imported where it is needed: the history and the report cost time that a block
# does not have.


def make(
    store: Store, loop: Loop, state: State, event: Event, now: Snapshot | None
) -> HookReply | Move:
    """With no snapshot, work is still going on.

    A move is returned where it takes minutes, and so has to be made without the project's lock.
    DROP means that the loop has gone to another worktree, where the stop is to be judged again.
    """
    loop = transitions.hear_from_agent(loop)
    loop, stop = _facts(store, instructions.with_task_of(loop, state), event, now)
    before = instructions.to_person(store.project, loop, event)
    loop, rule = machine.decide(before, stop)
    if rule.move is Move.REVIEW and (failure := obstacle(loop)):
        loop = transitions.end_as_failed(loop, failure)
    if rule.move is not Move.DROP:
        store.project.log("stop", id=loop.id, situation=rule.situation, move=rule.move)
    if loop.ending or rule.move is Move.WAIT:
        from . import letting_go

        return letting_go.reply(store, before, loop, rule, event)
    if rule.move is Move.PLAN:
        store.save(loop)
        return Move.PLAN
    if rule.move is Move.SHIP:
        from ..ship import shipping

        return HookReply(Action.BLOCK, shipping.request(store, store.save(loop)))
    loop = hand_to_runner(store, loop, event.cwd, writes_prompt=rule.move is Move.REVIEW)
    if rounds.is_pending(loop) and host_named(event.host).ROUNDS_RUN_IN_HOOK:
        return Move.REVIEW
    return HookReply(Action.BLOCK, _block_text(loop, rule.situation))


def _facts(store: Store, loop: Loop, event: Event, now: Snapshot | None) -> tuple[Loop, Stop]:
    project = store.project
    message = secrets.known(project).mask(host_named(event.host).closing_message(event))
    rebased = ""  # A typed loop that began in mid-rebase is about that very conflict.
    if loop.start.head.branch or loop.session.automatic:
        rebased = reflog.before_rebase(project)
    is_followed = True
    if now and rebased:  # The author's work is what there was before the rebase.
        loop = view.refreshed(store.site, loop, now._replace(tree=store.git.tree_of(rebased)))
    elif now:
        loop, is_followed = store.followed(loop, now)
    check_ids = [check.id for check in loop.setup.checks]
    is_forged = not loop.report_path and bool(files.read(project.path(loop.review_file), 1))
    return loop, Stop(
        message=message[-MAX_MESSAGE:],
        replies=replies.parse(message, check_ids) if loop.rounds else (),
        says_waiting=replies.starts_a_line_with(message, "WAITING"),
        says_plan=loop.session.plan_first and replies.starts_a_line_with(message, "PLAN"),
        ends_in_question=replies.ends_in_question(message),
        busy=now is None,
        shells=event.shells,
        planning=event.planning,
        rebasing=bool(rebased),
        only_prose=is_only_prose(store, loop),
        head_moved=not is_followed,
        forged=is_forged,
        reviewer_missing=_reviewer_missing(loop),
    )


def is_only_prose(store: Store, loop: Loop) -> bool:
    if not (loop.session.automatic and loop.now.files) or loop.rounds:
        return False
    if carried.named_in(loop.task):
        return False
    from ...core import triage

    rules = decode_saved(b"".join(files.read(store.project.path(n)) or b"" for n in RULES_FILES))
    return all(triage.is_prose(path, loop.settings, rules) for path in loop.now.files)


def obstacle(loop: Loop) -> Failure | None:
    """Under always-on, a review that is sure to fail is not begun, at prompt after prompt."""
    if not loop.session.automatic:
        return None
    if _reviewer_missing(loop):
        return Failure(Cause.NOT_INSTALLED, program=loop.settings.reviewer.program)
    from ..always_on import quota

    return None if loop.settings.fallback else quota.spent(loop.settings.reviewer)


def _reviewer_missing(loop: Loop) -> bool:
    programs = [each.program for each in (loop.settings.reviewer, loop.settings.fallback) if each]
    if any(program is Program.COMMAND or files.which(program) for program in programs):
        return False
    from ...system import login_shell

    login_shell.adopt_path()  # The runner will have that PATH.
    return not any(map(files.which, programs))


def hand_to_runner(store: Store, loop: Loop, cwd: str, writes_prompt: bool) -> Loop:
    project = store.project
    if host_named(loop.session.host).ROUNDS_RUN_IN_HOOK:
        return store.save(loop)
    if writes_prompt:
        from ...round.call_plan import CallPlan

        for first in CallPlan(store.site, loop).first[:1]:
            prompt_file.write(store, first.prompt(project.root))
    runner_script.write(store)
    loop = transitions.name_runner(loop, runner_script.command(project, cwd))
    store.save(loop)  # Before the block is printed: one that is not counted would have no bound.
    state_file.amend(project.root, phase=Phase.ADDRESSING, round=loop.rounds[-1].number)
    return loop


def _block_text(loop: Loop, situation: Situation) -> str:
    round = loop.rounds[-1]
    blockers = carried.for_author(loop, blocking.ids(loop))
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
        other = next(each for each in Program if each is not program)
        said = [say("block-install", **values), say("block-other-reviewer", other=other)]
    else:
        said = [say(f"block-{situation}", **values)]
    if is_pending:
        said.append(say("block-run", **values))
    return "\n\n".join([*said, say("block-way-out")])
