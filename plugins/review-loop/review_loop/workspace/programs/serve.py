"""Starts the services, runs a command beside them, and stops them. Usage: serve.py FOLDER BASH FILE

FOLDER holds `plan.json`. Each service's log is written there, and so is `outcome`, which is "ran",
"timeout", or a service's fault and its port.
"""

from __future__ import annotations

import json
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

START_SECONDS = 60
STOP_SECONDS = 5

# A service gets a process group, which a guard ends when our end of its input closes.
_GUARDED = """exec 3<&0 </dev/null
( (trap '' TERM; read -r _ <&3; kill -9 0) & )
exec "$@" 3<&-"""
_POSTGRES_STARTUP = struct.pack("!ii", 23, 3 << 16) + b"user\0postgres\0\0"
_POSTGRES_IS_STARTING = b"C57P03\0"


def main(folder: str, bash: str, script: str) -> int:
    plan = json.loads(Path(folder, "plan.json").read_text())

    def ended(outcome: str, code: int = 1) -> int:
        Path(folder, "outcome").write_text(outcome)
        return code

    faults = []
    with ExitStack() as running:
        for command, port in plan["services"]:
            if _answers(port):
                return ended(f"taken {port}")
            service = _start([bash, "-c", command], plan["root"], Path(folder, f"{port}.log"))
            running.callback(_stop, service, port)
            fault = _wait_for(service, port, is_postgres="postgres" in command or "pg_" in command)
            if fault:
                faults.append(f"{fault} {port}")
            # The app may be unable to start until `prepare` has done its work.
            if faults and not plan["is_preparing"]:
                return ended(faults[0])
        try:
            code = subprocess.call([bash, script], timeout=plan["timeout"])
        except subprocess.TimeoutExpired:
            return ended("timeout")
        for _, port in plan["services"]:
            if not plan["is_preparing"] and not _answers(port):
                return ended(f"gone {port}")
        return ended(faults[0] if faults and code else "ran", code if code >= 0 else 128 - code)


def _start(argv: list[str], root: str, log: Path) -> subprocess.Popen[bytes]:
    with log.open("wb") as output:
        return subprocess.Popen(
            ["/bin/sh", "-c", _GUARDED, "sh", *argv],
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


def _wait_for(service: subprocess.Popen[bytes], port: int, is_postgres: bool) -> str:
    """Returns the fault, if any. A command that exits 0 may have left a daemon behind."""
    deadline = time.monotonic() + START_SECONDS
    while not _answers(port, is_postgres):
        if service.poll():
            return "exited"
        if time.monotonic() > deadline:
            return "silent"
        time.sleep(0.03)
    return ""


def _answers(port: int, is_postgres: bool = False) -> bool:
    """PostgreSQL listens before it is ready, and until then turns each client away."""
    for host in ("127.0.0.1", "::1"):
        with suppress(OSError), socket.create_connection((host, port), timeout=2) as connection:
            if not is_postgres:
                return True
            connection.sendall(_POSTGRES_STARTUP)
            with suppress(socket.timeout):  # Another program may wait for more.
                return _POSTGRES_IS_STARTING not in connection.recv(1024)
            return True
    return False


def _stop(service: subprocess.Popen[bytes], port: int) -> None:
    """A database gets time to close its files, from which later runs may start."""
    with suppress(OSError):
        os.killpg(service.pid, signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    is_daemon = service.returncode == 0
    while not is_daemon and time.monotonic() < deadline:
        if service.poll() is not None and not _answers(port):
            return
        time.sleep(0.02)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
