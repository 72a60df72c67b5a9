"""Ends what a run left running, and removes its folder. Usage: sweep.py FOLDER NAME=VALUE"""

from __future__ import annotations

import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from contextlib import suppress


def sweep(folder: str, mark: str) -> None:
    """`mark` is an entry of the environment that was made for this one run."""
    for _ in range(50):  # A process can fork, or write, between our look and its end.
        marked = _marked_processes(mark.encode())
        if sys.platform == "darwin" and os.path.isdir(os.path.join(folder, "w")):
            marked += working_in(folder)
        for process in marked:
            with suppress(OSError):
                os.kill(process, signal.SIGKILL)
        shutil.rmtree(folder, ignore_errors=True)
        if not marked and not os.path.lexists(folder):
            return
        unlock(folder)
        time.sleep(0.02)


def _marked_processes(mark: bytes) -> list[int]:
    if not os.path.exists("/proc/self/environ"):
        return _marked_by_ps(mark)
    marked = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{name}/environ", "rb") as environ:
            if mark in environ.read().split(b"\0"):
                marked.append(int(name))
    return marked


def _marked_by_ps(mark: bytes) -> list[int]:
    """macOS has no /proc. With -E, its ps prints each environment after the arguments."""
    try:
        listing = subprocess.run(["/bin/ps", "-AEww", "-o", "pid=,command="], capture_output=True)
    except OSError:
        return []
    marked = []
    for line in listing.stdout.split(b"\n"):
        words = line.split()
        is_sweeper = os.path.basename(__file__).encode() in line  # It has the mark as an argument.
        if mark in words and words[0].isdigit() and not is_sweeper:
            marked.append(int(words[0]))
    return marked


def working_in(folder: str) -> list[int]:
    """On macOS, ps shows no environment of the system's programs, so a copy's are found here."""
    lsof = shutil.which("lsof", path="/usr/sbin:/usr/bin")
    if not lsof:
        return []
    listing = subprocess.run([lsof, "-w", "-d", "cwd", "-Fpn"], capture_output=True).stdout
    found, process = [], 0
    for line in os.fsdecode(listing).split("\n"):
        if line.startswith("p"):
            process = int(line[1:])
        elif line.startswith(f"n{folder}/"):
            found.append(process)
    return found


def unlock(folder: str) -> None:
    """Nothing can be removed from a read-only folder, such as those of Go's module cache."""
    with suppress(OSError):
        if stat.S_ISDIR(os.lstat(folder).st_mode):
            os.chmod(folder, 0o700)
            for name in os.listdir(folder):
                unlock(os.path.join(folder, name))


if __name__ == "__main__":
    sweep(sys.argv[1], sys.argv[2])
