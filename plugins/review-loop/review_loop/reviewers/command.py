"""Any program as a reviewer: the prompt on stdin, an answer on stdout, unconfined."""

from __future__ import annotations

from ..core.answers import Failure
from ..core.settings import Reviewer
from ..core.vocabulary import Confinement, Program
from ..system import processes
from ..text import say
from ..workspace.scratch import scratch
from . import answers
from .interface import Request, Response, environment, failure, schema_section


def obstacle(folder: str) -> Failure | None:
    return None


def as_asked(reviewer: Reviewer) -> Reviewer:
    return reviewer


def is_logged_in() -> bool | None:
    return None


def ask(request: Request) -> Response:
    chosen = {
        "REVIEW_LOOP_MODEL": request.reviewer.model,
        "REVIEW_LOOP_EFFORT": request.reviewer.effort,
        "REVIEW_LOOP_IMAGES": "\n".join(request.images),
    }
    with scratch(request.folder) as private:
        finished = processes.run(
            ["bash", "-c", request.command or f"echo {say('command-gone')!r} >&2; exit 1"],
            cwd=request.folder,
            env={**environment(request.scratch), **chosen},
            timeout=request.timeout,
            stdin=request.prompt(request.folder) + schema_section(),
            keep=answers.MAX_BYTES + 1,
            marker=private.marker,
        )
    failed = failure(Program.COMMAND, finished) if finished.code != 0 else None
    return Response(finished.out, failed, confinement=Confinement.NONE)
