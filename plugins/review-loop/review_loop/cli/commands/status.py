"""`review-loop status`: where the loop stands."""

from __future__ import annotations

import sys
from contextlib import suppress

from ...core.vocabulary import STATE
from ...git.project import Project
from ...loop.record import Store, lookup
from ...store import state_file
from ...store.state_file import State
from ...text import Refusal
from .. import Invocation, Printed


def run(invocation: Invocation) -> Printed:
    project, given = invocation.project, invocation.given
    if given.has("line"):
        return Printed(_for_status_line(project))
    form = given.get("format")
    live = _live_state(project)
    if given.has("follow") and live:
        from ...loop.run import progress, runner

        display = progress.Display(sys.stderr if form else sys.stdout)
        runner.follow(Store(project, live.review_id), display)
        live = _live_state(project)
    found = lookup.find_if_any(project)
    loop = lookup.as_of_today(*found, "cli.standing", "change.shown") if found else None
    from .. import standing

    return standing.in_full(project, loop, live, form)


def _live_state(project: Project) -> State | None:
    text = state_file.read(project.root)
    if text is None:
        return None
    try:
        live = state_file.parse(text)
    except Refusal as error:
        raise Refusal("state-unusable", problem=error, path=STATE) from error
    has_record = bool(Store(project, live.review_id).load())
    return live if has_record or not project.tracks(STATE) else None


def _for_status_line(project: Project) -> str:
    """It is drawn often, so it takes no snapshot, and is empty without a loop."""
    with suppress(Refusal):
        if live := _live_state(project):
            from .. import standing

            return standing.in_a_line(project, Store(project, live.review_id).load(), live)
    return ""
