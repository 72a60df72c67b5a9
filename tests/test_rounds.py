import pytest

from support.answers import BUGGY, FIXED, START, answer, finding
from support.model import Fail

RESOLVED = answer(rule={"REV-001": "resolved"})
STILL_OPEN = answer(rule={"REV-001": "open"})


@pytest.fixture
def m(quick):
    """After a first round of up to five, with one blocker."""
    m = quick
    m.reviewer(answer(finding()))
    m.first_round("--rounds", "5")
    return m


def rereview(m, step, code=FIXED, reply="REV-001: fixed"):
    m.reviewer(step)
    m.write({"shop.py": code})
    m.round(reply, code=None)
    return m.report()["findings"]


def test_a_rereview_is_one_call_with_the_ledger_the_fix_and_the_reply(m):
    [found] = rereview(m, RESOLVED, reply="Here you go.\n- **rev 1** — Fixed with max()")
    assert (found["status"], found["disposition"]) == ("resolved", "valid")
    [_, prompt] = m.prompts
    assert all(
        words in prompt
        for words in (
            "Add a mean.",
            '"id": "REV-001"',
            "Here you go.",
            "+    return total(prices) / max(",
        )
    )
    assert "+def mean" not in prompt
    assert "Passed (2 rounds, 1 resolved)" in m.let_go()


def test_edits_after_a_pass_are_reviewed(m):
    rereview(m, RESOLVED)
    m.write({"more.py": "a = 1\n"})
    assert "round 3 of 5" in m.blocked()


def test_a_fix_that_newly_trips_triage_gets_a_first_review(m):
    m.write({"auth.py": "a = 1\n"})
    rereview(m, answer())
    assert m.lenses == ["change", "change", "rereview", "security"]
    m.write({"auth.py": "a = 2\n"})
    m.round()
    assert len(m.prompts) == 5


def test_a_dispute_with_no_edit_is_progress_once(m):
    [found] = rereview(m, STILL_OPEN, BUGGY, "REV-001: disputed, because the list is never empty")
    assert (found["status"], found["disposition"]) == ("open", "incorrect")
    message = m.let_go("REV-001: won't fix, out of scope")
    assert "because the list is never empty\n- Reviewer: It is open." in message
    assert "Needs a human" in message and "/review-loop --continue" in message
    assert m.report()["findings"][0]["disposition"] == "incorrect"


def test_a_dispute_can_be_upheld(m):
    rereview(m, answer(rule={"REV-001": "withdrawn"}), BUGGY, "REV-001: false positive")
    assert "Passed (2 rounds, 1 withdrawn)" in m.let_go()


def test_resolved_with_no_edit_anywhere_is_no_fix(m):
    [found] = rereview(m, RESOLVED, BUGGY, "REV-001: disputed")
    assert (found["status"], found["rulings"][0]["overruled"]) == ("open", "no_edit")


def test_a_finding_that_is_not_mentioned_stays_open(m):
    assert rereview(m, answer())[0]["blocks"]


def test_a_finding_that_comes_back_reworded_and_moved_keeps_its_id(m):
    again = finding(title="Empty input still crashes mean", line=16, same_as="REV-001")
    [found] = rereview(m, answer(again, rule={"REV-001": "resolved"}), "\n" * 10 + BUGGY)
    assert (found["id"], found["line"], found["blocks"]) == ("REV-001", 16, True)


def test_from_round_two_a_new_finding_blocks_only_if_the_fix_caused_it_or_it_is_critical(m):
    at = {"line": 5, "quote": "def mean(prices):", "problem": ""}
    new = [
        finding(title="Nobody documents it", **at),
        finding(title="Wrong rounding", caused_by_fix=True, **at),
        finding(title="Leaks card numbers", severity="critical", **at),
    ]
    found = rereview(m, answer(*new, rule={"REV-001": "resolved"}))
    assert [(f["id"][-1], f["blocks"]) for f in found] == [
        ("1", False),
        ("2", False),
        ("3", True),
        ("4", True),
    ]


def test_a_finding_that_survives_two_claimed_fixes_ends_the_loop(m):
    rereview(m, STILL_OPEN, BUGGY + "# one\n")
    rereview(m, STILL_OPEN, BUGGY + "# two\n")
    assert "Make no more edits" in m.runner()
    assert "survived two claimed fixes" in m.let_go()
    m.resume()
    rereview(m, STILL_OPEN, BUGGY + "# three\n")
    assert "survived two claimed fixes" in m.let_go()


def test_a_tree_that_returns_to_a_rejected_one_ends_the_loop(m):
    rereview(m, STILL_OPEN)
    m.write({"shop.py": BUGGY})
    assert "already rejected" in m.let_go()


def test_undoing_the_whole_change_is_judged_too(m):
    rereview(m, RESOLVED, START)
    assert "Nothing to review" in m.let_go()


@pytest.mark.codex
def test_a_failed_call_spends_no_round_and_hides_no_blocker(m):
    rereview(m, Fail(429, {"type": "usage_limit_reached"}), reply="REV-001: fixed by max")
    message = m.let_go()
    assert "Needs a human (1 round, 1 blocking finding)" in message and "out of quota" in message
    assert "stage rereview" in m.resume()
    m.reviewer(RESOLVED)
    assert "Round 2: 1 call (rereview)" in m.round("Ready.")
    assert "fixed by max" in m.prompts[-1]


def test_a_later_review_that_repeats_a_dismissed_finding_finds_it_dismissed(m):
    assert "Passed" in m.cli("dismiss", "rev-1", "never", "empty").stdout
    assert "1 dismissed" in m.let_go()
    assert "Dismissed by the person: never empty" in m.read(m.report()["report_file"])
    m.reviewer(answer(finding()))
    [found] = m.json("review", code=0)["findings"]
    assert found["dismissal"] == "never empty"


def test_dismiss_needs_a_known_id_and_a_reason(m):
    assert "It has: REV-001" in m.refused("dismiss", "REV-007", "why")
    assert "dismiss REV-001 WHY" in m.refused("dismiss", "REV-001")


@pytest.mark.parametrize(
    ("message", "decision"),
    [("REV-001: fixed. Awaiting your review.", "block"), ("WAITING: is 0 right?", "approve")],
)
def test_a_polite_closing_does_not_hold_back_the_rereview(m, message, decision):
    m.write({"shop.py": FIXED})
    assert m.stop(message)["decision"] == decision
