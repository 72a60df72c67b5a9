"""`review-loop start`: arms a loop."""

from __future__ import annotations

import sys

from ...core.loop import Session
from ...loop.run import prompt_file, runner_script
from ...loop.start import announce, create
from ...loop.start.command import start
from ...text import Refusal, say, speak_to_terminal
from ...text.safe import decode_saved
from .. import Invocation, Printed, output


def run(invocation: Invocation) -> Printed:
    given = invocation.given
    task = " ".join(given.words)
    if task == "-":
        task = _from_stdin()
    session = Session(id=given.get("session"), by_hand=not given.has("session"))
    if session.by_hand:
        speak_to_terminal(by_hand=True)
    started = start(invocation.project, given, task, session)
    assert started  # Only a typed command can be seen twice.
    if session.by_hand:
        runner_script.write(started.store)
        prompt_file.write(started.store, say("prompt-to-come") + "\n")
    message = announce.for_person(started)
    if given.get("format") == "json":
        return output.of_loop(started.loop, "json", message=message)
    return Printed(message)


def _from_stdin() -> str:
    data = sys.stdin.buffer.read(create.MAX_TASK_BYTES + 1)
    if len(data) > create.MAX_TASK_BYTES:
        raise Refusal("task-too-large")
    return decode_saved(data)
