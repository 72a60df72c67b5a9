"""`review-loop on`: every prompt that changes files in this project gets a loop."""

from __future__ import annotations

import os

from ...git import roots
from ...loop.always_on import installs
from ...loop.start import create
from ...settings import configure, switch
from ...text.messages import say
from ...text.safe import some
from ..main import Invocation, Printed


def run(invocation: Invocation) -> Printed:
    """These loops start in silence, so what a start would warn of is said here."""
    project, given = invocation.project, invocation.given
    roots.require_not_ignored(project, os.getcwd())
    setup = create.setup(project, configure.layer_on_disk(project), given, {})
    checks = setup.checks
    switch.turn_on(project, given)
    lines = [say("switched-on")]
    if given.values:
        lines.append(say("on-options", options=", ".join(f"--{name}" for name in given.values)))
    lines += installs.limits_of_always_on(project)
    if waiting := [check.id for check in checks if check.inert]:
        lines.append(say("checks-untrusted", checks=some(waiting)))
    if not checks:
        lines.append(say("suggest-init"))
    return Printed("\n".join(lines))
