"""Runs a reviewer, a check or a script: bounded in time and memory, and leaving nothing behind."""

from __future__ import annotations

import os
import re
import selectors
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from ..core.records import NamedTuple
from . import files

# Set for what a model runs: our hooks are inert under it. It is no setting, and has no other use.
MARKER = "REVIEW_LOOP_CHILD_OF"
MAX_LINE = 8 * 1024 * 1024

# The child gets a process group, and in it a guard that reads a pipe from us. However we die,
# kill -9 included, the pipe closes and the guard ends the group. It first removes $1, the file
# of input, which would otherwise leave a prompt behind.
_GUARDED = """exec 3<&0 <"$2"
( (trap '' TERM; read -r _ <&3; /bin/rm -f "$1"; kill -9 0) >/dev/null 2>&1 & )
shift 2
exec "$@" 3<&-"""

halt = threading.Event()  # Once set, every run ends and raises Halted.


class Halted(BaseException):
    pass


class Finished(NamedTuple):
    code: int | None  # It is None for a run that we ended.
    out: str
    err: str
    seconds: float


class _Stream:
    """Keeps the end of an output, and hands on whole lines if asked."""

    def __init__(self, keep: int, on_line: Callable[[str], None] | None) -> None:
        self._keep, self._on_line = keep, on_line
        self.end, self._line = bytearray(), bytearray()

    def feed(self, chunk: bytes) -> None:
        self.end += chunk
        del self.end[: -self._keep]
        if self._on_line:
            *whole, rest = chunk.split(b"\n") if chunk else (b"", b"")
            for piece in whole:
                self._on_line((self._line + piece).decode("utf-8", "replace"))
                self._line.clear()
            self._line += rest[: MAX_LINE - len(self._line)]


def run(
    argv: Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    timeout: float,
    stdin: str = "",
    on_line: Callable[[str], None] | None = None,
    merged: bool = False,
    keep: int = 256 * 1024,
    marker: str = "",
    until: Callable[[], bool] | None = None,
) -> Finished:
    """With a `marker`, the children that leave the process group are found and ended too.

    It is that of the run's scratch folder, so no process but the run's own can hold the value.
    """
    if marker:
        env = {**env, MARKER: marker}
    if halt.is_set():
        raise Halted
    began = time.monotonic()
    out, err = _Stream(keep, on_line), _Stream(16 * 1024, None)
    with tempfile.NamedTemporaryFile(prefix="review-loop-") as source:
        source.write(stdin.encode("utf-8", "replace"))
        source.flush()
        given = source.name if stdin else os.devnull
        with (
            subprocess.Popen(
                ["/bin/sh", "-c", _GUARDED, "sh", source.name, given, *argv],
                cwd=cwd,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merged else subprocess.PIPE,
                start_new_session=True,
            ) as process,
            selectors.DefaultSelector() as selector,
        ):
            for pipe, stream in ((process.stdout, out), (process.stderr, err)):
                if pipe:
                    selector.register(pipe, selectors.EVENT_READ, stream)
            try:
                while process.poll() is None and time.monotonic() - began < timeout:
                    if halt.is_set():
                        raise Halted
                    if until and until():
                        break
                    _pump(selector, 0.05 if selector.get_map() else 0.002)
                code = process.returncode
            finally:
                _end(process, marker)
            for _ in range(64):  # A process that left the group may go on writing.
                _pump(selector, 0)
    stdout, stderr = (stream.end.decode("utf-8", "replace") for stream in (out, err))
    return Finished(code, stdout, stderr, time.monotonic() - began)


def loader_exports(variables: Mapping[str, str]) -> str:
    """Returns Bash to put before a script, as macOS strips `DYLD_*` from its shells' variables."""
    names = [name for name in variables if name.startswith("DYLD_")]
    return "".join(f"export {shlex.quote(f'{name}={variables[name]}')}; " for name in names)


def _pump(selector: selectors.BaseSelector, patience: float) -> None:
    for key, _ in selector.select(patience):
        chunk = os.read(key.fd, 1 << 16)
        key.data.feed(chunk)
        if not chunk:
            selector.unregister(key.fileobj)


def _end(process: subprocess.Popen[bytes], marker: str) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
        os.killpg(process.pid, signal.SIGKILL)
    if marker:
        _end_marked(f"{MARKER}={marker}\0".encode())


def _end_marked(mark: bytes) -> None:
    """Where there is a /proc, the marker also finds a reviewer's children that left the group."""
    candidates = [name for name in files.listed("/proc") if name.isdigit()]
    for pause in (0, 0.05):
        if not candidates:
            return
        time.sleep(pause)
        starting = []
        for name in candidates:
            with suppress(OSError), open(f"/proc/{name}/environ", "rb") as file:
                environment = file.read()
                if mark in environment:
                    os.kill(int(name), signal.SIGKILL)
                elif not environment and os.path.exists(f"/proc/{name}/exe"):
                    starting.append(name)  # In the middle of an exec, it has none to show.
        candidates = starting


def version_in(printed: str) -> tuple[int, ...]:
    """Returns the release that a program names when it is asked for one. Empty if it names none."""
    found = re.search(r"\d+\.\d+(?:\.\d+)?", printed)
    return tuple(map(int, found[0].split("."))) if found else ()
