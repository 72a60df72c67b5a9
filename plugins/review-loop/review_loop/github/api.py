"""GitHub's REST and GraphQL APIs, through the person's own `gh`."""

from __future__ import annotations

import json
import os
import re
import time
from typing import Any

from ..core.records import NamedTuple
from ..git import outside_any_repository
from ..secrets.masking import mask
from ..system import files, processes
from ..system.processes import Finished
from ..text import Refusal, say
from ..text.safe import one_line

PAGE_SIZE = 100
MAX_PAGES = 100
PAUSES = (2, 15, 60)  # A write that came too fast is tried again after these seconds.

_PLAIN = {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": "", "GH_NO_UPDATE_NOTIFIER": "1"}
_GH_NEEDS_LOGIN = 4  # This is the exit code of `gh`.
_KINDS = {401: "logged-out", 403: "forbidden", 404: "not-found"}
# GitHub says the first with a 422, and only in the details.
_TOO_FAST = ("submitted too quickly", "secondary rate limit")


class ApiError(Refusal):
    def __init__(self, status: int, message: str, path: str) -> None:
        self.status = status
        self.is_rate_limit = status == 429 or _says(message, "rate limit", *_TOO_FAST)
        kind = "rate-limit" if self.is_rate_limit else _KINDS.get(status, "failed")
        super().__init__(f"github-{kind}", path=path, detail=one_line(mask(message, os.environ)))


class _Answer(NamedTuple):
    status: int  # This is zero where GitHub gave none.
    text: str
    complaint: str  # This is empty for a success.
    retry_after: int | None


class GitHub(NamedTuple):
    """One repository on one host."""

    folder: str
    host: str
    repository: str  # It is written as `owner/name`.

    def call(self, method: str, path: str, body: object = None) -> Any:
        """`path` is below the repository."""
        route = f"repos/{self.repository}/{path}".rstrip("/")
        return self._request(method, route, body, path or self.repository)

    def get_if_allowed(self, path: str) -> Any:
        """Returns None if the thing is gone, or this login, plan or server has no such route."""
        try:
            return self.call("GET", path)
        except ApiError as error:
            if error.is_rate_limit or error.status not in (403, 404):
                raise
            return None

    def every(self, path: str, key: str = "") -> list[Any]:
        """Returns all pages of a list, which some routes wrap in an object under `key`."""
        joiner = "&" if "?" in path else "?"
        items: list[Any] = []
        for number in range(1, MAX_PAGES + 1):
            page = self.call("GET", f"{path}{joiner}per_page={PAGE_SIZE}&page={number}")
            items += page[key] if key else page
            if len(items) < number * PAGE_SIZE:
                break
        return items

    def graphql(self, query: str, **variables: object) -> Any:
        body = {"query": query, "variables": variables}
        return self._request("POST", "graphql", body, "graphql")["data"]

    def _request(self, method: str, route: str, body: object, name: str) -> Any:
        answer = self._send(method, route, body)
        for pause in PAUSES:
            if method == "GET" or not _says(answer.complaint, *_TOO_FAST):
                break
            if answer.retry_after is not None:
                pause = min(answer.retry_after, PAUSES[-1])
            time.sleep(pause)
            answer = self._send(method, route, body)
        if answer.complaint:
            raise ApiError(answer.status, answer.complaint, name)
        try:
            return json.loads(answer.text)
        except ValueError as error:
            raise ApiError(answer.status, answer.text, name) from error

    def _send(self, method: str, route: str, body: object) -> _Answer:
        words = ["api", "--include", "--hostname", self.host, "--method", method, route]
        if body is None:
            return _answer(_gh(self.folder, words))
        return _answer(_gh(self.folder, [*words, "--input", "-"], json.dumps(body)))


def of_folder(folder: str) -> GitHub:
    """Returns the repository that `gh pr` means here. `gh api` alone would not use its host."""
    finished = _gh(folder, ["browse", "--no-browser"])
    found = re.match(r"https?://([^/\s]+)/([^/\s]+/[^/\s]+)", finished.out)
    if finished.code == _GH_NEEDS_LOGIN:
        raise ApiError(401, finished.err, say("github-this-repository"))
    if refused := re.search(r"HTTP ([0-9]{3})", finished.err):  # A newer gh asks GitHub first.
        raise ApiError(int(refused[1]), finished.err, say("github-this-repository"))
    if finished.code != 0 or found is None:
        raise Refusal("github-no-repository", detail=one_line(mask(finished.err, os.environ)))
    return GitHub(folder, found[1], found[2])


def _gh(folder: str, words: list[str], stdin: str = "") -> Finished:
    program = files.which("gh")
    if not program:
        raise Refusal("no-gh")
    env = {**outside_any_repository(), **_PLAIN}
    return processes.run(
        [program, *words], cwd=folder, env=env, timeout=60, stdin=stdin, keep=64 * 1024 * 1024
    )


def _answer(finished: Finished) -> _Answer:
    head, _, text = finished.out.replace("\r\n", "\n").partition("\n\n")
    status = 0
    if head.startswith("HTTP/"):
        status = int(head.split()[1])
    elif finished.code == _GH_NEEDS_LOGIN:
        status = 401
    complaint = ""
    if finished.code != 0:
        complaint = finished.err or "no answer"
        if status == 422:
            complaint += text  # gh prints "Validation Failed", and not what failed.
    asked = re.search(r"(?im)^retry-after: *([0-9]{1,9})$", head)
    return _Answer(status, text, complaint, int(asked[1]) if asked else None)


def _says(message: str, *phrases: str) -> bool:
    return any(phrase in message.lower() for phrase in phrases)
