"""Whether the checks were shown to run the change, from what the reviewer and the probes said."""

import pytest

from review_loop.core import probes
from review_loop.core.answers import MainLine
from review_loop.core.observations import Probed, ProbedLine
from review_loop.core.vocabulary import CHANGE_LENS, Executor, Stage
from support.story import Story, check, claim

A, B, C, D = (MainLine("app.py", number, f"line {number}") for number in range(1, 5))
HIT, UNHIT = ProbedLine("app.py", 1, "test"), ProbedLine("app.py", 2)


def reviewed(*calls, story=None, tree="A", said=()):
    """One round, with a call for each tuple of main lines. Its check passes."""
    story = (story or Story(check())).edit(tree)
    story.begin()
    for lines in calls:
        story.answer(*said, main_lines=lines)
    story.ran("pass")
    story.close()
    return story


def probed(story, *lines, **fields):
    story.observe(Probed(story.loop.now.key, probes.question(story.loop), lines, **fields))
    return story


@pytest.mark.parametrize(
    ("lines", "fields", "reach", "verification"),
    [
        ([HIT], {}, "shown", "verified"),
        ([HIT, UNHIT], {}, "missed", "not_verified"),
        ([HIT], {"crash_unnoticed": True}, "missed", "not_verified"),
        ([UNHIT], {"doubt": "no workspace"}, "unknown", "verified"),
    ],
)
def test_only_a_miss_withholds_verified_and_none_blocks(lines, fields, reach, verification):
    story = probed(reviewed((A, B)), *lines, **fields)
    assert (probes.reach(story.loop), story.verification) == (reach, verification)
    assert (story.verdict, story.exit_code) == ("passed", 0)
    assert not probes.are_owed(story.loop)
    assert probes.should_ask_for_a_test(story.loop) == (reach == "missed")


@pytest.mark.parametrize(
    ("calls", "reach"),
    [([()], "no_logic"), ([None], "unknown"), ([(), None], "unknown"), ([(), (A,)], "unknown")],
)
def test_no_logic_needs_every_call_to_name_no_line(calls, reach):
    assert probes.reach(reviewed(*calls).loop) == reach


def test_what_was_said_or_probed_of_one_tree_says_nothing_of_the_next():
    assert probes.reach(reviewed(()).edit("B").loop) == "unknown"
    story = probed(reviewed((A,)), HIT)
    assert probes.reach(story.edit("B").loop) == "unknown" and not probes.are_owed(story.loop)
    assert probes.are_owed(reviewed((), story=story, tree="B").loop)


def test_other_lines_checks_or_provisions_need_another_run():
    story = probed(reviewed((A,)), HIT)
    setup = story.loop.setup
    for other in (setup._replace(provisions="build"), setup._replace(checks=())):
        assert probes.latest(story.loop._replace(setup=other)) is None
    story.answer(main_lines=(B,), lens=CHANGE_LENS)
    assert probes.are_owed(story.loop) and probes.reach(story.loop) == "unknown"


def test_the_last_run_counts():
    story = probed(probed(reviewed((A,)), UNHIT), HIT)
    assert probes.reach(story.loop) == "shown" and not probes.should_ask_for_a_test(story.loop)


def test_each_part_gives_its_first_line_before_any_gives_a_second():
    story = reviewed((A, B), (C,), (A, D))
    story.answer(main_lines=(D,), lens="security")
    assert probes.named(story.loop) == [[A, C, B]]


def test_lines_count_back_to_the_last_review_of_everything():
    story = reviewed((B,), story=reviewed((A,)), tree="B")
    assert probes.named(story.loop) == [[B], [A]]
    story.resume(Stage.REVIEW)
    assert probes.named(reviewed((C,), story=story, tree="B").loop) == [[C]]
    assert probes.named(reviewed((), story=story, tree="C").loop) == [[], [C]]


def test_probes_are_owed_only_where_they_could_show_something():
    assert probes.are_owed(reviewed((A,)).loop)
    assert probes.are_owed(reviewed((A,), story=Story(check(executor=Executor.SANDBOX))).loop)
    assert not probes.are_owed(reviewed(()).loop)
    assert not probes.are_owed(reviewed((A,), said=[claim()]).loop)
    assert not probes.are_owed(reviewed((A,), story=Story(check(), check("lint"))).loop)
    assert not probes.are_owed(reviewed((A,), story=Story(check(executor=Executor.MANUAL))).loop)


def test_a_check_that_did_not_pass_is_not_probed():
    story = reviewed((A,), story=Story(check(), check("extra", required=False)))
    assert [each.check.id for each in probes.checks_to_run(story.loop)] == ["test"]


def test_the_author_is_asked_for_a_test_once_and_only_with_a_round_left():
    story = probed(reviewed((A,)), UNHIT)
    assert not probes.should_ask_for_a_test(story.edit("B").loop)
    assert not probes.should_ask_for_a_test(probed(reviewed((), story=story, tree="B"), UNHIT).loop)
    last_round = probed(reviewed((A,), story=Story(check(), rounds=1)), UNHIT)
    assert not probes.should_ask_for_a_test(last_round.loop)
