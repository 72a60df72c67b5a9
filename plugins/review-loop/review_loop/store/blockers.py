"""The blockers that a repository remembers: one small file each, which its worktrees share.

A file is named for its finding's origin. Those of closed findings are kept for a while: a fixed
one returns with its code, and another loop that holds a dismissed one has to learn of that.
"""

import json
import os
from contextlib import suppress
from typing import Optional

from ..core.marks import Mark
from ..core.observations import Observation, Sighting
from ..core.records import NamedTuple, decode, encode
from ..core.vocabulary import Status
from ..git.project import Project
from ..system import files

FOLDER = "blockers"
MAX_CLOSED = 200


class Blocker(NamedTuple):
    origin: str
    loop: str  # The id of the last loop that held it.
    report: Sighting
    observations: tuple[Observation, ...]  # All else that a later loop needs to know of it.
    marks: tuple[Mark, ...]  # It applies where any of these is found.
    status: Status = Status.OPEN


def load(project: Project, origin: str) -> Optional[Blocker]:
    with suppress(ValueError, TypeError):
        return decode(Blocker, json.loads(files.read(project.store(FOLDER, origin)) or b""))
    return None


def save(project: Project, blocker: Blocker) -> None:
    files.write(project.store(FOLDER, blocker.origin), json.dumps(encode(blocker)), 0o600)


def forget(project: Project, origin: str) -> None:
    files.remove(project.store(FOLDER, origin))


def newest_first(project: Project) -> list[Blocker]:
    dated = []
    for origin in files.listed(project.store(FOLDER)):
        with suppress(FileNotFoundError):  # Another worktree has just closed it.
            if blocker := load(project, origin):
                dated.append((os.path.getmtime(project.store(FOLDER, origin)), blocker))
    found = [blocker for _, blocker in sorted(dated, key=lambda pair: -pair[0])]
    closed = [blocker for blocker in found if blocker.status is not Status.OPEN]
    for blocker in closed[MAX_CLOSED:]:
        forget(project, blocker.origin)
    return found
