"""Reading what test runners print."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_loop.checks.command import accounts_of
from review_loop.checks.outcome import Traces, judge
from review_loop.core.vocabulary import Outcome
from support.outputs import ROOT, SAMPLES, output

RAN = {
    0: """bats-skip bats-prettyskip bun-skip cargo-skip ctest-skip ctest-none deno-skip django-skip
        django-none dotnet-skip go-none go-cover gradle-none jest-skip jest-none
        maven-skip maven-skipall minitest-skip mocha-skip node-skip node-specskip phpunit-skip
        phpunit-none pytest-skip pytest-none pytest-xfail pytest-collect rspec-skip unittest-skip
        unittest-skip12 unittest-none vitest-skip vitest-none""".split(),
    1: """bats-pass bun-pass ctest-pass deno-pass django-pass dotnet-pass jest-pass maven-pass
        minitest-pass mocha-pass node-pass phpunit-pass pytest-pass pytest-prints
        pytest-printsafter rspec-pass unittest-pass vitest-pass""".split(),
    2: ["cargo-pass", "go-passv"],
}
UNCOUNTED = ["go-pass", "gradle-pass", "gradle-again"]
LINTERS = ("ruff", "mypy", "tsc", "eslint", "govet", "clippy", "flake8")
RED_TESTS = [
    name
    for name, sample in SAMPLES.items()
    if sample.exit_code not in (0, 5) and not name.startswith(LINTERS) and "-build" not in name
]
FAILURES = {
    "bats-fail": ["sums"],
    "cargo-all": ["tests::reads", "tests::sums"],
    "django-fail": ["test_sum (test_a.Cart.test_sum) — AssertionError"],
    "go-fail": ["TestSum", "TestTable", "TestTable/one_case"],
    "go-verbose": ["TestSum", "TestTable", "TestTable/one_case"],
    "jest-fail": ["cart › sums", "cart › reads — TypeError"],
    "jest-import": ["Test suite failed to run"],
    "node-fail": ["sums — AssertionError", "reads — TypeError", "cart"],
    "node-spec": ["sums — AssertionError", "reads — TypeError"],
    "pytest-fail": [
        "tests/test_a.py > test_sum",
        "tests/test_a.py > TestCart::test_a_rather_long_name_that_leaves_no_room_for_the_message"
        "[a - b] — KeyError",
        "tests/test_a.py > test_db — OSError",
    ],
    "unittest-fail": [
        "test_key (test_a.Cart.test_key) — KeyError",
        "test_sub (test_a.Cart.test_sub) (i=1) — AssertionError",
        "test_sub (test_a.Cart.test_sub) (i=2) — AssertionError",
        "test_sum (test_a.Cart.test_sum) — AssertionError",
    ],
    "vitest-fail": [
        "a.test.js > cart > sums — AssertionError",
        "a.test.js > cart > reads — TypeError",
    ],
    "vitest-grouped": ["a.test.js > b 1", "a.test.js > b 2 — TypeError"],
    "vitest-import": ["a.test.js [ a.test.js ] — Error"],
}


def read(text, exit_code=0, command="make test", **more):
    return judge(Traces(command, exit_code, text, **more))


def signatures(text, command="make test"):
    return read(text, 1, command).signatures


@pytest.mark.parametrize(("name", "count"), [(name, n) for n in RAN for name in RAN[n]])
def test_a_pass_needs_a_test_that_was_not_skipped(name, count):
    sample = SAMPLES[name]
    expected = (Outcome.PASS, "", count) if count else (Outcome.UNVERIFIED, "it ran no test", 0)
    assert read(sample.output, sample.exit_code)[:3] == expected


@pytest.mark.parametrize("name", UNCOUNTED)
def test_some_runners_give_no_count(name):
    assert read(output(name))[:4] == (Outcome.PASS, "", None, True)
    assert read(output(name, "pytest-none")).outcome is Outcome.PASS


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("==== 1 failed, 3 passed, 2 skipped in 75.12s (0:01:15) ====", 4),
        ("2 skipped, 1 warning in 0.01s", 0),
        ("=== no tests ran in 0.01s ===", 0),
        ("Tests:       1 skipped, 5 passed, 6 total", 5),
        ("      Tests  3 passed (3)", 3),
        ("# tests 2\n# pass 2\n# fail 0", 2),
        ("1..0", 0),
        ("3 tests, 0 failures, 1 skipped", 2),
        ("DONE 5 tests, 1 skipped in 0.1s", 4),
        ("     Summary [   0.1s] 3 tests run: 3 passed, 1 skipped", 3),
        ("Test summary: total: 3, failed: 0, succeeded: 2, skipped: 1, duration: 1s", 2),
        ("web:test: Tests:       2 skipped, 2 total", 0),
        ("packages/a test:       Tests  3 passed (3)", 3),
        ("app-1  | 2 passed in 0.1s", 2),
        ("Compiled 0 files", None),
    ],
)
def test_summary_lines_by_themselves(text, count):
    assert read(text, 1).tests == count


@pytest.mark.parametrize("name", [*RED_TESTS, "maven-ignored", "go-build"])
def test_reported_failures_withhold_a_pass_and_make_no_failure(name):
    assert read(output(name)).outcome is Outcome.UNVERIFIED
    assert read(output(name), 1).outcome is Outcome.FAIL
    other = "bats-pass" if name.startswith("pytest") else "pytest-pass"
    assert read(output(name) + "log\n" * 1000 + output(other)).outcome is Outcome.UNVERIFIED


@pytest.mark.parametrize(
    "printed", ["1 sent, 1 failed in 0.2s", "2 failed in 0.2s", "Tests: 1 failed"]
)
def test_what_the_code_prints_in_a_green_run_is_no_failure(printed):
    green = output("unittest-pass")
    assert read(f"{printed}\n{green}").outcome is read(f"{green}{printed}").outcome is Outcome.PASS


@pytest.mark.parametrize("name", FAILURES)
def test_failures_are_named_and_the_same_at_any_path_line_and_time(name):
    found = signatures(output(name))
    assert [each.partition("\t")[0] for each in found[: len(FAILURES[name])]] == FAILURES[name]
    moved = output(name).replace(ROOT, "/private/var/copy").replace(":4:", ":40:")
    assert signatures(moved.replace("0.0", "1.3")) == found


@pytest.mark.parametrize("other", ["pytest-quiet", "pytest-xdist"])
def test_the_form_of_a_report_does_not_change_the_names(other):
    names = [each.name for each in read(output("pytest-fail"), 1).failures]
    assert sorted(each.name for each in read(output(other), 1).failures) == sorted(names)


@pytest.mark.parametrize(
    "name",
    [name for name in SAMPLES if name.endswith(("-bail", "-pass", "-syntax", "-build"))]
    + "cargo-fail go-panic vitest-unhandled node-import bun-fail ruff-fail pytest-import".split(),
)
def test_a_run_that_may_hide_a_failure_has_no_list(name):
    assert signatures(output(name), SAMPLES[name].command) is None


def test_a_run_that_stops_at_an_import_error_ran_no_test():
    assert read(output("pytest-import"), 2)[:2] == (Outcome.FAIL, "it ran no test")


@pytest.mark.parametrize("name", FAILURES)
def test_something_new_after_the_runner_is_a_failure_of_its_own(name):
    later = signatures(output(name) + "make: done\nsmoke: the server did not answer\n")
    assert set(later) > set(signatures(output(name)))


def test_the_same_test_with_another_error_is_another_failure():
    start = signatures(output("pytest-fail"))
    assert len(set(signatures(output("pytest-fail").replace("down", "gone"))) - set(start)) == 1


def test_a_list_that_disagrees_with_the_count_is_none():
    assert signatures(output("pytest-xdist").replace("2 failed, 1 passed", "3 failed")) is None


def test_output_past_the_limit_verifies_nothing():
    assert "more than 8 MB" in read(output("pytest-pass"), is_cut=True).cause


JUNIT = """<?xml version="1.0" encoding="{}"?><testsuites><testsuite name="cart">
<testcase classname="Cart" name="adds"/>
<testcase classname="Cart" name="later"><skipped/></testcase>
{}</testsuite></testsuites>"""
RED_CASE = '<testcase classname="Cart" name="süms"><failure message="2 is not 3"/></testcase>'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_junit_xml_gives_the_count_and_the_names(encoding):
    green, red = (JUNIT.format(encoding, case).encode(encoding) for case in ("", RED_CASE))
    assert read("", reports=[green, green])[:3] == (Outcome.PASS, "", 2)
    assert read("", 1, reports=[red]).signatures == ("Cart > süms\t# is not #",)
    assert read("", reports=[red]).outcome is Outcome.UNVERIFIED


@pytest.mark.parametrize(("reports", "cause"), [([], "did not write"), ([b"{}"], "not JUnit XML")])
def test_a_missing_or_broken_report_verifies_nothing_and_clears_nothing(reports, cause):
    assert cause in read(output("pytest-pass"), reports=reports).cause
    assert read(output("pytest-xdist"), 1, reports=reports)[::5] == (Outcome.FAIL, None)


@settings(max_examples=150)
@given(st.data())
def test_any_mixture_of_lines_can_be_read(data):
    lines = []
    for name in data.draw(st.lists(st.sampled_from(sorted(SAMPLES)), min_size=1, max_size=4)):
        own = output(name).split("\n")
        start = data.draw(st.integers(0, len(own)))
        lines += own[start : data.draw(st.integers(start, len(own)))]
    text = "\n".join(lines)
    assert len(accounts_of(read(text, 1).failures)) <= 3000
    assert read(text, 1).outcome is Outcome.FAIL
    assert read(text).outcome is not Outcome.FAIL
