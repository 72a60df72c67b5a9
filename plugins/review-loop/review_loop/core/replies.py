"""Replies that a person gives to the reviewer, with `reply` or on a pull request."""

from __future__ import annotations

from . import rounds
from .loop import Loop
from .observations import Reply

MAX_CHARACTERS = 4000


def from_person(loop: Loop, item: str, text: str, by: str) -> Reply:
    return Reply(item, text, round=len(rounds.spent(loop)), by=by)


def unheard(loop: Loop) -> list[Reply]:
    """The replies that people have given since the last review."""
    spent = len(rounds.spent(loop))
    return [reply for reply in loop.seen(Reply) if reply.by and reply.round >= spent]


def for_reviewer(loop: Loop, closing_message: str) -> str:
    """All that the next review is to hear: the author's message, and then people's replies."""
    lines = [f"{reply.item} ({reply.by}): {reply.text}" for reply in unheard(loop)]
    return "\n".join(filter(None, [closing_message, *lines]))
