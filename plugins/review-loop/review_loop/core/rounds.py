"""What a loop's rounds add up to, and which replies the next one is to hear."""

from __future__ import annotations

from .loop import Loop, Round
from .observations import Reply
from .records import digest, encode
from .trees import Snapshot
from .vocabulary import Due, Progress, Stage

MAX_ATTEMPTS = 3  # Runs of the runner on one round that keeps failing.


MAX_REPLY = 4000


def reviews(loop: Loop) -> list[Round]:
    return [round for round in loop.rounds if round.kind.is_review]


def last_review(loop: Loop) -> Round | None:
    return next(reversed(reviews(loop)), None)


def spent(loop: Loop) -> list[Round]:
    """A review that failed spends nothing."""
    answered = (Progress.WHOLE, Progress.PARTIAL)
    return [round for round in reviews(loop) if round.progress in answered]


def has_one_left(loop: Loop) -> bool:
    return len(spent(loop)) < loop.bounds.allowance


def latest_since_resume(loop: Loop) -> Round | None:
    """Rounds from before a resume have had their consequences."""
    if len(loop.rounds) > loop.bounds.resumed_at:
        return loop.rounds[-1]
    return None


def is_pending(loop: Loop) -> bool:
    return bool(loop.rounds) and loop.rounds[-1].progress is Progress.OPEN


def wants_running(loop: Loop) -> bool:
    """Returns whether the runner has work, or only the last round to print again."""
    if is_pending(loop):
        return True
    round = loop.rounds[-1]
    return round.progress is not Progress.WHOLE and round.attempts < MAX_ATTEMPTS


def has_edits(loop: Loop) -> bool:
    review = last_review(loop)
    return review is not None and review.snapshot.key != loop.now.key


def judged_tree(loop: Loop) -> Snapshot:
    """The tree in hand if a round has worked on it, and until then the last one that had."""
    worked_on = [round.snapshot for round in loop.rounds if round.attempts]
    if not worked_on or any(snapshot.key == loop.now.key for snapshot in worked_on):
        return loop.now.snapshot
    return worked_on[-1]


def before_fixes(loop: Loop, serial: int) -> Snapshot | None:
    """Returns the tree that was first reviewed for the request that this round belongs to."""
    for round in reversed(loop.rounds[:serial]):
        if round.opens_request:
            return round.snapshot
    return None


def next_diff_start(loop: Loop) -> Snapshot:
    """Returns where the diff of the open review, or of the next one, starts."""
    review = last_review(loop)
    if review is None or loop.bounds.due is Due.EVERYTHING:
        return loop.scope.base
    if loop.scope.read_up_to:
        return loop.scope.read_up_to
    if review.progress is Progress.WHOLE:
        return review.snapshot
    return review.since  # What it left unread is still owed.


def stage(loop: Loop) -> Stage:
    due = loop.bounds.due
    if is_pending(loop):
        return Stage.REREVIEW if spent(loop) else Stage.REVIEW
    if due is Due.FOLLOW_UP or not (loop.rounds or due):
        return Stage.IMPLEMENT
    if due is Due.EVERYTHING or not spent(loop):
        return Stage.REVIEW
    if due or has_edits(loop):
        return Stage.REREVIEW
    return Stage.RESOLVE


def reply_from_person(loop: Loop, item: str, text: str, by: str) -> Reply:
    return Reply(item, text, round=len(spent(loop)), by=by)


def unheard_replies(loop: Loop) -> list[Reply]:
    """Returns the replies that people have given since the last review."""
    last = len(spent(loop))
    return [reply for reply in loop.seen(Reply) if reply.by and reply.round >= last]


def replies_for_reviewer(loop: Loop, closing_message: str) -> str:
    """All that the next review is to hear: the author's message, and then people's replies."""
    lines = [f"{reply.item} ({reply.by}): {reply.text}" for reply in unheard_replies(loop)]
    return "\n".join(filter(None, [closing_message, *lines]))


def question(loop: Loop) -> str:
    """Returns a digest of all that decides what a review of the change would be asked."""
    settings = loop.settings
    who = (settings.reviewer, settings.second_reviewer)
    how = (settings.depth, settings.exclude, settings.always_when, settings.language)
    return digest(loop.scope.base.tree, loop.task.text, encode((loop.setup.lenses, who, how)))
