"""The plans that an author has presented. They are reviewed by their text, and not by a tree."""

from __future__ import annotations

from .loop import Loop
from .observations import Call, Plan
from .records import digest

MAX_BYTES = 256 * 1024
MAX_REJECTIONS = 2
_PREFIX = "plan-"


def key_of(text: str) -> str:
    return _PREFIX + digest(text.strip())[:20]


def is_plan(key: str) -> bool:
    return key.startswith(_PREFIX)


def latest_key(loop: Loop) -> str:
    presented = loop.seen(Plan)
    return presented[-1].about if presented else ""


def since_resume(loop: Loop) -> list[Plan]:
    return loop.seen_since_resume(Plan)


def may_be_sent_back(loop: Loop) -> bool:
    return len(loop.bounds.plans_sent_back) < MAX_REJECTIONS


def awaits_revision(loop: Loop) -> bool:
    return len(loop.seen(Plan)) in loop.bounds.plans_sent_back


def last_call(loop: Loop) -> Call | None:
    """Returns the last call about the latest plan."""
    key = latest_key(loop)
    return next((call for call in reversed(loop.seen(Call)) if call.about == key), None)


def was_read(loop: Loop) -> bool:
    call = last_call(loop)
    return call is not None and call.is_whole
