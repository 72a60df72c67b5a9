"""A plan is reviewed before the person is asked to approve it."""

import pytest

from support.answers import BUGGY, answer, answer_data, finding, say
from support.model import Fail

PLAN = "Add mean(prices), and call it from checkout.py."
FALSE_BELIEF = finding(
    title="There is no checkout.py",
    problem="The caller is cart.py.",
    file=None,
    line=None,
    quote="",
)
STILL_OPEN = answer(rule={"REV-001": "open"})


@pytest.fixture
def m(quick):
    return quick


def present(m, plan=PLAN):
    reply = m.hook("plan", tool_name="ExitPlanMode", tool_input={"plan": plan})
    decided = reply.get("hookSpecificOutput", {})
    reason = decided.get("permissionDecisionReason", "")
    return (reason, "") if decided.get("permissionDecision") == "deny" else ("", reason)


def test_a_plan_goes_back_twice_at_most_and_then_shows_what_is_open(m):
    m.reviewer(answer(FALSE_BELIEF), STILL_OPEN, STILL_OPEN)
    m.start("--rounds", "1")
    for version in ("", " Really."):
        assert "The caller is cart.py." in present(m, PLAN + version)[0]
    denial, told = present(m, PLAN + " Truly.")
    assert not denial and "1 finding still open:\nREV-001 (high): There is no checkout.py" in told
    assert m.lenses == ["plan"] * 3 and "Add a mean." in m.prompts[0] and PLAN in m.prompts[0]
    assert m.report()["verdict"] == "nothing_to_review"
    m.write({"shop.py": BUGGY})
    assert m.json("status")["verdict"] == "not_reviewed"
    assert "round 1 of 1" in m.blocked()


def test_the_same_plan_again_costs_no_call(m):
    m.reviewer(answer(FALSE_BELIEF))
    m.start()
    assert [bool(present(m)[0]) for _ in range(3)] == [True, True, False]
    assert len(m.prompts) == 1


def test_a_minor_finding_is_shown_and_sends_nothing_back(m):
    m.reviewer(answer({**FALSE_BELIEF, "severity": "medium"}))
    m.start()
    denial, told = present(m)
    assert not denial and "REV-001 (medium)" in told


def test_a_failure_lets_the_plan_through_and_says_so(m):
    m.reviewer(Fail(500))
    m.start()
    denial, told = present(m)
    assert not denial and "the plan was not reviewed" in told


def test_with_no_loop_or_with_the_setting_off_no_plan_is_reviewed(m):
    assert present(m) == ("", "")
    m.settings(review_plans=False)
    m.start()
    assert present(m) == ("", "") and not m.prompts


def test_under_always_on_a_plan_is_reviewed(m):
    m.cli("on")
    m.hook("prompt", prompt="Add a mean.")
    assert "nothing is open" in present(m)[1]


def test_start_plan_takes_the_closing_message_and_its_promises_become_criteria(m):
    promise = {"id": "new", "text": "cart.py calls mean", "state": "unmet", "evidence": "No call."}
    m.reviewer(
        answer(FALSE_BELIEF),
        answer(rule={"REV-001": "resolved"}),
        say({**answer_data(), "criteria": [promise]}),
    )
    reply = m.hook("command", command_name="review-loop", command_args="--plan Add a mean.")
    assert "wants a plan first" in reply["hookSpecificOutput"]["additionalContext"]
    assert "There is no checkout.py" in m.blocked(f"PLAN:\n{PLAN}")
    assert "Reply to approve" in m.let_go("PLAN:\nAdd mean, and call it from cart.py.")
    m.write({"shop.py": BUGGY})
    m.blocked(transcript_path=m.transcript("Go ahead."))
    m.runner()
    assert "approved:\n\nPLAN:\nAdd mean, and call it from cart.py." in m.prompts[2]
    assert [(c["id"], c["blocks"]) for c in m.report()["criteria"]] == [("AC-1", True)]


def test_a_document_is_reviewed_with_the_exit_codes_of_review(m):
    m.reviewer(answer(FALSE_BELIEF), answer(rule={"REV-001": "resolved"}), Fail(500))
    for code, text in ((1, PLAN), (0, PLAN + " Or cart.py."), (3, "Something else.")):
        m.write({"plan.md": text})
        report = m.json("review", "--plan", "plan.md", "--task", "Add a mean.", code=code)
        assert [found["id"] for found in report["findings"]] == ["REV-001"]
        assert "says nothing of any code" in " ".join([report["headline"], *report["details"]])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_document_reads_the_same_however_it_was_saved(m, encoding):
    for saved in ("Étape 1\nÉtape 2\n".encode(), "Étape 1\r\nÉtape 2\r\n".encode(encoding)):
        m.write({m.top / "plan.md": saved})
        assert m.json("review", "--plan", m.top / "plan.md", code=0)["plan"]["reviewed"]
    assert len(m.prompts) == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "no file"), (" \n", "no text"), ("x" * 300_000, "256 KB")],
    ids=["missing", "empty", "huge"],
)
def test_a_document_that_cannot_be_a_plan_is_refused(m, content, words):
    if content:
        m.write({"plan.md": content})
    assert words in m.refused("review", "--plan", "plan.md") and not m.prompts
