"""A pull, a rebase or a merge moves the starting point, and the loop reviews its own work."""

import time

import pytest

from support.answers import BUGGY, FIXED, START, answer, finding
from support.team import teammate_pushes, with_remote

THEIRS = {"theirs.py": "THEIRS = 1\n"}


@pytest.fixture
def m(quick):
    with_remote(quick)
    return quick


@pytest.mark.sweep
@pytest.mark.parametrize(
    "commands",
    [
        "git pull -q --ff-only",
        "git stash -q && git pull -q && git stash pop -q",
        "git commit -qam mine && git pull -q --rebase",
        "git commit -qam mine && git pull -q --no-rebase --no-edit",
        "git switch -qc mean && git commit -qam mine && git fetch -q && git rebase -q origin/main",
        "git switch -qc mean && git commit -qam mine && git fetch -q && git merge -q origin/main",
        "git fetch -q && git switch -qc mean origin/main",
    ],
)
def test_a_teammates_commit_is_no_part_of_the_change(m, commands):
    m.write({"notes.txt": "dirty before the loop\n"})
    m.start()
    m.write({"shop.py": BUGGY})
    teammate_pushes(m, THEIRS)
    m.run("bash", "-c", commands)
    m.round()
    assert m.report()["files"] == ["shop.py"] and "THEIRS" not in m.prompts[0]
    message = m.let_go()
    assert "Passed" in message and "1 commit by others came in" in message


def test_findings_ids_and_dismissals_survive_a_rebase(m):
    other = finding(title="Loses cents", line=2, quote="return sum(prices)")
    m.reviewer(answer(finding(), other), answer(rule={"REV-001": "resolved"}))
    m.first_round()
    m.cli("dismiss", "REV-002", "fine")
    m.commit({"shop.py": BUGGY + "# guarded by the caller\n"})
    teammate_pushes(m, THEIRS)
    m.git("pull", "-q", "--rebase")
    m.round("REV-001: fixed")
    assert "THEIRS" not in m.prompts[1] and "+def mean" not in m.prompts[1]
    assert [f["status"] for f in m.report()["findings"]] == ["resolved", "dismissed"]


@pytest.mark.sweep
@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
def test_the_resolution_of_a_conflict_is_reviewed(m, how):
    m.first_round()
    m.commit({})
    teammate_pushes(m, {"shop.py": START + "\n\nTAX = 2\n"})
    m.git("pull", "-q", how, code=1)
    m.write({"shop.py": FIXED})  # Their line is lost.
    m.git("add", "-A")
    m.git("rebase" if how == "--rebase" else "merge", "--continue", env={"GIT_EDITOR": "true"})
    m.round()
    assert "-TAX = 2" in m.prompts[1]
    assert "Passed" in m.let_go()


def test_a_pass_and_a_check_from_before_a_pull_say_nothing_of_the_tree_after_it(m):
    m.first_round("--check", "test ! -e theirs.py")
    teammate_pushes(m, THEIRS)
    m.git("pull", "-q")
    assert m.json("status")["verification"] == "not_verified"
    m.round()
    assert m.report()["verification"] == "failed"


@pytest.mark.sweep
@pytest.mark.parametrize(
    "commands",
    [
        "git switch -qc work && git commit -qam a && git switch -q main && git merge -q work",
        "git switch -qc work && git commit -qam a && git push -q origin work && git fetch -q",
        "git commit -qam a && git push -q && git pull -q",
        "git commit -qam a && git commit -q --amend -m b",
    ],
)
def test_the_authors_own_commits_stay_in_the_change(m, commands):
    m.env["GIT_COMMITTER_DATE"] = f"{int(time.time())} +0000"  # All within one second.
    m.git("commit", "-q", "--allow-empty", "-m", "just before")
    m.start()
    m.write({"shop.py": BUGGY})
    m.run("bash", "-c", commands)
    m.round()
    assert "+def mean" in m.prompts[0]


def test_where_others_built_on_the_authors_commits_the_loop_ends_honestly(m):
    m.start()
    m.commit({"shop.py": BUGGY})
    m.git("push", "-q")
    teammate_pushes(m, THEIRS)
    m.git("pull", "-q")
    assert "Not reviewed. Git has mixed other commits" in m.let_go()


def test_the_last_message_says_when_the_commit_is_not_the_reviewed_tree(m):
    m.start()
    m.commit({"shop.py": BUGGY})
    m.write({"shop.py": FIXED})
    m.round()
    assert "What is committed is not the reviewed tree: shop.py" in m.let_go()


def test_the_persons_push_in_the_second_in_which_a_loop_starts_is_not_the_loops(m):
    m.commit({"notes.txt": "earlier work\n"})
    m.first_round()
    # Git's log cannot tell this push from one that came a moment before the start.
    m.git("push", "-q", env={"GIT_COMMITTER_DATE": m.report()["started_at"]})
    m.commit({"shop.py": BUGGY})
    said = m.let_go()
    assert "Passed" in said and "not the reviewed tree" not in said


def test_undoing_the_edits_since_a_round_spares_what_a_pull_brought(m):
    m.first_round()
    m.commit({"shop.py": FIXED})
    teammate_pushes(m, THEIRS)
    m.git("pull", "-q", "--rebase")
    m.run("bash", "-c", '"$0" diff 1 | git apply -R', m.program)
    assert m.read("shop.py") == BUGGY and m.has("theirs.py")
