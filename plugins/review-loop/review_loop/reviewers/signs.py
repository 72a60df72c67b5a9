"""Tells the cause of a failure from the words of a program, a provider or a proxy."""

from __future__ import annotations

import re
import time

from ..core.vocabulary import Cause

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


def _status(codes: str) -> str:
    """An HTTP status, and not the same digits in a port, an id or a count of tokens."""
    return rf"(?:^|(?:status|code|http|error|response)\W{{1,3}})(?:{codes})\b"


# The first that fits decides. A proxy asks for authentication too, a rate limit's message also
# speaks of retries and of the stream, and a gateway's of the connection behind it.
_SIGNS = (
    (Cause.UNREACHABLE, "proxy auth|" + _status("407")),
    (Cause.QUOTA, "hit your .{0,20}limit|(usage|rate).limit|quota|many requests"),
    (Cause.QUOTA, "out of (extra )?(usage|credits)|usage (credits|allocation)|claude subscription"),
    (Cause.QUOTA, "(credit|insufficient) balance"),
    (Cause.REFUSED, "safeguards flagged|violate our usage policy"),
    (Cause.QUOTA, _status("402|429")),
    (Cause.OUTAGE, "bad gateway|service unavailable|at capacity|" + _status("50[234]|529")),
    (Cause.LOGGED_OUT, "unauthoriz|not logged in|/login|(log|sign) in again|api.key|authenticat"),
    (Cause.LOGGED_OUT, "personal access token|" + _status("401")),
    (Cause.TOO_LONG, "context.?(window|length|size|overflow)|prompt (is|as) too long"),
    (Cause.TOO_LONG, "input_too_large|prompt (budget|token count)|" + _status("413")),
    (Cause.BAD_EFFORT, r"reasoning.effort|effort (parameter|level)|does not support thinking"),
    (Cause.UNREACHABLE, "connection (failed|error|refused)|error sending request|fetch failed"),
    (Cause.UNREACHABLE, "(unable to|cannot|can't|could not) (connect|reach)|getaddrinfo"),
    (Cause.OUTAGE, "high demand|overloaded|stream disconnected|retry limit|server error"),
    (Cause.OUTAGE, "empty or malformed response|missing finish_reason|" + _status(r"5\d\d")),
)


def cause_of(message: str) -> Cause:
    for cause, sign in _SIGNS:
        if re.search(sign, message, re.IGNORECASE):
            return cause
    return Cause.CRASHED


def reset_time(message: str) -> float:
    """When the message says to try again, in seconds since the epoch. Zero if it does not say."""
    preposition, _, when = message.lower().partition("try again ")[2].partition(" ")
    words = when.partition(".")[0].replace(",", "").split()
    if preposition == "in":  # The words go on as in "2 days 3 hours".
        seconds = 0
        for count, unit in zip(words, words[1:]):
            if count.isdecimal():
                seconds += int(count) * _SECONDS.get(unit.removesuffix("s"), 0)
        return seconds and time.time() + seconds
    # Codex gives the local time as "Jan 1st, 2027 2:18 PM", and for today as "2:18 PM".
    if len(words) == 2:
        words = time.strftime("%b %d %Y").split() + words
    try:
        words[1] = words[1].rstrip("stndrh")
        return time.mktime(time.strptime(" ".join(words), "%b %d %Y %I:%M %p")) + 60
    except (IndexError, ValueError):
        return 0
