"""A finding that is reported, ruled on or dismissed more than once."""

from review_loop.core import agenda, carried, plans
from review_loop.core.answers import Failure, Kind, Meaning
from review_loop.core.observations import Dismissal, Plan, Ruling, Sighting
from review_loop.core.vocabulary import Cause, Disposition, Status
from support.story import START, Story, claim, ruling


def again(**fields):
    return claim(same_as="REV-001", **fields)


def test_it_has_the_gravest_severity_and_kind_that_any_review_gave_it():
    story = Story().edit("A").review(claim(severity="low", kind=Kind.ADVICE))
    story.edit("B").review(again(title="Graver", fix="Mend it."))
    story.edit("C").review(again(severity="low", kind=Kind.ADVICE))
    assert story.blockers == ["REV-001"] and story.finding().claim.fix == "Mend it."


def test_its_place_is_on_the_change_if_any_is_and_else_one_that_was_found():
    story = Story().edit("A").review(claim(place="untouched", file="found.py"))
    story.edit("B").review(again(place="not_found", file="lost.py"))
    assert story.finding().claim.file == "found.py"
    story.edit("C").review(again(file="changed.py"))
    story.edit("D").review(again(place="untouched", file="found.py"))
    assert story.finding().claim.file == "changed.py"


def test_dismissed_advice_that_turns_out_to_be_a_defect_blocks():
    story = Story().edit("A").review(claim(kind=Kind.ADVICE))
    story.dismiss("REV-001")
    assert story.edit("B").review(again()).blockers == ["REV-002"]


def test_a_later_dismissal_of_a_milder_wording_takes_nothing_back():
    story = Story().edit("A").review(claim())
    story.dismiss("REV-001")
    story.observe(Dismissal("REV-001", "again", claim(severity="low")))
    assert story.finding().status == "dismissed"


def test_a_dismissal_outlasts_an_edit_whatever_was_said_of_it_before():
    story = Story().edit("A").review(claim(code="first"))
    story.edit("B", rewrites=["first"]).review(again(code="second"))
    story.dismiss("REV-001")
    story.edit("C", rewrites=["first", "second", "third"])
    story.observe(Sighting("REV-001", claim(code="third"), "C", "change", is_echo=True))
    assert story.review().finding().status == "dismissed"


def test_a_ruling_on_a_later_tree_never_reaches_back():
    story = Story().edit("A").review(claim())
    story.edit("B").review()
    story.edit("C").review(ruling("REV-001", "resolved"))
    assert story.edit("B").blockers == ["REV-001"]


def test_a_finding_about_a_plan_is_judged_on_the_latest_plan():
    first, second = plans.key_of("first"), plans.key_of("second")
    story = Story().edit("A").review()
    story.observe(Plan(first, "first"), Sighting("REV-001", claim(), first, "plan"))
    story.observe(Plan(second, "second"), Ruling("REV-001", Status.RESOLVED, second))
    assert story.finding().status == "resolved"
    story.observe(Plan(first, "first"))
    assert story.finding().status == "open"


def test_a_resolved_finding_is_back_on_a_tree_where_its_script_fails_and_a_withdrawn_one_is_not():
    for status, expected in (("resolved", "open"), ("withdrawn", "withdrawn")):
        story = Story().edit("A").review(claim(script="s"))
        story.script("s", A=42, B=0, C=42)
        story.edit("B").review(ruling("REV-001", status))
        story.edit("C").stop()
        story.begin()
        assert story.finding().status == expected


def test_a_run_of_the_last_checks_can_reopen_a_resolved_finding():
    story = Story(rounds=2).edit("A").review(claim(script="s"))
    story.script("s", A=42, B=0, C=42)
    story.edit("B").review(ruling("REV-001", "resolved"))
    assert story.edit("C").stop() == "last_edits"
    story.begin()
    assert story.blockers == ["REV-001"]
    story.close()
    story.resume()
    story.script("s", D=0)
    assert story.edit("D").review().blockers == ["REV-001"]  # The second fix needs its own ruling.


def test_a_review_that_failed_before_the_fix_reopens_nothing():
    story = Story().edit("A").review(claim(script="s"))
    story.script("s", A=42, B=42, C=0, D=0)
    story.edit("B").review(failure=Failure(Cause.OUTAGE))
    story.edit("C").review(ruling("REV-001", "resolved"))
    assert story.edit("D").review().verdict == "passed"


def test_a_return_to_an_unreviewed_tree_that_reproduces_reopens_a_finding():
    story = Story().edit("A").review(claim(script="s"))
    story.script("s", A=42, B=42, C=0)
    story.edit("B").review(failure=Failure(Cause.OUTAGE))
    assert story.edit("C").review(ruling("REV-001", "resolved")).blockers == []
    assert story.edit("B").blockers == ["REV-001"]


def test_a_withdrawal_with_no_reason_counts_only_once_the_script_exits_0():
    story = Story().edit("A").review(claim(script="s"))
    story.script("s", A=42)
    assert story.edit("B").review(ruling("REV-001", "withdrawn", "")).blockers == ["REV-001"]
    story.script("s", B=0)
    assert story.finding().status == "withdrawn"


def test_only_old_code_can_have_worked_before_and_any_code_before_the_fixes():
    new_code = claim(script="s", place="untouched")
    new_code = new_code._replace(anchor=new_code.anchor._replace(is_new_code=True))
    story = Story().edit("A").review(new_code)
    story.script("s", A=42, **{START: 0})
    assert story.finding().introduced_by is None and not story.blockers
    story = Story().edit("A").review().edit("B").review(new_code)
    story.script("s", A=0, B=42)
    story.resume(is_follow_up=True)
    assert story.edit("C").review().blockers == ["REV-001"]
    assert story.finding().introduced_by == "fixes"


def test_the_reviewers_reading_of_a_reply_counts_for_that_reply_alone():
    fixed = Meaning(Disposition.VALID, claims_fix=True)
    story = Story().edit("A").review(claim())
    story.edit("B").stop("REV-001: see the new guard")
    story.review(ruling("REV-001", "open", means=fixed))
    assert agenda.failed_fixes(story.finding(), story.loop) == [2]


def test_dismissed_claims_that_differ_are_shown_under_different_ids():
    claims = [claim(), claim(file="b.py"), claim(problem="It wraps."), claim(code="other")]
    claims.append(claim("Other", code="Overflow"))
    ids = set(map(carried.id_of_dismissed, claims))
    assert len(ids) == len(claims)
    assert all(id.removeprefix("REV-").isdigit() and carried.number_of(id) >= 100_000 for id in ids)


def test_a_withdrawal_with_no_reason_does_not_count_on_a_starting_tree_that_reproduces():
    story = Story().review(claim(script="s"))
    story.script("s", **{START: 42})
    assert story.review(ruling("REV-001", "withdrawn", "")).finding().status == "open"
