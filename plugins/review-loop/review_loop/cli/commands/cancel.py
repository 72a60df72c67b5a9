"""`review-loop cancel`: ends the loop, and any review that is running."""

from __future__ import annotations

from ...loop.record import decisions
from .. import Invocation, Printed, output


def run(invocation: Invocation) -> Printed:
    form = invocation.given.get("format")
    message, loop = decisions.cancel(invocation.project)
    if form in ("", "text"):
        return Printed(message)
    if loop is None:
        return output.of_data({"message": message}, (), "json")
    return output.of_loop(loop, form)
