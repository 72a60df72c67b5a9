"""Adapts a command to this machine. CI installs its tools on the PATH, and a person seldom does."""

from __future__ import annotations

import os
import posixpath

from ..system import files
from .commands import Proposal
from .sources import Sources, inside, upward

_PYTHON_PROGRAMS = """python python3 pytest coverage tox nox ruff flake8 pylint mypy pyright black
    isort alembic""".split()
_PYTHON_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile": "pipenv"}


def adapted(sources: Sources, proposal: Proposal) -> Proposal:
    program, space, rest = proposal.command.partition(" ")
    if program in _PYTHON_PROGRAMS:
        program = _python_program(sources, proposal.folder, program)
    # What the person sets, such as a database's address, outranks what CI sets.
    own = _own_variables(sources, proposal.folder)
    variables = {name: value for name, value in proposal.variables.items() if name not in own}
    return proposal._replace(command=program + space + rest, variables=variables)


def _python_program(sources: Sources, folder: str, program: str) -> str:
    for around in upward(folder):
        for environment in (".venv", "venv"):
            path = inside(around, f"{environment}/bin/{program}")
            if os.path.exists(os.path.join(sources.root, path)):
                return posixpath.relpath(path, folder)
        for lock, manager in _PYTHON_LOCKS.items():
            if sources.has(around, lock) and files.which(manager):
                return f"{manager} run {program}"
    if program in ("python", "python3"):
        return "python3"
    # As a module, pytest finds the project's code without the install that CI made.
    return program if program != "pytest" and files.which(program) else f"python3 -m {program}"


def _own_variables(sources: Sources, folder: str) -> set[str]:
    lines = "\n".join(sources.read(around, ".env") for around in upward(folder)).split("\n")
    return {
        "CI",
        *os.environ,
        *(line.removeprefix("export ").partition("=")[0].strip() for line in lines),
    }
