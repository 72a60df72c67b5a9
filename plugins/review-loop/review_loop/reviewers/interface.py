"""What every reviewer takes and gives, and how its failures are told apart."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Protocol

from .. import secrets
from ..core.answers import Failure, Usage
from ..core.records import NamedTuple
from ..core.settings import Reviewer
from ..core.vocabulary import Cause, Confinement, Program
from ..git import outside_any_repository
from ..secrets.masking import mask
from ..system import files
from ..system.processes import Finished, run, version_in
from ..text import say, schema, section
from ..text.safe import one_line
from ..workspace.scratch import scratch
from ..workspace.terms import Tree
from .signs import cause_of, reset_time


class Request(NamedTuple):
    """A round gives the first four fields, and each of its calls fills in the rest."""

    folder: str  # This holds the tree under review: the project itself, or a checkout of ours.
    scratch: str  # A model may write here. All calls share it, as its path may lead the prompt.
    tree: Tree | None = None  # This is for a driver that can work in a workspace.
    settings_at_start: Mapping[str, bytes] = {}  # Each is an agent's file that the change edits.
    reviewer: Reviewer = Reviewer()
    prompt: Callable[[str], str] = str  # It takes the folder in which the reviewer finds the code.
    timeout: int = 0
    command: str = ""
    tell: Callable[[str], object] = str
    images: tuple[str, ...] = ()  # These are paths. A driver that takes no images leaves them out.


class Response(NamedTuple):
    text: str = ""
    failure: Failure | None = None
    usage: Usage = Usage()
    confinement: Confinement = Confinement.SANDBOX


class Driver(Protocol):
    def obstacle(self, folder: str) -> Failure | None:
        """Returns what would stop a review, found without calling a model."""

    def as_asked(self, reviewer: Reviewer) -> Reviewer:
        """Returns the model and effort that the program will really be asked for."""

    def is_logged_in(self) -> bool | None:
        """Returns the program's own account, for `doctor`, or None where it cannot say."""

    def ask(self, request: Request) -> Response: ...


def environment(temporary: str) -> dict[str, str]:
    return {**outside_any_repository(), "TMPDIR": temporary}


def executable(program: Program) -> str:
    return files.which(program) or program


def inquire(program: Program, *args: str) -> Finished:
    """Ask a reviewer's program about itself, away from any project."""
    with scratch() as private:
        argv, env = [executable(program), *args], environment(private.folder)
        return run(argv, cwd=private.folder, env=env, timeout=30, marker=private.marker)


@cache
def unfit(program: Program, oldest: str) -> Failure | None:
    """An older release may ignore, without a word, a setting that confines it."""
    if not files.which(program):
        return Failure(Cause.NOT_INSTALLED, "", program)
    printed = inquire(program, "--version")
    found = version_in(printed.out)
    if printed.code != 0 or not found:
        return failure(program, printed)
    if found < version_in(oldest):
        detail = say("release-needed", found=".".join(map(str, found)), oldest=oldest)
        return Failure(Cause.TOO_OLD, detail, program)
    return None


def schema_section() -> str:
    """For the end of the prompt, where a program cannot be given the schema itself."""
    return section("schema", schema=json.dumps(schema.load("answer")))


def key_files(request: Request) -> list[str]:
    """Returns every path that leads to one, for a program that reads the project's own folder."""
    paths: set[str] = set()
    for folder in {request.folder, request.tree.root if request.tree else request.folder}:
        paths.update(os.path.join(folder, name) for name in secrets.key_file_paths(folder))
    return sorted({*paths, *map(os.path.realpath, paths)})


def tell_of_tool(request: Request, name: object, arguments: object) -> None:
    """A tool's first argument is the file, the pattern or the command that it is about."""
    subject = str(next(iter(mapping(arguments).values()), ""))
    request.tell(f"{name} {subject.removeprefix(request.folder + os.sep)}")


def failure(program: Program, finished: Finished, message: str = "") -> Failure:
    if finished.code is None:
        return Failure(Cause.TIMEOUT, f"{finished.seconds:.0f} s", program)
    lines = [line for line in finished.err.split("\n") if line.strip()]
    errors = [line for line in lines if line.lower().startswith("error")]
    errors += finished.err.partition("Caused by:")[2].split("\n")[1:3]
    return classified(program, message or " ".join(errors or lines[-3:]) or f"exit {finished.code}")


def classified(program: Program, message: str) -> Failure:
    detail = one_line(mask(message, os.environ), 600)
    return Failure(cause_of(message), detail, program, reset_time(message))


def event(line: str) -> dict[str, Any]:
    """Reads one line of a JSON stream. Anything else is no event."""
    try:
        return mapping(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def tokens(usage: object, *names: str) -> int:
    return sum(count for name in names if isinstance(count := mapping(usage).get(name), int))
