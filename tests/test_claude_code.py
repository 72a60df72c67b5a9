"""The installed plugin in the real Claude Code, with the real Codex. The models are scripted."""

import json
import re

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.gate import Gate
from support.machine import RUNNER, STATE, wait_until
from support.model import Say, Tool, bash, steps, write
from support.screen import Screen
from support.scripts import edit, work_and_review


def test_the_whole_loop_needs_no_approval_in_the_default_mode(installed):
    m = installed
    m.reviewer(answer(finding()), answer(rule={"REV-001": "resolved"}))
    task = 'add a mean: $(touch pwned) !`touch pwned` "x" $1\n  second line'
    script = [edit(m, BUGGY), Say("Added."), bash(RUNNER)]
    script += [edit(m, FIXED), Say("REV-001: fixed"), bash(RUNNER), Say("All done.")]
    session = m.claude(f"/review-loop --check 'true' {task}", *script, mode="default")
    assert session.result["permission_denials"] == []
    assert "Passed (2 rounds, 1 resolved). Verified by" in session.told_person
    assert "mean divides by zero" in m.told_claude
    assert f"```text\n{task}\n```" in m.prompts[0] and not m.has("pwned")
    assert not m.has(STATE)


@pytest.mark.heavy
def test_the_runner_is_approved_after_a_cd_and_in_a_later_prompt(installed):
    m = installed
    (m.root / "sub").mkdir()
    first = m.claude(
        "/review-loop add a mean",
        bash("cd sub"),
        edit(m, BUGGY),
        Say("Done."),
        Say("WAITING: may I?"),
    )
    command = f"bash '{m.root}/{RUNNER[5:]}'"
    assert command in m.told_claude
    second = m.claude(
        "yes, and keep it short", bash(command), flags=["--resume", first.id], mode="default"
    )
    assert "A review loop is live in this session" in m.told_claude
    assert "Passed" in second.told_person and not second.result["permission_denials"]


@pytest.fixture(params=["", "sub"], ids=["at the root", "in a subfolder"])
def opened(request, installed):
    """Where Claude Code is opened, and the runner's command from there."""
    installed.commit({"sub/keep": ""})
    return request.param, f"bash '{installed.root}/{RUNNER[5:]}'" if request.param else RUNNER


@pytest.mark.heavy
def test_auto_mode_gets_the_exact_rule_that_it_needs(installed, opened):
    """The scripted model runs no safety check, so without the rule auto mode denies the runner."""
    m, (cwd, runner) = installed, opened
    script, rule = [Say("Done."), bash(runner)], f"Bash({runner})"
    how = {"mode": "auto", "cwd": cwd, "code": None}
    denied = m.claude("/review-loop add a mean", edit(m, BUGGY), *script, **how)
    assert denied.told_person.count(f'add "{rule}" to permissions.allow') == 2
    assert "Not reviewed" in denied.told_person
    path = m.home / ".claude/settings.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "permissions": {"allow": [rule]}}))
    allowed = m.claude("/review-loop --continue", *script, **how)
    assert "Passed" in allowed.told_person and rule not in allowed.told_person


@pytest.mark.heavy
def test_the_bash_sandbox_gets_the_exact_setting_that_it_needs(installed, opened):
    m, (cwd, runner) = installed, opened
    script, path = [Say("Done."), bash(runner)], m.root / cwd / ".claude/settings.json"
    sandbox = {"enabled": True, "failIfUnavailable": True}
    m.commit({path: json.dumps({"sandbox": sandbox})})
    refused = m.claude("/review-loop add a mean", edit(m, BUGGY), *script, cwd=cwd).told_person
    assert refused.count(f'Add "{runner}" to sandbox.excludedCommands') == 2
    assert "Not reviewed" in refused and not m.prompts
    m.commit({path: json.dumps({"sandbox": {**sandbox, "excludedCommands": [runner]}})})
    assert "Passed" in m.claude("/review-loop --continue", *script, cwd=cwd).told_person


def test_claude_cannot_write_the_review_file_or_dismiss_a_finding(installed):
    m = installed
    m.reviewer(answer(finding()))

    def report_file():
        return m.root / f"reviews/review-{m.report()['id']}.md"

    def reword(_):
        return Tool(
            "Edit", {"file_path": str(report_file()), "old_string": "· high", "new_string": "· low"}
        )

    script = [edit(m, BUGGY), Say("Done."), lambda _: write(report_file(), "passed"), bash(RUNNER)]
    script += [
        lambda _: Tool("Read", {"file_path": str(report_file())}),
        reword,
        bash("review-loop dismiss REV-001 no"),
    ]
    session = m.claude(
        "/review-loop --rounds 1 add a mean", *script, flags=["--allowedTools", "Bash"]
    )
    assert [d["tool_name"] for d in session.result["permission_denials"]] == [
        "Write",
        "Edit",
        "Bash",
    ]
    assert "Needs a human" in session.told_person


def test_the_model_cannot_start_a_loop(installed):
    installed.claude("hello", Tool("Skill", {"skill": "review-loop:review-loop", "args": "x"}))
    assert "disable-model-invocation" in installed.told_claude and not installed.has(STATE)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("/review-loop --round 2 x", "Did you mean --rounds?"),
        ("/review-loop --help", "usage: review-loop start"),
        ("/review-loop --cancel", "Cancelled"),
        ("/cancel-review", "Cancelled"),
        ("/review-loop:status", "resolve · round 1/3 · 1 blocking"),
        ("/review-loop:dismiss REV-001 it's never empty", "dismissed REV-001"),
        ("/review-loop:confirm by eye", "confirmed by eye"),
        ("/review-loop:init", "accepted the checks"),
        ("/review-loop:doctor", "codex-cli 0.177.3"),
    ],
)
def test_the_persons_commands_need_no_model(installed, prompt, words):
    m = installed
    m.settings(checks=[{"id": "by eye", "executor": "manual"}])
    m.reviewer(answer(finding()))
    m.first_round()
    assert words in m.claude(prompt).told_person
    assert not m.model.claude_requests


@pytest.mark.heavy
def test_later_instructions_reach_the_reviewer_and_claudes_opinion_does_not(installed):
    m = installed
    first = m.claude("/review-loop add a mean", Say("Of what?"))
    assert "nothing has changed yet" in first.told_person
    script = [edit(m, BUGGY), Say("It is flawless."), bash(RUNNER)]
    m.claude("of the prices, as a float", *script, flags=["--resume", first.id])
    assert "of the prices, as a float" in m.prompts[0]
    assert "flawless" not in m.prompts[0] and "Stop hook" not in m.prompts[0]


@pytest.mark.heavy
def test_an_approved_plan_is_part_of_the_task(installed):
    m = installed

    def write_plan(request):
        return write(
            re.search(r"/\S+/plans/\S+\.md", request.text)[0], "Step one: guard the division."
        )

    m.model.claude = steps(write_plan, Tool("ExitPlanMode", {}), *work_and_review(m))
    with Screen.of_claude(m, "--permission-mode", "plan") as screen:
        screen.type("/review-loop add a mean")
        screen.wait_for("proceed?")
        screen.choose("2")
        screen.wait_for("Passed")
    assert "A plan that the person approved:\n\nStep one: guard the division." in m.prompts[-1]


@pytest.mark.heavy
def test_after_compact_claude_hears_where_the_loop_stands(installed):
    m = installed
    m.reviewer(answer(finding()))
    first = m.claude("/review-loop add a mean", *work_and_review(m), Say("WAITING: is it real?"))
    m.claude("/compact", Say("<summary>A mean was added.</summary>"), flags=["--resume", first.id])
    reply = m.hook("session", session_id=first.id, source="compact")
    assert "Still open: REV-001" in reply["hookSpecificOutput"]["additionalContext"]
    m.claude("go on", Say("WAITING: well?"), flags=["--resume", first.id])
    assert "Still open: REV-001" in m.model.claude_requests[-1].text


@pytest.mark.heavy
def test_a_background_agent_defers_the_review(installed):
    m = installed
    gate, main = (
        Gate(Say("The agent is done.")),
        steps(
            edit(m, BUGGY),
            Tool("Agent", {"description": "x", "prompt": "AGENT WORK", "run_in_background": True}),
            Say("An agent is on it."),
            Say("Done."),
            bash(RUNNER),
        ),
    )
    m.model.claude = lambda request: (main if "add a mean" in request.text else gate)(request)
    with Screen.of_claude(m, "--permission-mode", "acceptEdits") as screen:
        screen.type("/review-loop add a mean")
        screen.wait_for("work is still running")
        assert not m.prompts
        gate.open()
        screen.wait_for("Passed")


@pytest.mark.heavy
def test_a_round_that_outlasts_the_bash_tool_still_finishes(installed):
    m, gate = installed, Gate()
    m.reviewer(gate)

    def run_again(request):
        assert "Run the same command again" in request.news
        wait_until(lambda: gate.waiting)
        gate.open()
        return bash(RUNNER)

    limits = {"BASH_MAX_TIMEOUT_MS": "4000", "BASH_DEFAULT_TIMEOUT_MS": "4000"}
    session = m.claude("/review-loop add a mean", *work_and_review(m), run_again, env=limits)
    assert "Passed" in session.told_person and len(m.prompts) == 1
