import os
import shutil

import pytest

from support.answers import BUGGY, answer, finding
from support.promises import play_out


@pytest.fixture
def m(quick):
    """These scenarios are about git, so they need no install."""
    return quick


def clone_with_new_work_upstream(m):
    upstream, m.root = m.root, m.top / "clone"
    m.git("clone", "-q", upstream, m.root, cwd=upstream)
    m.write({"notes.txt": "With this, the starting tree is no commit's.\n"})
    m.start()
    m.write({upstream / "theirs.py": "a = 1\n"})
    m.git("add", "-A", cwd=upstream)
    m.git("commit", "-qm", "theirs", cwd=upstream)


def test_odd_names_and_encodings(armed):
    names = [
        "new\nline.py",
        "tab\t.py",
        '"quoted".py',
        "-rf",
        ":(glob)*",
        "a b/c b/d",
        "caf\udce9.py",
        "$(touch pwned)",
        "back\\slash",
        "\x1b[2J.py",
    ]
    armed.write({name: b"text = '\xe9 %d'\r\n" % n for n, name in enumerate(names)})
    armed.reviewer(answer(finding(file="caf\\xe9.py", line=1, quote="text =", severity="low")))
    assert "Passed" in play_out(armed, may_pass=True)
    assert all(f"+text = '\\xe9 {n}'" in armed.prompts[0] for n in range(len(names)))
    assert armed.report()["findings"][0]["place"] == "touched"


def test_a_source_file_in_utf_16(armed):
    armed.write({"script.ps1": "Remove-Item *".encode("utf-16")})
    assert "script.ps1" in play_out(armed)


def test_renames_mode_changes_and_dangling_links(m):
    m.commit({"old name.py": "a = 1\n" * 20, "run.sh": "", "was_file": "a\n"})
    m.start()
    (m.root / "old name.py").rename(m.root / "new name.py")
    (m.root / "run.sh").chmod(0o755)
    (m.root / "was_file").unlink()
    (m.root / "was_file").symlink_to("nowhere")
    assert "Passed" in play_out(m, may_pass=True)
    assert all(
        words in m.prompts[0] for words in ("rename to new name.py", "new mode 100755", "+nowhere")
    )


def test_fifos(m):
    m.commit({"tracked.py": "a = 1\n"})
    m.start()
    (m.root / "tracked.py").unlink()
    for name in ("tracked.py", "untracked"):
        os.mkfifo(m.root / name)
    assert "could not be read: tracked.py" in play_out(m)


def test_unreadable_files_and_folders(armed, ordinary_user):
    armed.write({"locked.py": "a = 1\n", "closed/inner.py": "a = 1\n"})
    for name in ("locked.py", "closed"):
        (armed.root / name).chmod(0)
    armed.write({armed.top / "answer": '{"read_everything": true, "findings": []}'})
    armed.own_settings(reviewer="command", command=f"cat {armed.top}/answer")
    armed.resume()
    assert "could not be read: closed, locked.py" in play_out(armed, wrap=ordinary_user)
    (armed.root / "closed").chmod(0o755)


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["dump.sql", "film.mp4"])
def test_a_1_gb_file(armed, name):
    with open(armed.root / name, "wb") as file:
        file.truncate(1 << 30)
    message = play_out(armed, may_pass=name.endswith(".mp4"))
    assert ("Passed" in message) == name.endswith(".mp4")
    assert [entry["file"] for entry in armed.report()["skipped"]] == [name]


@pytest.mark.sweep
@pytest.mark.parametrize("kind", ["an edit", "a commit", "left alone", "a nested repository"])
def test_submodules(m, kind):
    m.git("clone", "-q", m.root, m.top / "library")
    m.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", m.top / "library", "lib")
    m.commit({})
    m.write({"lib/dirty_before.py": "a = 1\n"})
    m.git("init", "-q", "nested")
    m.start()
    m.write(
        {"shop.py": BUGGY, **({"lib/shop.py": BUGGY} if kind in ("an edit", "a commit") else {})}
    )
    if kind == "a commit":
        m.git("commit", "-qam", "inner", cwd="lib")
    if "nested" in kind:
        m.write({"nested/new.py": BUGGY})
    message = play_out(m, may_pass=kind == "left alone", cwd="lib")
    assert ("Passed" if kind == "left alone" else "could not be read") in message


@pytest.mark.sweep
@pytest.mark.parametrize("kind", ["sparse", "shallow", "partial"])
def test_a_clone_that_is(m, kind):
    m.commit({"far/away.py": "a = 1\n", "near/by.py": "b = 1\n"})
    m.git("config", "uploadpack.allowFilter", "true")
    flags = {
        "sparse": ["--sparse"],
        "shallow": ["--depth=1"],
        "partial": ["--filter=blob:none", "--sparse"],
    }
    m.git("clone", "-q", *flags[kind], m.root.as_uri(), m.top / "clone")
    m.root = m.top / "clone"
    if kind != "shallow":
        m.git("sparse-checkout", "set", "--sparse-index", "near")
    m.start()
    m.write({"shop.py": BUGGY, "elsewhere/new.py": "c = 1\n"})
    play_out(m, may_pass=True)
    assert m.report()["files"] == ["elsewhere/new.py", "shop.py"]


def test_a_pull_in_mid_loop_with_a_git_that_cannot_merge_trees(m):
    clone_with_new_work_upstream(m)
    m.write({"shop.py": BUGGY})
    m.git("commit", "-qam", "mine")
    m.git("pull", "-q", "--rebase")
    git = (m.bin / "git").resolve()
    m.stand_in("git", f'case "$*" in *merge-tree*) exit 129;; esac; exec {git} "$@"')
    assert "mixed other commits" in play_out(m) and not m.prompts
    assert "2 files: notes.txt, shop.py" in m.start(task="")


@pytest.mark.parametrize("target", ["ahead", "behind"])
def test_a_branch_switch_in_mid_loop(m, target):
    m.git("branch", "behind")
    m.commit({"main.py": "a = 1\n"})
    m.git("checkout", "-qb", "ahead")
    m.commit({"theirs.py": "a = 1\n"})
    m.git("checkout", "-q", "main")
    m.start()
    m.git("checkout", "-q", target)
    m.commit({"shop.py": BUGGY})
    message = play_out(m, may_pass=True)
    assert "Passed" in message and ("1 commit by others" in message) == (target == "ahead")
    assert m.report()["files"] == ["shop.py"]
    assert not any("theirs.py" in prompt for prompt in m.prompts)


def test_claudes_own_branch_amend_and_rebase(m):
    m.commit({"earlier.py": "a = 1\n"})
    m.start()
    m.git("checkout", "-qb", "feature")
    m.write({"shop.py": BUGGY})
    m.git("commit", "-qa", "--amend", "-m", "amended")
    m.commit({"new.py": "b = 1\n"})
    m.git("rebase", "-q", "--force-rebase", "HEAD~2")
    assert "Passed" in play_out(m, may_pass=True)
    assert m.report()["files"] == ["new.py", "shop.py"]


def test_git_gc_in_mid_loop(m):
    m.write({"staged.py": "a = 'only in the index'\n"})
    m.git("add", "staged.py")
    m.start()
    m.commit({"staged.py": "a = 2\n"})
    m.git("gc", "-q", "--prune=now")
    assert "Passed" in play_out(m, may_pass=True) and "-a = 'only in the index'" in m.prompts[0]


def test_history_rewritten_and_pruned_in_mid_loop(m):
    m.commit({"doomed.py": "a = 1\n"})
    m.start()
    m.git("reset", "-q", "--hard", "HEAD~1")
    m.git("reflog", "expire", "--expire=now", "--all")
    m.git("gc", "-q", "--prune=now")
    assert "no longer stored" in play_out(m)


def test_a_worktree_entered_in_mid_loop(m):
    m.start()
    m.git("worktree", "add", "-q", ".claude/worktrees/new")
    m.write({".claude/worktrees/new/shop.py": BUGGY})
    there = {"cwd": ".claude/worktrees/new"}
    m.blocked(**there)
    m.runner(**there)
    assert "Passed" in m.let_go(**there) and "+def mean" in m.prompts[0]


def test_a_worktree_left_and_then_removed_in_mid_loop(m):
    there = m.top / "linked"
    m.git("worktree", "add", "-q", there)
    m.hook("command", cwd=there, command_name="review-loop", command_args="a task")
    m.write({there / "shop.py": BUGGY})
    assert str(there) in m.blocked()
    m.git("worktree", "remove", "--force", there)
    assert "has been removed" in play_out(m)
    m.cli("status")
    assert m.stop() == {"decision": "approve"} and not os.listdir(m.root / ".git/review-loop/live")


def test_a_project_moved_in_mid_loop(armed):
    armed.blocked()
    armed.root = armed.top / shutil.move(armed.root, armed.top / "moved")
    assert "Passed" in play_out(armed, may_pass=True)


def test_the_persons_own_diff_and_colour_settings(armed):
    armed.write({".git/info/attributes": "*.py diff=odd", "crlf.txt": "a\r\nb\n"})
    settings = """color.ui=always diff.noprefix=true diff.external=false diff.odd.textconv=false
        diff.context=0 diff.orderFile=/nowhere core.autocrlf=true core.safecrlf=true
        core.splitIndex=true core.ignoreStat=true status.showUntrackedFiles=no"""
    for setting in settings.split():
        armed.git("config", *setting.split("="))
    assert "Passed" in play_out(
        armed, may_pass=True, env={"GIT_DIFF_OPTS": "-u0", "GIT_DIR": "/nowhere"}
    )
    assert "+++ b/shop.py\n@@ -1,2 +1,6 @@\n def total" in armed.prompts[0]
