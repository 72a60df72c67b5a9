"""The specification of what a finding's scripts show, and of what that may close."""

import pytest

from review_loop.core import agenda, blocking, entry
from review_loop.core.evidence import name_of
from review_loop.core.observations import ScriptRun
from support.story import Story, claim, ruling


def raised(script="s", **fields):
    return Story().edit("A").review(claim(script=script, **fields))


@pytest.fixture
def story():
    """Tree A has one blocker, which its script reproduces."""
    story = raised()
    story.script("s", A=42)
    return story


def owed(story):
    runs = agenda.script_runs(story.loop, story.loop.now.snapshot)
    return sorted((script.source.text, tree.key) for script, tree in runs)


@pytest.mark.parametrize(
    ("code", "evidence"),
    [(42, "reproduced"), (0, "not_reproduced"), (1, "claimed"), (None, "claimed")],
)
def test_the_exit_code_on_its_own_tree_is_the_evidence(code, evidence):
    story = raised()
    story.script("s", A=code)
    assert story.finding().evidence == evidence


def test_exit_0_on_a_later_tree_alone_shows_nothing():
    story = raised()
    story.script("s", A=1, B=0)
    assert story.edit("B").review().finding().evidence == "claimed"


@pytest.mark.parametrize(("at_start", "by"), [(0, "change"), (42, None), (1, None)])
def test_the_starting_tree_says_who_brought_it_and_never_demotes_it(story, at_start, by):
    story.script("s", start=at_start)
    assert (story.finding().introduced_by, story.blockers) == (by, ["REV-001"])


def test_older_trees_are_run_only_once_the_defect_has_shown():
    story = raised()
    assert owed(story) == [("s", "A")]
    story.script("s", A=0)
    assert owed(story) == []
    story.script("s", A=42)
    assert owed(story) == [("s", "start")]


def test_42_then_0_proves_the_fix_and_the_reviewer_still_judges_it(story):
    story.edit("B").begin()
    story.script("s", B=0)
    assert (story.finding().status, story.finding().evidence) == ("resolved", "fix_proven")
    assert [each.id for each in agenda.to_judge(story.loop)] == ["REV-001"]
    story.answer(ruling("REV-001", "open"))
    assert story.blockers == ["REV-001"]


def test_a_script_cannot_close_what_a_reviewer_has_seen_it_miss(story):
    story.script("s", B=0, C=0)
    story.edit("B").review(ruling("REV-001", "open"))
    assert story.edit("C").review().finding().status == "open"


def test_a_proven_fix_is_run_again_and_reopens_if_it_came_undone(story):
    story.script("s", start=0, B=0)
    story.edit("B").review(ruling("REV-001", "resolved"))
    assert not agenda.has_proofs_to_repeat(story.loop)
    story.edit("C")
    assert agenda.has_proofs_to_repeat(story.loop) and owed(story) == [("s", "C")]
    story.review().script("s", C=42)
    assert story.blockers == ["REV-001"]


@pytest.mark.parametrize(
    ("said", "lens", "overruled"),
    [
        (ruling("REV-001", "resolved"), None, "still_reproduces"),
        (ruling("REV-001", "withdrawn", reason=""), None, "no_reason"),
        (ruling("REV-001", "withdrawn"), "refute", "still_reproduces"),
        (ruling("REV-001", "withdrawn"), None, None),
    ],
)
def test_at_42_only_its_reviewers_reasoned_withdrawal_closes_it(story, said, lens, overruled):
    story.script("s", B=42)
    story.edit("B").review(said, lens=lens)
    assert story.finding().rulings[0][1] == overruled
    assert bool(story.blockers) == bool(overruled)


def test_every_script_is_heard_and_any_42_stands():
    story = raised("first")
    story.answer(claim(script="second"), lens="design")
    story.script("first", A=0, B=0)
    story.script("second", A=42, B=42)
    assert story.finding().evidence == "reproduced" and not agenda.for_second_look(story.loop)
    assert story.edit("B").review(ruling("REV-001", "resolved")).blockers == ["REV-001"]


def test_a_fix_is_proven_only_when_every_script_that_showed_it_exits_0():
    story = raised("first")
    story.answer(claim(script="second"), lens="design")
    story.script("first", A=42, B=0)
    story.script("second", A=42, B=1)
    assert story.edit("B").review().finding().evidence == "reproduced"


@pytest.mark.parametrize("code", [0, 1, None])
def test_a_script_that_does_not_exit_42_goes_back_once_and_clears_nothing(code):
    story = raised()
    story.script("s", A=code)
    assert story.blockers == [each.id for each in agenda.for_second_look(story.loop)] == ["REV-001"]
    story.second_look()
    assert not agenda.for_second_look(story.loop)
    assert story.blockers == ["REV-001"]


@pytest.mark.parametrize(
    ("code", "evidence"), [(42, "reproduced"), (1, "claimed"), (0, "not_reproduced")]
)
def test_a_second_script_takes_the_place_of_the_first(code, evidence):
    story = raised()
    story.script("s", A=0)
    story.second_look(ruling("REV-001", "open", script="better"))
    story.script("better", A=code)
    assert (story.finding().evidence, story.blockers) == (evidence, ["REV-001"])
    assert not agenda.for_second_look(story.loop)


@pytest.mark.parametrize(("status", "blockers"), [("open", ["REV-001"]), ("withdrawn", [])])
def test_after_exit_0_the_reviewer_decides(status, blockers):
    story = raised()
    story.script("s", A=0)
    story.second_look(ruling("REV-001", status))
    assert story.blockers == blockers


def test_a_script_that_timed_out_goes_back_and_one_that_could_not_start_does_not():
    for seconds, goes_back in ((60, True), (0, False)):
        story = raised()
        name = name_of(story.finding().scripts.counting[0])
        story.observe(ScriptRun(name, "A", None, no_result="a cause", seconds=seconds))
        assert bool(agenda.for_second_look(story.loop)) == goes_back


def test_a_proven_fix_that_the_reviewer_passes_over_stays_open_and_goes_back_once(story):
    story.script("s", B=0, C=0)
    story.edit("B").review()
    assert story.blockers == [each.id for each in agenda.for_second_look(story.loop)] == ["REV-001"]
    story.second_look()
    assert story.blockers == ["REV-001"] and not agenda.for_second_look(story.loop)
    story.edit("C").begin()
    assert story.blockers == ["REV-001"]
    story.answer(ruling("REV-001", "resolved"))
    assert (story.finding().status, story.finding().evidence) == ("resolved", "fix_proven")


def test_a_ruling_from_before_a_relapse_closes_nothing_after_it(story):
    story.script("s", B=0, C=42, D=0)
    story.edit("B").review(ruling("REV-001", "resolved"))
    story.edit("C").review()
    assert story.edit("D").review().blockers == ["REV-001"]


@pytest.mark.parametrize(("code", "exemption"), [(42, None), (0, "late"), (1, "late")])
def test_a_late_finding_blocks_once_it_is_reproduced(story, code, exemption):
    story.edit("B").review(claim("Leak", script="leak", line=50, caused_by_fix=False))
    story.script("leak", A=code, B=code, start=1)
    assert story.exemption("REV-002") == exemption
    assert len(blocking.late_claims(story.loop)) == bool(exemption)


@pytest.mark.parametrize("fields", [{"caused_by_fix": False}, {"place": "not_found"}])
def test_a_finding_that_blocks_for_its_script_does_not_stop_when_that_exits_0(fields):
    story = Story().edit("A").review().edit("B").review(claim(script="s", **fields))
    story.script("s", B=42, C=0)
    assert story.blockers == story.edit("C").review().blockers == ["REV-001"]


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [(42, 0, "resolved"), (0, 0, "open"), (42, 42, "open"), (42, 1, "open")],
)
def test_a_stuck_script_is_replaced_only_by_one_that_tells_the_trees_apart(story, old, new, status):
    story.script("s", B=42)
    story.edit("B").review(ruling("REV-001", "resolved"))
    assert [each.id for each in agenda.for_second_look(story.loop)] == ["REV-001"]
    story.second_look(ruling("REV-001", "resolved", script="better"))
    assert {("better", "A"), ("better", "B")} <= set(owed(story))
    story.script("better", A=old, B=new)
    assert story.finding().status == status and not agenda.for_second_look(story.loop)


@pytest.mark.parametrize(
    ("first", "by", "blockers"), [(0, "fixes", ["REV-002"]), (42, "change", [])]
)
def test_a_defect_that_the_fixes_brought_blocks_at_any_severity(story, first, by, blockers):
    story.edit("B").review(ruling("REV-001", "resolved"), claim("Leak", "low", "leak", line=50))
    story.script("leak", start=0, A=first, B=42)
    assert (story.finding("REV-002").introduced_by, story.blockers) == (by, blockers)


def test_the_author_is_asked_once_to_fix_a_reproduced_minor_finding():
    story = raised(severity="medium")
    assert not agenda.minor_fixes(story.loop)
    story.script("s", A=42)
    assert [each.id for each in agenda.minor_fixes(story.loop)] == ["REV-001"]
    assert story.verdict == "passed"
    story.edit("B").review().script("s", B=42)
    assert not agenda.minor_fixes(story.loop) and story.verdict == "passed"


def test_with_no_round_left_a_minor_fix_is_not_asked_for():
    story = Story(rounds=1).edit("A").review(claim(severity="low", script="s"))
    story.script("s", A=42)
    assert not agenda.minor_fixes(story.loop)


def test_the_script_of_a_dismissed_finding_is_not_run(story):
    story.dismiss("REV-001")
    assert owed(story.edit("B")) == []


def test_a_defect_that_shows_after_the_fixes_is_tried_on_the_tree_before_them(story):
    story.dismiss("REV-001")
    story.edit("B").review(claim("Leak", "low", "leak", line=50))
    story.script("leak", B=42)
    assert owed(story) == [("leak", "A"), ("leak", "start")]


def test_a_follow_ups_defect_is_not_blamed_on_the_reviews_fixes():
    story = Story().edit("A").review()
    story.resume(is_follow_up=True)
    story.edit("B").review(claim(severity="low", script="s"))
    story.script("s", start=0, A=0, B=42)
    assert (story.finding().introduced_by, story.blockers) == ("change", [])


def test_a_finding_that_was_not_reproduced_is_on_a_tree_where_its_script_exits_42():
    story = raised()
    story.script("s", A=0, B=42)
    story.second_look()
    assert story.edit("B").review().finding().evidence == "reproduced"


def test_a_second_look_that_did_not_read_everything_is_no_hearing():
    story = raised()
    story.script("s", A=0)
    call = story.answer(lens="second look")
    partial = call._replace(answer=call.answer._replace(read_everything=False))
    assert entry.hearings(partial, story.findings) == []


def test_a_bad_replacement_does_not_stand_in_the_way_of_a_good_one(story):
    story.script("s", B=42)
    story.edit("B").review(ruling("REV-001", "resolved"))
    for name, old, new in (("never", 0, 0), ("always", 42, 42), ("good", 42, 0)):
        story.second_look(ruling("REV-001", "resolved", script=name))
        story.script(name, A=old, B=new)
    assert story.finding().status == "resolved"


def test_the_script_that_is_shown_is_the_one_that_still_reproduces():
    story = raised("first")
    story.answer(claim(script="second"), lens="design")
    story.script("first", A=42, B=0)
    story.script("second", A=0, B=42)
    script, run = story.finding().scripts.best_on("B")
    assert (script.source.text, run.exit_code) == ("second", 42)
