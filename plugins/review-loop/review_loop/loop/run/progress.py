"""Progress: the events that a round emits, and their display on a terminal or in a pipe."""

from __future__ import annotations

import json
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TextIO

from ...change import Tell, Update
from ...report.terminal import paint, wants_colour, wrapped
from ...secrets.masking import mask
from ...system import processes
from ...system.files import width_of
from ...text import say
from ...text.safe import no_workflow_commands, one_line

# In a pipe, so that the findings after it still fit into what the author is shown.
MAX_CHATTER = 3500
MAX_PIPED = 6000
STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def told_to(receive: Tell) -> Iterator[Tell]:
    """All of a round's work happens inside this. A signal halts it, and raises KeyboardInterrupt.

    The signal itself raises nothing, so that every thread can record what has been paid for.
    """
    signals = []

    def halt(number: int, _frame: object) -> None:
        signals.append(number)
        processes.halt.set()

    def tell(step: Update, job: str, text: str) -> None:
        most = 160 if step is Update.NOTE else 1000
        receive(step, one_line(job, 60), one_line(mask(text, os.environ), most))

    before = {number: signal.signal(number, halt) for number in STOPPING_SIGNALS}
    try:
        yield tell
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if signals:
            raise KeyboardInterrupt


@contextmanager
def shown_on(stream: TextIO) -> Iterator[Tell]:
    with closing(Display(stream)) as display, told_to(display.show) as tell:
        yield tell


def replay(path: str, start: int, tell: Tell) -> int:
    """Tells the lines that the worker has written from byte `start` on. Returns where they end."""
    new = b""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        file.seek(start)
        new = file.read()
    lines, line_feed, _unfinished = new.rpartition(b"\n")
    for line in lines.splitlines():
        with suppress(ValueError):
            step, job, text = json.loads(line)
            tell(Update(step), job, text)
    return start + len(lines + line_feed)


class Display:
    """Plain lines. On a terminal, a last line also shows what is running and for how long."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._colour = wants_colour(stream.isatty(), os.environ)
        self._running: dict[str, float] = {}
        self._written = 0
        self._status = ""
        self._lock = threading.Lock()
        self._closed = threading.Event()
        if stream.isatty() and os.environ.get("TERM") != "dumb":
            threading.Thread(target=self._keep_time, daemon=True).start()

    def show(self, step: Update, job: str, text: str) -> None:
        with self._lock:
            if step is Update.BEGIN:
                self._running[job] = time.monotonic()
            elif step is Update.END:
                self._running.pop(job, None)
            if text:
                self._print(step, job, text)

    def _print(self, step: Update, job: str, text: str) -> None:
        line = no_workflow_commands(f"[{job}] {text}" if job else text)
        is_chatter = step is Update.NOTE
        most = MAX_CHATTER if is_chatter else MAX_PIPED
        if self._stream.isatty() or self._written + len(line) < most:
            self._written += len(line) + 1
            text = "\n".join(wrapped(line, width_of(self._stream), rest="  "))
            self._draw(paint(text, "2", self._colour and is_chatter) + "\n", "")

    def _keep_time(self) -> None:
        while not self._closed.wait(0.1):
            with self._lock, suppress(OSError):
                now = time.monotonic()
                jobs = [f"{job} {now - since:.0f}s" for job, since in self._running.items()]
                status = say("running", jobs=" · ".join(jobs)) if jobs else ""
                status = status[: width_of(self._stream) - 1]
                if status != self._status:
                    self._draw("", status)

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._running.clear()
            self._draw("", "")

    def _draw(self, lines: str, status: str) -> None:
        erase = "\r\x1b[K" if self._status else ""
        self._stream.write(erase + lines + status)
        self._stream.flush()
        self._status = status
