"""Where an earlier loop's blocker, a hanging check, a replaced criterion and a ship each stand."""

import pytest

from review_loop.core import carried, checks, coverage, criteria, transitions, verdict
from review_loop.core.loop import Session, Task
from review_loop.core.observations import (
    Carried,
    CiRun,
    CiStatus,
    CriterionRuling,
    Reading,
    ShipCheck,
    Sighting,
)
from review_loop.core.trees import Skipped
from review_loop.core.vocabulary import CiState, CriterionState, Due, SkipReason
from support.story import FILE, START, Story, check, claim


def with_earlier_blocker(files=("other.py",), session=None, place="touched", **how):
    story = Story(session=session).edit("A", files=files)
    old = claim(place=place)
    story.observe(Carried("REV-007", "origin", **how), Sighting("REV-007", old, "old", "change"))
    return story.review()


@pytest.mark.parametrize(
    ("how", "blocks", "is_the_authors"),
    [
        ({}, False, False),
        ({"files": (FILE,)}, True, False),
        ({"files": (FILE,), "place": "untouched"}, True, False),
        ({"session": Session(ship=True)}, True, False),
        ({"files": (FILE,), "is_merged": True}, False, False),
        ({"is_asked_for": True, "is_merged": True}, True, True),
    ],
)
def test_an_earlier_blocker_blocks_a_change_that_touches_ships_or_names_it(
    how, blocks, is_the_authors
):
    story = with_earlier_blocker(**how)
    assert story.verdict == ("changes_needed" if blocks else "passed")
    assert story.exemption("REV-007") == (None if blocks else "earlier")
    assert carried.for_author(story.loop, ["REV-007"]) == ["REV-007"] * is_the_authors


def test_an_earlier_blocker_becomes_the_loops_own_once_found_in_its_change():
    story = with_earlier_blocker(is_merged=True)
    story.edit("B").review(claim(place="untouched", same_as="REV-007"))
    assert not story.blockers
    story.review(claim("Another"))
    assert carried.of(story.loop, "REV-007")
    assert story.blockers == ["REV-008"] and carried.next_id(story.loop) == "REV-009"
    story.edit("C").review(claim(same_as="REV-007"))
    assert carried.for_author(story.loop, story.blockers) == ["REV-007", "REV-008"]


def test_asking_for_an_earlier_blocker_later_counts():
    story = with_earlier_blocker()
    story.observe(Carried("REV-007", "origin", is_asked_for=True))
    assert story.blockers == ["REV-007"] and carried.origin(story.loop, "REV-007") == "origin"


def test_findings_that_differ_in_any_way_have_other_origins():
    claims = [claim(), claim("Other"), claim(line=2), claim(file="b.py")]
    stories = [Story().edit("A").review(each) for each in claims]
    stories.append(Story().edit("B").review(claim()))
    assert len({carried.origin(story.loop, "REV-001") for story in stories}) == 5


def test_a_person_can_name_a_finding_loosely():
    assert {carried.id_named(name) for name in ("2", "rev2", "Rev-02", "REV-002")} == {"REV-002"}
    assert {carried.id_named(name) for name in ("", "AC-2", "٢", "1" * 10)} == {""}
    assert carried.named_in(Task("Fix rev-2", instructions=("3 and REV-010",))) == [
        "REV-002",
        "REV-010",
    ]


@pytest.mark.parametrize(
    ("earlier", "blocks"),
    [
        ({"outcome": "pass"}, True),
        ({"outcome": "fail", "ran_tests": True}, True),
        ({"outcome": "fail"}, False),
        ({"outcome": "unverified", "ran_tests": True}, False),
        ({"outcome": "pass", "seconds": 60}, False),
        ({"outcome": "pass", "id": "lint"}, False),
    ],
)
def test_a_timeout_blocks_only_if_the_check_has_ended_in_time(earlier, blocks):
    story = Story(check(timeout=60), check("lint", required=False)).edit("A").review()
    story.ran(on=START, **earlier)
    story.ran("unverified", timed_out=True, seconds=60)
    assert (story.blockers, story.standing().hangs) == (["test"] * blocks, blocks)
    story.dismiss("test")
    assert (story.verdict, story.verification) == ("passed", "not_verified")


def test_a_failure_is_the_same_with_other_numbers_and_folders():
    assert checks.steady("/tmp/x/a.py:12  got 0x7f in 0.3s") == "a.py:# got # in #"
    assert checks.steady("src/a.py: test_2 failed") == "src/a.py: test_2 failed"


@pytest.mark.parametrize(
    ("now", "is_shown"),
    [("/b/t.py line 9 got 3 in 0.2s", False), ("/a/t.py:4 got 4 in 0.1s", True)],
)
def test_an_excused_failure_with_other_values_goes_to_the_reviewer_once(now, is_shown):
    story = Story(check()).edit("A").review()
    story.ran("fail", on=START, failures=("t",), output="/a/t.py line 4 got 3 in 0.1s")
    story.ran("fail", failures=("t",), output=now)
    assert story.verdict == "passed"
    assert checks.unlike_old_failures(story.loop) == [story.standing()] * is_shown
    assert not checks.unlike_old_failures(story.review().loop)


@pytest.mark.parametrize("later", ["instruction", "follow-up", None])
def test_only_the_persons_later_words_let_a_criterion_be_replaced(later):
    story = Story(check(), criteria=1).edit("A").review(criteria={"AC-1": "unmet"})
    story.ran("pass")
    if later == "instruction":
        story.loop = transitions.hear_person(story.loop, ["Remove it."], [])
    elif later:
        story.loop = transitions.extend_task(story.loop, "Remove it.", ())
    ruling = CriterionRuling("AC-1", CriterionState.UNMET, "A", "asked", 2, is_replaced=True)
    story.observe(ruling)
    [standing] = criteria.standings(story.loop)
    if later:
        assert (story.verdict, story.verification) == ("passed", "verified")
        assert standing == ("AC-1", "condition 1", "unverified", "", "asked", True)
        story.observe(ruling._replace(evidence="asked again"))
        assert criteria.standings(story.loop)[0].dismissal == "asked again"
    else:
        assert (story.blockers, story.verification) == (["AC-1"], "not_verified")


def test_only_a_failure_on_this_tree_since_the_resume_stops_a_ship():
    story = Story().edit("A").review()
    story.observe(ShipCheck("old", ("lib.py",), ("test",)), ShipCheck("A", ("lib.py",)))
    assert verdict.may_ship(story.loop)
    story.observe(ShipCheck("A", ("lib.py",), ("test",)), ShipCheck("old", ()))
    assert not verdict.may_ship(story.loop)
    story.resume()
    assert verdict.may_ship(story.loop) and not verdict.may_ship(story.edit("B").loop)


def test_only_required_ci_that_is_pending_on_this_tree_is_awaited():
    story = Story().edit("A").review()
    assert not verdict.awaits_ci(story.loop)
    story.observe(CiStatus("A", (CiRun("test", CiState.PENDING, True),)))
    assert verdict.awaits_ci(story.loop)
    runs = (CiRun("test", CiState.PASS, True), CiRun("extra", CiState.PENDING, False))
    story.observe(CiStatus("A", runs), CiStatus("old", (CiRun("test", CiState.PENDING, True),)))
    assert not verdict.awaits_ci(story.loop)


def test_a_private_edit_is_nothing_to_review_only_on_the_tree_that_was_read():
    story = Story().edit("A").review(skipped=(Skipped(FILE, SkipReason.PRIVATE),))
    assert story.verdict == "nothing_to_review" and story.edit("B").verdict == "not_reviewed"


def test_a_dismissed_failure_is_unverified_and_is_run_again_on_a_resume():
    story = Story(check(), check("lint")).edit("A").review()
    story.ran("fail")
    story.ran("pass", "lint")
    story.dismiss("test")
    assert story.exit_code == 3 and checks.unsettled(story.loop) == ("test",)


def test_a_new_failure_is_known_by_its_name_and_its_error():
    story = Story(check()).edit("A").review()
    story.ran("fail", on=START, failures=("t\tKeyError",))
    story.ran("fail", failures=("t\tTypeError\there",))
    assert checks.new_failures(story.standing().run, story.standing().at_start) == ["t"]


def test_a_check_that_fails_and_then_passes_on_one_tree_is_flaky():
    story = Story(check()).edit("A").review()
    story.ran("fail")
    assert not story.standing().is_flaky
    story.ran("pass")
    assert story.standing().is_flaky


def test_a_failure_from_before_the_first_review_is_not_blamed_on_fixes():
    story = Story(check()).edit("A")
    story.ran("fail")
    assert story.blockers == ["test"] and not story.standing().broken_by_fixes


def test_lenses_that_were_left_out_add_up_until_the_whole_change_is_read_again():
    story = Story()

    def review(tree, *left_out):
        story.edit(tree).begin()
        story.answer()
        story.observe(Reading(tree, len(story.loop.rounds), left_out=left_out))
        story.loop = transitions.close_round(story.loop, None)
        return list(coverage.left_out(story.loop))

    assert review("A", "security") == ["security"]
    assert review("B", "ux") == ["security", "ux"]
    story.loop = transitions.owe(story.loop, Due.EVERYTHING)
    assert review("C") == []
