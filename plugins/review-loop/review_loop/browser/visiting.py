"""Starts the app on one tree, in a workspace, and has the browser visit its pages."""

import json
import os
import shlex
import shutil
import socket
import time
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from ..core.records import NamedTuple, decode
from ..secrets import stand_ins
from ..system import files
from ..system.processes import Finished
from ..text import Refusal
from ..text.safe import one_line
from ..workspace import Command
from .preview import CLEAR_VITE_CACHES, PROGRAMS, START_SECONDS

PAGE_SECONDS = 60
CLOSING_SECONDS = 3
MAX_RECORD_BYTES = 64 * 1024 * 1024

Run = Callable[[Command], Finished]  # It runs a command on one tree, in a workspace.


class PageView(NamedTuple):
    """One page at one width, as data/browser/look.cjs saw it."""

    width: int
    address: str = ""  # Where the browser ended up. That is a path, if it is in the app.
    failure: str = ""  # Why the browser could not load it.
    status: int = 200
    blank: bool = False
    build_error: str = ""
    asks_for_password: bool = False
    blocked: tuple[str, ...] = ()  # The outside addresses that it asked for.
    blocked_scripts: tuple[str, ...] = ()
    lacks_styles: bool = False
    problems: tuple[tuple[str, ...], ...] = ()  # The kind and the text of each.
    picture: str = ""


class Visit(NamedTuple):
    page: str
    views: tuple[PageView, ...]  # The narrowest is first.
    output: str = ""  # What the server printed meanwhile.
    ended_app: bool = False  # The server exited with an error meanwhile.


class AppRun(NamedTuple):
    """All that was seen of the app on one tree."""

    started: bool = False
    exited: bool = False  # The command ended with an error.
    port_taken: bool = False
    output: str = ""
    login_failure: str = ""
    browser_failure: str = ""
    visits: tuple[Visit, ...] = ()


def visit(run: Run, plan: Mapping[str, Any], folder: str, mask: Callable[[str], str]) -> AppRun:
    """The pictures are left in `folder`. Raises Refusal or NoResult if nothing was observed."""
    # The plugin may be inside the project, where another tree need not have it.
    shutil.copytree(PROGRAMS, os.path.join(folder, "programs"))
    plan_file = os.path.join(folder, "plan.json")
    files.write(plan_file, json.dumps({**plan, "folder": folder}))
    words = shlex.join([plan["node"], os.path.join(folder, "programs/visit.cjs"), plan_file])
    # A copy's sandbox has no loopback at all, so there the app runs as the person's checks do.
    is_copy = not plan["ownLoopback"]
    script = f"exec {words}" if is_copy else f"{CLEAR_VITE_CACHES}exec {words}"
    seconds = START_SECONDS + PAGE_SECONDS * (len(plan["pages"]) + 1)
    command = Command(script, seconds, trusted=is_copy, keep=folder, unconfined=is_copy)
    finished = run(command if is_copy else command._replace(variables=_stand_ins()))

    written = files.read(os.path.join(folder, "seen.json"), MAX_RECORD_BYTES)
    if not written:
        raise Refusal("browser-failed", error=one_line(mask(finished.out)[-600:]))
    seen = decode(AppRun, _masked(json.loads(written), mask))
    if seen.browser_failure and not seen.visits:
        raise Refusal("browser-failed", error=one_line(seen.browser_failure, 600))
    # Our server has been ended. If one still answers, it may be the one that we were looking at.
    if seen.port_taken or (is_copy and _stays_open(plan["url"])):
        raise Refusal("preview-port-taken", url=plan["url"])
    return seen


def _stand_ins() -> dict[str, str]:
    """An app that lacked its secret variables could crash for that alone."""
    variables = stand_ins.of_variables(os.environ)
    return {name: value for name, value in variables.items() if not name.lower().endswith("_proxy")}


def _masked(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _masked(item, mask) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, mask) for item in value]
    return mask(value) if isinstance(value, str) else value


def _stays_open(url: str) -> bool:
    parts = urlsplit(url)
    address = (parts.hostname, parts.port or (443 if parts.scheme == "https" else 80))
    deadline = time.monotonic() + CLOSING_SECONDS
    while time.monotonic() < deadline:
        try:
            socket.create_connection(address, CLOSING_SECONDS).close()
        except OSError:
            return False
        time.sleep(0.1)
    return True
