"""Finds the best back end that works here."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache

from ..system import files
from ..system.processes import Finished
from ..text import say
from ..text.safe import one_line
from . import codex_sandbox, probe, remedies
from .bubblewrap import Bubblewrap
from .copy import Copy
from .layers import Layers
from .overlay import Overlay
from .scratch import scratch
from .terms import Backend, Choice, Command, NoResult, Provisions, Tree, as_it_is

VARIABLE = "REVIEW_LOOP_WORKSPACE"
_MOUNTS = "/proc/self/mountinfo"
_probing = threading.Lock()


def choose(root: str) -> Choice:
    """Probes once for each process."""
    forced = _forced()
    if forced == Backend.NONE:
        return Choice(Backend.NONE, say("workspace-forced", backend=forced))
    if forced and forced not in list(Backend):
        return Choice(Backend.NONE, say("workspace-unknown", value=one_line(forced)))
    with _probing:
        program, why = _overlay(root)
        if program:
            return Choice(Backend.OVERLAY, "")
        if forced != Backend.OVERLAY:
            fault = _copy_fault(root)
            if not fault:
                return Choice(Backend.COPY, why)
            why = say("workspace-neither", overlay=why, copy=fault)
    return Choice(Backend.NONE, say("workspace-mend", why=why, remedy=remedies.remedy()))


def workspace_for(
    tree: Tree, command: Command, provisions: Provisions, cleanup: ExitStack
) -> Copy | Overlay:
    """Returns a new workspace for commands like this one, which lasts until `cleanup` is closed."""
    with _probing:
        program, _ = _overlay(tree.root)
    if program:
        layers = Layers(os.path.realpath(tree.root), cleanup) if provisions.prepare else None
        return Overlay(program, tree, layers)
    if not (command.unconfined and _forced() in ("", Backend.COPY)):
        backend, why = choose(tree.root)
        if backend is Backend.NONE:
            raise NoResult(why)
    if provisions.services and not command.trusted:
        raise NoResult(say("workspace-no-loopback"))
    return Copy(tree, cleanup, is_rebuilt=bool(provisions.prepare))


def candidates() -> Iterator[Bubblewrap]:
    """Yields each one that may give an overlay, for a caller that has a probe of its own."""
    if _forced() in ("", Backend.OVERLAY) and os.path.exists(_MOUNTS):
        yield from _bubblewraps()


def _forced() -> str:
    return os.environ.get(VARIABLE, "").strip().lower()


@cache
def _overlay(root: str) -> tuple[Bubblewrap | None, str]:
    """Returns the program that gives an overlay, or else why there is none."""
    if _forced() not in ("", Backend.OVERLAY):
        return None, say("workspace-forced", backend=one_line(_forced()))
    if not os.path.exists(_MOUNTS):
        return None, say("workspace-needs-linux")
    fault = say("workspace-no-program", program="bubblewrap")
    for program in _bubblewraps():
        fault = _overlay_fault(root, program)
        if not fault:
            return program, ""
    return None, say("workspace-no-overlay", fault=fault)


def _bubblewraps() -> Iterator[Bubblewrap]:
    """Yields the best first."""

    system = files.which("bwrap")
    if system:
        yield Bubblewrap(system)
    if bundled := codex_sandbox.bundled_bubblewrap():
        yield Bubblewrap(bundled)
    if system:
        yield Bubblewrap(system, has_overlays=False)


def _overlay_fault(root: str, program: Bubblewrap) -> str:
    def run_script(script: str) -> Finished:
        return Overlay(program, as_it_is(root)).run(Command(script, probe.TIMEOUT), ())

    fault = probe.fault(root, run_script, probe.WITH_A_HERE_DOCUMENT)
    return fault.why if fault else ""


@cache
def _copy_fault(root: str) -> str:
    """What is tried is the sandbox, so an empty folder stands in for the project."""

    def run_script(script: str) -> Finished:
        with scratch(root) as private, ExitStack() as cleanup:
            os.mkdir(private.path("empty"))
            copy = Copy(as_it_is(private.path("empty")), cleanup)
            return copy.run(Command(script, probe.TIMEOUT), ())

    fault = probe.fault(root, run_script, probe.WITH_A_HERE_DOCUMENT)
    return fault.why if fault else ""
