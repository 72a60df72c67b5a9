"""The runner script, and the one command by which the author may start it without asking."""

from __future__ import annotations

import os
import shlex
import sys

from ...core.vocabulary import RUNNER
from ...git.project import Project
from ...system import files
from ...text import PACKAGE, say
from ..record import Store


def write(store: Store) -> None:
    python, main = shlex.quote(sys.executable), shlex.quote(f"{PACKAGE}/__main__.py")
    root, gone = shlex.quote(store.project.root), shlex.quote(say("runner-gone"))
    text = say("runner-script", root=root, python=python, main=main, gone=gone) + "\n"
    files.write(store.path("runner.sh"), text)
    files.write(store.project.path(RUNNER), text, 0o755)


def command(project: Project, cwd: str) -> str:
    if os.path.realpath(cwd) == project.root:
        return f"bash {RUNNER}"
    return f"bash {shlex.quote(project.path(RUNNER))}"


def is_ours(store: Store, typed: str, cwd: str) -> bool:
    """Exactly our command, naming from the author's folder a file that holds what we wrote."""
    path = store.project.path(RUNNER)
    if typed not in (command(store.project, cwd), f"bash {shlex.quote(path)}"):
        return False
    written = files.read(store.path("runner.sh"))
    return written is not None and not os.path.islink(path) and files.read(path, 65536) == written
