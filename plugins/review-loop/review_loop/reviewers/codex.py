"""The Codex CLI as a reviewer."""

from __future__ import annotations

import json
import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache

from ..core.answers import Failure, Usage
from ..core.records import NamedTuple
from ..core.settings import Reviewer
from ..core.vocabulary import Cause, Confinement, Program
from ..git import GitError
from ..system import files, processes
from ..text import schema, section
from ..text.safe import one_line
from ..workspace import codex_sandbox
from ..workspace.bubblewrap import Bubblewrap
from ..workspace.terms import NoResult, Tree, as_it_is
from . import answers, codex_events, codex_flags, codex_places
from .codex_events import Events
from .codex_flags import Flag
from .codex_places import Launch
from .interface import Request, Response, inquire, mapping, tokens

OLDEST = (0, 140)
# No event names the model, but at this level the log of the session's start does.
_LOG_LEVEL = "error,codex_exec=info"
_MODEL_IN_LOG = r'SessionConfiguredEvent \{.*? model: "([^"]+)"'
_once = threading.Lock()


class Installed(NamedTuple):
    version: tuple[int, ...] = ()
    servers: tuple[str, ...] = ()
    obstacle: Failure | None = None


@cache
def installed(folder: str) -> Installed:
    if not files.which("codex"):
        return Installed(obstacle=Failure(Cause.NOT_INSTALLED))
    mcp_list = ("-c", "features.plugins=false", *codex_flags.config_flags(), "mcp", "list")
    with ThreadPoolExecutor() as pool:
        probe = pool.submit(_sandbox_obstacle, folder)
        listing = pool.submit(inquire, Program.CODEX, *mcp_list, "--json")
        printed = inquire(Program.CODEX, "--version")
    version = processes.version_in(printed.out)
    if printed.code != 0:
        return Installed(obstacle=codex_events.failure(printed))
    if version and version < OLDEST:
        return Installed(version, obstacle=Failure(Cause.TOO_OLD, ".".join(map(str, version))))
    try:
        servers = tuple(server["name"] for server in json.loads(listing.result().out))
    except (ValueError, TypeError, KeyError):
        # A server that we cannot name, we cannot switch off, and it would run outside the sandbox.
        return Installed(version, obstacle=codex_events.failure(listing.result()))
    return Installed(version, servers, probe.result())


def _sandbox_obstacle(folder: str) -> Failure | None:
    return None if codex_places.bubblewrap_for(folder) else _obstacle_beside(folder)


def _obstacle_beside(folder: str) -> Failure | None:
    if codex_flags.confinement() is Confinement.NONE:
        return None
    return codex_places.obstacle_beside(folder)


def obstacle(folder: str) -> Failure | None:
    with _once:
        return installed(folder).obstacle


def as_asked(reviewer: Reviewer) -> Reviewer:
    return codex_flags.as_asked(reviewer)


def is_logged_in() -> bool | None:
    return inquire(Program.CODEX, "login", "status").code == 0


def ask(request: Request) -> Response:
    with _once:
        codex = installed(request.folder)
        tree = request.tree
        if codex.obstacle:
            return Response(failure=codex.obstacle)
        program = codex_places.bubblewrap_for(tree.root) if tree else None
    if tree and program and (response := _ask_in_workspace(program, tree, request, codex)):
        return response
    with _once:
        if failure := _obstacle_beside(request.folder):
            return Response(failure=failure)
    tree = tree or as_it_is(request.folder)
    with codex_places.beside(request.folder, tree, codex.version, request.scratch) as place:
        return _ask_at(place, request, codex)


def _ask_in_workspace(
    program: Bubblewrap, tree: Tree, request: Request, codex: Installed
) -> Response | None:
    """Returns None if the tree cannot be shown there. It can be read in `request.folder`."""
    with ExitStack() as stack:
        try:
            workspace = codex_places.in_workspace(program, tree, codex.version, request.scratch)
            place = stack.enter_context(workspace)
        except (NoResult, GitError, OSError):
            return None
        response = _ask_at(place, request, codex)
        return response if place.has_started() else None


def _ask_at(place: Launch, request: Request, codex: Installed) -> Response:
    is_new = codex.version >= (0, 177)
    no_agents = "agents.enabled=false" if is_new else "features.multi_agent=false"
    switches = [*codex_flags.SWITCHES, no_agents]
    settings = list(place.settings)
    if codex.servers:
        switched_off = dict.fromkeys(codex.servers, "{enabled=false}")
        settings.append(f"mcp_servers={codex_sandbox.table(switched_off)}")
    flags, folders = _flags(place, request), [request.scratch, place.folder]
    while True:
        words = codex_flags.command_line(request.reviewer, flags, [*settings, *switches], folders)
        finished, response = _exec(place, request, words)
        unknown = [s for s in switches if f"field `{s.partition('=')[0]}`" in finished.err]
        if not (response.failure and unknown):
            return response
        switches.remove(unknown[0])


def _flags(place: Launch, request: Request) -> list[Flag]:
    """Files are copied for a workspace, which may not show them."""
    files.write(f"{place.shared}/schema.json", json.dumps(schema.strict(schema.load("answer"))))
    flags = [
        Flag("--cd", request.scratch),
        Flag("--output-schema", f"{place.inside}/schema.json"),
        Flag("--output-last-message", f"{place.inside}/answer"),
    ]
    if not codex_flags.leaves_the_sandbox_to_us():
        flags.append(codex_flags.sandbox_mode())
    for number, image in enumerate(request.images, 1):
        # The prompt names an image by its path, so that has to be the same from call to call.
        if place.is_workspace or "," in image:  # Codex splits the value at each comma.
            name = f"{number}-{os.path.basename(image).replace(',', '-')}"
            shutil.copyfile(image, f"{place.shared}/{name}")
            image = f"{place.inside}/{name}"
        flags.append(Flag("--image", image))
    return flags


def _exec(place: Launch, request: Request, words: list[str]) -> tuple[processes.Finished, Response]:
    events = Events(request.tell)
    tools = "shell-in-workspace" if place.is_workspace else "shell-beside"
    finished = processes.run(
        [*place.codex, "exec", *words],
        cwd=request.scratch,
        env={**place.env, "RUST_LOG": _LOG_LEVEL},
        timeout=request.timeout,
        stdin=request.prompt(place.folder) + section(tools),
        on_line=events.read,
        until=lambda: bool(events.forbidden),  # It is ended before the model can act.
    )
    if events.forbidden:
        return finished, Response(failure=Failure(Cause.POLICY, one_line(events.forbidden)))
    last = events.last
    used = last.get("turn.completed", {}).get("usage")
    counts = (tokens(used, f"{kind}_tokens") for kind in ("input", "cached_input", "output"))
    model = re.search(_MODEL_IN_LOG, finished.err)
    usage = Usage(one_line(model[1]) if model else "", *counts)
    response = Response(usage=usage, confinement=codex_flags.confinement())
    if finished.code != 0 or "turn.failed" in last:
        message = mapping(last.get("turn.failed", {}).get("error")).get("message", "")
        return finished, response._replace(failure=codex_events.failure(finished, str(message)))
    written = files.read(f"{place.shared}/answer", answers.MAX_BYTES + 1) or b""
    text = written.decode("utf-8", "replace") or str(last.get("agent_message", {}).get("text", ""))
    return finished, response._replace(text=text)
