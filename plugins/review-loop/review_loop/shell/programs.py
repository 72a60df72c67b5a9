"""Which program a step runs."""

from __future__ import annotations

import re

from .syntax import Words

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_LAUNCHERS = ("env", "exec", "time", "nice", "nohup", "timeout", "stdbuf")
_OPTIONS_WITH_VALUE = ("-u", "-n", "-s", "-k")


def unwrapped(words: Words) -> Words:
    """Returns the program and its arguments, without what only launches it, as `env` does."""
    at = 0
    while at < len(words):
        if _ASSIGNMENT.match(words[at]):
            at += 1
        elif words[at].rpartition("/")[2] in _LAUNCHERS:
            at += 1
            while at < len(words) and words[at].startswith(tuple("-0123456789")):
                at += 2 if words[at] in _OPTIONS_WITH_VALUE else 1
        else:
            break
    return words[at:]


def program(words: Words) -> str:
    own = unwrapped(words)
    return own[0].rpartition("/")[2] if own else ""
