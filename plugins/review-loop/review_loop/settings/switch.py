"""Whether every prompt in a project gets a loop. `hooks/common.sh` looks for the same file.

It lies in git's own folder, or outside git in the person's, so no clone and no change carries it.
It holds the options that `on` was given, as JSON, or nothing.
"""

from __future__ import annotations

import json
import os

from ..git.project import Project, state_path
from ..system import files
from .options import Options


def _path(project: Project) -> str:
    if project.git_dir:
        return project.store("on")
    return state_path("on") + project.root.rstrip("/") + "/.on"


def is_on(project: Project) -> bool:
    return os.path.exists(_path(project))


def options(project: Project) -> Options:
    values, checks = json.loads(files.read(_path(project)) or b"[{}, []]")
    return Options(values, tuple(checks))


def turn_on(project: Project, given: Options) -> None:
    """`--trust` is not kept: it accepts today's checks, and none that come later."""
    project.make_store()
    os.makedirs(project.store("snapshots"), exist_ok=True)  # Outside git, this marks the root.
    values = {name: value for name, value in given.values.items() if name != "trust"}
    files.write(_path(project), json.dumps([values, given.checks]), 0o600)


def turn_off(project: Project) -> None:
    files.remove(_path(project))
