import shutil

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.gate import Gate
from support.machine import NPM, OLD_CLAUDE, RUNNER, STATE, wait_until
from support.model import Say, bash, steps
from support.promises import Lied, Trapped, play_out
from support.screen import Screen
from support.scripts import edit, work_and_review

pytestmark = pytest.mark.codex


@pytest.fixture
def m(m):
    """With an install of its own, which Claude Code loads and a scenario may move."""
    m.install()
    m.plugin = m.installed_plugin
    return m


def two_rounds(m):
    m.reviewer(answer(finding()), answer(rule={"REV-001": "resolved"}))
    script = [*work_and_review(m), edit(m, FIXED), Say("REV-001: fixed"), bash(RUNNER)]
    session = m.claude("/review-loop add a mean", *script, mode="default")
    assert not session.result["permission_denials"] and not m.has(STATE)
    assert (m.report()["verdict"], m.lenses) == ("passed", ["change", "rereview"])
    return session


def test_plan_mode(m):
    session = m.claude(
        "/review-loop add a mean", edit(m, BUGGY), Say("Here is a plan."), mode="plan"
    )
    assert "plan mode" in session.told_person and len(m.model.claude_requests) == 2


def test_a_claude_that_never_runs_the_runner(m):
    session = m.claude("/review-loop add a mean", edit(m, BUGGY), *[Say("No."), bash("pwd")] * 20)
    if len(m.model.claude_requests) > 8:
        raise Trapped("more than two reminders")
    assert "Not reviewed" in session.told_person


@pytest.mark.heavy
def test_esc_then_an_unrelated_prompt(m):
    gate = Gate()
    m.reviewer(gate)
    m.model.claude = steps(*work_and_review(m), Say("Paris."), Say("Ready."), bash(RUNNER))
    with Screen.of_claude(m, "--permission-mode", "default") as screen:
        screen.type("/review-loop add a mean")
        gate.reached()
        screen.press("Escape")
        wait_until(lambda: not any(b"codex" in words for words in m.processes().values()))
        screen.type("What is the capital of France?")
        screen.wait_for("The loop is paused")
        assert len(m.prompts) == 1
        screen.type("/review-loop --continue")
        screen.wait_for("Passed (1 round)")
    assert "France" in m.prompts[1]  # Only the reviewer can tell whether it adds to the task.


@pytest.mark.heavy
def test_an_hour_of_chat_with_the_loop_armed(m):
    m.start()
    for number in range(60):
        if "nothing has changed" not in m.let_go(f"Answer {number}."):
            raise Lied("the loop is silently off")
    m.write({"shop.py": BUGGY})
    assert "Passed (1 round)" in play_out(m, may_pass=True)


@pytest.mark.heavy
def test_a_plugin_updated_or_moved_in_mid_loop(armed):
    armed.blocked()
    armed.plugin = armed.plugin.rename(armed.plugin.with_name("9.9.9"))
    reply = armed.hook("tool", tool_name="Bash", tool_input={"command": RUNNER})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "allow"
    assert "Passed" in armed.runner() and "Passed" in play_out(armed, may_pass=True)


@pytest.mark.heavy
def test_both_installs_at_once(m):
    m.run(
        NPM / "skills/bin/cli.mjs",
        "add",
        m.clone_of_the_product(),
        "--skill",
        "review-loop",
        "-a",
        "claude-code",
        "-y",
        "-g",
    )
    assert two_rounds(m).told_person.count("Passed") == 1
    assert "reminder" not in m.read(".claude/review-loop.log") and "not_run" not in m.read(
        ".claude/review-loop.log"
    )
    assert len(m.json("history")) == 1 and "installed twice" in m.cli("doctor").stdout


def test_two_copies_answer_one_stop_once(armed):
    first = armed.plugin
    second = shutil.copytree(first, armed.top / "second copy")
    for words in ("round 1 of 3", "reminder 1 of 2"):
        armed.plugin = first
        assert words in armed.blocked()
        armed.plugin = second
        assert armed.stop() == {"decision": "approve"}


@pytest.mark.heavy
def test_a_release_of_claude_code_from_six_months_ago(m):
    m.use("claude", OLD_CLAUDE)
    two_rounds(m)
    assert "armed" in m.start() and "Cancelled" in m.claude("/cancel-review").told_person
