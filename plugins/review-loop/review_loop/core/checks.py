"""Where each check stands on the tree in hand, and which are still to run."""

from __future__ import annotations

import re
from collections import Counter

from . import paths, rounds
from .globs import matches
from .loop import Loop
from .observations import CheckRun, Dismissal, Replan
from .records import NamedTuple, digest
from .settings import Check
from .vocabulary import Executor, Level, Outcome, Source

IDENTITY = ("command", "executor", "profile", "context", "level")


class CheckStanding(NamedTuple):
    check: Check
    outcome: Outcome
    run: CheckRun | None  # This is its run on the tree in hand.
    at_start: CheckRun | None
    dismissal: str
    is_flaky: bool
    broken_by_fixes: bool
    lost_its_tests: bool  # It exits 0, but may no longer run what it ran at the start.
    hangs: bool  # It timed out, and it had ended in time on an earlier tree.
    is_excused: bool  # It fails, and only in ways that it already did at the start.

    @property
    def fails(self) -> bool:
        return self.check.required and self.outcome is Outcome.FAIL

    @property
    def blocks(self) -> bool:
        return self.fails and not self.is_excused

    @property
    def verifies(self) -> bool:
        """A page that loads can block by crashing, and verifies nothing."""
        return self.check.required and self.check.executor is not Executor.BROWSER


def identity(check: Check) -> str:
    return digest(*(getattr(check, field) for field in IDENTITY))


def applies(check: Check, loop: Loop) -> bool:
    return not check.paths or any(matches(path, check.paths) for path in loop.now.files)


def runs_on(loop: Loop, check: Check, key: str) -> list[CheckRun]:
    wanted = identity(check)
    runs: list[CheckRun] = []
    for seen in loop.observations:
        if isinstance(seen, Replan):
            runs = []
        elif isinstance(seen, CheckRun) and (seen.identity, seen.about) == (wanted, key):
            runs.append(seen)
    return runs


def _deciding(runs: list[CheckRun]) -> CheckRun | None:
    """Returns the last run, but one that gave no result takes nothing back."""
    with_result = [run for run in runs if run.outcome is not Outcome.UNVERIFIED]
    return next(reversed(with_result or runs), None)


def standings(loop: Loop) -> list[CheckStanding]:
    return [standing(loop, check) for check in loop.setup.checks if applies(check, loop)]


def standing(loop: Loop, check: Check) -> CheckStanding:
    runs = runs_on(loop, check, loop.now.key)
    run = _deciding(runs)
    if run and check.inert and run.outcome is not Outcome.FAIL:
        run = None  # A command that is no longer vouched for keeps only a failure.
    at_start = _deciding(runs_on(loop, check, loop.scope.base.key))
    dismissals = {dismissal.item: dismissal.why for dismissal in loop.seen(Dismissal)}
    dismissal = dismissals.get(identity(check), "")

    outcome = run.outcome if run else Outcome.UNVERIFIED
    lost_its_tests = _lost_its_tests(check, run, at_start)
    if lost_its_tests or (dismissal and outcome is Outcome.FAIL):
        outcome = Outcome.UNVERIFIED
    hangs = bool(run and run.timed_out and not dismissal and _ended_in_time(loop, check))
    if hangs:
        outcome = Outcome.FAIL
    fails = outcome is Outcome.FAIL

    return CheckStanding(
        check=check,
        outcome=outcome,
        run=run,
        at_start=at_start,
        dismissal=dismissal,
        is_flaky={Outcome.PASS, Outcome.FAIL} <= {each.outcome for each in runs},
        broken_by_fixes=fails and _passed_before_fixes(loop, check),
        lost_its_tests=lost_its_tests,
        hangs=hangs,
        is_excused=fails and _may_be_excused(loop, check) and new_failures(run, at_start) == [],
    )


def _lost_its_tests(check: Check, run: CheckRun | None, at_start: CheckRun | None) -> bool:
    if run is None or run.outcome is not Outcome.PASS:
        return False
    if run.ran_tests or check.level is Level.STATIC:
        return False
    return bool(at_start and at_start.ran_tests)


def _ended_in_time(loop: Loop, check: Check) -> bool:
    wanted = identity(check)
    for run in loop.seen(CheckRun):
        if run.identity == wanted and run.about != loop.now.key and run.seconds < check.timeout:
            # A run that failed before its first test says nothing of how long the tests take.
            if run.outcome is Outcome.PASS or (run.outcome is Outcome.FAIL and run.ran_tests):
                return True
    return False


def _passed_before_fixes(loop: Loop, check: Check) -> bool:
    first = rounds.before_fixes(loop, len(loop.rounds))
    run = _deciding(runs_on(loop, check, first.key)) if first else None
    return run is not None and run.outcome is Outcome.PASS


def _may_be_excused(loop: Loop, check: Check) -> bool:
    if not loop.has_author or check.must_pass or check.source is Source.FLAG:
        return False
    # The starting tree runs with today's installed packages, which the change may have broken.
    return not any(paths.lists_dependencies(path) for path in loop.now.files)


def new_failures(run: CheckRun | None, at_start: CheckRun | None) -> list[str] | None:
    """Returns what fails now that did not at the start. None where that cannot be told."""
    if run is None or at_start is None or at_start.outcome is not Outcome.FAIL:
        return None
    if not run.failures or not at_start.failures:
        return None
    # Counted, since a second diagnostic of an old kind is new.
    new = Counter(run.failures) - Counter(at_start.failures)
    return [signature.partition("\t")[0] for signature in new.elements()]


def steady(line: str) -> str:
    """The line without what differs from run to run: numbers, and where the project lies."""
    without_folders = re.sub(r"(?<![\w.])/[^\s'\"]*/", "", line)
    return " ".join(re.sub(r"\b\d[\w.]*", "#", without_folders).split())


def unlike_old_failures(loop: Loop) -> list[CheckStanding]:
    """The excused checks whose output differs from the start's. A reviewer has to compare them."""
    found = []
    for each in standings(loop):
        if each.is_excused and each.run and each.at_start and each.run.serial == len(loop.rounds):
            if _without_places(each.run.output) != _without_places(each.at_start.output):
                found.append(each)
    return found


def _without_places(output: str) -> str:
    """A line number, an address, a duration or a folder can differ in the same failure."""
    return re.sub(r"(?:line |:|0x)[\da-f]+|\d*\.\d+|(?<![\w.])/[^\s'\"]*/", "", output)


def all_pass(loop: Loop) -> bool:
    """Returns whether some check verifies the change, and each that could has passed."""
    return {each.outcome for each in standings(loop) if each.verifies} == {Outcome.PASS}


def unsettled(loop: Loop) -> tuple[str, ...]:
    return tuple(each.check.id for each in standings(loop) if each.outcome is not Outcome.PASS)


def owed(loop: Loop) -> list[Check]:
    """Returns the checks that can run and have no result on this tree, or are to run once more."""
    wanted = []
    for each in standings(loop):
        can_run = not (each.check.inert or each.dismissal or each.check.executor is Executor.MANUAL)
        if can_run and _wants_a_run(loop, each.check):
            wanted.append(each.check)
    return wanted


def _wants_a_run(loop: Loop, check: Check) -> bool:
    runs = runs_on(loop, check, loop.now.key)
    if not runs:
        return True
    if runs[-1].outcome is Outcome.PASS:
        return False
    round = rounds.latest_since_resume(loop)
    if round is None:
        return True  # A resume gives one more try to each check that has not passed.
    return check.id in round.rerun and runs[-1].serial < len(loop.rounds)
