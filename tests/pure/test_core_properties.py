"""For any sequence of stops, answers, failures and edits, the pure core keeps its promises.

The world keeps its own books of what was read, run and ruled. It never asks the core what blocks.
"""

import json
import random

import pytest

from review_loop import report
from review_loop.core import agenda, checks, machine, rounds, transitions
from review_loop.core.answers import Failure
from review_loop.core.loop import Loop, Session
from review_loop.core.machine import Move
from review_loop.core.observations import Plan
from review_loop.core.records import decode, encode
from review_loop.core.vocabulary import Cause, Situation, Stage, Timing
from review_loop.report import handoff, last_message
from support.story import START, Story, check, claim, ruling

DEFECTS = ["Overflow", "Deadlock", "Leak", "Injection"]
TREES = [START, *"abcdefgh"]
LETTING_GO = (Move.WAIT, Move.DROP, Move.END)
BLOCKS = {rule.situation for rule in machine.TABLE if rule.move not in LETTING_GO}


class World:
    """An author, a reviewer, checks and a person, each acting at random.

    Each tree really holds some defects. The reviewer finds all of them, and rules truly.
    """

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        whens = [rng.choice(list(Timing)) for _ in range(rng.randint(0, 2))]
        flags = {name: self.chance(0.15) for name in ("automatic", "ship", "plan_first")}
        self.story = Story(
            *(check(f"c{n}", when=when) for n, when in enumerate(whens)),
            criteria=int(self.chance(0.3)),
            session=Session(**flags),
            rounds=rng.randint(1, 6),
        )
        odds = rng.choice([0.05, 0.3, 0.7])
        self.defects = {name: {d for d in DEFECTS if self.chance(odds)} for name in TREES}
        self.defects[START] = set()
        self.obedience = rng.choice([0.5, 0.9, 1])
        self.restlessness = rng.choice([0.1, 0.5, 0.9])
        self.leniency = rng.choice([0, 0.05, 0.6])
        self.read, self.dismissed, self.outcomes, self.met = set(), set(), {}, set()
        self.stops, self.calls = [], 0

    def chance(self, odds):
        return self.random.random() < odds

    def edit(self):
        name = self.random.choice(TREES)
        self.story.edit(name, rewrites=set(DEFECTS) - self.defects[name])

    def dismiss(self):
        finding = self.random.choice(self.story.findings)
        self.story.dismiss(finding.id)
        self.dismissed.add(finding.claim.title)

    def stop(self):
        words = [self.random.choice(["fixed", "disputed", "nein"]) for _ in self.story.blockers]
        lines = [f"{id}: {word}" for id, word in zip(self.story.blockers, words)]
        odds = {"says_waiting": 0.05, "busy": 0.05, "planning": 0.02, "reviewer_missing": 0.15}
        odds |= {"head_moved": 0.003, "forged": 0.003, "ends_in_question": 0.1}
        odds |= {"rebasing": 0.01, "only_prose": 0.003}
        facts = {name: self.chance(each) for name, each in odds.items()}
        shells = (str(len(self.stops)),) if self.chance(0.1) else ()
        message = "\n".join(["Done.", *(line for line in lines if self.chance(0.8))])
        self.stops.append(self.story.stop(message, shells=shells, **facts))
        if self.stops[-1] is Situation.PLAN_PRESENTED:
            self.story.observe(Plan("plan-1", message))

    def run(self):
        story = self.story
        story.loop = transitions.begin_round(story.loop)
        here, closing = story.loop.now.key, {}
        if story.loop.rounds[-1].kind.is_review:
            self.calls += 1
            if self.chance(0.1):
                closing = {"failure": Failure(Cause.QUOTA)}
            elif self.chance(0.1):
                closing = {"gaps": ("a part",)}
            else:
                self.answer(here)
        for script, on in agenda.script_runs(story.loop, story.loop.now.snapshot):
            truth = 42 if script.source.text in self.defects[on.key] else 0
            story.script(script.source.text, **{on.key: self.random.choice([truth, truth, 1])})
        for each in checks.owed(story.loop):
            if not (each.when is Timing.FINAL and story.blockers):
                outcome = self.random.choice(["pass", "pass", "fail", "unverified"])
                story.ran(outcome, each.id)
                if outcome != "unverified":
                    self.outcomes[each.id, here] = outcome
        story.close(**closing)

    def answer(self, here):
        said = []
        for title in sorted(self.defects[here]):
            script = title if self.chance(0.5) else None
            said.append(claim(title, script=script, line=10 * DEFECTS.index(title)))
        for finding in self.story.findings:
            if self.chance(0.8):
                is_there = finding.claim.title in self.defects[here]
                said.append(ruling(finding.id, "open" if is_there else "resolved"))
        state = self.random.choice(["met", "met", "unmet", "unverified"])
        self.story.answer(*said, criteria={"AC-1": state})
        self.read.add(here)
        if state == "met":
            self.met.add(here)

    def check_promises(self):
        story, here = self.story, self.story.loop.now.key
        outcomes = [self.outcomes.get((each.id, here)) for each in story.loop.setup.checks]
        if story.verdict == "passed":
            assert here in self.read and self.defects[here] <= self.dismissed
            assert "fail" not in outcomes
        if story.verification == "verified":
            assert set(outcomes) == {"pass"}
            assert here in self.met or not story.loop.task.criteria
        titles = [finding.claim.title for finding in story.findings]
        assert sorted(titles) == sorted(set().union(*(self.defects[each] for each in self.read)))

    def play(self):
        """From a start or a resume to an ending."""
        self.stops, self.calls = [], 0
        for _ in range(400):
            loop = self.story.loop
            can_run = loop.rounds and not loop.bounds.due and rounds.wants_running(loop)
            if can_run and self.chance(self.obedience):
                self.run()
            if self.chance(self.restlessness):
                self.edit()
            if self.story.findings and self.chance(self.leniency):
                self.dismiss()
            self.stop()
            assert self.story.loop.observations[: len(loop.observations)] == loop.observations
            self.check_promises()
            if self.story.loop.ending:
                return
        raise AssertionError("the loop never ended")


def lives(seed):
    world = World(seed)
    for _ in range(3):
        world.play()
        yield world
        stage = world.random.choice([None, *Stage])
        world.story.resume(stage, world.chance(0.2))


def test_every_loop_ends_within_its_bounds_and_never_lies():
    situations, endings = set(), set()
    for seed in range(250):
        for world in lives(seed):
            loop = world.story.loop
            allowed = loop.settings.rounds
            blocks = sum(situation in BLOCKS for situation in world.stops)
            assert world.calls <= allowed * rounds.MAX_ATTEMPTS, seed
            assert len(rounds.spent(loop)) <= loop.bounds.allowance, seed
            assert blocks <= (allowed + 1) * 4 * (2 + len(loop.setup.checks)), seed
            situations.update(world.stops)
            endings.add((world.story.verdict, world.story.verification))
    # Without these, the promises above could hold for want of a case.
    assert situations == {rule.situation for rule in machine.TABLE}
    assert ("passed", "verified") in endings


@pytest.mark.parametrize("seed", range(30))
def test_every_ending_can_be_stored_and_put_into_words(seed):
    opening = {
        "passed": "Passed",
        "needs_human": "Needs a human",
        "not_reviewed": "Not reviewed",
        "nothing_to_review": "Nothing to review",
    }
    for world in lives(seed):
        loop = world.story.loop
        assert decode(Loop, json.loads(json.dumps(encode(loop)))) == loop
        data = report.build(loop)
        message = last_message.render(data, later_edits_are_reviewed=False)
        assert message.startswith(f"review-loop: {opening[data['verdict']]}")
        assert ("Verified by" in message) == (
            data["verdict"] == "passed" and data["verification"] == "verified"
        )
        assert data["reason"] or data["verdict"] != "not_reviewed"
        for id in world.story.blockers:
            assert id in handoff.render(data, {}, 18_000)
