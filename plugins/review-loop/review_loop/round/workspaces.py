"""Runs a command on any tree of the project, in a workspace that is built and has its services.

A workspace is laid over the live folder, so an edit there would show through. A result counts only
if that folder stood still.
"""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..core.loop import Loop
from ..core.vocabulary import Source
from ..system import files, trust, workspace
from ..system.git.command import listing, names
from ..system.processes import Finished
from ..system.workspace import Command, NoResult, Provisions, Service, Tree, programs
from ..system.workspace.scratch import scratch
from ..text.messages import say
from . import elsewhere, view
from .site import Site

TRIES = 2


@contextmanager
def sharing(site: Site) -> Iterator[Site]:
    """The runs that are given this site share one build of each tree."""
    yield site


def run(site: Site, loop: Loop, tree: str, command: Command, as_of_ns: int = 0) -> Finished:
    """Raises NoResult, with the cause, where the outcome would not be about the tree.

    With `as_of_ns`, no ignored file that was written after that time is there.
    """
    needs = provisions(site, loop)
    if needs.prepare:
        command = command._replace(script=f"({needs.prepare}\n) || exit\n{command.script}")
    for _ in range(TRIES):
        live = site.working_tree(loop)
        watch = elsewhere.watch(site, loop, live)
        shown = Tree(site.project.root, site.git, tree, live.tree)
        if as_of_ns:
            shown = shown._replace(left_out=tuple(ignored_since(site, as_of_ns)))
        if not command.trusted:
            shown = shown._replace(replaced=stand_ins(site, loop))
        finished = workspace.run(shown, command)
        if all(view.is_ours(loop, path) for path in watch.touched()):
            return finished
    raise NoResult(say("tree-moved"))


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


def stand_ins(site: Site, loop: Loop) -> Mapping[str, bytes]:
    """Returns what a model's command finds in place of the project's key files, by path."""
    return {}


def ignored_since(site: Site, time_ns: int) -> list[str]:
    """Returns the ignored files that were written after that time."""
    ignored = names(site.git("ls-files", "-z", "-o", "-i", "--exclude-standard"))
    newer = []
    for path in ignored:
        try:
            if os.lstat(site.project.path(path)).st_ctime_ns > time_ns:
                newer.append(path.rstrip("/"))
        except OSError:
            continue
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
