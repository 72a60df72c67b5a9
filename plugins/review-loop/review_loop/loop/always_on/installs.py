"""What the way in which review-loop is installed keeps it from doing."""

from __future__ import annotations

from ...core.vocabulary import HostName
from ...git.project import Project
from ...hosts import host_named
from ...system import files
from ...text.messages import say


def limits_of_always_on(project: Project) -> list[str]:
    """Claude Code loads a project's skill as a plugin only at that project's trusted root."""
    places = host_named(HostName.CLAUDE_CODE).installs(project.root)
    own_skills = project.path(".claude/skills/review-loop")
    if len(places) == 1 and files.is_inside(places[0], own_skills):
        return [say("on-needs-hooks", root=project.root)]
    return []
