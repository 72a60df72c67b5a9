"""Codex as the author's host."""

from .events import encode, event
from .settings import (
    confines_runner,
    default_reviewer,
    installs,
    is_in_own_sandbox,
    runner_patience,
    warnings,
)
from .transcript import activity, closing_message, conversation, missed_command

ROUNDS_RUN_IN_HOOK = True
STATE_IS_EXPOSED = True

__all__ = [
    "ROUNDS_RUN_IN_HOOK",
    "STATE_IS_EXPOSED",
    "activity",
    "closing_message",
    "confines_runner",
    "conversation",
    "default_reviewer",
    "encode",
    "event",
    "installs",
    "is_in_own_sandbox",
    "missed_command",
    "runner_patience",
    "warnings",
]
