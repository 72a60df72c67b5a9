"""GitHub's Copilot CLI as a reviewer. It has no tool but to read and search the project."""

from __future__ import annotations

import os

from ..core.answers import Failure, Usage
from ..core.settings import Reviewer
from ..core.vocabulary import Confinement, Program
from ..system import processes
from ..workspace.scratch import scratch
from . import copilot_setup, file_reader, jsonc
from .interface import (
    Request,
    Response,
    event,
    executable,
    failure,
    key_files,
    mapping,
    tell_of_tool,
    tokens,
    unfit,
)

OLDEST = "1.0.102"
# The search tool is `rg` for some models, and `grep` for the others.
_FLAGS = """--output-format=json --available-tools=view,grep,rg,glob --deny-tool=write,shell,url
    --disallow-temp-dir --no-custom-instructions --disable-builtin-mcps --no-ask-user
    --no-remote-export --disable-client-telemetry""".split()


def obstacle(folder: str) -> Failure | None:
    return unfit(Program.COPILOT, OLDEST)


def as_asked(reviewer: Reviewer) -> Reviewer:
    return reviewer


def is_logged_in() -> bool | None:
    return None


def ask(request: Request) -> Response:
    return file_reader.ask_any_model(_ask_once, request)


class _Listener:
    def __init__(self, request: Request) -> None:
        self._request = request
        self.answer = ""
        self.error = ""

    def hear(self, line: str) -> None:
        happened = event(line)
        kind, data = happened.get("type"), mapping(happened.get("data"))
        if kind == "assistant.message":
            self.answer = str(data.get("content") or "")
            self.error = ""  # It got over that one.
        elif kind == "tool.execution_start":
            tell_of_tool(self._request, data.get("toolName"), data.get("arguments"))
        elif kind == "session.error":
            self.error = str(data.get("message"))
            status = str(data.get("statusCode") or "")
            if status and not self.error.startswith(status):
                self.error = f"HTTP {status}: {self.error}"


def _ask_once(request: Request) -> Response:
    listener = _Listener(request)
    with scratch(request.folder) as private:
        start = file_reader.empty_project(private.folder)
        usage_file = private.path("usage.json")
        finished = processes.run(
            [*_command_line(request), f"--usage-output-file={usage_file}"],
            cwd=start,
            env=copilot_setup.prepare(private.folder, start, request),
            timeout=request.timeout,
            stdin=file_reader.prompt(request),
            on_line=listener.hear,
            marker=private.marker,
        )
        response = Response(usage=_usage(usage_file), confinement=Confinement.PERMISSIONS)
    if finished.code != 0 or listener.error:
        return response._replace(failure=failure(Program.COPILOT, finished, listener.error))
    return response._replace(text=listener.answer)


def _command_line(request: Request) -> list[str]:
    argv = [executable(Program.COPILOT), *_FLAGS]
    # A rule can hold no bracket, which a folder's name may. A bare name matches in every folder.
    for name in sorted({os.path.basename(path) for path in key_files(request)}):
        if not set(name) & set("(),"):
            argv.append(f"--deny-tool=read({name})")
    if request.reviewer.model:
        argv.append(f"--model={request.reviewer.model}")
    if request.reviewer.effort:
        argv.append(f"--reasoning-effort={request.reviewer.effort}")
    for path in request.images:
        argv.append(f"--attachment={path}")
    return argv


def _usage(path: str) -> Usage:
    models = mapping(jsonc.read_leniently(path).get("modelMetrics"))
    counts = [mapping(metrics).get("usage") for metrics in models.values()]
    return Usage(
        model=", ".join(models),
        input=sum(tokens(used, "inputTokens") for used in counts),
        cached=sum(tokens(used, "cacheReadTokens") for used in counts),
        output=sum(tokens(used, "outputTokens") for used in counts),
    )
