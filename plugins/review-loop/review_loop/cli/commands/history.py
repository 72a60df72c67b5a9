"""`review-loop history`: past loops and reviews, each as it ended."""

from __future__ import annotations

from ...core import ledger, rounds
from ...core.loop import Loop
from ...core.verdict import verdict, verification
from ...report.blocks import Block, Table, Text
from ...store.history import History
from ...text import say
from ...text.safe import clean, one_line
from .. import Invocation, Printed, output

MAX_LISTED = 30
_COLUMNS = ("id", "verdict", "verification", "rounds", "findings", "branch", "task")


def run(invocation: Invocation) -> Printed:
    """The text shows the latest loops, and JSON all of them."""
    form = invocation.given.get("format")
    most = -1 if form == "json" else MAX_LISTED
    entries = [_entry(loop) for loop in History(invocation.project).newest(most)]
    rows = []
    for entry in entries:
        rows.append([entry[column] for column in _COLUMNS])
    block: Block = Table(say("columns-history"), rows) if rows else Text(say("no-loop-yet"))
    return output.of_data(entries, [block], form)


def _entry(loop: Loop) -> dict[str, object]:
    return {
        "id": loop.id,
        "verdict": verdict(loop),
        "verification": verification(loop),
        "rounds": len(rounds.spent(loop)),
        "findings": len(ledger.findings(loop)),
        "branch": clean(loop.branch),
        "task": one_line(loop.task.text, 60) or loop.scope.words,
        "ended": loop.ending is not None,
        "started_at": loop.started_at,
    }
