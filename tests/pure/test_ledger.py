"""The ledger's specification: which finding a claim is, and where a finding stands on a tree."""

import pytest

from review_loop.core import agenda, carried, entry, ledger, transitions
from review_loop.core.observations import Dismissal
from review_loop.core.vocabulary import Severity
from support.story import Story, claim, ruling


@pytest.fixture
def story():
    """Tree A has one blocker."""
    return Story().edit("A").review(claim())


def statuses(story):
    return [(finding.id, finding.status) for finding in story.findings]


def test_findings_are_numbered_in_the_order_of_their_claims(story):
    story.edit("B").review(claim("Deadlock", line=50), claim("Leak", line=90))
    assert [(each.id, each.claim.title) for each in story.findings] == [
        ("REV-001", "Overflow"),
        ("REV-002", "Deadlock"),
        ("REV-003", "Leak"),
    ]


def test_a_finding_stays_open_until_something_closes_it(story):
    story.edit("B", rewrites=["Overflow"]).review()
    assert story.finding().status == "open"


@pytest.mark.parametrize("status", ["resolved", "withdrawn", "open"])
def test_a_ruling_after_an_edit_sets_the_status(story, status):
    story.edit("B").review(ruling("REV-001", status))
    assert story.finding().status == status


def test_with_no_edit_a_finding_can_be_withdrawn_and_cannot_be_resolved(story):
    story.review(ruling("REV-001", "resolved"))
    assert (story.finding().status, story.finding().rulings[0][1]) == ("open", "no_edit")
    story.review(ruling("REV-001", "withdrawn"))
    assert story.finding().status == "withdrawn"


def test_the_authors_word_closes_nothing(story):
    story.edit("B").stop("REV-001: fixed")
    assert story.finding().status == "open" and story.finding().replies[0].text == "fixed"


def test_a_ruling_never_reaches_back_to_an_earlier_tree(story):
    story.edit("B").review(ruling("REV-001", "resolved"))
    assert story.edit("A").finding().status == "open"
    assert story.edit("B").finding().status == "resolved"


def test_a_ruling_holds_on_later_trees_until_the_old_code_is_back(story):
    story.edit("B", rewrites=["Overflow"]).review(ruling("REV-001", "resolved"))
    assert story.edit("C", rewrites=["Overflow"]).review().finding().status == "resolved"
    assert story.edit("D").review().finding().status == "open"


def test_a_fix_elsewhere_holds_though_the_quoted_code_stays(story):
    story.edit("B").review(ruling("REV-001", "resolved"))
    assert story.edit("C").review().finding().status == "resolved"


def test_a_claim_that_is_made_again_reopens_its_finding(story):
    story.edit("B").review(ruling("REV-001", "resolved"))
    story.edit("C").review(claim(line=40))
    assert statuses(story) == [("REV-001", "open")] and story.finding().claim.line == 40


def test_a_finding_that_reopens_is_shown_in_the_words_that_reopened_it(story):
    story.edit("B").review(ruling("REV-001", "resolved"))
    story.edit("C").review(claim("Overflow of the tax", problem="New.", same_as="REV-001"))
    story.edit("D").review(claim("Overflow of a tax", same_as="REV-001"), ruling("REV-001", "open"))
    assert (story.finding().claim.title, story.finding().status) == ("Overflow of the tax", "open")
    assert ledger.other_wordings(story.finding()) == ["Overflow: ", "Overflow of a tax: "]


def test_a_claim_outweighs_a_ruling_in_the_same_answer(story):
    story.edit("B").review(ruling("REV-001", "resolved"), claim())
    assert statuses(story) == [("REV-001", "open")]


def test_the_reviewer_says_which_finding_a_claim_repeats(story):
    story.edit("B").review(claim("桁あふれ", file="other.py", same_as="REV-001"))
    assert statuses(story) == [("REV-001", "open")]


@pytest.mark.parametrize(
    ("second", "count"),
    [
        (claim(severity="low", fix="Another."), 1),
        (claim("Overflow of the sum", quote="Overflow"), 2),
        (claim(problem="Another."), 2),
        (claim(line=4), 2),
        (claim("Overflow", file="other.py"), 2),
        (claim("Leaks cards", quote="Overflow"), 2),
    ],
)
def test_code_joins_only_claims_that_are_identical(second, count):
    story = Story().edit("A")
    story.begin()
    story.answer(claim())
    story.answer(second, lens="security")
    assert len(story.findings) == count


def test_two_claims_in_one_answer_are_two_findings(story):
    story.edit("B").review(claim(), claim(problem="Another."))
    assert len(story.findings) == 2


def test_an_answer_is_entered_once_on_a_tree():
    story = Story().edit("A")
    story.begin()
    call = story.answer(claim())
    assert entry.observations(story.loop, call) == []


def test_an_answer_that_is_used_again_on_another_tree_closes_nothing_there(story):
    story.edit("B").begin()
    call = story.answer(ruling("REV-001", "resolved"))
    story.close()
    story.edit("C").begin()
    assert [type(each).__name__ for each in entry.observations(story.loop, call)] == ["Entered"]


def test_a_dismissal_lasts_until_the_finding_is_raised_again_on_changed_code(story):
    story.dismiss("REV-001")
    assert story.edit("B").review(claim()).finding().status == "dismissed"
    assert story.edit("C", rewrites=["Overflow"]).review().finding().status == "dismissed"
    story.edit("D", rewrites=["Overflow"]).review(claim(same_as="REV-001", code="other lines"))
    assert statuses(story) == [("REV-001", "open")]


def test_a_dismissal_never_covers_another_defect_on_its_line(story):
    story.dismiss("REV-001")
    story.edit("B").review(claim("Overflow of every user's sum", quote="Overflow", code="Overflow"))
    assert statuses(story) == [("REV-001", "dismissed"), ("REV-002", "open")]


def test_the_same_words_about_another_function_are_another_finding(story):
    for name, fixed in (("B", "REV-001"), ("C", "REV-002")):
        story.edit(name).review(ruling(fixed, "resolved"), claim(code=f"function {name}"))
    assert [status for _, status in statuses(story)] == ["resolved", "resolved", "open"]


def test_an_open_finding_that_is_repeated_word_for_word_after_an_edit_keeps_its_id(story):
    story.edit("B", rewrites=["Overflow"]).review(claim(line=3, code="edited lines"))
    assert statuses(story) == [("REV-001", "open")]


def test_a_dismissal_never_covers_a_graver_claim(story):
    story.dismiss("REV-001")
    story.edit("B").review(claim(severity="critical", same_as="REV-001"))
    assert statuses(story) == [("REV-001", "dismissed"), ("REV-002", "open")]


def test_a_dismissal_never_covers_the_same_fault_in_other_code(story):
    story.dismiss("REV-001")
    story.edit("B").review(claim(line=80, code="other lines"))
    assert statuses(story) == [("REV-001", "dismissed"), ("REV-002", "open")]


def test_no_ruling_reopens_what_was_dismissed_or_withdrawn(story):
    story.review(claim("Leak", line=50))
    story.dismiss("REV-001")
    story.review(ruling("REV-002", "withdrawn"))
    story.edit("B").review(ruling("REV-001", "open"), ruling("REV-002", "open"))
    assert statuses(story) == [("REV-001", "dismissed"), ("REV-002", "withdrawn")]


def test_a_dismissal_after_the_ending_changes_the_verdict(story):
    story.end("rounds_spent")
    assert story.verdict == "needs_human"
    story.dismiss("REV-001")
    assert story.verdict == "passed"


@pytest.mark.parametrize(
    ("dismissed", "status"),
    [
        (claim(), "dismissed"),
        (claim(severity="medium"), "open"),
        (claim("Leaks cards", code="Overflow"), "open"),
        (claim(code="the same words about other lines"), "open"),
        (claim("Overflow of the sum", quote="Overflow", code="Overflow"), "open"),
    ],
)
def test_a_dismissal_from_an_earlier_loop_holds_for_the_same_claim(story, dismissed, status):
    earlier = [Dismissal("REV-007", "known", dismissed)]
    story.observe(*entry.inherited(story.loop, earlier))
    assert story.finding().status == status
    assert entry.inherited(story.loop, earlier) == []


def test_the_reviewer_says_which_earlier_dismissal_a_claim_repeats():
    dismissed = claim("In other words")
    story = (
        Story().edit("A").review(claim(same_as=carried.id_of_dismissed(dismissed)), claim("Leak"))
    )
    story.observe(*entry.inherited(story.loop, [Dismissal("REV-002", "known", dismissed)]))
    assert statuses(story) == [("REV-001", "dismissed"), ("REV-002", "open")]


def test_a_dismissed_finding_is_passed_over_in_the_search_for_a_claims_finding(story):
    story.dismiss("REV-001")
    elsewhere = claim(line=80, code="other lines")
    story.edit("B").review(elsewhere)
    story.edit("C").review(elsewhere)
    story.edit("D").review(elsewhere._replace(severity=Severity.CRITICAL))
    assert statuses(story) == [("REV-001", "dismissed"), ("REV-002", "open")]


def test_a_dismissal_never_crosses_into_another_file(story):
    story.observe(*entry.inherited(story.loop, [Dismissal("REV-001", "x", claim(file="b.py"))]))
    assert story.finding().status == "open"


def test_a_claim_from_an_answer_that_is_used_again_does_not_outweigh_a_ruling():
    story = Story().edit("A")
    story.begin()
    first = story.answer(claim())
    story.close()
    story.edit("B").review(ruling("REV-001", "resolved"))
    story.loop = transitions.enter(story.loop, [first])
    assert story.finding().status == "resolved"
    story.edit("C").begin()
    story.loop = transitions.enter(story.loop, [first])
    assert story.finding().status == "open"


def test_the_reviewer_judges_what_is_open_and_not_what_it_has_just_raised(story):
    story.review(claim("Leak", line=50), claim("Deadlock", line=90))
    story.edit("B").begin()
    assert agenda.has_news_to_judge(story.loop)
    story.answer(ruling("REV-002", "resolved"), claim("Race", line=200))
    assert [each.id for each in agenda.to_judge(story.loop)] == ["REV-001", "REV-003"]


def test_with_no_edit_and_no_reply_there_is_nothing_new_to_judge(story):
    story.begin()
    assert not agenda.has_news_to_judge(story.loop)
