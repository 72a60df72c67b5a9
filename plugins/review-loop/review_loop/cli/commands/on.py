"""`review-loop on`: every prompt that changes files in this project gets a loop."""

from __future__ import annotations

from ...loop import configure, installs
from ...parse.options import Options
from ...system import switch
from ...text.messages import say
from ...text.safe import some
from ..main import Invocation, Printed


def run(invocation: Invocation) -> Printed:
    """These loops start in silence, so what a start would warn of is said here."""
    project = invocation.project
    checks = configure.todays_checks(project, configure.layer_on_disk(project), Options(), {})
    switch.turn_on(project)
    lines = [say("switched-on")]
    lines += installs.limits_of_always_on(project)
    if waiting := [check.id for check in checks if check.inert]:
        lines.append(say("checks-untrusted", checks=some(waiting)))
    if not checks:
        lines.append(say("suggest-init"))
    return Printed("\n".join(lines))
