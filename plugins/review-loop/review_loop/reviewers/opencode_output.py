"""Follows a run of OpenCode. Its events have the answer; only its log has the model and retries."""

from __future__ import annotations

import re
from typing import Any, BinaryIO

from ..core.answers import Failure, Usage
from ..core.vocabulary import Cause, Program
from ..text import say
from ..text.schema import STRING
from .interface import Request, classified, event, mapping, tell_of_tool, tokens

_MOST_CUT_STREAMS = 3


class Listener:
    def __init__(self, request: Request, events: BinaryIO) -> None:
        self._request, self._events = request, events
        self._unfinished_line = b""
        self._cut_streams = 0
        self.answer = ""
        self.usage = Usage()
        self.error = ""  # What ended the run.
        self.retried = ""  # What failed last, if nothing has gone well since.
        self.hopeless: Failure | None = None  # OpenCode would keep this up until the timeout.
        self.printed: list[str] = []  # What it said outside its log.

    def hear_log(self, line: str) -> None:
        self.catch_up()
        if not line.startswith("timestamp="):
            self.printed.append(line)
            return
        fields = _fields(line)
        if fields.get("message") == "stream":
            model = f"{fields.get('providerID')}/{fields.get('modelID')}"
            self.usage = self.usage._replace(model=model)
        elif fields.get("message") == "stream error":
            self._hear_of_retry(fields.get("error.error", ""))
        elif fields.get("message") == "failed":
            # The event for this says only that the log has the details.
            self.error = fields.get("error", "")

    def catch_up(self) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + self._events.read()).split(b"\n")
        for line in lines:
            self._hear_event(event(line.decode("utf-8", "replace")))

    def _hear_of_retry(self, error: str) -> None:
        self.retried = error.removeprefix("AI_APICallError: ")
        self._request.tell(say("provider-retry", error=self.retried))
        # It waits for as long as the provider asks: seconds for a rate, but days for a quota.
        failed = classified(Program.OPENCODE, self.retried)
        is_only_a_rate = re.search("(?i)rate.limit|many requests", self.retried)
        if failed.cause is Cause.QUOTA and not is_only_a_rate:
            self.hopeless = failed

    def _hear_event(self, happened: dict[str, Any]) -> None:
        kind, part = happened.get("type"), mapping(happened.get("part"))
        if kind == "step_start":
            self.answer = ""
            self.retried = ""
        elif kind == "text":
            self.answer += str(part.get("text", ""))
        elif kind == "tool_use":
            tell_of_tool(self._request, part.get("tool"), mapping(part.get("state")).get("input"))
        elif kind == "step_finish":
            self._count(mapping(part.get("tokens")))
            self._hear_of_end(part.get("reason"))
        elif kind == "error" and not self.error:
            self.error = _described(mapping(happened.get("error")))

    def _hear_of_end(self, reason: object) -> None:
        """After a stream that breaks off it asks again at once, and without end."""
        if reason != "unknown":
            self._cut_streams = 0
            return
        self._cut_streams += 1
        if self._cut_streams >= _MOST_CUT_STREAMS:
            self.hopeless = Failure(Cause.OUTAGE, say("stream-cut"), Program.OPENCODE)

    def _count(self, used: dict[str, Any]) -> None:
        cache, usage = used.get("cache"), self.usage
        self.usage = usage._replace(
            input=usage.input + tokens(used, "input") + tokens(cache, "read", "write"),
            cached=usage.cached + tokens(cache, "read"),
            output=usage.output + tokens(used, "output", "reasoning"),
        )


def _fields(line: str) -> dict[str, str]:
    """A line of the log is `name=value` pairs, with quotes around a value that needs them."""
    fields = {}
    for name, value in re.findall(rf"([\w.]+)=({STRING}|\S*)", line):
        fields[name] = value.removeprefix('"').removesuffix('"').replace('\\"', '"')
    return fields


def _described(error: dict[str, Any]) -> str:
    data = mapping(error.get("data"))
    heading = error.get("name")
    if status := data.get("statusCode"):
        heading = f"HTTP {status}"
    return f"{heading}: {data.get('message', '')}"
