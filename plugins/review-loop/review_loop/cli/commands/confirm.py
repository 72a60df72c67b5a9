"""`review-loop confirm`: the person passes a manual check on this tree."""

from __future__ import annotations

from ...loop.record import decisions
from .. import Invocation, Printed


def run(invocation: Invocation) -> Printed:
    given = invocation.given
    return Printed(decisions.confirm(invocation.project, given.get("id"), given.words[0]))
