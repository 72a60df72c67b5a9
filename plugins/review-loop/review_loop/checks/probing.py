"""Two controls for checks that pass: do they run the change's main lines, and can they fail?"""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ..change import Site, Update
from ..core import checks, probes
from ..core.loop import Loop
from ..core.observations import Probed, ProbedLine
from ..core.records import NamedTuple
from ..core.vocabulary import Level, Outcome
from ..secrets.masking import Secrets
from ..system import files
from ..text import Refusal, say
from ..workspace import Command, NoResult, workspaces
from ..workspace.scratch import scratch
from . import outcome, planting, summaries
from .command import CheckCommand
from .planting import Located

# A probed tree may have to be built from cold, and it shares the cores with the crashed one.
EXTRA_SECONDS = 300
SLOWDOWN = 5

# Each check runs in turn. After each, its status and the markers so far are written down.
_ONE_CHECK = """mkdir {own}
{check}
echo $? >{own}/status
ls {kept}/markers >{own}/markers
mv {own}/status {own}/ended"""


class _Run(NamedTuple):
    run_by: dict[int, str]  # The first check that ran each place, by the place's position.
    statuses: dict[str, int]  # Each check that ended is here, by its id.
    output: str


def probe(site: Site, loop: Loop, secrets: Secrets) -> Probed:
    places, doubts = _places(site, loop)
    lines = [ProbedLine(place.entry.path, place.line) for place in places]
    probed = Probed(loop.now.key, probes.question(loop), tuple(lines))
    if not places:
        return probed._replace(doubt=doubts[0])
    commands = [
        CheckCommand(site, loop, each.check, secrets) for each in probes.checks_to_run(loop)
    ]
    site.tell(Update.BEGIN, say("job-probes"), say("job-began"))
    try:
        with ThreadPoolExecutor(1) as beside:
            crashing = beside.submit(_run, commands, places, True)
            run = _run(commands, places, False)
        lines = [line._replace(run_by=run.run_by.get(n, "")) for n, line in enumerate(lines)]
        probed = probed._replace(lines=tuple(lines))
        if len(run.run_by) < len(places):
            _require_a_fair_run(commands, run)
        else:
            is_noticed = _is_noticed(commands, crashing.result())
            probed = probed._replace(crash_unnoticed=not is_noticed)
            if is_noticed and doubts:
                probed = probed._replace(doubt=doubts[0])
    except (NoResult, Refusal) as cause:
        probed = probed._replace(doubt=secrets.output(str(cause)))
    site.tell(Update.END, say("job-probes"), say(f"probes-{probes.reach_of(probed)}"))
    return probed


def _places(site: Site, loop: Loop) -> tuple[list[Located], list[str]]:
    """Returns the main lines that can take a probe, and why each of the others cannot."""
    places: list[Located] = []
    doubts = []
    for age, named in enumerate(probes.named(loop)):
        for main_line in named:
            place = planting.locate(site, loop, main_line)
            where = f"{main_line.file}:{main_line.line}"
            if place is None:
                if age == 0:  # An earlier round's line may have been rewritten since.
                    doubts.append(say("reach-not-added", place=where))
            elif place.language is None:
                doubts.append(say("reach-no-language", place=where))
            elif not any(place[:2] == known[:2] for known in places):
                places.append(place)
    return places, doubts or ([] if places else [say("reach-lines-gone")])


def _run(commands: Sequence[CheckCommand], places: Sequence[Located], crash: bool) -> _Run:
    site, loop = commands[0].site, commands[0].loop
    with scratch(site.project.root) as kept:
        markers = kept.path("markers")
        os.mkdir(markers)
        tree = planting.planted(site, loop.now.snapshot.tree, places, markers, crash)
        # What a service ran as it started was not run by a check.
        script = [f"rm -rf {shlex.quote(markers)}/*"]
        for number, command in enumerate(commands):
            own = kept.path(str(number))
            folders = {"own": shlex.quote(own), "kept": shlex.quote(kept.folder)}
            script.append(_ONE_CHECK.format(check=command.line(own), **folders))

        def is_decided() -> bool:
            if crash:
                return _failed_at_a_marker(commands, _traces(commands, kept.folder, ""))
            return os.path.isdir(kept.path("0")) and len(files.listed(markers)) == len(places)

        seconds = sum(each.run.seconds for each in probes.checks_to_run(loop) if each.run)
        limit = min(sum(c.check.timeout for c in commands), EXTRA_SECONDS + SLOWDOWN * seconds)
        request = Command(
            "\n".join(script),
            limit,
            keep=kept.folder,
            until=is_decided,
            most_output=outcome.MAX_OUTPUT,
        )
        finished = workspaces.run(site, loop, tree, request)
        if finished.code is None and not is_decided():
            raise NoResult(say("reach-timed-out", seconds=round(limit)))
        return _traces(commands, kept.folder, commands[0].secrets.output(finished.out))


def _traces(commands: Sequence[CheckCommand], kept: str, output: str) -> _Run:
    run = _Run({}, {}, output)
    for number, command in enumerate(commands):
        own = f"{kept}/{number}"
        ended = files.read(f"{own}/ended")
        markers = files.listed(f"{kept}/markers")
        if ended:
            markers = (files.read(f"{own}/markers") or b"").decode().split()
            run.statuses[command.check.id] = command.status(int(ended), own)
        for marker in filter(str.isdigit, markers):
            run.run_by.setdefault(int(marker), command.check.id)
    return run


def _require_a_fair_run(commands: Sequence[CheckCommand], run: _Run) -> None:
    """A marker's absence counts only if the checks did there all that they did in the project."""
    for command in commands:
        if command.check.level is not Level.STATIC and run.statuses.get(command.check.id) != 0:
            raise NoResult(say("reach-run-failed", id=command.check.id))
    runs = [checks.standing(command.loop, command.check).run for command in commands]
    in_project = sum(each.tests or 0 for each in runs if each)
    there = summaries.tests_run(summaries.read(summaries.lines_of(run.output)))
    if there is not None and there < in_project and not any(c.check.report for c in commands):
        raise NoResult(say("reach-fewer-tests", there=there, here=in_project))


def _failed_at_a_marker(commands: Sequence[CheckCommand], run: _Run) -> bool:
    """A linter that objects to the planted line has not noticed a crash."""
    reached = False
    for command in commands:
        reached = reached or command.check.id in run.run_by.values()
        is_linter = command.check.level is Level.STATIC
        ran_it = command.check.id in run.run_by.values() or (reached and not is_linter)
        if ran_it and command.check.required and run.statuses.get(command.check.id):
            return True
    return False


def _is_noticed(commands: Sequence[CheckCommand], run: _Run) -> bool:
    if not run.run_by:
        raise NoResult(say("reach-crash-not-run"))
    if not _failed_at_a_marker(commands, run):
        return False
    if planting.CRASH_MESSAGE in run.output:
        return True
    # Nothing names the crash, so it has to be shown that the check passes there without one.
    for command in commands:
        if run.statuses.get(command.check.id) and command.check.level is not Level.STATIC:
            control = command.as_control(command.loop.now.snapshot, say("tree-in-workspace"))
            if control.run.outcome is not Outcome.PASS:
                raise NoResult(say("reach-run-failed", id=command.check.id))
    return True
