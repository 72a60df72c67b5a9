"""Works the open round. `Work._steps` lists its steps, in order."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from ..change import Site, Update, change_secrets, view
from ..checks import Checks
from ..core import blocking, carried, checks, transitions
from ..core.answers import Failure
from ..core.loop import Loop
from ..core.observations import CheckRun, PageVisit, ScriptRun
from ..core.vocabulary import Executor, RoundKind, Timing
from ..git import objects
from ..store.record import Record
from ..system.threads import side_by_side
from ..text import say
from ..workspace import workspaces
from ..workspace.scratch import scratch
from . import pages, scripts
from .review import Review

MAX_SCRIPT_WAVES = 3  # This tree, a script's own tree, and then the older ones.


class Work:
    """Raises Halted if interrupted. What had finished by then is in the record."""

    def __init__(self, site: Site, record: Record) -> None:
        self._site = site
        self._record = record
        self._secrets = change_secrets.of(site, record.current())

    def whole_round(self) -> Failure | None:
        with workspaces.sharing(self._site) as self._site:
            return self._steps()

    def _steps(self) -> Failure | None:
        self._record.apply(transitions.begin_round)
        checker = Checks(self._site, self._record, self._secrets)
        if checker.run(Timing.FIRST):
            self._record.apply(transitions.move_round_to_tree_in_hand)

        for is_second_try in (False, True):
            with self._review(checker) as review, side_by_side() as beside:
                checking = beside.submit(checker.run, Timing.ALWAYS)
                visit = beside.submit(self._visit_pages, checking)
                if review:
                    review.read_the_change(visit.result)
                    merging = beside.submit(review.merge_duplicates)
                # A script may read what a check builds, so none runs until the checks have ended.
                checking.result()
                self._run_scripts(checker)
                visit.result()
                if review:
                    merging.result()
                checker.run_controls()
                if review and not self._a_check_moved_the_tree():
                    review.second_look()
                    self._run_scripts(checker)
                    review.try_to_refute()
                    self._run_scripts(checker)
                failure = review.close() if review else None
            if is_second_try or not self._a_check_moved_the_tree():
                break
            # Nobody knew that check for a formatter. Next time it goes first.
            self._site.tell(Update.NEWS, "", say("check-rewrote"))
            self._record.apply(transitions.move_round_to_tree_in_hand)

        if checker.owed(Timing.FINAL) and self._final_checks_are_due():
            self._refresh()  # The review took minutes, and a result belongs to one tree.
            checker.run(Timing.FINAL)
        checker.run_controls()  # The probes have waited for the last blocker and the last check.
        return failure

    def _refresh(self) -> Loop:
        return self._record.apply(lambda loop: view.refreshed(self._site, loop))

    def _a_check_moved_the_tree(self) -> bool:
        loop = self._record.current()
        if loop.now.key == loop.rounds[-1].snapshot.key:
            return False
        return any(run.rewrote and run.serial == len(loop.rounds) for run in loop.seen(CheckRun))

    @contextmanager
    def _review(self, checker: Checks) -> Iterator[Review | None]:
        """Yields None in a round that only runs checks and scripts."""
        site, loop = self._site, self._record.current()
        objects.keep(site.project, site.git, loop.now.snapshot.tree)
        if not loop.rounds[-1].kind.is_review:
            yield None
            return
        checker.note_test_edits()
        with scratch(site.project.root) as private:
            yield Review(site, self._record, self._secrets, private.folder)

    def _run_scripts(self, checker: Checks) -> None:
        for _ in range(MAX_SCRIPT_WAVES):
            runs = scripts.owed_runs(self._site, self._record.current(), self._secrets)
            self._record.observe(runs)
            if not any(isinstance(run, ScriptRun) for run in runs):
                break
        checker.vet_scripts()

    def _final_checks_are_due(self) -> bool:
        loop = self._record.current()
        is_last = loop.rounds[-1].kind is RoundKind.LAST_CHECKS
        return is_last or not carried.for_author(loop, blocking.ids(loop))

    def _visit_pages(self, checking: Future[bool]) -> PageVisit | None:
        if self._record.current().setup.provisions:
            checking.result()  # The app is built over the files that a check may be writing.
        loop = self._record.current()
        for check in checks.owed(loop):
            if check.executor is Executor.BROWSER:
                loop = self._record.observe(pages.visit(self._site, loop, check, self._secrets))
        key = loop.rounds[-1].snapshot.key
        return next((each for each in reversed(loop.seen(PageVisit)) if each.about == key), None)
