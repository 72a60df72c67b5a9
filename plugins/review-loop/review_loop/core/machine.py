"""What happens when the author stops: one table, read from the top, and its one use."""

from collections.abc import Callable

from . import agenda, blocking, carried, checks, plans, probes, rounds, transitions
from .loop import Loop
from .observations import Reply, Ruling
from .records import NamedTuple, Word
from .verdict import may_ship
from .vocabulary import Due, Progress, RoundKind
from .vocabulary import Situation as S

MAX_REMINDERS = 2
MAX_FAILED_FIXES = 2
MAX_SHELLS_AWAITED = 3


class Stop(NamedTuple):
    """What is known of a stop, beside the tree in `Loop.now`."""

    message: str = ""
    replies: tuple[Reply, ...] = ()
    says_waiting: bool = False
    says_plan: bool = False
    ends_in_question: bool = False
    busy: bool = False
    shells: tuple[str, ...] = ()  # Background commands that should end by themselves.
    planning: bool = False
    rebasing: bool = False
    only_prose: bool = False  # Every changed file is one that the setting `skip` passes over.
    head_moved: bool = False  # In a way that the base could not follow.
    forged: bool = False
    reviewer_missing: bool = False


class Move(Word):
    WAIT = "wait"  # Let the author stop; the loop stays armed.
    DROP = "drop"  # Let it stop, and forget that this prompt had a loop.
    PLAN = "plan"  # Review its message as a plan.
    REVIEW = "review"  # Open a round, and block.
    CHECK = "check"  # Open a run of the checks and scripts alone, and block.
    REMIND = "remind"  # Block again.
    SHIP = "ship"  # Block, and ask for a pull request.
    END = "end"  # Let it stop; give the verdict; clean up.


class Facts:
    """The questions that the table asks."""

    def __init__(self, loop: Loop, stop: Stop) -> None:
        self.loop = loop
        self.stop = stop
        self.last = rounds.latest_since_resume(loop)
        self.blockers = carried.for_author(loop, blocking.ids(loop))
        self.edits = rounds.has_edits(loop)
        self.pending = rounds.is_pending(loop)
        self.due = not loop.rounds or loop.bounds.due is not None
        self.clear = not self.blockers and not self.edits
        self.spent = not rounds.has_one_left(loop)
        self.failed = self.last is not None and self.last.progress is Progress.FAILED
        self.just_checked = self.last is not None and self.last.kind is RoundKind.CHECKS
        self.last_checks = self.last is not None and self.last.kind is RoundKind.LAST_CHECKS

    def untouched(self) -> bool:
        return self.last is None and self.loop.now.key == self.loop.bounds.armed_on

    def idle(self) -> bool:
        if not self.loop.session.automatic or plans.since_resume(self.loop):
            return False
        owes_review = self.loop.bounds.due is Due.NEXT  # An earlier prompt left edits unread.
        if self.untouched() and not owes_review:
            return True
        return not (self.loop.rounds or self.loop.now.files)

    def presents_plan(self) -> bool:
        """In plan mode the plan comes through a tool, which has a hook of its own."""
        if not self.loop.session.plan_first or self.stop.planning or self.stop.says_waiting:
            return False
        if not self.untouched() or not self.stop.message.strip():
            return False
        is_first = not plans.since_resume(self.loop)
        return is_first or self.stop.says_plan or plans.awaits_revision(self.loop)

    def unchanged(self) -> bool:
        if not self.loop.rounds:
            return not self.loop.now.files
        return self.loop.bounds.due is Due.FOLLOW_UP and not self.edits

    def asking(self) -> bool:
        if not self.stop.says_waiting:
            return False
        return self.pending or not self.clear or self.due

    def may_wait(self) -> bool:
        """A wait is for before a request's first review. Nobody is there to go on with `--ship`."""
        return self.due and not self.pending and not self.loop.session.ship

    def question(self) -> bool:
        is_first = not self.loop.bounds.waited_for_answer
        return self.stop.ends_in_question and is_first and self.may_wait()

    def new_shells(self) -> list[str]:
        known = self.loop.bounds.waited_for_shells
        if len(known) >= MAX_SHELLS_AWAITED or not self.may_wait():
            return []
        return [shell for shell in self.stop.shells if shell not in known]

    def still_no_reviewer(self) -> bool:
        return self.pending and self.stop.reviewer_missing and self.loop.bounds.told_to_install

    def runner_skipped(self) -> bool:
        return self.pending and not self.last_checks

    def reminder_left(self) -> bool:
        return self.loop.bounds.reminders < MAX_REMINDERS

    def checks_owed(self) -> bool:
        if self.just_checked or self.last_checks:
            return False
        waits_for_fixes = self.loop.has_author and blocking.ids(self.loop)
        if self.edits or waits_for_fixes:
            return False
        return bool(checks.owed(self.loop)) or probes.are_owed(self.loop)

    def shippable(self) -> bool:
        if not self.loop.session.ship or self.loop.bounds.asked_to_ship == self.loop.now.key:
            return False
        return may_ship(self.loop)

    def disputes(self) -> list[str]:
        """Blockers that are named with no edit. The reviewer will say what the reply meant."""
        if self.edits:
            return []
        named = {reply.item for reply in self.stop.replies}
        return [id for id in self.blockers if id in named and id not in self.loop.bounds.disputed]

    def disputed_checks(self) -> tuple[str, ...]:
        ids = {check.id for check in self.loop.setup.checks}
        return tuple(id for id in self.disputes() if id in ids)

    def disputes_findings(self) -> bool:
        if any(reply.item in self.blockers for reply in rounds.unheard_replies(self.loop)):
            return True
        return len(self.disputes()) > len(self.disputed_checks())

    def check_disputed(self) -> bool:
        if self.last_checks or not self.disputed_checks():
            return False
        return self.spent or not self.disputes_findings()  # Otherwise it runs beside the review.

    def disagree(self) -> bool:
        """The reviewer has upheld every blocker against a dispute, and the author stands by it."""
        if self.edits or self.pending or self.due or self.disputes_findings():
            return False
        upheld = {each.finding for each in self.loop.seen(Ruling)} & set(self.loop.bounds.disputed)
        has_spoken = self.stop.replies or self.stop.ends_in_question or self.loop.bounds.reminders
        return bool(has_spoken and self.blockers) and upheld.issuperset(self.blockers)

    def went_back(self) -> bool:
        if self.last is None or not self.edits:
            return False
        rejected = {round.snapshot.key for round in rounds.spent(self.loop) if round.rejected}
        return self.loop.now.key in rejected

    def fix_failed_twice(self) -> bool:
        if self.last is None:
            return False
        for finding in blocking.findings(self.loop):
            failed = agenda.failed_fixes(finding, self.loop)
            if len(failed) >= MAX_FAILED_FIXES and failed[-1] == self.last.number:
                return True
        return False

    def last_edits(self) -> bool:
        if not self.edits or self.last_checks or not (self.spent or self.fix_failed_twice()):
            return False
        return bool(checks.owed(self.loop)) or agenda.has_proofs_to_repeat(self.loop)


class Rule(NamedTuple):
    situation: S
    move: Move
    holds: Callable[[Facts], object]


TABLE = (
    # The author has not finished.
    Rule(S.BUSY, Move.WAIT, lambda f: f.stop.busy),
    Rule(S.REBASING, Move.WAIT, lambda f: f.stop.rebasing),
    Rule(S.IDLE, Move.DROP, Facts.idle),
    Rule(S.HEAD_MOVED, Move.END, lambda f: f.stop.head_moved),
    Rule(S.SKIPPED, Move.DROP, lambda f: f.stop.only_prose),
    Rule(S.FORGED, Move.END, lambda f: f.stop.forged),
    Rule(S.PLAN_PRESENTED, Move.PLAN, Facts.presents_plan),
    Rule(S.UNCHANGED, Move.WAIT, Facts.unchanged),
    Rule(S.PLANNING, Move.WAIT, lambda f: f.stop.planning),
    Rule(S.ASKING, Move.WAIT, Facts.asking),
    Rule(S.QUESTION, Move.WAIT, Facts.question),
    Rule(S.BACKGROUND, Move.WAIT, Facts.new_shells),
    # A round is open, and has no result.
    Rule(S.NO_REVIEWER, Move.END, Facts.still_no_reviewer),
    Rule(S.NOT_RUN, Move.REMIND, lambda f: f.runner_skipped() and f.reminder_left()),
    Rule(S.IGNORED, Move.END, Facts.runner_skipped),
    # No round is open.
    Rule(S.READY, Move.REVIEW, lambda f: f.due),
    Rule(S.REVIEW_FAILED, Move.END, lambda f: f.failed),
    Rule(S.CHECKS_OWED, Move.CHECK, Facts.checks_owed),
    Rule(S.SHIPPABLE, Move.SHIP, Facts.shippable),
    Rule(S.SETTLED, Move.END, lambda f: f.clear),
    # Something blocks, or has been edited.
    Rule(S.CHECK_DISPUTED, Move.CHECK, Facts.check_disputed),
    Rule(S.WENT_BACK, Move.END, Facts.went_back),
    Rule(S.LAST_EDITS, Move.CHECK, Facts.last_edits),
    Rule(S.FIX_FAILED_TWICE, Move.END, Facts.fix_failed_twice),
    Rule(S.DISPUTED, Move.END, Facts.disagree),
    Rule(S.ROUNDS_SPENT, Move.END, lambda f: f.spent or f.last_checks),
    Rule(S.ANSWERED, Move.REVIEW, lambda f: f.edits or f.disputes_findings()),
    Rule(S.SILENT, Move.REMIND, lambda f: not f.loop.bounds.reminders),
    Rule(S.STALLED, Move.END, lambda f: True),
)


def rule_for(facts: Facts) -> Rule:
    return next(rule for rule in TABLE if rule.holds(facts))


def decide(loop: Loop, stop: Stop) -> tuple[Loop, Rule]:
    facts = Facts(loop, stop)
    rule = rule_for(facts)
    if loop.rounds and not facts.pending:
        loop = transitions.hear_replies(loop, stop.replies)
    loop = transitions.wait(loop, rule.situation if rule.move is Move.WAIT else None)
    return _make_move(loop, rule, facts), rule


def _make_move(loop: Loop, rule: Rule, facts: Facts) -> Loop:
    if rule.move in (Move.END, Move.DROP):
        return transitions.end(loop, rule.situation)
    if rule.move is Move.SHIP:
        return transitions.ask_to_ship(loop)
    if rule.situation is S.QUESTION:
        return transitions.wait_for_answer(loop)
    if rule.situation is S.BACKGROUND:
        return transitions.wait_for_shells(loop, facts.new_shells())
    if rule.move in (Move.WAIT, Move.PLAN):
        return loop

    loop = transitions.note_install_advice(loop, facts.stop.reviewer_missing)
    if rule.move is Move.REMIND:
        return transitions.remind(loop)
    rerun = facts.disputed_checks() if facts.last else checks.unsettled(loop)
    if rule.move is Move.CHECK:
        loop = transitions.note_disputes(loop, (*loop.bounds.disputed, *facts.disputed_checks()))
        kind = RoundKind.LAST_CHECKS if rule.situation is S.LAST_EDITS else RoundKind.CHECKS
        return transitions.open_checks(loop, kind, rerun)

    # A finding may be disputed once in all, and a check once on each tree.
    disputed = [*loop.bounds.disputed, *facts.disputes()]
    if facts.edits:
        check_ids = {check.id for check in loop.setup.checks}
        disputed = [id for id in disputed if id not in check_ids]
    # The first review of a request gets none of the author's words, which would sway it.
    reply = facts.stop.message if loop.rounds else ""
    return transitions.open_review(transitions.note_disputes(loop, disputed), reply, rerun)
