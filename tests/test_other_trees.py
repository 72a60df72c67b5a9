"""Evidence as a comparison: scripts, checks and tests, run on more trees than the one in hand."""

import pytest

from support.answers import BUGGY, FIXED, REPRODUCTION, START, answer, finding

UNITTEST = "python3 -m unittest"
TOTAL_WORKS = "python3 -c 'import shop; exit(0 if shop.total([1, 2]) == 3 else 42)'"
BROKEN_TOTAL = finding(
    title="total is off by one", problem="", line=2, quote="return sum(prices) + 1"
)


def with_tests(**bodies):
    text = "import unittest\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n"
    for name, body in bodies.items():
        text += f"    def test_{name}(self):\n        {body}\n\n"
    return {"test_shop.py": text}


def off_by_one(code):
    return code.replace("sum(prices)", "sum(prices) + 1")


def ruled(status, script):
    return answer(earlier=[{"id": "REV-001", "status": status, "reproduction": script}])


@pytest.fixture
def m(quick):
    return quick


def checked(m, before, after, *options, **more):
    m.commit(before)
    m.settings(checks=[{"id": "test", "command": UNITTEST, **more}])
    m.start("--trust", *options)
    m.write(after)
    return m.round()


# Scripts.


def test_a_minor_findings_script_runs_too_and_its_fix_is_asked_for_once(m):
    m.reviewer(answer({**BROKEN_TOTAL, "severity": "low", "reproduction": TOTAL_WORKS}))
    m.start()
    m.write({"shop.py": off_by_one(START)})
    output = m.round()
    assert "You will not be asked again" in output
    assert m.report()["findings"][0]["introduced_by"] == "change"
    assert "Passed (1 round, 1 open but not blocking)" in m.let_go("REV-001: left, it is rare")


def test_a_minor_defect_that_a_fix_brings_blocks(m):
    minor = {**BROKEN_TOTAL, "severity": "low", "reproduction": TOTAL_WORKS}
    m.reviewer(answer(finding()), answer(minor, rule={"REV-001": "resolved"}))
    m.first_round()
    m.write({"shop.py": off_by_one(FIXED)})
    assert "broken by the review's fixes" in m.round("REV-001: fixed")
    found = m.report()["findings"][1]
    assert (found["introduced_by"], found["blocks"]) == ("fixes", True)
    m.write({"shop.py": FIXED})
    m.reviewer(answer(rule={"REV-002": "resolved"}))
    m.round("REV-002: fixed")
    assert "Passed (3 rounds, 1 resolved, 1 fixed and proven)" in m.let_go()
    stats = m.json("stats")
    assert [stats[name] for name in ("reproduced", "proven", "regressions")] == [1, 1, 1]
    assert "1 regression caught in fixes" in m.cli("stats").stdout


def test_a_proven_fix_that_the_last_edits_undo_is_open_again(m):
    m.reviewer(answer(finding(reproduction=REPRODUCTION)), answer(rule={"REV-001": "resolved"}))
    m.first_round("--rounds", "2")
    m.write({"shop.py": FIXED})
    m.round()
    m.write({"shop.py": BUGGY.replace("len(prices)", "len(list(prices))")})
    m.round()
    assert "REV-001 blocks" in m.let_go() and len(m.prompts) == 2


def test_a_script_that_shows_nothing_goes_back_with_its_output(m):
    m.reviewer(answer(finding(reproduction="echo LOOKS-$((1 + 1))")), ruled("open", REPRODUCTION))
    m.first_round()
    assert m.lenses == ["change", "second_look"] and "LOOKS-2" in m.prompts[1]
    found = m.report()["findings"][0]
    assert (found["evidence"], found["blocks"]) == ("reproduced", True)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("script", "verdict"), [(REPRODUCTION, "passed"), ("true", "changes_needed")]
)
def test_a_script_that_stays_at_42_is_replaced_only_by_a_telling_one(m, script, verdict):
    stuck = "python3 -m no_such_runner || exit 42"
    m.reviewer(
        answer(finding(reproduction=stuck)), ruled("resolved", None), ruled("resolved", script)
    )
    m.first_round()
    m.write({"shop.py": FIXED})
    m.round("REV-001: fixed")
    assert (m.report()["verdict"], len(m.prompts)) == (verdict, 3)


# Checks.

OLD_FAILURE = with_tests(old="self.fail('OLD')", total="self.assertEqual(shop.total([1]), 1)")


def test_a_failure_that_was_there_at_the_start_does_not_block(m):
    checked(m, OLD_FAILURE, {"shop.py": FIXED})
    [check] = m.report()["checks"]
    assert (check["result"], check["at_start"], check["blocks"]) == ("fail", "fail", False)
    assert "fails only as it did on the starting tree" in m.let_go()
    assert (m.report()["verdict"], m.report()["verification"]) == ("passed", "failed")
    assert m.json("review", code=1)["verdict"] == "changes_needed"


def test_a_new_failure_beside_an_old_one_blocks_and_is_shown_alone(m):
    output = checked(m, OLD_FAILURE, {"shop.py": off_by_one(FIXED)})
    assert "2 != 1" in output and "OLD" not in output
    assert m.report()["verdict"] == "changes_needed"


@pytest.mark.parametrize("more", [{"must_pass": True}, {"command": "echo no names; false"}])
def test_an_old_failure_blocks_if_it_must_pass_or_cannot_be_compared(m, more):
    checked(m, OLD_FAILURE, {"shop.py": FIXED}, **more)
    [check] = m.report()["checks"]
    assert (check["at_start"], check["blocks"]) == ("fail", True)


def test_a_check_from_a_flag_gets_no_excuse(m):
    m.commit(OLD_FAILURE)
    m.first_round("--check", UNITTEST)
    assert m.report()["verdict"] == "changes_needed"


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("when", "calls"), [({"when": "first"}, [1, 1]), ({}, [2, 1])], ids=["declared", "learned"]
)
def test_a_formatter_costs_no_round(m, when, calls):
    tidy = "grep -q '  $' shop.py || exit 0; sed 's/ *$//' shop.py > ~/new; cp ~/new shop.py"
    m.commit({"tidy.sh": tidy})
    m.settings(checks=[{"id": "tidy", "command": "sh tidy.sh", "level": "static", **when}])
    for code, count in zip((BUGGY, FIXED), calls):
        m.model.codex_requests.clear()
        m.start("--trust")
        m.write({"shop.py": code.replace(":\n", ":  \n")})
        m.round()
        assert "Passed (1 round). Verified by tidy." in m.let_go()
        assert len(m.prompts) == count and ":  \n" not in m.prompts[-1]


# Tests.

TOTAL = "self.assertEqual(shop.total([1]), 1)"


def kinds(m):
    return [(each["kind"], each["file"], each["detail"]) for each in m.report()["test_changes"]]


def test_removed_and_skipped_tests_are_told_and_never_block(m):
    after = with_tests(a=TOTAL, b=TOTAL)["test_shop.py"]
    after = after.replace("    def test_b", "    @unittest.skip('later')\n    def test_b")
    checked(m, with_tests(a=TOTAL, b=TOTAL, c="pass"), {"test_shop.py": after})
    assert kinds(m) == [
        ("removed", "test_shop.py", "test_c"),
        ("skipped", "test_shop.py", "test_b"),
    ]
    assert "Removed from test_shop.py: test_c" in m.prompts[0]
    message = m.let_go()
    assert "Passed" in message and " Tests: 1 removed, 1 skipped.\n" in message


@pytest.mark.parametrize("edits_tests", [True, False])
def test_there_are_no_extra_runs_unless_tests_changed_and_the_setting_allows(m, edits_tests):
    m.commit(with_tests(a=TOTAL))
    m.settings(checks=[{"id": "test", "command": UNITTEST}], compare_tests=not edits_tests)
    m.start("--trust")
    m.write({"shop.py": FIXED, **(with_tests(a=TOTAL, idle="pass") if edits_tests else {})})
    assert m.round().count("] started") == 2 and not kinds(m)


def test_the_reviewer_is_told_the_projects_check_commands(m):
    checked(m, {"api/keep": ""}, {"shop.py": FIXED}, context="api")
    assert f"test: cd api && {UNITTEST}" in m.prompts[0]
