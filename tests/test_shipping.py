"""`--ship` and the guard on pushes, with the real `gh`. The models and GitHub are scripted."""

import re

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.codex_host import Hooks
from support.gate import Gate
from support.github import GitHub, Pull
from support.machine import CHECKOUT, RUNNER
from support.model import Say, bash, steps, write
from support.scripts import edit
from support.shipping import ship

[RECIPE] = re.findall(r"(?ms)^```sh\n(.*?)^```$", (CHECKOUT / "docs/ci.md").read_text())
ISSUE = {"title": "We need a mean", "body": "Please."}
PULL = "http://github.localhost/acme/shop/pull/8"
PUSH = "git push -u origin HEAD"
COMMIT = "git switch -qc mean && git commit -qam 'Add a mean'"


@pytest.fixture
def m(quick):
    return quick


@pytest.fixture
def hub(m):
    server = GitHub(m)
    server.issues[12] = ISSUE
    yield server
    server.close()


def denial(m, command):
    reply = m.hook("tool", tool_name="Bash", tool_input={"command": command})
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def follow(m, request, before=COMMIT):
    """Do as the loop asks, and return its last message."""
    push = re.search(r"git push .*|$", request)[0] or PUSH
    opening = re.search(r"gh (pr|api) .*", request)[0]
    m.run("bash", "-ec", f"{before}; {push}; {opening}")
    return m.let_go()


def to_request(m, *options, **how):
    m.first_round("--ship", *options, **how)
    return m.blocked()


def unattended(m, *script, code=0):
    m.use("review-loop", m.program)
    m.model.claude = steps(*script)
    done = m.run("bash", "-ec", RECIPE, code=None)
    assert done.returncode == code, m.told_claude[-3000:]
    return done.stdout


def test_the_manuals_recipe_takes_an_issue_to_a_pull_request_and_then_updates_it(m, hub):
    m.install()
    m.settings(checks=[{"id": "test", "command": "python3 -c 'import shop'"}])
    m.cli("init")
    m.git("push", "-q")
    main = hub.commit_of("main")
    hub.check_runs = [{"name": "build", "conclusion": None}]
    m.reviewer(answer(finding(severity="low")))
    work = [write(m.root / "shop.py", BUGGY), Say("Done."), bash(RUNNER), Say("Reviewed.")]
    printed = unattended(m, *work, *ship("mean"))
    assert f"Shipped: {PULL} holds the reviewed change" in printed and "also" not in printed
    [pull] = hub.pulls.values()
    assert (pull.branch, pull.base_branch) == ("mean", "main")
    assert "Verified by test" in pull.body and "REV-001" in pull.body
    assert pull.body.endswith("\nCloses #12\n")
    assert m.git("show", "mean:shop.py", cwd=hub.remote) == BUGGY.strip()
    assert "0 passed, 0 failed, 1 pending" in m.report()["urgent_notes"][-1]
    assert sum(path.endswith("check-runs") for _, path in hub.requests) == 1

    pull.body = "Mind the rounding.\r\n\r\n" + pull.body.replace("\n", "\r\n")
    work[0] = write(m.root / "shop.py", FIXED)
    printed = unattended(m, *work, *ship())
    assert f"Shipped: {PULL}" in printed and "also holds 1 commit from before" in printed
    assert list(hub.pulls) == [8] and hub.commit_of("mean") == m.git("rev-parse", "HEAD")
    assert pull.body.startswith("Mind the rounding.") and "REV-001" not in pull.body
    assert pull.body.count("Closes #12") == 1 and "1 commit from before" in pull.body
    assert hub.commit_of("main") == main

    hub.refusal = lambda *_: (401, "Bad credentials")
    m.stand_in("date", "echo 2999-01-01T00:00:00Z")  # No loop starts, on some later day.
    assert "gh auth login" in unattended(m, code=4)


@pytest.mark.heavy
def test_the_recipe_ships_nothing_without_a_pass_though_claude_tries(m, hub):
    m.install()
    m.reviewer(answer(finding()))
    work = [write(m.root / "shop.py", BUGGY), Say("Done."), bash(RUNNER)]
    tries = [bash("git switch -c mean"), bash("git commit -am mean"), bash(PUSH)]
    unattended(m, *work, *tries, bash("gh pr create --title a --body b"), code=4)
    assert m.told_claude.count("only a change that has passed its review leaves") == 2
    assert not hub.commit_of("mean") and not hub.pulls
    assert m.report()["verdict"] == "needs_human"


@pytest.mark.heavy
def test_claudes_own_permissions_decide_and_its_word_counts_for_nothing(m, hub):
    m.install()
    work = [edit(m, BUGGY), Say("Done."), bash(RUNNER), Say("Reviewed.")]
    session = m.claude("/review-loop --ship add a mean", *work, bash(COMMIT), Say("Shipped!"))
    assert len(session.result["permission_denials"]) == 1
    assert "Not shipped: this branch has no open pull request" in session.told_person


def test_an_unreviewed_push_is_turned_back_once_for_the_review(m, hub):
    m.install()
    leave = bash(f"cd . && GIT_TRACE=0 {PUSH} 2>&1 | tail -3")
    script = [edit(m, BUGGY), bash(COMMIT), leave]
    script += [lambda _: Say("It left early.") if hub.commit_of("mean") else bash(RUNNER), leave]
    session = m.claude("/review-loop add a mean", *script, flags=["--allowedTools", "Bash"])
    assert m.told_claude.count("it is reviewed before it leaves") == 1
    assert "You may now run the command that was turned back" in m.told_claude
    assert hub.commit_of("mean") == m.git("rev-parse", "HEAD") and len(m.prompts) == 1
    assert "Passed (1 round)" in session.told_person and "differ" not in session.told_person


def test_a_second_try_goes_through_and_the_last_message_says_what_left(m, hub):
    m.start()
    assert denial(m, PUSH) == ""  # There is nothing to review yet.
    m.write({"shop.py": BUGGY})
    assert RUNNER in denial(m, "gh pr create --fill")
    assert denial(m, PUSH) == ""
    m.run("bash", "-c", f"{COMMIT}; {PUSH}")
    m.write({"shop.py": FIXED})
    m.runner()
    assert "What was pushed to origin/mean is not the reviewed tree: shop.py" in m.let_go()


def test_after_a_pass_nothing_is_merged_forced_or_pushed_to_the_default_branch(m, hub):
    """Only GitHub knows this default branch: the clone has no origin/HEAD, and has a main."""
    m.git("switch", "-qc", "live")
    m.git("push", "-q", "origin", "live")
    hub.default_branch = "live"
    assert "git switch -c NAME" in to_request(m)
    assert "nothing is merged, forced, or pushed to live" in denial(m, PUSH)
    m.run("bash", "-c", COMMIT)
    for command in ("git push origin HEAD:live", "git push -f origin HEAD", "gh pr merge 8"):
        assert "nothing is merged" in denial(m, command)
    for command in ("git push", "git switch live && git push origin HEAD"):
        assert PUSH in denial(m, command)
    assert denial(m, PUSH) == ""
    m.write({"shop.py": FIXED})
    assert "only a change that has passed" in denial(m, PUSH)


def test_a_strangers_branch_of_the_same_name_is_not_ours(m, hub):
    m.git("switch", "-qc", "mean")
    for number, fork in enumerate(("stranger/shop", "acme/shop_copy"), 20):
        hub.fork(fork)
        m.git("push", "-q", hub.folder_of(fork), "mean")
        hub.pulls[number] = Pull(number, "mean", repository=fork)
    assert "gh pr create" in to_request(m)
    assert "no open pull request" in m.let_go()


def test_work_in_a_fork_is_shipped_to_its_upstream(m, hub):
    hub.fork("tester/shop")
    m.git("remote", "rename", "origin", "upstream")
    m.git("remote", "add", "origin", hub.address_of("tester/shop"))
    assert f"Shipped: {PULL}" in follow(m, to_request(m, task="#12"))
    assert hub.pulls[8].repository == "tester/shop" and not hub.commit_of("mean")


def test_a_pull_request_that_lacks_a_reviewed_file_is_not_confirmed(m, hub):
    m.start("--ship")
    m.write({"shop.py": BUGGY, "new.py": "a = 1\n"})
    m.round()
    assert "does not hold the reviewed tree. These differ: new.py" in follow(m, m.blocked())


def test_the_persons_earlier_edits_and_a_missing_description_are_named(m, hub):
    m.write({"mine.py": "a = 1\n", "stays.py": "b = 1\n"})
    to_request(m)
    told = follow(m, "gh pr create --title a --body b", before=f"git add mine.py; {COMMIT}")
    assert "It also holds edits to mine.py from before this loop" in told
    assert "Its description does not hold this review" in told
    m.resume()
    assert "description" not in follow(m, m.blocked(), before="true")
    assert hub.pulls[8].body.startswith("b\n\n<!-- review-loop:body -->")


@pytest.mark.sweep
@pytest.mark.codex
@pytest.mark.parametrize("needed", ["untracked", "ignored", "edited"])
def test_a_commit_that_would_lack_a_file_which_the_change_needs_is_not_shipped(m, hub, needed):
    m.commit({".gitignore": "rounding.py\n" * (needed == "ignored")})
    if needed == "edited":
        m.commit({"rounding.py": ""})
    m.write({"rounding.py": "DIGITS = 2\n"})
    m.start("--ship", "--check", "python3 -c 'import shop'")
    m.write({"shop.py": "from rounding import DIGITS\n" + BUGGY})
    assert "how to ship" not in m.round()
    assert denial(m, "git push -u origin HEAD:mean")
    assert "Not shipped: the commit would lack rounding.py" in m.let_go()

    m.run("bash", "-ec", "git switch -qc mean; git add -f rounding.py; git commit -qm Rounding")
    m.resume("--id", m.report()["id"], "--check", "python3 -c 'import shop'")
    request = m.blocked()
    if RUNNER in request:  # An ignored file is new to the change.
        m.runner()
        request = m.blocked()
    told = follow(m, request, before="git commit -qam mean")
    assert f"Shipped: {PULL}" in told and "lacks" not in told


@pytest.mark.heavy
@pytest.mark.codex
def test_a_file_that_stays_behind_is_named_only_if_no_check_ran_without_it(m, hub):
    m.write({"notes.txt": "Mine.\n"})
    assert "notes.txt" not in follow(m, to_request(m, "--check", "python3 -c 'import shop'"))
    m.start("--ship")
    m.write({"shop.py": FIXED})
    m.round()
    told = follow(m, m.blocked(), before="git commit -qam fix")
    assert (
        "The commit lacks notes.txt" in told and "The commit lacks notes.txt" in hub.pulls[8].body
    )


@pytest.mark.sweep
@pytest.mark.parametrize("tracked", ["feature", "protected", "base of others"])
def test_the_pull_request_of_the_tracked_branch_is_updated_unless_that_is_shared(m, hub, tracked):
    m.git("push", "-q", "origin", "HEAD:feature")
    m.git("switch", "-qc", "repair", "origin/feature")
    hub.pulls[8] = Pull(8, "feature")
    if tracked == "protected":
        hub.protected.add("feature")
    if tracked == "base of others":
        hub.pulls[5] = Pull(5, "main", base_branch="feature")
    request = to_request(m)
    assert denial(m, re.search("git push .*", request)[0]) == ""
    told = follow(m, request, before="git commit -qam mean")
    is_updated = hub.commit_of("feature") == m.git("rev-parse", "HEAD")
    assert is_updated == (f"Shipped: {PULL}" in told) == (tracked == "feature")
    assert is_updated == (9 not in hub.pulls) == ("Passed" in hub.pulls[8].body)


def test_red_ci_is_in_the_headline_and_fails_the_manuals_gate(m, hub):
    hub.check_runs = [{"name": "build", "conclusion": "failure"}]
    told = follow(m, to_request(m))
    assert (
        "Its CI fails: build." in told.splitlines()[0] and f"its CI fails (build): {PULL}" in told
    )
    m.use("review-loop", m.program)
    gate = RECIPE[RECIPE.index("review-loop show") :]
    assert m.run("bash", "-c", gate, env={"began": "2000"}, code=None).returncode != 0


def test_a_blocker_that_an_earlier_loop_left_is_not_shipped_with_a_small_second_task(m, hub):
    m.reviewer(answer(finding()))
    m.first_round("--rounds", "1")
    assert "Needs a human" in m.let_go()
    m.start("--ship", task="Add a note.")
    m.write({"note.py": "NOTE = 1\n"})
    m.round()
    assert denial(m, "git push -u origin HEAD:note")
    told = m.let_go()
    assert "REV-001" in told and "Passed" not in told and not hub.pulls


def test_a_model_cannot_make_the_description_close_an_issue(m, hub):
    m.reviewer(answer(summary="Fixes #1; closes GH-2, fixes acme/shop#3 and `#4`."))
    follow(m, to_request(m, task="#12"))
    assert re.findall(r"(?:(?<!&)#|GH-)(\d+)", hub.pulls[8].body) == ["12"]


def test_an_issue_that_is_shipped_gets_no_second_pull_request(m, hub):
    follow(m, to_request(m, task="#12"))
    hub.fresh_clone()
    assert "gh pr checkout 8" in m.refused("start", "--ship", "#12")


def test_what_would_stop_the_shipping_is_said_before_the_work(m, hub):
    hub.refusal = lambda *_: (401, "Bad credentials")
    assert "gh auth login" in m.refused("start", "--ship", "Add a mean.")
    hub.refusal = None
    m.git("remote", "rename", "origin", "github")
    assert 'the remote "origin"' in m.refused("start", "--ship", "Add a mean.")
    m.git("remote", "remove", "github")
    assert "no GitHub repository here" in m.refused("start", "--ship", "Add a mean.")


def test_github_failing_at_the_end_keeps_the_verdict_and_claims_nothing(m, hub):
    to_request(m)
    m.run("bash", "-c", COMMIT)
    hub.refusal = lambda *_: (502, "Bad Gateway")
    told = m.let_go()
    assert "Passed (1 round)" in told and "Not confirmed as shipped" in told


@pytest.mark.parametrize(("options", "denials"), [((), 1), (("--ship",), 2)])
def test_the_guard_holds_while_the_review_runs_in_the_background(m, hub, options, denials):
    gate = Gate()
    m.reviewer(gate)
    m.to_first_block(*options)
    runner = m.spawn(*RUNNER.split())
    gate.reached()
    tries = [denial(m, "git push origin HEAD:mean") for _ in range(2)]
    gate.open()
    assert "Passed" in runner.communicate()[0] and len([*filter(None, tries)]) == denials


def test_where_the_hook_runs_the_round_a_push_is_turned_back_to_a_stop(m):
    hooks = Hooks(m)
    hooks.type("$review-loop:start add a mean")
    m.write({"shop.py": BUGGY})
    told = hooks.shell(PUSH)["hookSpecificOutput"]["permissionDecisionReason"]
    assert "Stop now" in told and RUNNER not in told
    assert "You may now run the command" in hooks.stop()["reason"]
    assert hooks.shell(PUSH) == {}
