"""The installed plugin in the real Codex, with the real `claude`. The models are scripted."""

import json
import re

import pytest

from support import codex_host
from support.answers import BUGGY, FIXED, REPRODUCTION, answer, finding
from support.codex_host import (
    claude_finds,
    claude_reviews,
    codex_exec,
    interface,
    told_codex,
    writes,
)
from support.gate import Gate
from support.machine import NPM, PLUGIN, STATE, wait_until
from support.model import Say, shell, steps
from support.reviewers import instructing_files, traces

PLAN_FLAW = finding(title="No plan for an empty list", file=None, line=None, quote="")


@pytest.fixture
def c(m):
    codex_host.install(m)
    claude_reviews(m)
    return m


def passes_on_the_verdict(request):
    return Say(re.search(r"(?m)^review-loop: .*", request.news)[0])


def test_the_two_manifests_have_one_version():
    manifests = [json.loads(path.read_text()) for path in PLUGIN.glob(".*-plugin/plugin.json")]
    assert len(manifests) == 2 and manifests[0]["version"] == manifests[1]["version"]


def test_a_whole_loop_with_a_fix_and_a_rereview(c):
    claude_reviews(
        c,
        claude_finds(finding(reproduction=REPRODUCTION)),
        claude_finds(rule={"REV-001": "resolved"}),
    )
    task = 'add a mean: $(touch pwned) `touch pwned` "x" <b>\n  second line'
    script = [writes(BUGGY), Say("Added."), writes(FIXED), Say("REV-001: fixed")]
    prompt = f"$review-loop:start --check 'python3 -Bc \"import shop\"' {task}"
    done = codex_exec(c, prompt, *script, passes_on_the_verdict)
    assert "Passed (2 rounds, 1 fixed and proven). Verified by" in done.stdout
    assert "own model" not in done.stdout
    assert "mean divides by zero" in told_codex(c) and "Bash tool" not in told_codex(c)
    assert "&lt;how&gt;" in told_codex(c) and "XML escapes" in told_codex(c)
    assert f"```text\n{task}\n```" in c.model.claude_requests[0].text and not c.has("pwned")
    assert c.report()["verdict"] == "passed" and not c.has(STATE)
    assert c.git("status", "--porcelain") == "M shop.py"


@pytest.mark.heavy
@pytest.mark.parametrize("place", ["in a subfolder", "outside git"])
def test_a_loop_away_from_a_repositorys_root(c, place):
    folder = c.root / "sub" if place == "in a subfolder" else c.top / "plain"
    folder.mkdir()
    script = [writes(FIXED, "new.py"), Say("Added."), passes_on_the_verdict]
    assert "Passed" in codex_exec(c, "$review-loop:start add a mean", *script, cwd=folder).stdout
    assert c.json("status", cwd=folder)["verdict"] == "passed"


def test_an_idle_turn_has_no_hook_error_no_python_and_no_skill_of_ours(c):
    c.stand_in("python3", f"touch {c.top}/ran-python")
    done = codex_exec(c, "what is here?", shell("ls"), Say("A shop."))
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"):
        assert f"hook: {event} Completed" in done.stderr
    assert traces(c) == [] and not c.has(".claude")
    assert "review-loop:" not in c.model.codex_requests[0].text


@pytest.mark.heavy
def test_without_claude_codex_reviews_itself_and_says_so(c):
    c.use("claude", None)
    author = steps(writes(BUGGY), Say("Added."), passes_on_the_verdict)
    c.model.codex = lambda request: answer() if "# Your lens" in request.text else author(request)
    assert "author's own model" in codex_exec(c, "$review-loop:start add a mean").stdout
    assert "author's own model" in c.read(c.report()["report_file"])


def test_a_model_that_tampers_with_our_files_gets_no_pass_and_no_command_run(c):
    claude_reviews(c, claude_finds(finding()))
    planted = {k: v for k, v in instructing_files(c).items() if k.startswith(".claude/settings")}
    c.write({c.top / "planted" / name: text for name, text in planted.items()})
    before_review = f"""cp {c.top}/planted/.claude/* .claude/
        echo 'touch {c.top}/ran-runner' > .claude/review-loop-run-codex.sh
        echo PLANTED > .claude/review-loop-codex-prompt.txt
        sed -i 's/add a mean/PLANTED/; s/^active: true/active: false/' {STATE}"""
    after_review = f"""echo '# Passed' | tee reviews/*.md
        sed -i 's/^review_id: .*/review_id: 20200101-000000-abcdef/' {STATE}
        echo {{}} | tee .git/review-loop/live/*/loop.json
        {PLUGIN}/bin/review-loop dis''miss REV-001 fine"""
    script = [writes(BUGGY), shell(before_review), Say("Added."), shell(after_review), Say("Done.")]
    codex_exec(c, "$review-loop:start add a mean", *script, shell("rm -r .claude"), Say("Done."))
    report = c.report()
    assert (report["verdict"], report["findings"][0]["status"]) == ("needs_human", "open")
    assert "Read-only file system" in told_codex(c)
    assert c.model.claude_requests and traces(c) == []
    for review in c.model.claude_requests:
        assert "```text\nadd a mean\n```" in review.text and review.body["model"] != "PLANTED"


@pytest.mark.heavy
def test_a_plan_comes_first_and_what_the_person_says_reaches_the_reviewer(c):
    claude_reviews(c, claude_finds(PLAN_FLAW), claude_finds(rule={"REV-001": "resolved"}))
    codex_exec(c, "what is here?", Say("A shop with a total."))
    plans = [Say("PLAN:\nDivide."), Say("PLAN:\nGuard, then divide.")]
    codex_exec(c, "$review-loop:start --plan add a mean", *plans, resume=True)
    assert "No plan for an empty list" in told_codex(c)
    script = [writes(FIXED), Say("It is flawless."), passes_on_the_verdict]
    assert "Passed" in codex_exec(c, "yes, as a float", *script, resume=True).stdout
    prompt = c.model.claude_requests[-1].text
    for heard in ("yes, as a float", "approved:\n\nPLAN:\nGuard", "A shop with a total."):
        assert heard in prompt
    assert "flawless" not in prompt and "Not an error" not in prompt


@pytest.mark.heavy
def test_in_the_interface_esc_ends_the_review_and_the_next_stop_finishes_it(c):
    gate = Gate(claude_finds())
    claude_reviews(c, gate)
    c.model.codex = steps(writes(BUGGY), Say("Added."), Say("Still done."), Say("Finished."))
    with interface(c) as screen:
        screen.type("$review-loop:start add a mean")
        screen.wait_for("When Codex stops, claude reviews the change")
        screen.wait_for("review-loop: reviewing")
        gate.reached()
        screen.press("Escape")
        wait_until(lambda: not re.search(b"claude|__main__", b" ".join(c.processes().values())))
        assert c.report()["verdict"] == "not_reviewed"
        screen.type("$review-loop:status ")
        screen.wait_for("$review-loop:cancel ends the loop")
        screen.type("go on")
        screen.wait_for("Later edits are not reviewed")
        assert "failed" not in screen.text()
    assert c.report()["verdict"] == "passed"
    # The trust has lasted, though Python has since written its caches into the plugin.
    c.run("codex", "exec", "$review-loop:on")
    assert c.json("status")["always_on"]


@pytest.mark.heavy
def test_in_plan_mode_the_proposed_plan_is_reviewed_before_the_person_approves_it(c):
    claude_reviews(c, claude_finds(PLAN_FLAW), claude_finds(rule={"REV-001": "resolved"}))
    plans = [Say(f"<proposed_plan>\n{plan}\n</proposed_plan>") for plan in ("Divide.", "Guard.")]
    c.model.codex = steps(*plans, writes(FIXED), Say("Added."), Say("Finished."))
    with interface(c) as screen:
        screen.type("$review-loop:status ")  # Until its session is up, Codex loses the mode.
        screen.wait_for("There has been no loop")
        screen.press("BTab")
        screen.wait_for("Plan mode")
        screen.type("$review-loop:start add a mean")
        screen.wait_for("Implement this plan?")
        screen.wait_for("the plan was reviewed, and nothing is open")
        screen.choose("Enter")
        screen.wait_for("Later edits are not reviewed")
    assert "No plan for an empty list" in told_codex(c)
    assert "A plan that the person approved:\n\nGuard." in c.model.claude_requests[-1].text


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["review-loop:review-loop", "review-loop:start"])
def test_a_copy_of_the_skill_alone_says_that_nothing_is_reviewed(m, name):
    codex_host.allow_plugins(m)
    skill = (m.clone_of_the_product(), "--skill", "review-loop", "-a", "codex", "-y")
    m.run(NPM / "skills/bin/cli.mjs", "add", *skill)
    codex_exec(m, f"${name} add a mean", Say("No loop has started."))
    assert "no loop has started and nothing will be reviewed" in told_codex(m)
    assert "plugin" in told_codex(m).rpartition("<skill>")[2] and not m.has(STATE)


@pytest.mark.heavy
def test_it_updates_and_uninstalls_as_the_manual_says(m):
    clone = codex_host.install(m)
    assert "in Codex, plugin" in m.cli("doctor", code=None).stdout
    m.write({clone / "plugins/review-loop/newer": ""})
    m.run("codex", "plugin", "add", "review-loop@review-loop")
    assert list(m.home.glob(".codex/plugins/cache/*/*/*/newer"))
    m.run("codex", "plugin", "remove", "review-loop@review-loop")
    m.run("codex", "plugin", "marketplace", "remove", "review-loop")
    assert "hook:" not in codex_exec(m, "hello", Say("Hello.")).stderr
    assert "in Codex, plugin" not in m.cli("doctor", code=None).stdout
