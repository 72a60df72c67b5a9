"""The person's Claude Code settings, which we read to warn early and never write."""

from __future__ import annotations

import json
import os
from typing import Any

from . import files
from .project import RUNNER, Project


def home() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def _values(project: Project, section: str, key: str) -> list[Any]:
    """From the weakest file to the strongest."""
    own = (project.path(f".claude/settings{kind}.json") for kind in ("", ".local"))
    found = []
    for path in (f"{home()}/settings.json", *own):
        try:
            found.append(json.loads(files.read(path) or b"")[section][key])
        except (ValueError, LookupError, TypeError, OSError):
            continue
    return found


def sandbox_is_in_the_way(project: Project) -> bool:
    is_on = _values(project, "sandbox", "enabled")[-1:] == [True]
    return is_on and RUNNER not in str(_values(project, "sandbox", "excludedCommands"))


def allows_the_runner(project: Project) -> bool:
    return RUNNER in str(_values(project, "permissions", "allow"))
