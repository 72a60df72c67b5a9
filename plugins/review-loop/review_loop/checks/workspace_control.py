"""The control for a script that exits 42: can a workspace run this project at all?

Where the tests need a database that no workspace has, a script that runs them fails on every tree.
"""

from __future__ import annotations

from .. import workspace
from ..core import checks
from ..core.evidence import DEFECT_ABSENT, DEFECT_PRESENT
from ..core.observations import CheckRun, Observation, ScriptRun
from ..core.records import digest
from ..core.vocabulary import Outcome
from ..store.history import History
from ..text import say
from .command import CheckCommand

_KEY = "workspace"  # The control's run is filed under this, since it is about no one tree.


def vet_scripts(command: CheckCommand) -> list[Observation]:
    """Returns a run with no result in place of each 42 that the workspace itself may have caused.

    `command` is a check that passed in the project.
    """
    loop = command.loop
    runs = {(run.script, run.about): run for run in loop.seen(ScriptRun)}
    base = loop.scope.base.key
    # A script that exits 0 on another tree of the change has shown that it can.
    proven = set()
    for run in runs.values():
        if run.exit_code == DEFECT_ABSENT and run.about != base:
            proven.add(run.script)
    shown = []
    for run in runs.values():
        if run.exit_code == DEFECT_PRESENT and run.script not in proven:
            shown.append(run)
    if not shown:
        return []
    everywhere = {run.script for run in shown if run.about == base}
    control, new = _control(command, may_recall=not everywhere)
    if control.outcome is not Outcome.FAIL:
        return new
    cause = say("script-workspace-unfit", id=command.check.id)
    for run in shown:
        if run.script in everywhere or _shows_an_error_of(control, run.output):
            new.append(run._replace(exit_code=None, no_result=cause))
    return new


def _shows_an_error_of(control: CheckRun, output: str) -> bool:
    printed = [checks.steady(line) for line in output.splitlines()]
    for signature in control.failures or ():
        error = signature.partition("\t")[2]
        if error and any(error.removeprefix("E ") in line for line in printed):
            return True
    return False


def _control(command: CheckCommand, may_recall: bool) -> tuple[CheckRun, list[Observation]]:
    """Returns the check's run in a workspace, and that run again if it has yet to be recorded."""
    site, loop = command.site, command.loop
    backend = workspace.choose(site.project.root).backend
    identity = digest(checks.identity(command.check), backend, loop.setup.provisions)
    for run in loop.seen(CheckRun):
        if run.identity == identity:
            return run, []
    earlier = History(site.project).last_run(identity, _KEY) if may_recall else None
    if earlier and earlier.outcome is Outcome.PASS:
        return earlier, []
    run = command.as_control(loop.now.snapshot, say("tree-in-workspace")).run
    run = run._replace(identity=identity, about=_KEY, tree=_KEY)
    return run, [run]
