"""Runs the checks that a round owes, and their controls, and records what they show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ..change import Site, Update, view
from ..core import checks, paths, probes
from ..core import transitions as transitions
from ..core.loop import Loop
from ..core.observations import Observation, Probed
from ..core.settings import Check
from ..core.vocabulary import Executor, Level, Outcome, Timing
from ..secrets.masking import Secrets
from ..store.history import History
from ..store.record import Record
from ..system.threads import side_by_side
from ..text import say
from . import at_start, in_project, probing, test_edits, workspace_control
from .command import CheckCommand, ending_in_words

Control = Callable[[], Sequence[Observation]]


class Checks:
    def __init__(self, site: Site, record: Record, secrets: Secrets) -> None:
        self._site = site
        self._record = record
        self._secrets = secrets
        self._compared = ""  # The key of the last tree whose tests were compared with the start's.

    def owed(self, when: Timing) -> list[Check]:
        owed = checks.owed(self._record.current())
        commands = [check for check in owed if check.executor is not Executor.BROWSER]
        if when is Timing.FIRST:
            return [check for check in commands if self._goes_first(check)]
        # A check that went first has its result by now, unless a later one has moved the tree.
        is_final = when is Timing.FINAL
        return [check for check in commands if (check.when is Timing.FINAL) == is_final]

    def _goes_first(self, check: Check) -> bool:
        """What rewrites files runs before the review, so that the reviewer reads what it leaves."""
        if check.when is not Timing.ALWAYS:
            return check.when is Timing.FIRST
        if {"--fix", "--write"}.intersection(self._site.commands.get(check.command, "").split()):
            return True
        return History(self._site.project).has_rewritten(checks.identity(check))

    def run(self, when: Timing) -> bool:
        """Runs them one after another, since they often share a build folder or a port."""
        owed = self.owed(when)
        for check in owed:
            self._run_one(check)
        return bool(owed)

    def _run_one(self, check: Check) -> None:
        site = self._site
        job = say("job-check", id=check.id)
        site.tell(Update.BEGIN, job, say("job-began"))
        ran = in_project.on_tree_in_hand(self._command(check))
        site.tell(Update.END, job, ending_in_words(ran.executed.run))
        self._record.observe(ran.by_products)
        self._record.apply(lambda loop: view.refreshed(site, loop, ran.after))
        self._record.observe(at_start.compared(self._command(check), ran.executed))
        result = ran.executed.run.outcome
        self._record.log("check", identity=checks.identity(check)[:12], result=result)

    def note_test_edits(self) -> None:
        self._record.observe(test_edits.in_the_diff(self._site, self._record.current()))

    def vet_scripts(self) -> None:
        """Takes back each script's 42 that the workspace itself may have caused."""
        for standing in probes.checks_to_run(self._record.current()):
            if standing.check.level is not Level.STATIC and standing.check.required:
                self._record.observe(workspace_control.vet_scripts(self._command(standing.check)))

    def run_controls(self) -> None:
        """Runs, side by side, those that the tree in hand has not had."""
        loop = self._record.current()
        controls: list[Control] = []
        if loop.now.key == loop.rounds[-1].snapshot.key != self._compared:
            self._compared = loop.now.key
            controls += self._comparisons(loop)
        if probes.are_owed(loop):
            controls.append(partial(self._probe, loop))
        with side_by_side() as pool:
            for future in [pool.submit(control) for control in controls]:
                self._record.observe(future.result())

    def _probe(self, loop: Loop) -> list[Probed]:
        return [probing.probe(self._site, loop, self._secrets)]

    def _comparisons(self, loop: Loop) -> list[Control]:
        """Returns the controls that tell what the change did to the tests."""
        if not loop.settings.compare_tests:
            return []
        controls: list[Control] = []
        for standing in checks.standings(loop):
            check, run = standing.check, standing.run
            is_command = check.executor in (Executor.RUNNER, Executor.SANDBOX)
            if not (run and run.serial == len(loop.rounds) and is_command):
                continue
            if check.level is Level.STATIC or run.outcome is Outcome.UNVERIFIED:
                continue
            command = self._command(check)
            if run.ran_tests or run.outcome is Outcome.PASS:
                controls.append(partial(test_edits.old_tests_failing, command))
            if run.outcome is Outcome.PASS and not (run.ran_tests or standing.at_start):
                if any(map(paths.may_say_what_tests_run, loop.now.files)):
                    controls.append(partial(_on_start, command))
        return controls

    def _command(self, check: Check) -> CheckCommand:
        return CheckCommand(self._site, self._record.current(), check, self._secrets)


def _on_start(command: CheckCommand) -> list[Observation]:
    """A check passed with no sign of a test. This shows whether it ran any before the change."""
    return [at_start.run_there(command).run]
