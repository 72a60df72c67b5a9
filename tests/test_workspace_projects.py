"""Some rows of the table in docs/testing.md. They need scripts/setup/workspaces.sh."""

import shlex

import pytest

from support.answers import answer
from support.model import shell
from support.sample_projects import BUG, FIX, PROJECTS, RIGHT, become, observe, set_up


@pytest.mark.heavy
@pytest.mark.parametrize(
    "name",
    [
        "TypeScript, tests of an ignored `dist/`",
        "pytest, editable install",
        "vitest",
    ],
)
def test_a_real_test_runner_gives_each_trees_own_result_on_both_back_ends(m, name):
    rows, runs = observe(m, PROJECTS[name])
    assert rows == {"overlay": RIGHT, "copy": RIGHT}, runs


def test_codexs_own_shell_runs_the_projects_tests_on_the_tree_under_review(m):
    project = PROJECTS["pytest, editable install"]
    set_up(m, project)
    m.commit({})
    become(m, project, BUG)
    m.commit({})
    become(m, project, FIX)
    tests = shell(f"cd {shlex.quote(str(m.root))} && {project.tests}")
    tests.input["yield_time_ms"] = 30_000
    m.reviewer(tests, answer())
    m.json("review", "--commit", "HEAD", "--depth", "quick")
    assert "assert 4 == 6" in m.model.codex_requests[-1].news
    assert not m.has(".pytest_cache")
