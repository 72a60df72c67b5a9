"""Private edits, line endings, pruning, and repositories that cannot be read whole."""

import json
import os
import random
import shutil
import time

import pytest

from review_loop.git import line_endings, objects, snapshots
from review_loop.git.project import Project
from support.answers import BUGGY, answer, finding

SETTINGS = "host = db\npassword = CHANGE_ME\nnote = none\ntimeout = 1\n"
OWN_SETTINGS = SETTINGS.replace("CHANGE_ME", "dummy-local-word").replace("none", "my own note")
LINES = "".join(f"line_{number} = {number}\n" for number in range(40))


@pytest.fixture
def m(quick):
    return quick


def with_a_private_edit(m, flag="--skip-worktree"):
    m.commit({"local.ini": SETTINGS})
    m.git("update-index", flag, "local.ini")
    m.write({"local.ini": OWN_SETTINGS})
    assert m.git("status", "--porcelain") == ""


def assert_nothing_private_was_sent(m, report):
    assert "dummy-local" not in json.dumps([m.prompts, report])
    assert "my own note" not in json.dumps(m.prompts)


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_private_edit_is_named_and_not_pasted(m, flag):
    with_a_private_edit(m, flag)
    report = m.json("review")
    assert report["verdict"] == "nothing_to_review" and "local.ini" in report["headline"]
    m.write({"shop.py": BUGGY})
    m.json("review")
    m.write({"local.ini": OWN_SETTINGS + "more = my own note\n", "more.py": "a = 1\n"})
    report = m.json("review", "--check", "cat local.ini; false")
    assert "local.ini" in m.prompts[-1] and "password = ***" in report["checks"][0]["output"]
    assert_nothing_private_was_sent(m, report)


def test_what_a_branch_committed_to_a_private_file_is_still_read(m):
    m.git("switch", "-qc", "work")
    with_a_private_edit(m)
    report = m.json("review", "--base", "main")
    assert "+password = CHANGE_ME" in m.prompts[0]
    assert_nothing_private_was_sent(m, report)


@pytest.mark.parametrize("has_task", [True, False])
def test_the_authors_edit_to_a_private_file_is_pasted_without_the_persons_lines(m, has_task):
    with_a_private_edit(m)
    if has_task:
        m.start()
    else:
        m.write({"shop.py": BUGGY})
        m.start(task="")
        m.round()
    m.write({"local.ini": OWN_SETTINGS.replace("timeout = 1", "timeout = 0")})
    m.round()
    assert "-timeout = 1\n+timeout = 0\n" in m.prompts[-1]
    assert_nothing_private_was_sent(m, m.report())


def test_in_a_sparse_checkout_an_edit_outside_the_cone_is_no_private_one(m):
    m.commit({"far/away.py": "a = 1\n"})
    m.git("sparse-checkout", "set", "near")
    m.write({"far/away.py": "a = 2\n"})
    m.cli("review")
    assert "+a = 2" in m.prompts[0]


@pytest.mark.parametrize(("old", "new"), [("\n", "\r\n"), ("\r\n", "\n")], ids=["crlf", "lf"])
def test_a_flip_of_line_endings_is_named_and_only_the_real_edit_is_pasted(m, old, new):
    m.commit(dict.fromkeys(["edited.py", "flipped.py"], LINES.replace("\n", old)))
    m.write({"edited.py": LINES.replace("= 20", "= 0").replace("\n", new)})
    m.write({"flipped.py": LINES.replace("\n", new)})
    m.reviewer(answer(finding(file="edited.py", line=21, quote="line_20 = 0")))
    report = m.json("review", "--depth", "quick")
    [prompt] = m.prompts
    assert "+line_20 = 0" in prompt and "line_3 " not in prompt
    direction = "LF to CRLF" if old == "\n" else "CRLF to LF"
    assert all(f"of {count} lines changed from {direction}" in prompt for count in (39, 40))
    assert "Line endings changed in edited.py, flipped.py" in report["headline"]
    assert report["findings"][0]["place"] == "touched"


def in_process(m, loop_id):
    git_dir = str(m.root / ".git")
    project = Project(str(m.root), git_dir, git_dir, m.git("rev-parse", "HEAD"))
    return project, objects.private_git(project, loop_id)


@pytest.mark.parametrize("setting", ["true", "input", "attribute"])
def test_the_starts_files_are_given_with_the_line_endings_that_they_had_on_disk(m, setting):
    if setting == "attribute":
        m.commit({".gitattributes": "* text eol=crlf\n"})
    else:
        m.git("config", "core.autocrlf", setting)
    before = {"lf.sh": b"a\nb\n", "crlf.bat": b"a\r\nb\r\n", "gone": b"a\n", "flipped": b"a\n"}
    m.commit({**before, "untouched": b"a\n"})
    project, git = in_process(m, "loop")
    start = snapshots.take(project, git, "reviews").tree
    m.write({"lf.sh": b"broken\r\n", "crlf.bat": b"broken\n", "flipped": b"a\r\n"})
    (m.root / "gone").unlink()
    live = snapshots.take(project, git, "reviews", nested_at_start=()).tree
    assert line_endings.as_on_disk(git, live, start) == before


def test_a_commits_files_are_given_with_the_line_endings_that_they_have_now(m):
    m.git("config", "core.autocrlf", "true")
    m.commit({"lf.sh": b"a\n", "crlf.bat": b"a\r\n"})
    m.write({"lf.sh": b"b\n", "crlf.bat": b"b\r\n"})
    project, git = in_process(m, "loop")
    live = snapshots.take(project, git, "reviews").tree
    wanted = {"lf.sh": b"a\n", "crlf.bat": b"a\r\n"}
    assert line_endings.as_on_disk(git, live, git.tree_of("HEAD")) == wanted


@pytest.mark.parametrize("seed", range(6))
def test_a_large_index_is_spared_and_gives_the_same_snapshot(m, monkeypatch, seed):
    chance = random.Random(seed)

    def edit():
        for _ in range(12):
            path = m.root.joinpath(*chance.choices(["a", "a.b", "é\t"], k=chance.randint(1, 3)))
            for above in path.parents:
                if above.is_symlink() or above.is_file():
                    above.unlink()
            m.run("rm", "-rf", path)
            path.parent.mkdir(parents=True, exist_ok=True)
            if (kind := chance.randrange(5)) == 1:
                path.symlink_to("nowhere")
            elif kind:
                path.write_bytes(chance.choice([b"1\n", b"2\r\n", b"3\r\n"]))
                path.chmod(chance.choice([0o644, 0o755]))

    edit()
    m.commit({})
    m.git("config", "core.autocrlf", chance.choice(["true", "false"]))
    m.git("config", "core.fileMode", chance.choice(["true", "false"]))
    m.write({"staged.py": "a\n", "intended.py": "b\n"})
    m.git("add", "staged.py")
    m.git("add", "-N", "intended.py")
    edit()
    project, git = in_process(m, "loop")
    usual = snapshots.take(project, git, "reviews", nested_at_start=())
    monkeypatch.setattr(snapshots, "LARGE_INDEX", 0)
    assert snapshots.take(project, git, "reviews", nested_at_start=()) == usual


def end_loops(m, count):
    """Returns the first loop's tree, which has a file that no other has."""
    trees = []
    for number in range(count):
        time.sleep(0.005)  # Files are dated by a coarse clock.
        project, git = in_process(m, f"ended-{number}")
        m.write({"draft.txt": f"draft {number}\n"})
        trees.append(snapshots.take(project, git, "reviews").tree)
    return trees[0]


def test_pruning_leaves_alone_what_another_loop_is_writing(m):
    os.utime(m.root / ".git/index", (1, 1))
    first = end_loops(m, objects.KEPT_LOOPS + 2)
    project, git = in_process(m, "writing")
    with objects.new_index(git) as writing:
        shutil.copy2(m.root / ".git/index", writing.env["GIT_INDEX_FILE"])
        objects.prune(project)
        assert writing.text("ls-files") == "shop.py"
    objects.prune(project)
    assert not git.resolve(first, "tree")


def test_a_forgotten_loop_does_not_stop_pruning_and_keeps_its_own_snapshots(m):
    main, m.root = m.root, m.top / "linked"
    m.git("worktree", "add", "-q", m.root, cwd=main)
    m.write({"notes.txt": "only here\n", "staged.txt": "only staged\n"})
    m.git("add", "staged.txt")
    m.start()
    linked, m.root = m.root, main
    first = end_loops(m, objects.KEPT_LOOPS + 2)
    project, git = in_process(m, "ended-21")
    objects.prune(project)
    assert not git.resolve(first, "tree")

    m.root = linked
    m.git("rm", "-qf", "staged.txt")
    m.git("gc", "-q", "--prune=now")
    m.write({"notes.txt": "edited\n"})
    m.round()
    assert "-only here\n+edited" in m.prompts[0] and "-only staged" in m.prompts[0]


@pytest.mark.parametrize("rule", ["*", "/work/", "work/*"])
def test_a_project_folder_that_a_repository_above_ignores_is_refused_with_the_remedy(m, rule):
    m.write({".gitignore": f"{rule}\n", "work/app/shop.py": BUGGY})
    for command in (["start", "Add a mean."], ["review"], ["on"]):
        assert "is ignored by the repository in" in m.refused(*command, cwd="work/app")
    m.git("init", "-q", cwd="work/app")
    assert m.json("review", cwd="work/app")["files"] == ["shop.py"]


@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_a_partial_clone_whose_remote_is_away_says_so(m, lacking):
    m.commit({"shop.py": BUGGY, ".gitattributes": "*.md text\n"})
    m.commit({"shop.py": "a = 1\n", ".gitattributes": ""})
    m.git("config", "uploadpack.allowFilter", "true")
    m.git("config", "uploadpack.allowAnySHA1InWant", "true")
    upstream, m.root = m.root, m.top / "clone"
    m.git("clone", "-q", f"--filter={lacking}", upstream.as_uri(), m.root, cwd=upstream)
    upstream.rename(m.top / "away")
    for commit in ("HEAD", "HEAD~"):
        done = m.cli("review", "--commit", commit, code=None)
        assert done.returncode in (2, 3) and "partial clone" in done.stdout + done.stderr
    (m.top / "away").rename(upstream)
    assert m.json("review", "--commit", "HEAD~")["verdict"] == "passed"


def test_the_files_after_a_deleted_one_of_over_5_mb_are_read_as_usual(m):
    m.commit({"a.py": "a = 1\n" * 1_000_000, "b.py": "b = 1\n" * 500_000, "empty.py": ""})
    (m.root / "a.py").unlink()
    m.write({"b.py": "b = 2\n" + "b = 1\n" * 499_999, "empty.py": "c = 3\n", "shop.py": BUGGY})
    report = m.json("review", code=None)
    assert [each["file"] for each in report["skipped"]] == ["a.py"]
    assert all(line in m.prompts[0] for line in ("+b = 2", "+c = 3", "+def mean"))
