"""Each way to install, with the real installers."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from support.answers import BUGGY, answer, finding
from support.machine import CHECKOUT, NPM, PLUGIN, RUNNER, STATE
from support.model import Say, bash, steps, write
from support.screen import Screen

VENV = Path(sys.executable).parent
VERSION = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"]


ADD = "npx skills add /path/to/review-loop --skill review-loop -a claude-code -y"
REMOVE = "npx skills remove review-loop -y"
SKILL = ".claude/skills/review-loop"


def as_typed(m, command):
    """One of the README's commands, in the project, with the pinned `skills`."""
    m.stand_in("npx", f'shift; exec {NPM / "skills/bin/cli.mjs"} "$@"')
    m.run("bash", "-c", command.replace("/path/to/review-loop", str(m.top / "review-loop")))


def add_skill(m, *flags):
    m.clone_of_the_product()
    as_typed(m, " ".join([ADD, *flags]))


def test_the_marketplace_and_the_plugin_are_valid(m):
    for folder in (CHECKOUT, PLUGIN):
        assert "passed" in m.run("claude", "plugin", "validate", "--strict", folder).stdout


def test_the_skill_repeats_every_hook_of_the_plugin():
    in_skill = yaml.safe_load((PLUGIN / "SKILL.md").read_text().split("---\n")[1])["hooks"]

    def flat(hooks):
        groups = ((event, group) for event, groups in hooks.items() for group in groups)
        return [
            (event, group.get("matcher"), hook)
            for event, group in groups
            for hook in group["hooks"]
        ]

    for hook in flat(json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]):
        assert hook in flat(in_skill)


@pytest.mark.sweep
@pytest.mark.parametrize("where", ["global", "project from a subfolder"])
def test_a_skills_install_starts_captures_the_task_and_reviews(m, where):
    add_skill(m, *["-g"] * (where == "global"))
    m.commit({"sub/keep": ""})
    task = 'add a "mean" $HOME `x` <b>\nsecond line'
    sub = "sub" if "subfolder" in where else ""
    runner = f"bash '{m.root}/{RUNNER[5:]}'" if sub else RUNNER
    script = [write(m.root / "sub/new.py", BUGGY), Say("Done."), bash(runner)]
    session = m.claude(f"/review-loop --rounds 2 {task}", *script, cwd=sub)
    assert "at most 2 rounds" in session.told_person and "Passed" in session.told_person
    assert f"```text\n{task}\n```" in m.prompts[0]
    assert m.git("status", "--porcelain") == "?? sub/new.py"
    assert m.report()["files"] == ["sub/new.py"]


@pytest.mark.heavy
def test_the_readmes_steps_install_use_update_and_remove_the_skill_in_one_project(m):
    add_skill(m)
    m.reviewer(answer(finding()))
    script = [write(m.root / "shop.py", BUGGY), Say("Done."), bash(RUNNER), Say("I cannot.")]
    told = m.claude("/review-loop --rounds 1 add a mean", *script).told_person
    assert m.report()["files"] == ["shop.py"] and len(m.prompts) == 1
    assert "/review-loop --init" in told and "/review-loop --dismiss REV-001 WHY" in told
    assert not re.search("/review-loop:|/cancel-review", told + m.told_claude)

    assert "is recorded" in m.claude("/review-loop --reply REV-001 it's never empty").told_person
    assert "dismissed REV-001" in m.claude("/review-loop --dismiss REV-001 no").told_person
    told = m.claude("/review-loop --on").told_person
    assert "as in a subfolder" in told and "/review-loop --off" in told

    m.write({m.top / "review-loop/plugins/review-loop/NEWS": "A later release."})
    as_typed(m, ADD)
    assert m.has(f"{SKILL}/NEWS")
    as_typed(m, REMOVE)
    assert not m.has(SKILL) and not m.has(m.home / SKILL)
    assert (
        m.git("status", "--porcelain", cwd=m.top / "review-loop") == "?? plugins/review-loop/NEWS"
    )
    readme = (CHECKOUT / "README.md").read_text()
    assert ADD in readme and REMOVE in readme


@pytest.mark.heavy
def test_the_readmes_steps_install_update_and_remove_the_skill_for_all_projects(m):
    add_skill(m, "-g")
    assert "subfolder" not in m.run(m.home / SKILL / "bin/review-loop", "on").stdout
    m.write({m.top / "review-loop/plugins/review-loop/NEWS": "A later release."})
    as_typed(m, f"{ADD} -g")
    assert m.has(m.home / SKILL / "NEWS")
    as_typed(m, f"{REMOVE} -g")
    assert not m.has(m.home / SKILL) and m.git("status", "--porcelain") == ""


def test_a_projects_skill_is_no_part_of_a_change_and_can_be_committed(quick):
    add_skill(quick)
    quick.write({"shop.py": BUGGY})
    assert quick.json("review")["files"] == ["shop.py"] and len(quick.prompts) == 1
    quick.start()
    quick.git("add", "-A")
    assert f"{SKILL}/SKILL.md" in quick.git("ls-files")
    assert quick.json("review", "--staged")["files"] == ["shop.py", "skills-lock.json"]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("flags", "cancel"), [(["-g"], "/cancel-review"), ([], "/review-loop --cancel")]
)
def test_a_skills_install_cancels_with_no_model(m, flags, cancel):
    add_skill(m, *flags)
    stream = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    claude = m.spawn("claude", "-p", *stream)
    for prompt in ("/review-loop add a mean", cancel):
        assert m.has(STATE) == (prompt == cancel)
        print(
            json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}),
            file=claude.stdin,
            flush=True,
        )
        next(line for line in claude.stdout if '"type":"result"' in line)
    assert m.report()["verdict"] == "cancelled" and not m.has(STATE)
    assert len(m.model.claude_requests) == 1


@pytest.mark.heavy
def test_where_only_the_skill_loads_a_misspelt_option_stops_claude_before_it_edits(m):
    add_skill(m)
    session = m.claude("/review-loop --round 2 add a mean", write(m.root / "new.py", BUGGY))
    assert "Did you mean --rounds?" in session.told_person
    assert not m.has("new.py") and not m.has(STATE)


@pytest.mark.heavy
def test_where_only_the_skill_loads_the_interface_can_start_and_cancel(m):
    add_skill(m)
    (m.root / "sub").mkdir()
    m.model.claude = steps(Say("What of?"))
    with Screen.of_claude(m, cwd="sub") as screen:
        screen.type("/review-loop add a mean")
        screen.wait_for("nothing has changed yet")
        screen.type("/review-loop --cancel")
        screen.wait_for("Cancelled")
    assert not m.has(STATE)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("tool", "source"),
    [
        ("uv", "git"),
        pytest.param("uv", "wheel", marks=pytest.mark.heavy),
        pytest.param("pipx", "wheel", marks=pytest.mark.heavy),
        pytest.param("pipx", "git", marks=pytest.mark.heavy),
    ],
)
def test_the_command_installs_outside_the_checkout_and_reviews(m, tool, source):
    clone, env = m.clone_of_the_product(), m.package_index_env()
    commit = m.git("rev-parse", "HEAD", cwd=clone)
    if source == "wheel":
        m.run(VENV / "uv", "build", "--wheel", "-o", m.top / "dist", cwd=clone, env=env)
    package = next((m.top / "dist").glob("*.whl")) if source == "wheel" else f"git+file://{clone}"
    install = ["uv", "tool", "install"] if tool == "uv" else ["pipx", "install"]
    m.run(VENV / install[0], *install[1:], "--python", sys.executable, package, env=env)
    shutil.rmtree(clone)
    program = m.home / ".local/bin/review-loop"
    assert m.run(program, "--version").stdout == f"review-loop {VERSION}\n"
    m.write({"shop.py": BUGGY, "json.py": "raise SystemExit('hijacked')"})
    m.reviewer(answer(finding()))
    assert "REV-001" in m.run(program, "review", code=1).stdout
    assert "# Your lens: change" in m.prompts[0]
    assert (commit.encode() in (m.root / ".git/review-loop/history.sqlite3").read_bytes()) == (
        source == "git"
    )
