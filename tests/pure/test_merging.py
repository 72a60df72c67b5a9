"""What the reviewer's word that findings share a cause does, and what it never does."""

import pytest

from review_loop.core import agenda, ledger, merging
from review_loop.core.answers import Answer, Judgement, Kind
from review_loop.core.vocabulary import Status
from support.story import Story, claim


def side_by_side(story, *by_lens):
    story.begin()
    return [story.answer(*claims, lens=f"lens {n}") for n, claims in enumerate(by_lens)]


def merge(story, calls, status="open", claims=(), **same_as):
    """`same_as` reads REV_002=1, for "REV-002 is the same as REV-001"."""
    said = [
        Judgement(id.replace("_", "-"), Status(status), same_as=f"REV-{kept:03}")
        for id, kept in same_as.items()
    ]
    call = calls[0]._replace(lens=ledger.MERGE, answer=Answer("", True, False, claims, tuple(said)))
    story.observe(*merging.observations(story.loop, call, merging.candidates(story.loop, calls)))
    return [finding.id for finding in story.findings]


@pytest.fixture
def story():
    return Story().edit("A")


def test_a_merged_finding_keeps_every_wording_place_and_script_and_the_highest_severity(story):
    first, second = claim("One", "low", "first"), claim("Two", "critical", "second", file="b.py")
    assert merge(story, side_by_side(story, [first], [second]), REV_002=1) == ["REV-001"]
    found = story.finding()
    assert (found.claim.title, found.claim.file, found.claim.severity) == (
        "Two",
        "b.py",
        "critical",
    )
    assert [each.file for each in ledger.places(found)] == ["b.py", "app.py"]
    assert ledger.other_wordings(found) == ["One: "] and found.lenses == ("lens 0", "lens 1")
    story.script("first", A=0)
    story.script("second", A=42)
    assert story.finding().evidence == "reproduced"


@pytest.mark.parametrize(
    ("same_as", "left"),
    [
        ({"REV_003": 2, "REV_002": 1}, ["REV-001"]),
        ({"REV_001": 3}, ["REV-001", "REV-002"]),
        ({"REV_001": 2, "REV_002": 3, "REV_003": 1}, ["REV-001"]),
        ({"REV_002": 2, "REV_003": 9, "REV_009": 1}, ["REV-001", "REV-002", "REV-003"]),
    ],
)
def test_chains_circles_and_unknown_ids_lose_nothing(story, same_as, left):
    calls = side_by_side(story, [claim("One")], [claim("Two")], [claim("Three")])
    assert merge(story, calls, **same_as) == left
    assert sum(len(finding.sightings) for finding in story.findings) == 3


def test_the_merge_call_closes_nothing_and_raises_nothing(story):
    calls = side_by_side(story, [claim("One")], [claim("Two")])
    merge(story, calls, "withdrawn", (claim("New"),), REV_001=1, REV_002=1)
    assert story.blockers == ["REV-001"]


def test_merging_again_asks_the_same_and_changes_nothing(story):
    calls = side_by_side(story, [claim("One"), claim("Two")], [claim("Three")])
    asked = merging.candidates(story.loop, calls)
    merge(story, calls, REV_003=1)
    before = story.loop
    merge(story, calls, REV_003=1)
    assert story.loop == before and merging.candidates(story.loop, calls) == asked


@pytest.mark.parametrize("second", [[], [claim("One")]])
def test_nothing_is_asked_unless_two_calls_gave_different_findings(story, second):
    calls = side_by_side(story, [claim("One")] + [claim("Two")] * (not second), second)
    assert merging.candidates(story.loop, calls) == {}


def test_an_id_from_an_earlier_round_stays_and_a_merged_id_is_not_used_again(story):
    story.review(claim("One"), claim("Two")).edit("B")
    calls = side_by_side(story, [claim("One"), claim("Two")], [claim("Three")])
    assert merge(story, calls, REV_002=1, REV_003=1) == ["REV-001", "REV-002"]
    story.answer(claim("Four"))
    assert story.findings[-1].id == "REV-004"


@pytest.mark.parametrize(("severity", "blockers"), [("high", []), ("critical", ["REV-002"])])
def test_a_dismissal_takes_in_a_duplicate_unless_that_is_graver(story, severity, blockers):
    story.review(claim("One")).dismiss("REV-001")
    calls = side_by_side(story.edit("B"), [claim("Two", severity)], [claim("One")])
    merge(story, calls, REV_002=1)
    assert story.blockers == blockers


def test_advice_never_blocks_and_is_not_judged_again(story):
    story.review(claim(severity="critical", kind=Kind.ADVICE))
    assert (story.exemption(), story.verdict) == ("advice", "passed")
    story.edit("B").begin()
    assert not agenda.to_judge(story.loop)


def test_a_defect_that_is_merged_with_advice_is_still_a_defect_in_its_own_words(story):
    calls = side_by_side(story, [claim("Tidy", kind=Kind.ADVICE)], [claim("Crash", line=9)])
    merge(story, calls, REV_002=1)
    assert story.blockers == ["REV-001"]
    assert (story.finding().claim.title, story.finding().claim.line) == ("Crash", 9)
