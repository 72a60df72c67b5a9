"""The reviewer's part of a round. Each public method is a step, and `work.py` gives their order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..change import Site, ignore_rules, view
from ..change.anchoring import Anchoring, lines_of
from ..change.change_secrets import Secrets
from ..core import agenda, anchors, blocking, checks, entry, ledger, merging, transitions
from ..core.answers import Failure
from ..core.loop import Loop
from ..core.observations import Call, Dismissal, Note, PageVisit
from ..core.vocabulary import CHANGE_LENS, Depth
from ..reviewers import driver
from ..store.history import History
from ..store.record import Record
from ..text import say
from ..workspace import workspaces
from . import calls, reading, reviewer_call
from .call_plan import CallPlan, PlannedCall
from .reviewer_call import Caller


class Review:
    def __init__(self, site: Site, record: Record, secrets: Secrets, private: str) -> None:
        """`private` is an empty folder of ours, which lasts as long as the review."""
        loop = record.current()
        self._site = site
        self._record = record
        place = reviewer_call.place_for_reviewers(site, loop, private)
        with ThreadPoolExecutor(1) as beside:
            # A driver takes a while to inspect its program, and remembers what it found.
            beside.submit(driver(loop.settings.reviewer.program).obstacle, place.folder)
            dismissed = _dismissals_in_force(site, loop, [None, *loop.now.files])
            hidden, guide = ignore_rules.hidden(site, loop), workspaces.script_guide(site, loop)
            self._plan = CallPlan(site, loop, hidden, dismissed, guide)
        self._made: list[PlannedCall] = []
        anchoring = Anchoring(site, loop, self._plan.change.diffs, place.folder)
        self._caller = Caller(site, loop.settings, place, secrets, anchoring.of)
        if self._plan.first:
            record.keep_prompt(self._plan.first[0].prompt(place.folder))

    def read_the_change(self, wait_for_pages: Callable[[], PageVisit | None]) -> None:
        """The lenses or the re-review, and then any security call that the change lens asks for."""
        self._call(self._plan.first, wait_for_pages)
        security = self._security_asked_for()
        self._call(security)
        self._enter([*self._plan.first, *security])

    def merge_duplicates(self) -> None:
        """If the call fails, nothing is merged."""
        loop = self._record.current()
        claims = merging.candidates(loop, self._answers(loop, self._made))
        if not claims:
            return
        [call] = self._call([self._plan.merge(claims)])

        def merged(loop: Loop) -> Loop:
            if call.answer is None:
                return transitions.observe(loop, [Note(say("not-merged"))])
            return transitions.observe(loop, merging.observations(loop, call, claims))

        self._record.apply(merged)

    def second_look(self) -> None:
        """What was run is put to the reviewer, where it is not what the reviewer expected."""
        loop = self._record.current()
        findings, tests = agenda.for_second_look(loop), agenda.test_runs_to_tell(loop)
        excused = checks.unlike_old_failures(loop)
        if not (findings or tests or excused):
            return
        planned = [self._plan.second_look(findings, tests, excused)]
        answered = self._call(planned)
        self._enter(planned)
        seen = [hearing for call in answered for hearing in entry.hearings(call, findings)]
        self._record.observe(seen)

    def try_to_refute(self) -> None:
        loop = self._record.current()
        number = loop.rounds[-1].number
        new = [each for each in blocking.findings(loop) if each.sightings[0].round == number]
        if new and loop.settings.depth is Depth.DEEP:
            planned = [self._plan.refutation(new)]
            self._call(planned)
            self._enter(planned)

    def close(self) -> Failure | None:
        """Records what was read. Returns the first failure of a required call."""
        read, failure = reading.of(self._record.current(), self._made, self._plan.skipped)
        self._record.observe([read])
        return failure

    def _call(
        self,
        planned: Sequence[PlannedCall],
        wait_for_pages: Callable[[], PageVisit | None] = lambda: None,
    ) -> list[Call]:
        loop = self._record.current()
        for call in calls.make(self._site, loop, self._caller, planned, wait_for_pages):
            loop = self._record.observe([call])
            self._record.log("call", lens=call.label, failure=call.failure and call.failure.cause)
        return self._answers(loop, planned)

    @staticmethod
    def _answers(loop: Loop, planned: Sequence[PlannedCall]) -> list[Call]:
        return [call for each in planned if (call := calls.latest(loop, each))]

    def _security_asked_for(self) -> list[PlannedCall]:
        loop = self._record.current()
        if loop.settings.depth is Depth.QUICK:
            return []
        wanted = {}
        for call in self._answers(loop, self._plan.first):
            if call.lens == CHANGE_LENS and call.answer and call.answer.wants_security:
                wanted.update({extra.call.key: extra for extra in self._plan.security_for(call)})
        for planned in self._plan.first:
            wanted.pop(planned.call.key, None)
        return list(wanted.values())

    def _enter(self, planned: Sequence[PlannedCall]) -> None:
        """Enter the answers into the ledger, and apply the person's earlier dismissals."""
        self._made += planned

        def entered(loop: Loop) -> Loop:
            loop = transitions.enter(loop, self._answers(loop, planned))
            files = [finding.claim.file for finding in ledger.findings(loop)]
            earlier = [*self._plan.dismissed, *_dismissals_in_force(self._site, loop, files)]
            loop = transitions.observe(loop, entry.inherited(loop, dict.fromkeys(earlier)))
            return view.refreshed(self._site, loop, loop.now.snapshot)

        self._record.enter(entered)


def _dismissals_in_force(site: Site, loop: Loop, files: Iterable[str | None]) -> list[Dismissal]:
    """The dismissals of findings in these files whose code is still as the person saw it."""
    history = History(site.project)
    earlier = [each for file in dict.fromkeys(files) for each in history.dismissals(file)]
    found = []
    for dismissal in earlier:
        if claim := dismissal.claim:
            tree = loop.rounds[-1].snapshot.tree
            lines = lines_of(site.git, tree, claim.file) if claim.file else None
            if anchors.intact([claim], lines):
                found.append(dismissal)
    return found
