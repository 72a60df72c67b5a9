"""The state table, by example: which situation each stop is."""

import pytest

from review_loop.core import rounds, transitions
from review_loop.core.answers import Failure, Meaning
from review_loop.core.loop import Session
from review_loop.core.observations import Plan
from review_loop.core.vocabulary import Cause, Disposition, Situation, Stage
from support.story import START, Story, check, claim, ruling, tree


def stops(story, count, *message, **facts):
    return [story.stop(*message, **facts) for _ in range(count)]


@pytest.fixture
def rejected():
    return Story(rounds=3).edit("A").review(claim())


def test_a_change_is_reviewed_and_the_loop_ends():
    story = Story()
    assert story.stop() == "unchanged"
    assert story.edit("A").stop("It is flawless.") == "ready"
    assert story.loop.rounds[0].reply == ""
    assert story.review().stop() == "settled" == story.loop.ending


def test_a_runner_that_is_not_run_gets_two_reminders():
    assert stops(Story().edit("A"), 4) == ["ready", "not_run", "not_run", "ignored"]


def test_a_missing_reviewer_gets_one_block():
    assert stops(Story().edit("A"), 2, reviewer_missing=True) == ["ready", "no_reviewer"]


@pytest.mark.parametrize(
    ("facts", "situation"),
    [
        ({"busy": True}, "busy"),
        ({"planning": True}, "planning"),
        ({"says_waiting": True}, "asking"),
    ],
)
def test_a_stop_that_does_not_mean_done_changes_nothing(facts, situation):
    story = Story().edit("A")
    before = story.loop
    assert stops(story, 3, **facts) == [situation] * 3
    assert story.loop == transitions.wait(before, Situation(situation))


def test_a_question_holds_back_the_first_review_once(rejected):
    assert stops(Story().edit("A"), 2, ends_in_question=True) == ["question", "ready"]
    assert rejected.edit("B").stop(ends_in_question=True) == "answered"


def test_each_background_command_is_waited_for_once_and_three_at_most():
    assert stops(Story().edit("A"), 2, shells=("1",)) == ["background", "ready"]
    story = Story().edit("A")
    assert [story.stop(shells=(id,)) for id in "1234"] == [*["background"] * 3, "ready"]


def test_silence_gets_one_reminder(rejected):
    assert stops(rejected, 2) == ["silent", "stalled"]


def test_a_reply_in_any_words_goes_to_the_reviewer_once(rejected):
    assert rejected.stop("REV-001は起こりません") == "answered"
    assert rejected.loop.rounds[-1].reply == "REV-001は起こりません"
    rejected.review(ruling("REV-001", "open"))
    assert rejected.stop("REV-001: really not") == "disputed"


def test_going_back_to_a_rejected_tree_ends_the_loop(rejected):
    rejected.edit("B").review()
    assert rejected.edit("A").stop() == "went_back"


def test_going_back_to_a_tree_that_passed_is_reviewed():
    story = Story().edit("A").review().edit("B").review(claim(caused_by_fix=True))
    assert story.edit("A").stop() == "answered"


@pytest.mark.parametrize(
    ("reply", "means", "situation"),
    [
        ("REV-001: fixed", None, "fix_failed_twice"),
        ("REV-001: behoben", Meaning(Disposition.VALID, True), "fix_failed_twice"),
        ("REV-001: disputed", None, "silent"),
    ],
)
def test_a_finding_that_survives_two_claimed_fixes_ends_the_loop(reply, means, situation):
    story = Story().edit("A").review(claim())
    for name in "BC":
        assert story.edit(name).stop(reply) == "answered"
        story.review(ruling("REV-001", "open", means=means))
    assert story.stop() == situation


def test_rounds_are_bounded_and_a_resume_grants_as_many_again(rejected):
    for name in "BC":
        rejected.edit(name).review()
    assert rejected.edit("D").stop() == "rounds_spent"
    rejected.resume()
    assert (rejected.loop.bounds.allowance, rejected.stop()) == (6, "answered")


def test_a_failed_review_spends_no_round_and_a_resume_makes_it_again():
    story = Story().edit("A").review(failure=Failure(Cause.QUOTA))
    assert story.stop() == "review_failed" and not rounds.spent(story.loop)
    story.resume()
    assert story.stop() == "ready" and story.loop.rounds[-1].number == 1


def test_the_last_edits_get_one_run_of_the_checks_and_no_reminder():
    story = Story(check(), rounds=1).edit("A").review(claim())
    assert stops(story.edit("B"), 2) == ["last_edits", "rounds_spent"]


def test_a_check_that_waited_runs_once_nothing_blocks():
    story = Story(check()).edit("A").review()
    assert story.stop() == "checks_owed"
    story.begin()
    story.close()
    assert story.stop() == "settled"


def test_a_disputed_check_runs_once_more_on_each_tree():
    story = Story(check())
    for name in "AB":
        story.edit(name).stop()
        story.review().ran("fail")
        assert story.stop("test: flaky") == "check_disputed"
        story.begin()
        story.ran("fail")
        story.close()
        assert story.stop("test: flaky") == "silent"


def test_under_always_on_a_prompt_that_changes_nothing_is_dropped():
    story = Story(session=Session(automatic=True))
    assert story.stop() == "idle"
    story.edit("A").review().end("settled")
    story.resume(is_follow_up=True)
    assert story.stop() == "idle"
    assert story.edit("B").stop() == "ready" and story.loop.rounds[-1].since.key == "A"


def test_only_a_pass_is_shipped_and_each_tree_is_asked_for_once():
    story = Story(session=Session(ship=True)).edit("A")
    assert story.stop(ends_in_question=True) == "ready"
    assert stops(story.review(), 2) == ["shippable", "settled"]
    story = Story(session=Session(ship=True)).edit("A").review(gaps=("part 2",))
    assert story.stop() == "settled"


def test_a_plan_comes_first_and_spends_no_round():
    story = Story(session=Session(plan_first=True))
    assert story.stop("First this.") == "plan_presented"
    story.observe(Plan("plan-1", "First this.", by_message=True))
    assert story.stop("You are welcome.") == "unchanged"
    assert story.stop("PLAN: that", says_plan=True) == "plan_presented"
    assert story.edit("A").stop() == "ready" and story.loop.rounds[-1].number == 1


def test_a_pull_earns_one_more_round_three_times_at_most(rejected):
    allowances = []
    for _ in range(4):
        rejected.loop = transitions.carry(rejected.loop, tree(START), tree("A+"), ["commit"])
        allowances.append(rejected.loop.bounds.allowance)
    assert allowances == [4, 5, 6, 6]
    assert rejected.edit("B").stop() == "answered" and rejected.loop.rounds[-1].since.key == "A+"


def test_waiting_is_heard_while_something_blocks_and_not_once_all_is_clear(rejected):
    assert rejected.stop(says_waiting=True) == "asking"
    assert Story().edit("A").review().stop(says_waiting=True) == "settled"


def test_under_always_on_a_change_is_never_dropped():
    assert Story(session=Session(automatic=True)).edit("A").stop() == "ready"


def test_a_review_that_was_cut_off_spends_no_round_and_is_made_again():
    story = Story().edit("A")
    story.begin()
    story.resume()
    assert story.verdict == "not_reviewed" and not rounds.spent(story.loop)
    assert story.stop() == "ready" and story.loop.rounds[-1].opens_request


def test_a_resume_keeps_the_review_that_an_earlier_one_owed():
    story = Story().edit("A").review()
    story.resume(Stage.REVIEW)
    story.end()
    story.resume()
    assert (story.loop.ending, story.verdict, story.stop()) == (None, "not_reviewed", "ready")


def test_a_pull_after_a_round_has_opened_moves_the_start_of_its_diff(rejected):
    rejected.edit("B").stop()
    rejected.loop = transitions.carry(rejected.loop, tree("start+"), tree("A+"), ["commit"])
    rejected.begin()
    round, scope = rejected.loop.rounds[-1], rejected.loop.scope
    assert (round.since.key, round.opens_request, scope.base.key) == ("A+", True, "start+")
