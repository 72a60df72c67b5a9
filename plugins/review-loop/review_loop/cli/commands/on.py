"""`review-loop on`: every prompt that changes files in this project gets a loop."""

from __future__ import annotations

import os

from ...core.vocabulary import HostName
from ...git.project import Project, require_not_ignored
from ...hosts import host_named
from ...loop.start import create
from ...settings import configure, switch
from ...system import files
from ...text import say
from ...text.safe import some
from .. import Invocation, Printed


def run(invocation: Invocation) -> Printed:
    """These loops start in silence, so what a start would warn of is said here."""
    project, given = invocation.project, invocation.given
    require_not_ignored(project, os.getcwd())
    setup = create.setup(project, configure.layer_on_disk(project), given, {})
    checks = setup.checks
    switch.turn_on(project, given)
    lines = [say("switched-on")]
    if given.values:
        lines.append(say("on-options", options=", ".join(f"--{name}" for name in given.values)))
    lines += _limits_of_the_install(project)
    if waiting := [check.id for check in checks if check.inert]:
        lines.append(say("checks-untrusted", checks=some(waiting)))
    if not checks:
        lines.append(say("suggest-init"))
    return Printed("\n".join(lines))


def _limits_of_the_install(project: Project) -> list[str]:
    """Claude Code loads a project's skill as a plugin only at that project's trusted root."""
    places = host_named(HostName.CLAUDE_CODE).installs(project.root)
    own_skills = project.path(".claude/skills/review-loop")
    if len(places) == 1 and files.is_inside(places[0], own_skills):
        return [say("on-needs-hooks", root=project.root)]
    return []
