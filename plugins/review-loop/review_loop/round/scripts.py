"""Runs the reviewer's scripts, each on the trees that it is owed, in a workspace or not at all."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ..change import Site, Update
from ..change.change_secrets import Secrets
from ..core import agenda, evidence
from ..core.loop import Loop
from ..core.observations import Note, Observation, Script, ScriptRun
from ..core.trees import Snapshot
from ..system import cores
from ..text import Refusal, say
from ..text.safe import tail
from ..workspace import Command, NoResult, workspaces
from . import pages

TIMEOUT = 60
MAX_OUTPUT = 1500


def owed_runs(site: Site, loop: Loop, secrets: Secrets) -> list[Observation]:
    """Makes one wave of runs. What it shows may call for runs on older trees, in the next."""
    if cause := workspaces.obstacle(site, loop):
        return _noted(loop, Note(say("no-script-will-run", cause=cause), is_urgent=True))
    owed = agenda.script_runs(loop, loop.rounds[-1].snapshot)
    if not owed:
        return []
    # An ignored file that was written since the start, such as a build, is not the start's.
    newer: list[str] = []
    if loop.start.at_ns and any(on.key == loop.scope.base.key for _, on in owed):
        newer = workspaces.ignored_since(site, loop.start.at_ns)

    def wave(run: workspaces.Run) -> Sequence[ScriptRun]:
        jobs = []
        for script, on in owed:
            without = newer if on.key == loop.scope.base.key else []
            jobs.append(partial(_run, site, loop, secrets, run, script, on, without))
        return cores.share(jobs)

    try:
        return list(workspaces.on_still_folder(site, loop, wave))
    except NoResult as cause:
        return _noted(loop, Note(say("scripts-gave-no-result", cause=cause)))


def _noted(loop: Loop, note: Note) -> list[Observation]:
    return [] if note in loop.seen_since_resume(Note) else [note]


def _run(
    site: Site,
    loop: Loop,
    secrets: Secrets,
    run: workspaces.Run,
    script: Script,
    on: Snapshot,
    without: Sequence[str],
) -> ScriptRun:
    seen = ScriptRun(evidence.name_of(script), on.key, exit_code=None)
    job = say("job-script", id=script.finding, tree=_tree_in_words(loop, on))
    site.tell(Update.BEGIN, job, "")
    try:
        text = secrets.as_written(script.source)
        if text is None:
            raise NoResult(say("script-secret-gone"))
        text, more_seconds = pages.with_app_if_needed(site, loop, text)
        finished = run(on.tree, Command(text, TIMEOUT + more_seconds), without)
    except (NoResult, Refusal) as cause:
        seen = seen._replace(no_result=secrets.output(str(cause)))
    else:
        output = tail(secrets.output(finished.out), MAX_OUTPUT)
        seen = seen._replace(exit_code=finished.code, output=output, seconds=finished.seconds)
        if finished.code is None:
            seen = seen._replace(no_result=say("script-timed-out", seconds=TIMEOUT + more_seconds))
    if seen.no_result:
        site.tell(Update.END, job, say("script-no-result", cause=seen.no_result))
    else:
        site.tell(Update.END, job, say("script-ended", code=seen.exit_code))
    return seen


def _tree_in_words(loop: Loop, on: Snapshot) -> str:
    if on.key == loop.rounds[-1].snapshot.key:
        return say("tree-now")
    if on.key == loop.scope.base.key:
        return say("tree-start")
    return say("tree-earlier")
