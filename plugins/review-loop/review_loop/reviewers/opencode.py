"""OpenCode as a reviewer. It has no tool but to read and search the project."""

from __future__ import annotations

import re

from ..core.answers import Failure
from ..core.settings import Reviewer
from ..core.vocabulary import Cause, Confinement, Program
from ..system import files, processes
from ..text import Refusal, say
from ..workspace.scratch import Scratch, scratch
from . import file_reader, opencode_setup
from .interface import Request, Response, classified, executable, failure, unfit
from .opencode_output import Listener

OLDEST = "1.18.3"
# Without a title, it would send the prompt to a second model to think of one.
_FLAGS = "run --format=json --print-logs --log-level=INFO --title=review".split()
# We hear the log as it comes. The events go to a file, where the log cannot break into a line.
_EVENTS_TO_FILE = 'events=$1; shift; exec "$@" 2>&1 >>"$events"'


def obstacle(folder: str) -> Failure | None:
    return unfit(Program.OPENCODE, OLDEST)


def as_asked(reviewer: Reviewer) -> Reviewer:
    return reviewer


def is_logged_in() -> bool | None:
    return None


def ask(request: Request) -> Response:
    try:
        return file_reader.ask_any_model(_ask_once, request)
    except Refusal as refusal:
        failed = Failure(Cause.CRASHED, str(refusal), Program.OPENCODE)
        return Response(failure=failed, confinement=Confinement.PERMISSIONS)


def _ask_once(request: Request) -> Response:
    with scratch(request.folder) as private:
        events_file = private.path("events")
        files.write(events_file, "")
        with open(events_file, "rb") as events:
            listener = Listener(request, events)
            failed = _run(request, private, events_file, listener)
    response = Response(usage=listener.usage, confinement=Confinement.PERMISSIONS)
    if failed:
        return response._replace(failure=failed)
    return response._replace(text=listener.answer)


def _run(
    request: Request, private: Scratch, events_file: str, listener: Listener
) -> Failure | None:
    start = file_reader.empty_project(private.folder)
    variables = opencode_setup.prepare(private.folder, request)
    finished = processes.run(
        ["/bin/sh", "-c", _EVENTS_TO_FILE, "sh", events_file, *_command_line(request)],
        cwd=start,
        env=variables,
        timeout=request.timeout,
        stdin=file_reader.prompt(request),
        on_line=listener.hear_log,
        marker=private.marker,
        until=lambda: listener.hopeless is not None,
    )
    listener.catch_up()
    if listener.hopeless:
        return listener.hopeless
    if finished.code == 0 and not listener.error:
        return None
    missing = re.search(r"Model not found: (\w[^/]*)/", listener.error)
    if missing and _lacks_provider(missing[1], start, variables, private.marker):
        return Failure(Cause.LOGGED_OUT, say("no-provider", name=missing[1]), Program.OPENCODE)
    return _failure(finished, listener)


def _lacks_provider(name: str, start: str, variables: dict[str, str], marker: str) -> bool:
    """To OpenCode, the models of a provider without a login do not exist."""
    argv = [executable(Program.OPENCODE), "models", name]
    listing = processes.run(argv, cwd=start, env=variables, timeout=30, marker=marker)
    return "Provider not found" in listing.err


def _failure(finished: processes.Finished, listener: Listener) -> Failure:
    if finished.code is None and listener.retried:
        # The time went on waiting to try again, so a longer timeout is no remedy.
        waited_for = classified(Program.OPENCODE, listener.retried)
        if waited_for.cause is not Cause.CRASHED:
            return waited_for
    finished = finished._replace(err="\n".join(listener.printed))
    return failure(Program.OPENCODE, finished, listener.error)


def _command_line(request: Request) -> list[str]:
    argv = [executable(Program.OPENCODE), *_FLAGS, f"--agent={opencode_setup.AGENT}"]
    if request.reviewer.model:
        argv.append(f"--model={request.reviewer.model}")
    if request.reviewer.effort:
        argv.append(f"--variant={request.reviewer.effort}")
    for path in request.images:
        argv.append(f"--file={path}")
    return argv
