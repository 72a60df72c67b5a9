"""Reads what `codex exec --json` prints: its events, and why a call failed."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..core.answers import Failure
from ..core.vocabulary import Cause, Confinement, Program
from ..system.processes import Finished
from . import codex_flags, interface
from .interface import event, mapping

# The first that fits decides, and the signs that all reviewers share come after these.
_SIGNS = (
    (Cause.UNREACHABLE, r"status:? 407|proxy authentication"),
    (Cause.POLICY, r"(disallowed|not allowed) by requirements|requirements do not allow"),
    (Cause.POLICY, r"is not in the allowed set"),
    (Cause.REFUSED, r"flagged (for|as)|cyber.?(security risk|policy)|for safety reasons"),
    (Cause.QUOTA, r"out of credits|spend cap|upgrade to plus"),
    (Cause.OUTAGE, r"at capacity|unexpected status 5\d\d"),
    (Cause.BAD_EFFORT, r"reasoning.effort|'(none|minimal|xhigh|max|ultra)' is not supported"),
)
# Codex warns, and goes on with the managed value. With the first, a model could approve the
# reviewer's requests to leave the sandbox. With the second, nearly every command is refused.
_UNFIT_TO_REVIEW = r"`approvals_reviewer` is disallowed|required value UnlessTrusted"


class Events:
    """Tells of progress, and keeps the last event or item of each type."""

    def __init__(self, tell: Callable[[str], object]) -> None:
        self._tell = tell
        self._warnings: list[str] = []
        self.last: dict[str, dict[str, Any]] = {}
        self.forbidden = ""  # The warning by which managed requirements make the call unfit.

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
            if is_confined and rules_out_a_review(self._warnings):
                self.forbidden = self.forbidden or self._warnings[-1]
        elif kind == "error":
            self._tell(str(happened.get("message")))


def failure(finished: Finished, message: str = "") -> Failure:
    lines = [line for line in finished.err.split("\n") if not re.match(r"\S+ +INFO ", line)]
    shared = interface.failure(Program.CODEX, finished._replace(err="\n".join(lines)), message)
    if shared.cause is Cause.TIMEOUT:
        return shared
    for cause, sign in _SIGNS:
        if re.search(sign, message or shared.detail, re.IGNORECASE):
            return shared._replace(cause=cause)
    return shared


def rules_out_a_review(warnings: list[str]) -> bool:
    """Where `approval_policy=never` holds, nothing is ever up for approval."""
    said = "\n".join(warnings)
    return "`approval_policy` is disallowed" in said and bool(re.search(_UNFIT_TO_REVIEW, said))
