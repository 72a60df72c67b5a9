"""A workspace shows the tree that was asked for, or gives no result."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from support.workspaces import NO_RESULT, Workspaces

both_backends = pytest.mark.parametrize("backend", ["overlay", "copy"])
LISTING = """find . -name .git -prune -o -print | LC_ALL=C sort | while IFS= read -r path; do
  if [ -L "$path" ]; then echo "$path -> $(readlink "$path")"
  elif [ -f "$path" ]; then echo "$path $([ -x "$path" ] && echo x) $(cksum <"$path")"
  else echo "$path/"; fi
done | cat -v"""


def listing(m, cwd=None):
    return m.run("bash", "-c", LISTING, cwd=cwd).stdout


@both_backends
def test_every_kind_of_difference_is_undone_and_ignored_files_stay(m, backend):
    m.git("config", "filter.shout.clean", "tr A-Z a-z")
    m.git("config", "filter.shout.smudge", "tr a-z A-Z")
    outside = m.top / "outside"
    m.write({outside / "kept": "the person's"})
    m.write(
        {
            ".gitignore": "*.ignored\n__pycache__/\n",
            ".gitattributes": "*.bat text eol=crlf\n*.loud filter=shout\n",
            "cache.ignored": "warm",
            "deleted/deep/file": "1",
            "file then folder": "2",
            "folder then file/inner": "3",
            "folder then link/kept": "4",
            "tool": "5",
            "run.bat": "old\r\n",
            "words.loud": "OLD\n",
            "plain/notes.txt": "old\n",
            "caf\udce9 $(name)": "6",
        }
    )
    (m.root / "tool").chmod(0o755)
    (m.root / "link").symlink_to("tool")
    (m.root / "link then folder").symlink_to("deleted")
    workspaces = Workspaces(m, backend)
    start, as_it_was = workspaces.take(), listing(m)

    for name in ("deleted", "folder then file", "folder then link"):
        shutil.rmtree(m.root / name)
    for name in ("file then folder", "link", "link then folder", "caf\udce9 $(name)"):
        (m.root / name).unlink()
    (m.root / "tool").chmod(0o644)
    (m.root / "link").symlink_to("shop.py")
    (m.root / "folder then link").symlink_to(outside)
    m.write(
        {
            "added/package/module.py": "",
            "added/package/__pycache__/module.cpython-39.pyc": "",
            "file then folder/inner": "",
            "file then folder/left.ignored": "",
            "folder then file": "",
            "link then folder/inner": "",
            "run.bat": "new\r\n",
            "words.loud": "NEW\n",
            "plain/.gitattributes": "*.txt text eol=crlf\n",
            "plain/notes.txt": "new\r\n",
        }
    )
    as_it_is, git_folder = listing(m), listing(m, ".git")
    old, new = workspaces.together(workspaces.command(LISTING, start), workspaces.command(LISTING))
    assert old == (0, as_it_was)
    assert new == (0, as_it_is)
    assert (listing(m), listing(m, ".git")) == (as_it_is, git_folder)
    assert m.read(outside / "kept") == "the person's"


@both_backends
def test_caches_that_trust_size_and_time_do_not_hide_the_other_tree(m, backend):
    recipe = "built: value.py\n\tcp value.py built\n"
    m.write({".gitignore": "built\n__pycache__/\n", "Makefile": recipe, "value.py": "print(1)\n"})
    workspaces = Workspaces(m, backend)
    start = workspaces.take()
    m.write({"value.py": "print(2)\n"})
    m.run("python3", "-m", "compileall", "--invalidation-mode", "unchecked-hash", "value.py")
    elsewhere = f"PYTHONPYCACHEPREFIX={m.top}/bytecode python3 -c 'import value'"
    m.run("bash", "-c", f"make && {elsewhere}")
    script = f"python3 -c 'import value'; {elsewhere}; make -s 2>/dev/null; python3 built"
    assert workspaces.run(script, start) == (0, "1\n1\n1\n")


@both_backends
def test_git_in_a_linked_worktree_works_and_leaves_the_repository_alone(m, backend):
    linked = m.top / "linked"
    m.git("worktree", "add", "-q", linked)
    workspaces = Workspaces(m, backend, linked)
    start = workspaces.take()
    m.write({linked / "shop.py": "edited"})
    before = listing(m, ".git")
    script = "echo new >file && git add -A && git commit -qm mine && git log --format=%s"
    assert workspaces.run(script, start, trusted=True) == (0, "mine\nwork\n")
    assert listing(m, ".git") == before


@both_backends
@pytest.mark.parametrize("place", ["tmp", "home"])
def test_a_project_outside_git_with_its_tools_and_tmpdir_beside_it(m, backend, place):
    with tempfile.TemporaryDirectory(dir="/tmp" if place == "tmp" else m.home) as top:
        root, tool = Path(top, "a:b, c"), Path(top, "tools/show")
        m.write({root / "sub/value": "old", tool: "#!/bin/sh\ncat value"})
        tool.chmod(0o755)
        m.env.update(PATH=f"{tool.parent}:{m.env['PATH']}", TMPDIR=str(root / "sub"))
        workspaces = Workspaces(m, backend, root)
        start = workspaces.take()
        m.write({root / "sub/value": "new"})
        assert (
            workspaces.run('show >"$TMPDIR/x"; cat "$TMPDIR/x"', start, folder="sub").out == "old"
        )
        assert os.listdir(root / "sub") == ["value"]


def test_mounts_below_the_project_and_home_are_no_obstacle(m):
    m.write({".gitignore": "volume\n", "volume/x": "", m.home / "drive/x": "", "gone": "old"})
    m.write({m.top / "source/data": "mounted ", m.home / ".cache/warm": "warm "})
    mounts = []
    for point in (m.root / "volume", m.home / "drive"):
        mounts += ["--bind", m.top / "source", point]
    python = (shutil.which("bwrap"), "--dev-bind", "/", "/", *mounts, "python3")
    workspaces = Workspaces(m, "overlay", python=python)
    start = workspaces.take()
    m.write({"gone": "new", "added": ""})
    script = "cat volume/data ~/drive/data ~/.cache/warm gone && ! test -e added && rm volume/data"
    assert workspaces.run(f"{script} gone", start) == (0, "mounted mounted warm old")
    built = workspaces.command(
        "cat built volume/built; rm built", start, prepare="tee built volume/built <gone"
    )
    assert workspaces.together(built, built) == [(0, "oldold")] * 2
    assert m.has(m.top / "source/data") and m.read("gone") == "new"


def test_what_cannot_be_shown_gives_no_result(m):
    workspaces = Workspaces(m, "overlay")
    m.git("config", "filter.broken.smudge", "false")
    m.write({".gitattributes": "shop.py filter=broken\n"})
    start = workspaces.take()
    m.write({"shop.py": "edited", "new/file": ""})

    def tree_of(line):
        return m.git("mktree", "--missing", stdin=line, env=workspaces.env)

    causes = {
        "filter": workspaces.command("true", start),
        "submodule library": workspaces.command(
            "true", tree_of(f"160000 commit {'2' * 40}\tlibrary")
        ),
        "safely: ..": workspaces.command("true", tree_of(f"040000 tree {start}\t..")),
        "did not start": workspaces.command("true", m.git("rev-parse", "HEAD:"), folder="new"),
        "outside the project": workspaces.command("true", folder=".."),
        "could not be set up": workspaces.command("true", "1" * 40),
    }
    for cause, ran in zip(causes, workspaces.together(*causes.values())):
        assert ran.code == NO_RESULT and cause in ran.out


def make_environment(m, folder):
    """A virtual environment with the project's `src` as an editable install."""
    m.run(sys.executable, "-m", "venv", "--without-pip", folder)
    [packages] = folder.glob("lib/python*/site-packages")
    m.write({packages / "__editable__.shop.pth": f"{m.root}/src\n"})


def test_a_copy_mends_what_points_back_at_the_live_folder(m):
    m.write(
        {".gitignore": ".venv\n", "src/value.py": "print('old')", "tool": "#!/bin/sh\necho old"}
    )
    (m.root / "tool").chmod(0o755)
    (m.root / "absolute").symlink_to(m.root / "src")
    (m.root / "neighbour").symlink_to("../home")
    make_environment(m, m.root / ".venv")
    m.use("linked-tool", m.root / "tool")
    m.env["SOURCES"] = f"{m.root}/src"
    workspaces = Workspaces(m, "copy")
    start = workspaces.take()
    m.write({"src/value.py": "print('new')", "tool": "#!/bin/sh\necho new"})
    script = """set -e; . .venv/bin/activate; python -c 'import value'; python absolute/value.py
        python "$SOURCES/value.py"; linked-tool; test -f neighbour/.gitconfig
        test -f ../home/.gitconfig"""
    script += f"\npython '{m.root}/src/value.py'; python {m.top}/my\\ project/src/value.py"
    commands = [workspaces.command(script, start, trusted=trusted) for trusted in (False, True)]
    assert workspaces.together(*commands) == [(0, "old\n" * 6)] * 2


def test_a_copy_gives_no_result_where_the_way_back_cannot_be_mended(m):
    m.write({".gitignore": "build\n", "src/value.py": "old", "where": f"{m.root}/src/value.py"})
    workspaces = Workspaces(m, "copy")
    start = workspaces.take()
    m.write({"src/value.py": "new"})

    def cause(script, **more):
        ran = workspaces.run(script, start, **more)
        assert ran.code == NO_RESULT, ran
        return ran.out

    assert "new" not in workspaces.run('cat "$(cat where)"', start, trusted=True).out
    m.write({"build/CMakeCache.txt": f"CMAKE_HOME_DIRECTORY:INTERNAL={m.root}\n"})
    assert "CMakeCache.txt" in cause("cmake --build build", trusted=True)
    shutil.rmtree(m.root / "build")
    make_environment(m, m.home / ".cache/pypoetry/virtualenvs/shop-py3")
    assert "__editable__.shop.pth" in cause("poetry run pytest", trusted=True)
    assert workspaces.run("cat src/value.py") == (0, "new")
