"""Runs a command on any tree of the project, in a workspace that is built and has its services.

A workspace is laid over the live folder, so an edit there would show through. A result counts only
if that folder stood still.
"""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from .. import secrets, workspace
from ..change import Site
from ..change.stillness import Watch
from ..core.loop import Loop
from ..core.vocabulary import Source
from ..git import line_endings, listing, names
from ..settings import trust
from ..system import files
from ..system.processes import Finished
from ..text import say, section
from . import Backend, Builds, Command, NoResult, Provisions, Service, Tree, programs
from .scratch import scratch

T = TypeVar("T")
# It is given a tree's id, a command, and the ignored files that the workspace must not hold.
Run = Callable[[str, Command, Sequence[str]], Finished]

TRIES = 2


@contextmanager
def sharing(site: Site) -> Iterator[Site]:
    """The runs that are given this site share one build of each tree."""
    with Builds() as own:
        yield site._replace(builds=site.builds or own)


def run(
    site: Site, loop: Loop, tree: str, command: Command, without: Sequence[str] = ()
) -> Finished:
    """Raises NoResult, with the cause, where the outcome would not be about the tree."""
    return on_still_folder(site, loop, lambda run: run(tree, command, without))


def on_still_folder(site: Site, loop: Loop, work: Callable[[Run], T]) -> T:
    """Does `work`, which may make many runs, and does it again if the live folder moved."""
    needs = provisions(site, loop)
    with Builds() as own:
        builds = site.builds or own
        for _ in range(TRIES):
            live = site.working_tree(loop)
            watch = Watch(site, loop, live)

            result = work(partial(_run_over, site, builds, needs, live.tree))
            if not watch.touched():
                return result
            builds.forget()
    raise NoResult(say("tree-moved"))


def _run_over(
    site: Site,
    builds: Builds,
    needs: Provisions,
    live: str,
    wanted: str,
    command: Command,
    without: Sequence[str],
) -> Finished:
    tree = shown(site, wanted, live, command.trusted)._replace(left_out=tuple(without))
    return builds.run(tree, command, needs)


def shown(site: Site, wanted: str, live: str, trusted: bool = False) -> Tree:
    """Returns the tree with the line endings that it had on disk, and for a model no secret."""
    root = site.project.root
    replaced = line_endings.as_on_disk(site.git, live, wanted)
    if trusted:
        return Tree(root, site.git, wanted, live, replaced)
    stand_ins = secrets.stand_in_files(root, site.git, live, wanted)
    targets = {os.path.realpath(os.path.join(root, path)) for path in stand_ins}
    targets -= {os.path.join(os.path.realpath(root), path) for path in stand_ins}
    # A key file may be a link to another file, and a live loop's folder holds the checks' commands.
    private = (*sorted(targets), site.project.store("live"))
    return Tree(root, site.git, wanted, live, {**replaced, **stand_ins}, private=private)


def run_and_list_edits(
    site: Site, loop: Loop, tree: str, command: Command
) -> tuple[Finished, list[str]]:
    """Also returns the files of the tree that the command left with other content, or removed."""
    paths = names(site.git("ls-tree", "-r", "-z", "--name-only", tree))
    with scratch(site.project.root) as own:
        kept = command.keep or own.folder
        listed, edited = os.path.join(kept, "tracked"), os.path.join(kept, "edited")
        files.write(listed, os.fsdecode(listing(paths)))
        up = os.path.relpath(".", command.folder)
        words = programs.command_line("edits", up, listed, edited, "bash", "-c", command.script)
        watched = command._replace(script=f"exec {shlex.join(words)}", keep=kept)
        finished = run(site, loop, tree, watched)
        return finished, names(files.read(edited) or b"")


def ignored_since(site: Site, time_ns: int) -> list[str]:
    """Returns the ignored files that were written after that time."""
    newer = []
    for path in names(site.git("ls-files", "-z", "-o", "-i", "--exclude-standard")):
        with suppress(OSError):
            if os.lstat(site.project.path(path)).st_ctime_ns > time_ns:
                newer.append(path.rstrip("/"))
    return newer


def provisions(site: Site, loop: Loop) -> Provisions:
    """Returns the loop's `prepare` and `services`. Raises NoResult if they may not run."""
    fingerprint = loop.setup.provisions
    if not fingerprint:
        return Provisions()
    if fingerprint not in site.commands:
        raise NoResult(say("provisions-unbound"))
    is_projects = loop.setup.provisions_source is Source.PROJECT
    if is_projects and fingerprint not in trust.accepted(site.project):
        raise NoResult(say("provisions-untrusted"))
    given = json.loads(site.commands[fingerprint])
    services = tuple(Service(**entry) for entry in given.get("services", ()))
    return Provisions(given.get("prepare", ""), services)


def obstacle(site: Site, loop: Loop) -> str:
    """Returns why no command of a model's can run here, with the remedy, or "" if one can."""
    backend, why = workspace.choose(site.project.root)
    if backend is Backend.NONE:
        return why
    try:
        needs = provisions(site, loop)
    except NoResult as cause:
        return str(cause)
    return say("workspace-no-loopback") if needs.services and backend is Backend.COPY else ""


def warnings(site: Site, loop: Loop) -> list[str]:
    """Returns what the person should know of workspaces when a loop starts."""
    cause = obstacle(site, loop)
    return [say("warning", text=say("no-script-will-run", cause=cause))] if cause else []


def script_guide(site: Site, loop: Loop) -> str:
    """Returns the prompt's account of where a reproduction script runs."""
    if obstacle(site, loop):
        return section("scripts-cannot-run")
    needs = provisions(site, loop)
    text = section(f"scripts-in-{workspace.choose(site.project.root).backend}")
    text += section("scripts-prepared" if needs.prepare else "scripts-unprepared")
    if needs.services:
        text += section("scripts-services", ports=", ".join(str(s.port) for s in needs.services))
    return text
