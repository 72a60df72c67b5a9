"""Reproductions and acceptance criteria."""

import json

import pytest

from support.answers import BUGGY, FIXED, REPRODUCTION, answer, answer_data, finding
from support.model import Fail, Say

CRITERIA = "Add a mean.\n\n## Acceptance criteria\n- [ ] It averages\n- [ ] It takes no prices\n"


@pytest.fixture
def m(quick):
    return quick


def reproduced(m):
    m.reviewer(answer(finding(reproduction=REPRODUCTION)))
    return m.first_round("--rounds", "5")


def after(m, code, step, reply="REV-001: fixed"):
    m.reviewer(step)
    m.write({"shop.py": code})
    m.round(reply)
    found = m.report()["findings"][0]
    return found["status"], found["evidence"]


@pytest.mark.parametrize(
    ("script", "evidence"),
    [("exit 42", "reproduced"), ("exit 0", "not_reproduced"), ("exit 1", "claimed")],
)
def test_the_scripts_exit_decides_the_evidence_and_clears_nothing(m, script, evidence):
    m.reviewer(answer(finding(reproduction=script)))
    m.first_round()
    assert [(f["evidence"], f["blocks"]) for f in m.report()["findings"]] == [(evidence, True)]


def test_a_script_starts_in_the_root_and_leaves_nothing(m):
    script = f"""test -f shop.py && touch "$TMPDIR/x" || exit 1
    touch pwned ~/pwned; echo > shop.py; echo "keys: [$OPENAI_API_KEY$DB_PASSWORD]"
    (: > /dev/tcp/127.0.0.1/{m.model.server_port}) || exit 42"""
    m.reviewer(answer(finding(reproduction=script)))
    m.env["DB_PASSWORD"] = "short"
    assert "| keys: []" in m.first_round()
    assert m.report()["findings"][0]["evidence"] == "reproduced"
    assert m.read("shop.py") == BUGGY and not m.has("pwned") and not m.has(m.home / "pwned")


def test_with_no_workspace_a_script_is_not_run_at_all(quick):
    m = quick
    m.stand_in("bwrap", "exit 1")
    m.reviewer(answer(finding(reproduction="touch ~/ran")))
    m.first_round()
    assert m.report()["findings"][0]["evidence"] == "claimed" and not m.has(m.home / "ran")
    assert "No reproduction script can run" in m.report()["notes"][0]


def test_claude_sees_the_script_and_its_output_and_is_asked_for_a_test(m):
    output = reproduced(m)
    assert all(
        words in output for words in ("raise SystemExit(42)", "division by zero", "a real test")
    )


def test_42_then_0_proves_the_fix_and_a_relapse_reopens_it(m):
    reproduced(m)
    assert after(m, FIXED, answer(rule={"REV-001": "resolved"})) == ("resolved", "fix_proven")
    assert after(m, BUGGY + "# again\n", answer()) == ("open", "reproduced")


@pytest.mark.sweep
@pytest.mark.parametrize("interrupted", [False, True])
def test_a_fix_that_only_satisfies_the_script_can_still_be_ruled_open(m, interrupted):
    reproduced(m)
    m.write({"shop.py": FIXED})
    if interrupted:
        m.reviewer(Fail(401))
        m.round("REV-001: fixed", code=3)
        assert "Not reviewed" in m.let_go()
        m.resume()
    assert after(m, FIXED, answer(rule={"REV-001": "open"})) == ("open", "fix_proven")
    assert "mean([]) raises ZeroDivisionError" in m.prompts[-1]
    assert m.report()["verdict"] == "changes_needed"


def test_while_the_script_exits_42_only_a_withdrawal_with_a_reason_closes_it(m):
    reproduced(m)
    assert after(m, BUGGY + "# a\n", answer(rule={"REV-001": "resolved"})) == ("open", "reproduced")
    bare = answer(earlier=[{"id": "REV-001", "status": "withdrawn", "reason": " "}])
    assert after(m, BUGGY + "# b\n", bare, "Hm.") == ("open", "reproduced")
    assert after(m, BUGGY + "# c\n", answer(rule={"REV-001": "withdrawn"}), "Hm.")[0] == "withdrawn"


def test_a_script_that_no_longer_runs_proves_nothing_and_the_reviewer_decides(m):
    reproduced(m)
    assert after(m, FIXED.replace("mean", "average"), answer(rule={"REV-001": "resolved"})) == (
        "resolved",
        "reproduced",
    )
    assert "Resolved on the reviewer's word alone: REV-001." in m.report()["risks"]


@pytest.mark.parametrize(
    ("second", "verdict", "verification"),
    [
        ({"AC-2": "met"}, "passed", "verified"),
        ({"AC-2": "unmet"}, "changes_needed", "not_verified"),
        ({}, "passed", "not_verified"),
    ],
)
def test_criteria_are_ruled_on_and_can_only_hold_a_change_back(m, second, verdict, verification):
    m.reviewer(answer(criteria={"AC-1": "met", **second}))
    m.first_round("--check", "true", task=CRITERIA)
    assert "AC-2: It takes no prices" in m.prompts[0]
    assert (m.report()["verdict"], m.report()["verification"]) == (verdict, verification)


def test_an_unmet_criterion_is_fixed_like_a_finding_and_verifies_nothing_by_itself(m):
    m.reviewer(answer(criteria={"AC-1": "met", "AC-2": "unmet"}), answer(criteria={"AC-2": "met"}))
    assert "AC-2 · unmet" in m.first_round(task=CRITERIA)
    m.write({"shop.py": FIXED})
    m.round("AC-2: fixed")
    assert "Passed (2 rounds). Not verified" in m.let_go()


def test_the_last_message_has_both_sides_of_a_disputed_criterion(m):
    unmet = answer_data(criteria={"AC-1": "unmet", "AC-2": "unmet"})
    unmet["criteria"][1]["evidence"] = "mean([]) raises."
    m.reviewer(Say(json.dumps(unmet)))
    m.first_round("--rounds", "1", task=CRITERIA)
    message = m.let_go("AC-1: agreed\nAC-2: disputed, because no caller passes none")
    assert (
        "AC-1 is unmet: It averages\n"
        "- Claude: agreed\n"
        "- Reviewer: shop.py:6\n"
        "AC-2 is unmet: It takes no prices\n"
        "- Claude: disputed, because no caller passes none\n"
        "- Reviewer: mean([]) raises.\n"
    ) in message


def test_a_dismissed_criterion_stops_blocking_and_is_never_verified(m):
    unmet = answer(criteria={"AC-1": "met", "AC-2": "unmet"})
    m.reviewer(unmet, unmet)
    m.first_round("--check", "true", task=CRITERIA)
    m.cli("dismiss", "ac-2", "dropped from the plan")
    m.write({"shop.py": FIXED})
    m.round()
    assert (m.report()["verdict"], m.report()["verification"]) == ("passed", "not_verified")
    assert "Dismissed by the person: AC-2 (dropped from the plan)." in m.report()["risks"]


def test_the_persons_latest_word_replaces_a_criterion(m):
    m.start(task=CRITERIA)
    m.write({"shop.py": FIXED})
    m.reviewer(answer(criteria={"AC-1": "met", "AC-2": "replaced"}))
    m.blocked(transcript_path=m.transcript("Actually, an empty list need not work."))
    m.runner()
    assert "need not work" in m.prompts[0] and "Passed" in m.let_go()
