"""A loop in the pure core, told step by step. A tree is just a name, and the base is "start"."""

from review_loop.core import blocking, checks, entry, evidence, ledger, machine, rounds, transitions
from review_loop.core.answers import (
    Anchor,
    Answer,
    Claim,
    CriterionJudgement,
    Judgement,
    ScriptText,
)
from review_loop.core.loop import Bounds, Criterion, Loop, Session, Task
from review_loop.core.observations import Call, CheckRun, Dismissal, Reading, Script, ScriptRun
from review_loop.core.settings import Check, Reviewer, Settings, Setup
from review_loop.core.trees import Scope, Snapshot, View
from review_loop.core.verdict import exit_code, verdict, verification
from review_loop.core.vocabulary import (
    CHANGE_LENS,
    REREVIEW,
    SECOND_LOOK,
    CriterionState,
    Outcome,
    Place,
    RoundKind,
    Severity,
    Situation,
    Source,
    Status,
)
from review_loop.text import replies

START = "start"
FILE = "app.py"


def tree(name):
    return Snapshot(name, key=name)


def claim(title="Overflow", severity="high", script=None, place="touched", **fields):
    """Its code, which a tree holds or not, goes by its title."""
    anchor = Anchor(
        place=Place(place),
        in_changed_file=fields.pop("in_changed_file", place == "touched"),
        in_latest_edits=fields.pop("in_latest_edits", False),
        code=fields.pop("code", title),
    )
    fields = {"file": FILE, "line": 1, "quote": title, "anchor": anchor, **fields}
    return Claim(Severity(severity), title, script=script and ScriptText(script), **fields)


def check(id="test", **fields):
    return Check(id, command=id, **{"source": Source.PROJECT, **fields})


def ruling(id, status, reason="why", script=None, means=None):
    return Judgement(id, Status(status), reason, means, script and ScriptText(script))


class Story:
    def __init__(self, *project_checks, criteria=0, session=None, **settings):
        setup = Setup(Settings(**{"rounds": 9, **settings}), project_checks)
        listed = tuple(Criterion(f"AC-{n + 1}", f"condition {n + 1}") for n in range(criteria))
        self.loop = Loop(
            id="20260101-000000-abcdef",
            root="/project",
            started_at="",
            task=Task("task", criteria=listed),
            scope=Scope("scope", tree(START)),
            setup=setup,
            session=session or Session(),
            now=View(tree(START)),
            bounds=Bounds(allowance=setup.settings.rounds, armed_on=START),
        )
        self._rewritten = ()

    # What the author and the person do.

    def edit(self, name, rewrites=(), files=(FILE,)):
        """`rewrites` names the claims whose code this tree no longer holds."""
        self._rewritten = rewrites
        spent = rounds.spent(self.loop)
        is_edited = bool(spent) and spent[-1].snapshot.key != name
        now = View(tree(name), () if name == START else files, int(is_edited))
        self.loop = transitions.see(self.loop, self.loop.root, now)
        self._see_code()
        return self

    def _see_code(self):
        codes = {each.anchor.code for each in ledger.claims_to_watch(self.loop)}
        now = self.loop.now._replace(intact=tuple(sorted(codes - set(self._rewritten))))
        self.loop = transitions.see(self.loop, self.loop.root, now)

    def stop(self, message="Done.", **facts):
        said = replies.parse(message, [each.id for each in self.loop.setup.checks])
        self.loop, rule = machine.decide(self.loop, machine.Stop(message, said, **facts))
        return rule.situation

    def dismiss(self, id):
        known = {each.id: checks.identity(each) for each in self.loop.setup.checks}
        about = self.finding(id).claim if id.startswith("REV") else None
        dismissal = Dismissal(known.get(id, id), "the person's reason", about)
        self.loop = transitions.observe(self.loop, [dismissal])

    def end(self, why="cancelled"):
        self.loop = transitions.end(self.loop, Situation(why))

    def resume(self, *how, **more):
        self.loop = transitions.resume(self.loop, *how, **more)
        self.loop = transitions.arm(self.loop, self.loop.session, "")

    # What a round observes.

    def observe(self, *observations):
        self.loop = transitions.observe(self.loop, observations)
        self._see_code()

    def begin(self):
        if not rounds.is_pending(self.loop):
            self.loop = transitions.open_review(self.loop)
        self.loop = transitions.begin_round(self.loop)

    def answer(self, *said, criteria=None, lens=None, main_lines=None):
        """One call's answer, of claims and rulings."""
        round = self.loop.rounds[-1]
        lens = lens or (REREVIEW if round.kind is RoundKind.REREVIEW else CHANGE_LENS)
        judged = [CriterionJudgement(id, CriterionState(s)) for id, s in (criteria or {}).items()]
        answer = Answer(
            summary="",
            read_everything=True,
            claims=tuple(each for each in said if isinstance(each, Claim)),
            judgements=tuple(each for each in said if isinstance(each, Judgement)),
            criteria=tuple(judged),
            main_lines=main_lines,
        )
        key = str(len(self.loop.observations))
        place = {"round": round.number, "serial": len(self.loop.rounds)}
        call = Call(key, lens, lens, Reviewer(), round.snapshot.key, answer=answer, **place)
        self.observe(call)
        self.loop = transitions.enter(self.loop, [call])
        self._see_code()
        return call

    def close(self, failure=None, gaps=(), skipped=()):
        round = self.loop.rounds[-1]
        if round.kind.is_review:
            self.observe(Reading(round.snapshot.key, len(self.loop.rounds), skipped, gaps))
        self.loop = transitions.close_round(self.loop, failure)

    def review(self, *said, criteria=None, lens=None, **closing):
        """A whole round of one call, on the tree in hand."""
        self.begin()
        if not closing.get("failure"):
            self.answer(*said, criteria=criteria, lens=lens)
        self.close(**closing)
        return self

    def second_look(self, *said):
        shown = self.findings
        call = self.answer(*said, lens=SECOND_LOOK)
        self.observe(*entry.hearings(call, shown))

    def script(self, text, **exit_by_tree):
        name = evidence.name_of(Script("", ScriptText(text), Snapshot()))
        self.observe(*(ScriptRun(name, on, code) for on, code in exit_by_tree.items()))

    def ran(self, outcome, id="test", on=None, **fields):
        [found] = [each for each in self.loop.setup.checks if each.id == id]
        fields = {"exit_code": {"pass": 0, "fail": 1}.get(outcome), **fields}
        about, serial = on or self.loop.now.key, len(self.loop.rounds)
        self.observe(
            CheckRun(checks.identity(found), about, Outcome(outcome), about, serial, **fields)
        )

    # What follows from it.

    @property
    def findings(self):
        return ledger.findings(self.loop)

    def finding(self, id="REV-001"):
        [found] = [each for each in self.findings if each.id == id]
        return found

    def exemption(self, id="REV-001"):
        return blocking.exemption(self.finding(id), self.loop)

    def standing(self, id="test"):
        [found] = [each for each in checks.standings(self.loop) if each.check.id == id]
        return found

    @property
    def blockers(self):
        return blocking.ids(self.loop)

    @property
    def verdict(self):
        return verdict(self.loop)

    @property
    def verification(self):
        return verification(self.loop)

    @property
    def exit_code(self):
        return exit_code(self.loop)
