import json
import sys
from pathlib import Path

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.machine import CHECKOUT


@pytest.fixture
def m(m):
    m.git("init", "-q", "--bare", m.top / "remote.git")
    m.git("remote", "add", "origin", m.top / "remote.git")
    return m


def install_hook(m):
    (m.root / ".git/hooks/pre-push").symlink_to(CHECKOUT / "hooks/pre-push")


def push(m, *args, code=0):
    done = m.run("git", "push", "origin", *args, code=code)
    return done.stdout + done.stderr


def test_pre_push_reviews_what_is_pushed_and_stops_only_for_a_blocker(m):
    install_hook(m)
    push(m, "main")
    assert m.report()["files"] == ["shop.py"]
    m.git("checkout", "-qb", "feature")
    m.commit({"shop.py": BUGGY})
    m.write({"not_pushed.py": "a = 1\n"})
    m.reviewer(answer(finding()), answer(rule={"REV-001": "resolved"}))
    assert "push stopped" in push(m, "feature", code=1) and "not_pushed" not in m.prompts[1]
    m.commit({"shop.py": FIXED})
    assert "1 resolved" in push(m, "feature")
    push(m, "feature:copy")
    push(m, ":copy")
    assert len(m.prompts) == 3


def test_pre_push_leaves_out_what_a_rebase_brought_in(m):
    push(m, "main", "main:feature")
    m.commit({"theirs.py": "a = 1\n"})
    push(m, "main")
    m.git("checkout", "-qb", "feature")
    m.commit({"shop.py": BUGGY})
    install_hook(m)
    push(m, "feature")
    assert m.report()["files"] == ["shop.py"]


def test_with_no_reviewer_the_push_goes_on_with_a_warning(m):
    install_hook(m)
    m.use("codex", None)
    assert "goes on without a full review" in push(m, "main")


@pytest.mark.heavy
def test_the_repository_is_a_pre_commit_hook_source(m):
    source = m.clone_of_the_product()
    hooks = [{"id": "review-loop", "args": ["--depth", "quick"]}]
    repo = {"repo": str(source), "rev": m.git("rev-parse", "HEAD", cwd=source), "hooks": hooks}
    m.commit({".pre-commit-config.yaml": json.dumps({"repos": [repo]})})
    push(m, "main")
    m.run(Path(sys.executable).parent / "pre-commit", "install", "--hook-type", "pre-push")
    m.commit({"shop.py": BUGGY, "auth.py": "a = 1\n"})
    m.reviewer(answer(finding()))
    assert "[REV-001]" in push(m, "main", code=1) and m.lenses == ["change+security"]
