"""`review-loop dismiss`: the person overrules a finding, a criterion or a check."""

from __future__ import annotations

from ...loop.record import decisions
from .. import Invocation, Printed


def run(invocation: Invocation) -> Printed:
    given = invocation.given
    return Printed(decisions.dismiss(invocation.project, given.get("id"), given.words))
