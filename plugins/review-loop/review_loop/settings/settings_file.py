"""The project's settings file, as it is on disk."""

from __future__ import annotations

import os

from ..core.vocabulary import SETTINGS
from ..git.project import Project
from ..system import files

MAX_BYTES = 256 * 1024 + 1  # One more than is allowed, so that the parser can refuse it.


def read(project: Project) -> tuple[str, bytes | None]:
    """Returns its path and content. A worktree without settings uses the main worktree's."""
    folders = [project.root]
    main, name = os.path.split(project.common_dir)
    if name == ".git":
        folders.append(main)
    for folder in folders:
        path = os.path.join(folder, SETTINGS)
        data = files.read(path, MAX_BYTES)
        if data is not None:
            return path, data
    return project.path(SETTINGS), None
