"""How people really type, wait and set their machines up. The real Claude Code is the host."""

import re
import sys

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.machine import RUNNER, STATE
from support.model import Say, Tool, bash, steps, write
from support.screen import Screen
from support.scripts import edit, work_and_review

LONG_TASK = "Add a mean.\n" + "It has to round half to even.\n" * 60


@pytest.mark.heavy
def test_a_command_pasted_with_a_long_task_starts_a_loop(installed):
    m = installed
    m.model.claude = steps(*work_and_review(m))
    with Screen.of_claude(m, "--permission-mode", "acceptEdits") as screen:
        screen.paste(f"/review-loop --rounds 2 {LONG_TASK}")
        screen.wait_for("at most 2 rounds")
        screen.wait_for("Passed (1 round)")
    assert f"```text\n{LONG_TASK}```" in m.prompts[0]


@pytest.mark.heavy
def test_a_plan_is_rejected_revised_and_approved_and_the_code_is_held_to_it(installed):
    m = installed
    wrong = finding(title="There is no checkout.py", file=None, line=None, quote="")
    m.reviewer(answer(wrong), answer(rule={"REV-001": "resolved"}))

    def plan(text):
        def step(request):
            return write(re.search(r"/\S+/plans/\S+\.md", request.text)[0], text)

        return step, Tool("ExitPlanMode", {})

    script = [*plan("Call it from checkout.py."), *plan("Call it from shop.py.")]
    m.model.claude = steps(*script, *work_and_review(m))
    with Screen.of_claude(m, "--permission-mode", "plan", width=80) as screen:
        screen.type("/review-loop --rounds 1 add a mean")
        screen.wait_for("proceed?")
        shown = " ".join(screen.text().split())
        assert "the plan was reviewed, and nothing is open" in shown
        assert "Call it from shop.py." in shown and "There is no checkout.py" in m.told_claude
        screen.choose("2")
        screen.wait_for("Passed (1 round)")
    assert m.lenses == ["change", "plan", "plan"]
    assert "A plan that the person approved:\n\nCall it from shop.py." in m.prompts[-1]


@pytest.mark.heavy
def test_a_question_reaches_the_person_first_and_the_reviewer_gets_it_with_its_answer(installed):
    m = installed
    question = "What should no prices give?\n1. An error\n2. Zero"
    first = m.claude("/review-loop add a mean", edit(m, BUGGY), Say(question))
    assert "has asked you something" in first.told_person and not m.prompts
    script = [edit(m, FIXED), Say("Done."), bash(RUNNER)]
    assert "Passed" in m.claude("the second", *script, flags=["--resume", first.id]).told_person
    assert f'Asked "{question}", the person answered: the second' in m.prompts[0]


@pytest.mark.heavy
def test_a_task_that_answers_a_question_comes_with_that_question(installed):
    m = installed
    first = m.claude("What is missing here?", Say("1. A median\n2. A mean\nWhich shall I add?"))
    m.claude(
        "/review-loop Yes, do the second one", *work_and_review(m), flags=["--resume", first.id]
    )
    context, task = m.prompts[0].split("# The task that the author was given")
    assert "2. A mean" in context and "What is missing here?" in context
    assert "Yes, do the second one" in task


@pytest.mark.heavy
def test_a_background_shell_is_waited_for(installed):
    m = installed
    slow = bash("until [ -e ~/go ]; do sleep 0.1; done", run_in_background=True)
    script = [edit(m, BUGGY), slow, Say("The build is running."), edit(m, FIXED), Say("Done.")]
    m.model.claude = steps(*script, bash(RUNNER))
    with Screen.of_claude(
        m, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"
    ) as screen:
        screen.type("/review-loop add a mean")
        screen.wait_for("a background command is still running")
        m.write({m.home / "go": ""})
        screen.wait_for("Passed (1 round)")
    assert "max(" in m.prompts[0]


@pytest.mark.heavy
@pytest.mark.parametrize("starter", ["person", "agent"])
def test_one_review_can_be_started_by_either_and_needs_the_usual_approval(installed, starter):
    m = installed
    m.reviewer(answer(finding()))
    m.write({"shop.py": BUGGY})
    prompt, script = "/review-loop:review", [bash("review-loop review")]
    if starter == "agent":
        prompt, script = "Check it.", [Tool("Skill", {"skill": "review-loop:review"}), *script]
    denied = m.claude(prompt, *script, flags=["--allowedTools", "Skill"])
    assert len(denied.result["permission_denials"]) == 1 and not m.prompts
    m.claude(prompt, *script, flags=["--allowedTools", "Skill", "Bash(review-loop review:*)"])
    assert "Run `review-loop review` once" in m.told_claude
    assert "mean divides by zero" in m.told_claude and not m.has(STATE)


@pytest.mark.heavy
def test_a_check_finds_a_version_managers_tool_from_the_runner_and_from_a_hook(installed):
    m = installed
    m.write({m.home / "shims/managed-tool": "#!/bin/sh\n"})
    (m.home / "shims/managed-tool").chmod(0o755)
    m.write({m.home / ".bashrc": 'export PATH="$HOME/shims:$PATH"\n'})
    m.write({m.home / ".profile": ". ~/.bashrc\n"})
    m.settings(checks=[{"id": "test", "command": "managed-tool"}])
    m.env["SHELL"] = "/bin/bash"
    assert "passes today" in m.claude("/review-loop:init").told_person
    assert "Verified by test" in m.claude("/review-loop a mean", *work_and_review(m)).told_person


def test_a_test_script_that_would_watch_ends(quick):
    quick.first_round("--check", '[ -n "$CI" ] || sleep 600')
    assert quick.report()["verification"] == "verified"


def test_at_80_columns_no_word_is_broken_and_the_verdict_is_last(quick):
    m = quick
    problem = "Called with no prices, as the checkout of an empty basket does, it raises. " * 3
    m.reviewer(answer(finding(problem=problem)))
    m.write({"shop.py": BUGGY})
    command = '"$0" review --check "echo a long line of output, for a table; false"; echo END; cat'
    with Screen(m, "sh", "-c", command, m.program, width=80) as screen:
        screen.wait_for("END")
        lines = screen.text().splitlines()  # Lines that the terminal itself wrapped are joined.
    assert max(map(len, lines)) <= 80
    ending = "\n".join(lines).rpartition("\n\n")[2]
    assert ending.startswith("Changes needed (1 round, 1 blocking finding, 1 failing check)")


def test_the_model_of_codexs_own_configuration_is_named(m):
    m.write({m.codex_config: 'model = "the-persons-choice"\n' + m.codex_config.read_text()})
    m.first_round()
    assert "model the-persons-choice" in m.cli("show").stdout


def test_a_jj_workspace_inside_another_repository_is_its_own_project(quick):
    m = quick
    m.write({"second/.jj/repo": "../../.jj/repo", "second/shop.py": ""})
    m.root = m.root / "second"
    m.first_round()
    assert "Passed" in m.let_go() and m.report()["files"] == ["shop.py"]


def test_a_repository_whose_worktree_is_elsewhere_gets_a_message(quick):
    (quick.top / "elsewhere").mkdir()
    quick.git("config", "core.worktree", quick.top / "elsewhere")
    assert "core.worktree" in quick.refused("start", "task")


def test_on_windows_the_way_on_is_named(quick):
    m = quick
    m.start()
    as_windows = "import os, runpy, sys; os.name = 'nt'; del sys.argv[:5]; "
    as_windows += "runpy.run_path(sys.argv[0], run_name='__main__')"
    m.stand_in("python3", f'exec {sys.executable} -c "{as_windows}" "$@"')
    assert "WSL 2" in m.refused("status") and "WSL 2" in m.let_go()
