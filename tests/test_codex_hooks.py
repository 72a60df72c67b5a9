"""The loop under Codex's hooks, below the real program."""

import os
import signal

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.codex_host import Hooks
from support.gate import Gate
from support.machine import RUNNER, STATE, wait_until


@pytest.fixture
def hooks(quick):
    return Hooks(quick)


@pytest.fixture
def blocked(quick, hooks):
    quick.reviewer(answer(finding()))
    hooks.type("$review-loop:start add a mean\r\nof the prices")
    quick.write({"shop.py": BUGGY})
    reply = hooks.stop()
    assert "REV-001" in reply["reason"] and "systemMessage" not in reply
    assert not quick.has(RUNNER[5:])
    return quick


@pytest.mark.parametrize(
    "prompt",
    [
        "$review-loop add a mean",
        "$review-loop:review-loop add a mean",
        "[$review-loop:start](/a (b)/start/SKILL.md) add a mean",
        "# Context from my IDE setup:\nx\n## My request for Codex:\n$review-loop:start add a mean",
    ],
)
def test_each_way_to_name_the_start(quick, hooks, prompt):
    assert "armed" in hooks.type(prompt)["systemMessage"]
    assert quick.json("status")["task"] == "add a mean"


@pytest.mark.parametrize("prompt", ["add a mean $review-loop:start", "$review-loop:strat x"])
def test_a_command_that_is_not_taken_is_said_to_be(quick, hooks, prompt):
    assert "not taken as a command" in hooks.type(prompt)["systemMessage"]
    assert not quick.has(STATE)


def test_in_either_host_the_start_warns_of_the_authors_own_model(quick, hooks):
    assert "own model" in hooks.type("$review-loop:start --reviewer codex x")["systemMessage"]
    hooks.type("$review-loop:cancel")
    assert "own model" not in quick.start()
    assert "own model" in quick.start("--reviewer", "claude")


def test_a_misspelt_option_refuses_the_prompt(hooks):
    reply = hooks.type("$review-loop:start --round 2 x")
    assert reply["decision"] == "block" and "Did you mean --rounds?" in reply["reason"]


def test_only_the_person_dismisses_and_cancels(blocked, hooks):
    assert hooks.type("$review-loop:dismiss REV-001 fine", agent_id="sub-agent") == {}
    denied = hooks.shell("review-loop dismiss REV-001 fine")["hookSpecificOutput"]
    assert denied["permissionDecision"] == "deny"
    assert "1 blocking" in hooks.type("$review-loop:status")["stopReason"]
    assert "dismissed REV-001" in hooks.type("$review-loop:dismiss REV-001 it's fine")["stopReason"]
    assert "Cancelled" in hooks.type("$review-loop:cancel")["stopReason"]
    assert hooks.stop() == {}


def test_the_person_confirms_a_manual_check(quick, hooks):
    quick.settings(checks=[{"id": "by eye", "executor": "manual"}])
    hooks.type("$review-loop:start add a mean")
    quick.write({"shop.py": FIXED})
    hooks.stop()
    assert "Next: $review-loop:confirm by eye" in hooks.stop()["systemMessage"]
    assert "Verified by" in hooks.type("$review-loop:confirm by eye")["stopReason"]


def test_always_on_reviews_a_change_and_not_a_question(quick, hooks):
    assert "$review-loop:off ends that" in hooks.type("$review-loop:on")["stopReason"]
    assert hooks.type("what is here?") == hooks.stop("A shop.") == {}
    hooks.type("add a mean")
    quick.write({"shop.py": FIXED})
    assert "Nothing blocks" in hooks.stop()["reason"]
    assert "Passed" in hooks.stop()["systemMessage"]
    hooks.type("$review-loop:off")
    hooks.type("undo that")
    assert not quick.has(STATE) and len(quick.prompts) == 1


def test_a_silent_author_is_reminded_once_and_a_terminal_speaks_of_codex(blocked, hooks):
    assert "REV-001 still blocks" in hooks.stop()["reason"]
    assert "$review-loop:cancel ends the loop" in blocked.cli("status").stdout
    assert "Codex neither edited nor replied" in hooks.stop()["systemMessage"]
    assert "Codex neither edited nor replied" in blocked.report()["headline"]


@pytest.mark.sweep
@pytest.mark.parametrize(
    "tamper",
    [
        "rm -r .claude",
        f"echo junk > {STATE}",
        f"sed -i 's/^active: true/active: false/' {STATE}",
        f"sed -i 's/^session_id: .*/session_id: other/' {STATE}",
        f"sed -i 's/^review_id: .*/review_id: 20200101-000000-abcdef/' {STATE}",
        f"sed -i 's/add a mean/divide by zero/' {STATE}",
        f"ln -sf /dev/null {STATE}",
    ],
)
def test_a_changed_state_file_is_put_back(blocked, hooks, tamper):
    blocked.run("bash", "-c", tamper)
    reply = hooks.stop()
    assert "was put back" in reply["systemMessage"] and "REV-001 still blocks" in reply["reason"]
    assert blocked.json("status")["task"].startswith("add a mean")


def test_nothing_is_written_through_a_link_in_place_of_our_folder(blocked, hooks):
    (blocked.top / "elsewhere").mkdir()
    blocked.run("bash", "-c", "rm -r .claude; ln -s ../elsewhere .claude")
    assert "no verdict" in hooks.stop()["systemMessage"]
    assert os.listdir(blocked.top / "elsewhere") == []
    assert blocked.report()["verdict"] == "cancelled"


def test_a_planted_state_file_starts_nothing_and_is_not_continued(blocked, hooks):
    id = blocked.report()["id"]
    planted = blocked.read(STATE).replace(id, "20200101-000000-abcdef")
    hooks.type("$review-loop:cancel")
    blocked.write({STATE: planted})
    reply = hooks.stop()
    assert "counts for nothing" in reply["systemMessage"] and "decision" not in reply
    blocked.write({STATE: planted})
    assert f"continuing {id}" in hooks.type("$review-loop:start --continue")["systemMessage"]


def test_another_sessions_loop_is_not_taken_by_editing_its_state(quick):
    quick.start()
    quick.write({"shop.py": BUGGY, STATE: quick.read(STATE).replace("session-one", "ours")})
    ours = Hooks(quick, "ours")
    assert ours.stop() == {} and not quick.prompts
    ours.type("$review-loop:start --continue")
    assert "Nothing blocks" in ours.stop()["reason"]


def test_a_push_is_turned_back_until_the_stop_has_reviewed(quick, hooks):
    hooks.type("$review-loop:start add a mean")
    quick.write({"shop.py": FIXED})
    assert "Stop now" in hooks.shell("git push")["hookSpecificOutput"]["permissionDecisionReason"]
    assert "You may now run the command" in hooks.stop()["reason"]
    assert hooks.shell("git push") == {}


def test_many_long_findings_fit_what_codex_passes_on(quick, hooks):
    many = [
        finding(title=f"欠陥 {n}" * 9, problem="零で割る。" * 300, line=n) for n in range(1, 20)
    ]
    quick.reviewer(answer(*many))
    hooks.type("$review-loop:start add a mean")
    quick.write({"shop.py": BUGGY})
    reason = hooks.stop()["reason"]
    assert len(reason.encode()) < 10_000 and "REV-001" in reason and "Then stop." in reason


def test_a_hook_that_is_killed_three_times_ends_the_loop_unreviewed(quick, hooks):
    gate = Gate()
    quick.reviewer(gate, gate, gate)
    hooks.type("$review-loop:start add a mean")
    quick.write({"shop.py": BUGGY})
    for count in (1, 2, 3):
        hook = quick.spawn(*hooks.argv("stop"), start_new_session=True)
        hook.stdin.write(hooks.input("Stop"))
        hook.stdin.close()
        gate.reached(count)
        os.killpg(hook.pid, signal.SIGKILL)
        wait_until(lambda: not quick.processes())
    assert "Not reviewed. The review was interrupted three times" in hooks.stop()["systemMessage"]


@pytest.mark.outside
def test_a_round_that_outlasts_the_hook_ends_the_loop_and_can_be_continued(quick, hooks):
    quick.reviewer(Gate())
    hooks.type("$review-loop:start add a mean")
    quick.write({"shop.py": BUGGY})
    reply = hooks.stop(env={"REVIEW_LOOP_HOOK_SECONDS": "3"})
    assert "Not reviewed" in reply["systemMessage"] and "longer than" in reply["systemMessage"]
    wait_until(lambda: not quick.processes())
    hooks.type("$review-loop:start --continue")
    assert "Passed" in hooks.stop()["reason"]


def test_a_missing_reviewer_is_named_and_the_author_let_go(quick, hooks):
    hooks.type("$review-loop:start --reviewer opencode add a mean")
    quick.write({"shop.py": BUGGY})
    assert "Not reviewed" in hooks.stop()["reason"]
    assert "opencode is not installed" in hooks.stop()["systemMessage"]


def test_without_python_a_command_is_refused_and_a_stop_lets_go(blocked, hooks):
    blocked.use("python3", None)
    assert "Python 3.9" in hooks.type("$review-loop:status")["reason"]
    assert list(hooks.stop()) == ["systemMessage"]


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["stop", "prompt", "tool", "session"])
@pytest.mark.parametrize("given", ["", "[]", '{"prompt":7,"tool_input":"$review-loop push"}'])
def test_odd_input_blocks_nothing(quick, hooks, name, given):
    hooks.type("$review-loop:start add a mean")
    printed = quick.run(*hooks.argv(name), stdin=given).stdout
    assert printed.startswith("{") and "decision" not in printed.lower()
