"""Reads the stream of events that `codex exec --json` prints."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..core.vocabulary import Confinement
from . import codex_failures, codex_flags
from .interface import event, mapping


class ForbiddenError(Exception):
    """Ends a call that managed requirements have made unfit, before the model can act."""


class Events:
    """Tells of progress, and keeps the last event or item of each type."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._warnings: list[str] = []
        self.last: dict[str, dict[str, Any]] = {}

    def read(self, line: str) -> None:
        happened = event(line)
        kind, item = str(happened.get("type")), mapping(happened.get("item"))
        self.last[kind] = happened
        if kind == "item.started" and item.get("type") == "command_execution":
            self._tell("$ " + re.sub(r"^\S*sh -l?c ", "", str(item.get("command"))))
        elif kind == "item.completed" and item.get("type") in ("agent_message", "reasoning"):
            self.last[item["type"]] = item
            if not str(item.get("text")).lstrip().startswith("{"):
                self._tell(str(item.get("text")))
        elif kind == "item.completed" and item.get("type") == "error":
            self._warnings.append(str(item.get("message")))
            is_confined = codex_flags.confinement() is Confinement.SANDBOX
            if is_confined and codex_failures.rules_out_a_review(self._warnings):
                raise ForbiddenError(self._warnings[-1])
        elif kind == "error":
            self._tell(str(happened.get("message")))
