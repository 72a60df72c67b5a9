"""How much of the change a reviewer has read.

A review reads the diff from a tree that was read whole, and reads from the base each file that
was skipped there. So the reading of the latest review speaks for the whole change.
"""

from __future__ import annotations

from . import rounds
from .loop import Loop
from .observations import Reading
from .trees import Skipped
from .vocabulary import Progress, SkipReason


def _by_round(loop: Loop) -> dict[int, Reading]:
    """A round that was run again has its last reading."""
    return {reading.serial: reading for reading in loop.seen(Reading)}


def latest(loop: Loop) -> Reading:
    return next(reversed(loop.seen(Reading)), Reading(about="", serial=0))


def skipped_before(loop: Loop) -> tuple[Skipped, ...]:
    """Returns what was skipped on the last tree that was read whole."""
    readings = _by_round(loop)
    for serial in sorted(readings, reverse=True):
        if loop.rounds[serial - 1].progress is Progress.WHOLE:
            return readings[serial].skipped
    return ()


def skipped(loop: Loop) -> list[Skipped]:
    return list(latest(loop).skipped)


def unread_files(loop: Loop) -> list[str]:
    """Returns those that needed a reader and had none."""
    changed = set(loop.now.files)
    gaps = [each for each in skipped(loop) if each.why.is_gap]
    return [gap.path for gap in gaps if gap.path in changed or gap.why is SkipReason.IGNORED_CODE]


def read_nothing(loop: Loop) -> bool:
    unread = {each.path for each in skipped(loop) if not each.why.was_read}
    return bool(loop.now.files) and unread.issuperset(loop.now.files)


def is_all_private(loop: Loop) -> bool:
    """Returns whether the only changes are those that the person has told git to overlook."""
    private = {each.path for each in skipped(loop) if each.why is SkipReason.PRIVATE}
    return latest(loop).about == loop.now.key and private.issuperset(loop.now.files)


def left_out(loop: Loop) -> list[str]:
    """Returns the optional calls that gave no answer, since the last review of the whole change."""
    dropped: list[str] = []
    for serial, reading in _by_round(loop).items():
        if loop.rounds[serial - 1].since.tree == loop.scope.base.tree:
            dropped = []
        dropped += reading.left_out
    return dropped


def is_whole(loop: Loop) -> bool:
    """Returns whether all of the tree in hand was read or excused, and some of it was read."""
    review = rounds.last_review(loop)
    reading = latest(loop)
    if review is None or review.progress is not Progress.WHOLE:
        return False
    if reading.about != loop.now.key or reading.gaps:
        return False
    return not unread_files(loop) and not read_nothing(loop)
