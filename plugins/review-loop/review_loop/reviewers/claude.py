"""A fresh `claude -p` as a reviewer. Its permission checks keep it read-only; it has no sandbox."""

from __future__ import annotations

import base64
import json
import mimetypes
import os
from typing import Any

from ..core.answers import Failure, Usage
from ..core.settings import Reviewer
from ..core.vocabulary import Cause, Confinement, Program
from ..system import files, processes
from ..text import say, schema, section
from ..workspace.scratch import scratch
from . import claude_setup
from .interface import (
    Request,
    Response,
    event,
    executable,
    failure,
    inquire,
    mapping,
    tell_of_tool,
    tokens,
    unfit,
)

OLDEST = "2.1.193"
# Add no --allowedTools: even a rule for `git diff` lets `git diff --output` write a file.
_FLAGS = """-p --input-format stream-json --output-format stream-json --verbose
    --safe-mode --setting-sources= --strict-mcp-config --no-session-persistence
    --tools Read,Grep,Glob,Bash --permission-mode dontAsk""".split()
# 2.1.193 reads a stream of JSON only from a pipe. Given a file, it ends without a word.
_THROUGH_A_PIPE = ("/bin/sh", "-c", 'cat | "$@"', "sh")
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_CAUSES = {
    "authentication_failed": Cause.LOGGED_OUT,
    "billing_error": Cause.QUOTA,
    "oauth_org_not_allowed": Cause.QUOTA,  # The plan has ended, or has no seat for this person.
    "rate_limit": Cause.QUOTA,
    "server_error": Cause.OUTAGE,
}


def obstacle(folder: str) -> Failure | None:
    return unfit(Program.CLAUDE, OLDEST)


def as_asked(reviewer: Reviewer) -> Reviewer:
    if reviewer.effort in ("none", "minimal"):
        return reviewer._replace(effort="low")
    return reviewer


def is_logged_in() -> bool | None:
    return inquire(Program.CLAUDE, "auth", "status").code == 0


def ask(request: Request) -> Response:
    finished, result = _run(request, [*_FLAGS, "--restricted"])
    if "unknown option '--restricted'" in finished.err:
        # It is a second lock. In a release without it, the other flags confine on their own.
        finished, result = _run(request, _FLAGS)
    response = Response(usage=_usage(result), confinement=Confinement.PERMISSIONS)
    if finished.code != 0 or result.get("is_error"):
        return response._replace(failure=_with_remedy(_failure(finished, result)))
    structured = result.get("structured_output")
    if structured is None:
        return response._replace(text=str(result.get("result", "")))
    return response._replace(text=json.dumps(structured))


def _run(request: Request, flags: list[str]) -> tuple[processes.Finished, dict[str, Any]]:
    result: dict[str, Any] = {}

    def on_line(line: str) -> None:
        happened = event(line)
        if happened.get("type") == "result":
            result.update(happened)
        elif happened.get("type") == "rate_limit_event":
            result["limit"] = happened.get("rate_limit_info")
        elif happened.get("subtype") == "api_retry":
            request.tell(say("provider-retry", error=happened.get("error")))
        elif happened.get("type") == "assistant":
            result["kind_of_error"] = happened.get("error")
            for block in map(mapping, mapping(happened.get("message")).get("content") or ()):
                if block.get("type") == "tool_use" and block.get("name") != "StructuredOutput":
                    tell_of_tool(request, block.get("name"), block.get("input"))

    reviewer = as_asked(request.reviewer)
    argv = [executable(Program.CLAUDE), *flags, "--effort", reviewer.effort]
    argv += ["--json-schema", json.dumps(schema.load("answer"))]
    if reviewer.model:
        argv.append(f"--model={reviewer.model}")
    with scratch(request.folder) as private:
        settings_file, variables = claude_setup.prepare(private.folder, request)
        finished = processes.run(
            [*_THROUGH_A_PIPE, *argv, "--settings", settings_file],
            cwd=request.folder,
            env=variables,
            timeout=request.timeout,
            stdin=_message(request),
            on_line=on_line,
            marker=private.marker,
        )
    return finished, result


def _message(request: Request) -> str:
    content: list[dict[str, Any]] = []
    for path in request.images:
        kind, data = mimetypes.guess_type(path)[0], files.read(path)
        if kind in _IMAGE_TYPES and data:
            source = {"type": "base64", "media_type": kind, "data": base64.b64encode(data).decode()}
            content.append({"type": "image", "source": source})
    prompt = request.prompt(request.folder) + section("claude-tools")
    content.append({"type": "text", "text": prompt})
    message = {"type": "user", "message": {"role": "user", "content": content}}
    # Unescaped, a stray byte of a file's name is replaced on the way. The API refuses its escape.
    return json.dumps(message, ensure_ascii=False) + "\n"


def _usage(result: dict[str, Any]) -> Usage:
    used = result.get("usage")
    cached = tokens(used, "cache_read_input_tokens")
    return Usage(
        model=", ".join(mapping(result.get("modelUsage"))),
        input=cached + tokens(used, "input_tokens", "cache_creation_input_tokens"),
        cached=cached,
        output=tokens(used, "output_tokens"),
    )


def _failure(finished: processes.Finished, result: dict[str, Any]) -> Failure:
    """Claude Code's words change from release to release, so its fields are read too."""
    said = result.get("result") or " ".join(map(str, result.get("errors") or ()))
    failed = failure(Program.CLAUDE, finished, str(said))
    if result.get("stop_reason") == "refusal":
        return failed._replace(cause=Cause.REFUSED)
    if result.get("subtype") == "error_max_structured_output_retries":
        return failed._replace(cause=Cause.INVALID)
    if failed.cause is Cause.CRASHED:
        failed = failed._replace(cause=_CAUSES.get(str(result.get("kind_of_error")), failed.cause))
    limit = mapping(result.get("limit"))
    if limit.get("status") == "rejected" and isinstance(limit.get("resetsAt"), int):
        return failed._replace(resets_at=limit["resetsAt"])
    return failed


def _with_remedy(failed: Failure) -> Failure:
    """Someone who is logged in by a token looks logged out from inside their own session."""
    has_no_login = failed.cause is Cause.LOGGED_OUT and "not logged in" in failed.detail.lower()
    if not has_no_login or "CLAUDECODE" not in os.environ:
        return failed
    return failed._replace(detail=say("token-hidden", settings=claude_setup.persons_file()))
