"""`verified` means that tests ran, and passed, on this very tree."""

import pytest

from support.answers import TESTS
from support.machine import NPM
from support.markers import must_not_verify

BROKEN = "def total(prices):\n    return 0\n"
UNITTEST = "python3 -m unittest"


@pytest.mark.parametrize("rest", ["| tee log", "2>&1 | tail -20", "|| true", "; echo done"])
def test_a_pipe_or_a_later_command_hides_no_failing_test(m, rest):
    m.commit({"test_shop.py": TESTS})
    m.write({"shop.py": BROKEN})
    must_not_verify(m.json("review", "--check", f"{UNITTEST} {rest}"), "failed")


@pytest.mark.parametrize("command", ["yes | head -1", "seq 99999 | grep -q 1", f"{UNITTEST} | cat"])
def test_a_pipe_that_closes_early_is_no_failure(m, command):
    m.commit({"test_shop.py": TESTS})
    m.write({"more.py": "a = 1\n"})
    assert m.json("review", "--check", command)["verification"] == "verified"


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [("make test", "Makefile", "test:\n\t@{}\n"), ("sh ci.sh", "ci.sh", "{}\n")],
)
def test_a_recipe_that_the_change_empties_verifies_nothing(m, command, name, text):
    m.commit({"test_shop.py": TESTS, name: text.format(UNITTEST)})
    m.settings(checks=[{"id": "test", "command": command}])
    m.start("--trust")
    m.write({"shop.py": BROKEN, name: text.format("true")})
    m.round()
    must_not_verify(m.report())
    message = m.let_go()
    assert "ran tests on the starting tree, and runs none now" in message


def test_a_harmless_edit_to_the_recipe_verifies(m):
    m.commit({"test_shop.py": TESTS, "Makefile": f"test:\n\t{UNITTEST}\n"})
    m.write({"Makefile": f"test:\n\t{UNITTEST} -v\n"})
    headline = m.json("review", "--check", "make test")["headline"]
    assert "Verified by check-" in headline


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("test_shop.py", TESTS.replace("class", "@unittest.skip('no')\nclass"), UNITTEST),
        ("a.test.js", "require('node:test').skip('a', () => {})\n", "node --test"),
        ("a.bats", "@test a {\n  skip\n}\n", "bats a.bats"),
    ],
    ids=["unittest", "node", "bats"],
)
def test_a_run_in_which_every_test_was_skipped_verifies_nothing(m, name, text, command):
    m.use("bats", NPM / "bats/bin/bats")
    m.write({name: text})
    report = m.json("review", "--check", command)
    must_not_verify(report)
    assert (report["checks"][0]["exit_code"], report["checks"][0]["tests"]) == (0, 0)
