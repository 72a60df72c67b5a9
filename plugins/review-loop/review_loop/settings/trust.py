"""What the person has accepted in this repository, by fingerprint. A clone does not carry it."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..git.project import Project
from ..system import files


def accepted(project: Project) -> set[str]:
    return set(os.fsdecode(files.read(project.store("accepted")) or b"").split())


def accept(project: Project, fingerprints: Iterable[str]) -> None:
    if new := set(fingerprints) - accepted(project):
        project.make_store()
        files.append(project.store("accepted"), "".join(f"{each}\n" for each in sorted(new)))
