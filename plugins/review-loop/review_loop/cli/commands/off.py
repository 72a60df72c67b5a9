"""`review-loop off`: only a typed command starts a loop."""

from __future__ import annotations

from ...loop.record import Store, decisions
from ...settings import switch
from ...store import state_file
from ...text import say
from .. import Invocation, Printed


def run(invocation: Invocation) -> Printed:
    project = invocation.project
    switch.turn_off(project)
    lines = [say("switched-off")]
    id = state_file.live_id(project.root)
    loop = Store(project, id).load() if id else None
    if loop and loop.session.automatic:  # One that the person typed goes on.
        lines.append(decisions.cancel(project)[0])
    return Printed("\n".join(lines))
