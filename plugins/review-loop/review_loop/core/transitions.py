"""Every way in which a loop changes. Each takes a loop, and returns the next one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from . import rounds
from .answers import Failure
from .loop import Bounds, Criterion, Loop, Round, Session, Subject, Task
from .observations import Call, Observation, Plan, Reply
from .records import digest
from .settings import Check, Setup
from .trees import Scope, Snapshot, Start, View
from .vocabulary import Cause, Due, Progress, RoundKind, Situation, Stage

if TYPE_CHECKING:
    from .posted_ledger import PostedLedger

# Every prompt under `on` loads this file. What only a round needs is imported where it is used.

MAX_CARRIES = 3  # Pulls that each earn the loop one more round.


def _bounded(loop: Loop, bounds: Bounds) -> Loop:
    return loop._replace(bounds=bounds)


def _with_last_round(loop: Loop, round: Round) -> Loop:
    return loop._replace(rounds=(*loop.rounds[:-1], round))


# What is seen.


def observe(loop: Loop, observations: Iterable[Observation]) -> Loop:
    return loop._replace(observations=(*loop.observations, *observations))


def see(loop: Loop, root: str, now: View) -> Loop:
    return loop._replace(root=root, now=now)


def enter(loop: Loop, calls: Iterable[Call]) -> Loop:
    """Enter the answers in this order, so that timing decides no id."""
    from . import entry

    for call in calls:
        if found := entry.new_criteria(loop, call):
            loop = loop._replace(task=loop.task._replace(criteria=(*loop.task.criteria, *found)))
        loop = observe(loop, entry.observations(loop, call))
    return loop


def hear_replies(loop: Loop, given: Iterable[Reply]) -> Loop:
    """The author's replies are kept. They never change a status."""
    known = loop.seen(Reply)
    dated = [reply._replace(round=loop.rounds[-1].number) for reply in given]
    return observe(loop, [reply for reply in dated if reply not in known])


def hear_person(loop: Loop, instructions: Sequence[str], context: Sequence[str]) -> Loop:
    task = loop.task._replace(instructions=tuple(instructions), context=tuple(context))
    return loop._replace(task=task)


def rewrite_task(loop: Loop, text: str) -> Loop:
    return loop._replace(task=loop.task._replace(text=text))


# Rounds.


def open_review(loop: Loop, reply: str = "", rerun: tuple[str, ...] = ()) -> Loop:
    due = loop.bounds.due
    last = rounds.last_review(loop)
    opens_request = last is None or due is Due.FOLLOW_UP or loop.scope.read_up_to is not None
    if last is None or due in (Due.EVERYTHING, Due.FOLLOW_UP):
        kind = RoundKind.REVIEW
    elif last.progress is Progress.WHOLE:
        kind = RoundKind.REREVIEW
    else:  # It takes the place of one that did not finish.
        kind = last.kind
        if last.progress is Progress.FAILED:
            opens_request = opens_request or last.opens_request
            if due:
                reply = last.reply or reply
    round = Round(
        number=len(rounds.spent(loop)) + 1,
        kind=kind,
        snapshot=loop.now.snapshot,
        since=rounds.next_diff_start(loop),
        opens_request=opens_request,
        reply=rounds.replies_for_reviewer(loop, reply),
        rerun=rerun,
    )
    return loop._replace(
        rounds=(*loop.rounds, round),
        scope=loop.scope._replace(read_up_to=None),
        bounds=loop.bounds._replace(due=None, reminders=0),
    )


def open_checks(loop: Loop, kind: RoundKind, rerun: tuple[str, ...] = ()) -> Loop:
    now = loop.now.snapshot
    round = Round(len(rounds.spent(loop)), kind, now, now, rerun=rerun)
    return loop._replace(rounds=(*loop.rounds, round), bounds=loop.bounds._replace(reminders=0))


def begin_round(loop: Loop) -> Loop:
    """The runner takes the round up, on the tree as it is by then."""
    round = loop.rounds[-1]
    round = round._replace(progress=Progress.OPEN, attempts=round.attempts + 1, failure=None)
    return move_round_to_tree_in_hand(_with_last_round(loop, round))


def move_round_to_tree_in_hand(loop: Loop) -> Loop:
    round = loop.rounds[-1]._replace(snapshot=loop.now.snapshot, base=loop.scope.base.tree)
    if round.kind.is_review and loop.scope.read_up_to:  # A pull came after the round opened.
        round = round._replace(since=loop.scope.read_up_to, opens_request=True)
        loop = loop._replace(scope=loop.scope._replace(read_up_to=None))
    return _with_last_round(loop, round)


def close_round(loop: Loop, failure: Failure | None = None) -> Loop:
    from . import blocking, coverage

    reading = coverage.latest(loop)
    if failure:
        progress = Progress.FAILED
    elif reading.gaps and reading.serial == len(loop.rounds):
        progress = Progress.PARTIAL
    else:
        progress = Progress.WHOLE
    round = loop.rounds[-1]
    round = round._replace(
        progress=progress,
        failure=failure,
        rejected=bool(blocking.ids(loop)),
        stale=loop.now.key != round.snapshot.key,
    )
    return _bounded(_with_last_round(loop, round), loop.bounds._replace(reminders=0))


# What a stop counts.


def remind(loop: Loop) -> Loop:
    return _bounded(loop, loop.bounds._replace(reminders=loop.bounds.reminders + 1))


def note_install_advice(loop: Loop, was_given: bool) -> Loop:
    return _bounded(loop, loop.bounds._replace(told_to_install=was_given))


def note_disputes(loop: Loop, disputed: Iterable[str]) -> Loop:
    return _bounded(loop, loop.bounds._replace(disputed=tuple(disputed)))


def wait(loop: Loop, why: Situation | None) -> Loop:
    """With no reason, the author is at work."""
    return _bounded(loop, loop.bounds._replace(waiting=why))


def wait_for_answer(loop: Loop) -> Loop:
    return _bounded(loop, loop.bounds._replace(waited_for_answer=True))


def wait_for_shells(loop: Loop, shells: Iterable[str]) -> Loop:
    waited_for = (*loop.bounds.waited_for_shells, *shells)
    return _bounded(loop, loop.bounds._replace(waited_for_shells=waited_for))


def send_plan_back(loop: Loop) -> Loop:
    sent_back = (*loop.bounds.plans_sent_back, len(loop.seen(Plan)))
    return _bounded(loop, loop.bounds._replace(plans_sent_back=sent_back))


def turn_back_push(loop: Loop) -> Loop:
    return _bounded(loop, loop.bounds._replace(turned_back_push=True))


def ask_to_ship(loop: Loop) -> Loop:
    return _bounded(loop, loop.bounds._replace(asked_to_ship=loop.now.key))


def hear_from_agent(loop: Loop) -> Loop:
    return loop._replace(session=loop.session._replace(by_hand=False))


def name_transcript(loop: Loop, path: str) -> Loop:
    return loop._replace(session=loop.session._replace(transcript=path or loop.session.transcript))


def name_runner(loop: Loop, command: str) -> Loop:
    return loop._replace(session=loop.session._replace(runner=command))


# Git.


def carry(loop: Loop, base: Snapshot, read_up_to: Snapshot, taken_in: Sequence[str]) -> Loop:
    """Other people's commits join the base, so that the change stays the author's own."""
    scope = loop.scope._replace(base=base, taken_in=tuple(taken_in))
    bounds = loop.bounds
    if rounds.reviews(loop):
        scope = scope._replace(read_up_to=read_up_to)
        if bounds.carries < MAX_CARRIES:
            bounds = bounds._replace(allowance=bounds.allowance + 1, carries=bounds.carries + 1)
    return loop._replace(scope=scope, bounds=bounds)


def start_from(loop: Loop, start: Start, base: Snapshot) -> Loop:
    """Before the first review, the starting point can still turn out to be another."""
    return loop._replace(start=start, scope=loop.scope._replace(base=base))


def follow_branch(loop: Loop, branch: str) -> Loop:
    return loop._replace(branch=branch)


# Beginning, ending and beginning again.


def arm(loop: Loop, session: Session, listening_since: str) -> Loop:
    return loop._replace(
        session=session,
        task=loop.task._replace(listening_since=listening_since),
        bounds=loop.bounds._replace(armed_on=loop.now.key),
    )


def note_tree_at_prompt(loop: Loop, stashes: tuple[str, ...]) -> Loop:
    tree, head = loop.now.snapshot.tree, loop.start.head
    return _bounded(loop, loop.bounds._replace(armed_tree=tree, armed_head=head, stashes=stashes))


def take_up_unread(loop: Loop, due: Due | None) -> Loop:
    """These edits have waited once, so no question of the author's puts their review off again."""
    return _bounded(loop, loop.bounds._replace(due=due, waited_for_answer=True))


def configure(loop: Loop, setup: Setup) -> Loop:
    return loop._replace(setup=setup)


def replace_checks(loop: Loop, checks: Iterable[Check]) -> Loop:
    return configure(loop, loop.setup._replace(checks=tuple(checks)))


def extend_task(loop: Loop, text: str, criteria: Iterable[Criterion]) -> Loop:
    task = loop.task._replace(text=text, criteria=(*loop.task.criteria, *criteria))
    return loop._replace(task=task._replace(has_follow_up=True))


def place_report(loop: Loop, path: str) -> Loop:
    return loop._replace(report_path=path)


def end(loop: Loop, why: Situation, error: str = "") -> Loop:
    """The first ending stands, so one that was cut short can be made again."""
    if loop.ending:
        return loop
    return loop._replace(ending=why, error=error)


def end_as_failed(loop: Loop, failure: Failure) -> Loop:
    """The open round never ran, and the cause has come to light."""
    return close_round(loop, failure)._replace(ending=Situation.REVIEW_FAILED)


def resume(loop: Loop, named: Stage | None = None, is_follow_up: bool = False) -> Loop:
    """Grant a new allowance, and work out which round the next stop owes."""
    if rounds.is_pending(loop):
        loop = close_round(loop, Failure(Cause.INTERRUPTED))
    last = rounds.last_review(loop)
    is_unfinished = last is not None and last.progress is not Progress.WHOLE
    due = loop.bounds.due
    if named is Stage.REVIEW:
        due = Due.EVERYTHING
    elif is_follow_up and due is not Due.EVERYTHING:
        due = Due.FOLLOW_UP
    elif due is None and (named is Stage.REREVIEW or is_unfinished):
        due = Due.NEXT
    bounds = Bounds(
        allowance=len(rounds.spent(loop)) + loop.settings.rounds,
        resumed_at=len(loop.rounds),
        observed_before=len(loop.observations),
        due=due,
    )
    return loop._replace(bounds=bounds, ending=None, error="")


def owe(loop: Loop, due: Due) -> Loop:
    return _bounded(loop, loop.bounds._replace(due=due))


def set_subject(loop: Loop, subject: Subject) -> Loop:
    return loop._replace(subject=subject)


def note_ids_taken(loop: Loop, highest: int) -> Loop:
    return loop._replace(ids_taken=highest)


def outline(loop: Loop, start: Start) -> Loop:
    """Returns the request and the session alone, for a loop that is to begin from this start."""
    return loop._replace(start=start, rounds=(), observations=())


def become_loop(loop: Loop) -> Loop:
    """The record of a `review` goes on as a loop, which follows the working tree."""
    return loop._replace(subject=Subject(), scope=loop.scope._replace(target=None))


def with_observations(loop: Loop, observations: Iterable[Observation]) -> Loop:
    """Only a merge of two machines' records replaces what was observed."""
    return loop._replace(observations=tuple(observations))


def with_scope(loop: Loop, scope: Scope) -> Loop:
    return loop._replace(scope=scope)


def take_up_posted(today: Loop, posted: PostedLedger) -> Loop:
    """Returns the earlier record, as another machine left it in a pull request's comment."""
    task = today.task._replace(criteria=posted.criteria)
    if posted.task != digest(today.task.text):
        task = task._replace(text="")  # Its criteria are another task's.
    return today._replace(task=task, rounds=posted.rounds, observations=posted.observations)


def carry_on(today: Loop, earlier: Loop) -> Loop:
    """Today's question, with all that earlier runs of `review` on the same work have seen."""
    from . import entry

    task: Task = earlier.task if earlier.task.text == today.task.text else today.task
    kept = earlier.observations
    if task is today.task:
        kept = entry.without_criteria(kept, earlier.task.criteria)
    loop = today._replace(
        started_at=earlier.started_at,
        task=task,
        rounds=earlier.rounds,
        observations=entry.without_notes(kept),
    )
    if earlier.bounds.due is Due.EVERYTHING:
        loop = owe(loop, Due.EVERYTHING)
    return observe(resume(loop), today.observations)
