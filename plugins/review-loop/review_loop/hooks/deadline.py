"""A hook's bounds in time. It gives up before its host would end it, so that it can say why."""

from __future__ import annotations

import json
import os
import select
import signal
import sys
import time
from contextlib import suppress
from typing import Any

from ..text import Refusal

USUAL_SECONDS = 100  # The hooks' files allow 120.
REVIEW_SECONDS = 960  # A hook that calls a reviewer is allowed 1,000.
ROUND_SECONDS = 7100  # A hook that works a whole round, checks and all, is allowed 7,200.
GRACE_SECONDS = 10  # The ending that follows needs a bound too.


MAX_INPUT_BYTES = 64 * 1024 * 1024
PATIENCE = 2  # The input has ended after so many seconds without a byte.
INPUT_SECONDS = 10


def start() -> None:
    _set(USUAL_SECONDS, "hook-deadline")


def extend_for_review() -> None:
    _set(REVIEW_SECONDS, "hook-deadline-review")


def extend_for_round() -> None:
    _set(ROUND_SECONDS, "hook-deadline-round")


def _set(seconds: int, message: str) -> None:
    def out_of_time(*_: object) -> None:
        signal.alarm(GRACE_SECONDS)
        raise Refusal(message)

    chosen = os.environ.get("REVIEW_LOOP_HOOK_SECONDS", "")
    signal.signal(signal.SIGALRM, out_of_time)
    signal.alarm(int(chosen) if chosen.isdigit() else seconds)


def read_input() -> dict[str, Any]:
    """The host may never close stdin. Input that cannot be read is none."""
    data = bytearray()
    deadline = time.monotonic() + INPUT_SECONDS
    with suppress(OSError, TypeError):  # With no stdin at all, `sys.stdin` is None.
        while len(data) < MAX_INPUT_BYTES and time.monotonic() < deadline and _has_more(PATIENCE):
            chunk = os.read(sys.stdin.fileno(), 1 << 20)
            data += chunk
            may_be_whole = not chunk or (chunk.rstrip().endswith(b"}") and not _has_more(0.05))
            if may_be_whole:
                with suppress(ValueError, RecursionError):
                    value = json.loads(data.decode("utf-8", "surrogateescape").lstrip("\ufeff"))
                    return value if isinstance(value, dict) else {}
            if not chunk:
                break
    return {}


def _has_more(seconds: float) -> bool:
    return bool(select.select([sys.stdin], [], [], seconds)[0])
