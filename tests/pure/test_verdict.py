"""The specification of what blocks, of the verdict, and of the verification."""

import pytest

from review_loop.core import blocking, checks, coverage, criteria, plans, transitions
from review_loop.core.answers import Answer, CriterionJudgement, Failure
from review_loop.core.observations import Call, Plan, Replan
from review_loop.core.settings import Reviewer
from review_loop.core.trees import Skipped
from review_loop.core.vocabulary import (
    Cause,
    CriterionState,
    Executor,
    Inert,
    Level,
    Severity,
    SkipReason,
    Source,
    Stage,
)
from review_loop.store import stored
from support.story import FILE, START, Story, check, claim, ruling

# What blocks.


@pytest.mark.parametrize(
    ("found", "exemption"),
    [
        (claim(), None),
        (claim(severity="critical"), None),
        (claim(severity="medium"), "minor"),
        (claim(place="untouched", in_changed_file=True), "elsewhere"),
        (claim(place="untouched", severity="critical"), "elsewhere"),
        (claim(place="not_found"), "elsewhere"),
        (claim(place="not_found", in_changed_file=True), None),
        (claim(place="not_found", caused_by_fix=True), None),
    ],
)
def test_a_grave_finding_about_the_change_blocks(found, exemption):
    assert Story().edit("A").review(found).exemption() == exemption


def test_the_bar_is_the_persons():
    story = Story(block_on=Severity.MEDIUM).edit("A")
    story.review(claim(severity="medium"), claim("Leak", "low"))
    assert story.blockers == ["REV-001"]


@pytest.mark.parametrize(
    ("place", "at_start", "exemption"),
    [("not_found", 1, None), ("untouched", 0, None), ("untouched", 42, "elsewhere")],
)
def test_a_script_can_show_that_a_finding_is_about_the_change(place, at_start, exemption):
    story = Story().edit("A").review(claim(place=place, script="s"))
    story.script("s", A=42, start=at_start)
    assert story.exemption() == exemption


@pytest.mark.parametrize(
    ("fields", "exemption"),
    [
        ({"caused_by_fix": False}, "late"),
        ({"caused_by_fix": False, "in_latest_edits": True}, None),
        ({"caused_by_fix": False, "severity": "critical"}, None),
        ({"caused_by_fix": None}, None),
        ({"caused_by_fix": True}, None),
    ],
)
def test_a_late_finding_is_excused_only_if_the_reviewer_and_the_diff_agree(fields, exemption):
    story = Story().edit("A").review()
    assert story.edit("B").review(claim(**fields)).exemption() == exemption


def test_a_blocker_does_not_become_late_by_being_reported_again():
    story = Story().edit("A").review(claim())
    assert story.edit("B").review(claim(caused_by_fix=False)).blockers == ["REV-001"]


# The verdict.


def test_passed_is_said_only_of_the_tree_that_was_read():
    story = Story()
    assert (story.verdict, story.exit_code) == ("nothing_to_review", 0)
    assert (story.edit("A").verdict, story.exit_code) == ("not_reviewed", 3)
    assert (story.review().verdict, story.exit_code) == ("passed", 0)
    assert story.edit("B").verdict == "not_reviewed"
    assert story.edit("A").verdict == "passed"


def test_a_blocker_means_changes_until_nobody_is_left_to_make_them():
    story = Story().edit("A").review(claim())
    assert (story.verdict, story.exit_code) == ("changes_needed", 1)
    story.end("stalled")
    assert (story.verdict, story.exit_code) == ("needs_human", 1)


def test_a_review_with_no_loop_never_needs_a_human():
    story = Story().edit("A").review(claim())
    story.loop = story.loop._replace(subject=stored.subject("uncommitted"))
    story.end("settled")
    assert story.verdict == "changes_needed"


def test_fixes_after_the_last_round_need_a_human_though_nothing_blocks():
    story = Story(check()).edit("A")
    story.begin()
    story.ran("fail")
    story.close()
    story.edit("B").ran("pass")
    story.end("rounds_spent")
    assert (story.blockers, story.verdict) == ([], "needs_human")


@pytest.mark.parametrize(
    "closing",
    [
        {"failure": Failure(Cause.QUOTA)},
        {"gaps": ("part 2",)},
        {"skipped": (Skipped(FILE, SkipReason.NOT_TEXT),)},
    ],
)
def test_any_gap_in_the_reading_is_no_pass(closing):
    story = Story().edit("A", files=(FILE, "other.py")).review(**closing)
    assert story.verdict == "not_reviewed"


@pytest.mark.parametrize(
    ("why", "files", "verdict"),
    [
        (SkipReason.LOCK, (FILE, "other.py"), "passed"),
        (SkipReason.EXCLUDED, (FILE,), "not_reviewed"),
        (SkipReason.SUMMARISED, (FILE,), "passed"),
        (SkipReason.HUGE, ("other.py",), "passed"),
    ],
)
def test_a_file_may_be_excused_but_something_has_to_be_read(why, files, verdict):
    assert Story().edit("A", files=files).review(skipped=(Skipped(FILE, why),)).verdict == verdict


def test_the_next_review_reads_what_the_last_one_left_unread():
    story = Story().edit("A").review()
    story.edit("B").review(gaps=("part 2",))
    story.edit("C").review()
    assert [round.since.key for round in story.loop.rounds] == [START, "A", "A"]


def test_what_was_skipped_is_remembered_from_the_last_whole_review():
    skipped = (Skipped(FILE, SkipReason.NOT_TEXT),)
    story = Story().edit("A").review(skipped=skipped)
    story.edit("B").review(gaps=("part 2",))
    assert coverage.skipped_before(story.loop) == skipped
    assert coverage.skipped_before(story.edit("C").review().loop) == ()


@pytest.mark.parametrize("how", [{"named": Stage.REVIEW}, {"is_follow_up": True}])
def test_a_review_that_is_owed_is_no_pass(how):
    story = Story().edit("A").review()
    story.resume(**how)
    assert story.verdict == "not_reviewed" and story.review().verdict == "passed"


@pytest.mark.parametrize(
    ("why", "verdict", "verification"),
    [
        ("settled", "passed", "verified"),
        ("cancelled", "cancelled", "verified"),
        ("state_removed", "cancelled", "verified"),
        ("error", "not_reviewed", "not_verified"),
        ("forged", "not_reviewed", "not_verified"),
        ("head_moved", "not_reviewed", "not_verified"),
    ],
)
def test_some_endings_leave_nothing_to_trust(why, verdict, verification):
    story = Story(check()).edit("A").review()
    story.ran("pass")
    story.end(why)
    assert (story.verdict, story.verification) == (verdict, verification)


# The verification.


@pytest.fixture
def story():
    """Tree A has passed its review, and has one check."""
    return Story(check()).edit("A").review()


@pytest.mark.parametrize(
    ("outcome", "verdict", "verification", "code"),
    [
        ("pass", "passed", "verified", 0),
        ("fail", "changes_needed", "failed", 1),
        ("unverified", "passed", "not_verified", 3),
    ],
)
def test_a_checks_outcome_decides(story, outcome, verdict, verification, code):
    story.ran(outcome)
    assert (story.verdict, story.verification, story.exit_code) == (verdict, verification, code)


def test_a_result_belongs_to_its_tree(story):
    story.ran("pass")
    assert story.edit("B").verification == "not_verified" and checks.owed(story.loop)
    assert story.edit("A").verification == "verified" and not checks.owed(story.loop)


@pytest.mark.parametrize(
    "only", [check(required=False), check(executor=Executor.BROWSER), check(paths=("web/",))]
)
def test_verified_takes_a_required_check_that_applies(only):
    story = Story(only).edit("A").review()
    story.ran("pass")
    assert (story.verdict, story.verification, story.exit_code) == ("passed", "not_verified", 0)


def test_every_required_check_has_to_pass_and_an_optional_one_never_blocks():
    story = Story(check(), check("lint"), check("slow", required=False)).edit("A").review()
    story.ran("pass")
    story.ran("fail", "slow")
    assert story.verification == "not_verified"
    story.ran("pass", "lint")
    assert (story.verdict, story.verification) == ("passed", "verified")


def test_the_last_result_decides_and_a_run_with_none_takes_nothing_back(story):
    story.ran("fail")
    story.ran("unverified")
    assert story.verification == "failed" and not story.standing().is_flaky
    story.ran("pass")
    assert story.verification == "verified" and story.standing().is_flaky


def test_a_dismissed_check_neither_blocks_nor_verifies(story):
    story.ran("fail")
    story.dismiss("test")
    assert (story.verdict, story.verification) == ("passed", "not_verified")


def test_new_checks_start_with_no_result(story):
    story.ran("pass")
    story.observe(Replan(1))
    assert story.verification == "not_verified"


@pytest.mark.parametrize(("outcome", "left"), [("pass", "not_verified"), ("fail", "failed")])
def test_a_check_that_nobody_vouches_for_keeps_only_a_failure(outcome, left):
    story = Story(check(inert=Inert.UNBOUND)).edit("A").review()
    story.ran(outcome)
    assert story.verification == left


@pytest.mark.parametrize(
    ("at_start", "now", "blocks"),
    [
        (("a", "b"), ("a",), False),
        (("a",), ("a", "b"), True),
        (("a",), ("a", "a"), True),
        (("a",), None, True),
        (None, ("a",), True),
    ],
)
def test_a_check_that_fails_only_as_it_did_at_the_start_does_not_block(
    story, at_start, now, blocks
):
    story.ran("fail", on=START, failures=at_start)
    story.ran("fail", failures=now)
    assert (bool(story.blockers), story.verification) == (blocks, "failed")


@pytest.mark.parametrize(
    ("which", "files", "series"),
    [
        (check(must_pass=True), (FILE,), ""),
        (check(source=Source.FLAG), (FILE,), ""),
        (check(), ("package.json",), ""),
        (check(), (FILE,), "staged"),
    ],
)
def test_an_old_failure_is_not_always_an_excuse(which, files, series):
    story = Story(which).edit("A", files=files).review()
    story.loop = story.loop._replace(subject=stored.subject(series))
    for on in (START, "A"):
        story.ran("fail", on=on, failures=("a",))
    assert story.blockers == ["test"]


@pytest.mark.parametrize(
    ("level", "at_start", "now", "verification"),
    [
        (Level.TEST, {"ran_tests": True}, {}, "not_verified"),
        (Level.TEST, {"ran_tests": True}, {"ran_tests": True}, "verified"),
        (Level.STATIC, {"ran_tests": True}, {}, "verified"),
    ],
)
def test_a_check_that_has_lost_its_tests_verifies_nothing(level, at_start, now, verification):
    story = Story(check(level=level)).edit("A").review()
    story.ran("pass", on=START, **at_start)
    story.ran("pass", **now)
    assert (story.verdict, story.verification) == ("passed", verification)


def test_a_check_that_the_fixes_broke_is_known_as_such(story):
    story.ran("pass")
    story.edit("B").review().ran("fail")
    assert story.standing().broken_by_fixes


def test_a_check_that_failed_before_the_fixes_was_not_broken_by_them(story):
    story.ran("fail")
    story.edit("B").review().ran("fail")
    assert not story.standing().broken_by_fixes


def test_a_failing_check_runs_again_only_after_a_dispute_or_a_resume(story):
    def is_owed():
        return checks.owed(story.loop) == [check()]

    story.ran("fail")
    assert not is_owed()
    story.stop("test: flaky")
    assert is_owed()
    story.begin()
    story.ran("fail")
    story.close()
    assert not is_owed()
    story.resume()
    assert is_owed()
    story.dismiss("test")
    assert not is_owed()


def test_a_check_that_nobody_accepted_is_never_run():
    assert checks.owed(Story(check(inert=Inert.UNTRUSTED)).edit("A").review().loop) == []


# Acceptance criteria.


def state(story):
    return criteria.standings(story.loop)[0].state


def test_met_belongs_to_its_tree():
    story = Story(check(), criteria=1).edit("A").review(criteria={"AC-1": "met"})
    story.ran("pass")
    assert story.verification == "verified"
    story.edit("B").review().ran("pass")
    assert (state(story), story.verdict, story.verification) == (
        "unverified",
        "passed",
        "not_verified",
    )


@pytest.mark.parametrize("later", [None, {"AC-1": "unverified"}])
def test_unmet_holds_until_a_reviewer_says_met(later):
    story = Story(criteria=1).edit("A").review(criteria={"AC-1": "unmet"})
    assert story.edit("B").review(criteria=later).blockers == ["AC-1"]
    assert story.edit("C").review(criteria={"AC-1": "met"}).verdict == "passed"
    assert state(story.edit("A")) == "unmet"


@pytest.mark.parametrize(
    ("parts", "expected"), [(["unmet", "met"], "unmet"), (["met", "unverified"], "met")]
)
def test_among_the_parts_of_one_change_the_weightiest_ruling_stands(parts, expected):
    story = Story(criteria=1).edit("A")
    story.begin()
    for part in parts:
        story.answer(criteria={"AC-1": part})
    assert state(story) == expected


def test_other_lenses_do_not_rule_on_criteria():
    story = Story(criteria=1).edit("A").review(criteria={"AC-1": "met"}, lens="ux")
    assert state(story) == "unverified"


def test_a_resolved_finding_lets_the_change_pass():
    story = Story().edit("A").review(claim())
    assert story.edit("B").review(ruling("REV-001", "resolved")).verdict == "passed"


def test_a_dismissed_criterion_stops_blocking_and_verifies_nothing():
    story = Story(check(), criteria=1).edit("A").review(criteria={"AC-1": "unmet"})
    story.ran("pass")
    story.dismiss("AC-1")
    assert (story.verdict, story.verification) == ("passed", "not_verified")


def with_criteria(story, texts, lens="change", about=None):
    """Enters an answer that finds these criteria in the task, and rules each met."""
    judged = [CriterionJudgement("", CriterionState.MET, text=text) for text in texts]
    said = Answer("", True, criteria=tuple(judged))
    now = story.loop.now.snapshot
    call = Call(str(texts), lens, lens, Reviewer(), about or now.key, answer=said)
    story.loop = transitions.enter(story.loop, [call])
    return [(each.id, each.text, each.state) for each in criteria.standings(story.loop)]


def test_the_first_review_finds_the_criteria_and_they_are_then_frozen():
    story = Story(criteria=1).edit("A")
    story.begin()
    assert len(with_criteria(story, ["from ux"], lens="ux")) == 1
    found = [("AC-1", "condition 1", "met"), ("AC-2", "rounds up", "met")]
    assert with_criteria(story, ["condition 1", "rounds up"]) == found
    assert with_criteria(story, ["from another part"]) == found
    story.close()
    story.edit("B").begin()
    assert len(with_criteria(story, ["an afterthought"])) == 2


def test_met_in_an_answer_about_another_tree_does_not_count():
    story = Story(criteria=1).edit("B")
    story.begin()
    assert with_criteria(story, ["condition 1"], about="A")[0][2] == "unverified"


# Plans.


def with_plan(story, *claims, read_everything=True):
    key = plans.key_of(str(claims))
    said = Answer("", read_everything, claims=claims)
    call = Call(key, "plan", "plan", Reviewer(), key, answer=said)
    story.observe(Plan(key, "the plan"), call)
    story.loop = transitions.enter(story.loop, [call])
    return story


def test_a_plans_finding_sends_it_back_and_neither_blocks_nor_passes_the_code():
    story = with_plan(Story(), claim(), claim("Leak", "low"))
    assert [each.id for each in blocking.plan_findings(story.loop)] == ["REV-001"]
    assert story.edit("A").verdict == "not_reviewed"
    assert story.review().verdict == "passed"


@pytest.mark.parametrize(
    ("claims", "read_everything", "verdict"),
    [((), True, "passed"), ((), False, "not_reviewed"), ((claim(),), True, "changes_needed")],
)
def test_a_document_passes_only_if_it_was_read_whole(claims, read_everything, verdict):
    story = Story()
    story.loop = story.loop._replace(subject=stored.subject("plan plan.md"))
    assert with_plan(story, *claims, read_everything=read_everything).verdict == verdict
