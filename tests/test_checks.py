import os

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.gate import Gate
from support.machine import RUNNER, wait_until

TOO = "it failed on the starting tree too"
COUNTED = "echo run >> ~/runs"


@pytest.fixture
def m(quick):
    return quick


def runs(m):
    return len(m.read(m.home / "runs").split()) if m.has(m.home / "runs") else 0


def with_checks(m, *checks, options=()):
    m.settings(checks=[{"id": "test", **check} for check in checks])
    m.first_round("--trust", *options)
    return m.report()


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("check", "result", "cause", "verification"),
    [
        ({"command": "read x || true"}, "pass", None, "verified"),
        ({"command": "exit 3"}, "fail", TOO, "failed"),
        ({"command": "! grep -q mean shop.py"}, "fail", "it passed on the starting tree", "failed"),
        ({"command": "no-such-program"}, "unverified", "command not found", "not_verified"),
        (
            {"command": "sleep 60", "timeout": 1},
            "unverified",
            "timed out after 1 s",
            "not_verified",
        ),
        ({"command": "python3 -m unittest"}, "unverified", "it ran no test", "not_verified"),
        ({"command": "echo no tests ran", "level": "static"}, "pass", None, "verified"),
        ({"command": "false", "optional": True}, "fail", TOO, "not_verified"),
        (
            {"command": "test $A = b -a -f config", "profile": {"A": "b"}, "context": "sub"},
            "pass",
            None,
            "verified",
        ),
        ({"command": "touch written", "executor": "sandbox"}, "pass", None, "verified"),
    ],
)
def test_a_result_is_what_was_observed(m, check, result, cause, verification):
    m.commit({"sub/config": ""})
    report = with_checks(m, check)
    assert [(c["result"], c["cause"]) for c in report["checks"]] == [(result, cause)]
    assert report["verification"] == verification and not m.has("written")
    assert report["verdict"] == ("changes_needed" if verification == "failed" else "passed")


def test_checks_run_beside_the_review_and_leave_no_process(m):
    gate = Gate()
    m.reviewer(gate)
    m.to_first_block("--check", f"sleep 600 & {COUNTED}")
    runner = m.spawn(*RUNNER.split())
    gate.reached()
    wait_until(lambda: runs(m))
    gate.open()
    assert runner.wait() == 0
    wait_until(lambda: not m.processes())


def test_a_projects_check_waits_for_the_persons_trust(m):
    m.settings(checks=[{"id": "test", "command": COUNTED}])
    assert "will not run until you accept" in m.start()
    m.write({"shop.py": BUGGY})
    m.round()
    assert "use --trust" in m.let_go() and runs(m) == 0
    m.resume("--trust")
    m.round()
    assert "Verified by test" in m.let_go() and len(m.prompts) == 1
    assert "outside any sandbox" in m.start()
    m.settings(checks=[{"id": "test", "command": "something else"}])
    assert "will not run until you accept" in m.start()


def test_files_that_a_check_makes_are_not_edits(m):
    m.start("--check", "date +%N | tee coverage.xml out/data made.py; " + COUNTED)
    m.write({"shop.py": BUGGY, "coverage.xml": "from Claude's own run", "out/.keep": ""})
    m.reviewer(answer(finding()), answer(rule={"REV-001": "resolved"}))
    assert "stale" not in m.round()
    m.write({"shop.py": FIXED, "out/data": "from Claude's own run"})
    m.round()
    message = m.let_go()
    assert "Passed (2 rounds, 1 resolved). Verified" in message
    assert "Taken for a check's output, and not read: made.py, out/data." in message
    assert m.report()["files"] == ["out/.keep", "shop.py"]
    m.write({"made.py": "now someone's work"})
    assert m.json("status")["edited_since_review"] == 1


def test_a_check_that_rewrites_the_code_every_time_verifies_nothing(m):
    m.first_round("--check", "echo '# again' >> shop.py")
    assert m.report()["verification"] == "not_verified"
    assert "kept changing" in m.report()["checks"][0]["cause"]


def test_paths_and_final_hold_a_check_back(m):
    m.reviewer(answer(finding()), answer(rule={"REV-001": "resolved"}))
    report = with_checks(
        m,
        {"command": COUNTED, "when": "final"},
        {"id": "web", "command": "false", "paths": ["web/**"]},
    )
    assert [c["cause"] for c in report["checks"]] == ["it runs once nothing else blocks"]
    m.write({"shop.py": FIXED})
    m.round()
    assert "Verified by test." in m.let_go() and runs(m) == 1


def test_a_final_check_runs_once_the_person_clears_the_way(m):
    m.reviewer(answer(finding()))
    with_checks(m, {"command": COUNTED, "when": "final"})
    m.cli("dismiss", "REV-001", "fine")
    m.round()
    assert "Verified by test." in m.let_go() and len(m.prompts) == 1


def test_a_failing_check_blocks_spends_a_round_and_shows_its_end(m):
    check = "seq 9999; grep -q max shop.py || { echo THE END; false; }"
    output = m.first_round("--check", check)
    assert "THE END" in output and "| 500\n" not in output and f"runs: {check}" in output
    m.write({"shop.py": FIXED})
    assert "round 2" in m.blocked()
    m.runner()
    assert "Verified" in m.let_go()


def test_claude_hears_that_a_check_failed_on_the_starting_tree_too(m):
    m.write({"earlier.py": "a = 1\n"})
    m.cli("review", "--check", "false", code=1)
    assert "it failed on the starting tree too" in m.first_round("--check", "false")


@pytest.mark.sweep
@pytest.mark.parametrize("is_flaky", [True, False])
def test_a_disputed_check_runs_once_more_with_no_model_call(m, is_flaky):
    with_checks(
        m, {"id": "unit tests", "command": f"{COUNTED}; test $(wc -l < ~/runs) = {2 * is_flaky}"}
    )
    assert "runs once more" in m.blocked("`unit tests`: disputed, because it is flaky")
    m.runner()
    if not is_flaky:
        assert "no edit and no new reply" in m.blocked("unit tests: disputed")
    message = m.let_go()
    assert ("flaky" if is_flaky else "Failing check") in message
    assert ("Check unit tests fails.\n- Claude: disputed\n" in message) != is_flaky
    assert (runs(m), len(m.prompts), m.report()["rounds"]) == (2, 1, 1)


def test_a_dismissed_check_leaves_the_change_not_verified(m):
    with_checks(m, {"command": "false"})
    m.cli("dismiss", "test", "broken upstream")
    assert (
        "Passed (1 round). Not verified: test (dismissed by the person: broken upstream)"
        in m.let_go()
    )


def test_a_passed_check_never_runs_again_on_the_same_tree(m):
    m.reviewer(answer(finding()))
    with_checks(m, {"command": COUNTED})
    m.round("REV-001: disputed")
    m.resume("--from", "rereview")
    m.round()
    assert (runs(m), len(m.prompts)) == (1, 3)


@pytest.mark.sweep
@pytest.mark.parametrize("obeys", [True, False])
def test_last_edits_get_one_run_of_the_checks_and_no_further_block(m, obeys):
    m.reviewer(answer(finding()))
    with_checks(m, {"command": "! grep -q max shop.py"}, options=["--rounds", "1"])
    m.write({"shop.py": FIXED, "new.bin": b"\0\1"})
    assert "checks run once" in m.blocked("REV-001: fixed")
    if obeys:
        m.runner()
    message = m.let_go()
    assert "1 addressed, not re-reviewed" in message and len(m.prompts) == 1
    assert (
        "passed on the tree that was first reviewed, and fails after"
        if obeys
        else "not run on this tree"
    ) in message
    m.run("bash", "-c", '"$0" diff 1 | git apply -R', m.program)
    assert m.read("shop.py") == BUGGY and not m.has("new.bin")


def test_a_manual_check_is_never_run_and_is_confirmed_for_one_tree(m):
    with_checks(m, {"command": COUNTED, "executor": "manual"}, {"id": "unit", "command": "true"})
    assert "Not verified: test (manual" in m.let_go()
    assert "not a manual check" in m.refused("confirm", "unit")
    assert "Verified by test (confirmed by the person" in m.cli("confirm", "test").stdout
    m.write({"shop.py": FIXED})
    assert m.json("status")["verification"] == "not_verified" and runs(m) == 0


def test_commands_are_stored_privately_and_only_while_the_loop_lives(m):
    m.first_round("--check", "API_TOKEN=hunter2hunter2 env | grep API_; false")

    def holders():
        return [p for p in m.root.rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()]

    [commands] = holders()
    assert os.stat(commands).st_mode & 0o777 == 0o600
    assert "API_TOKEN=***" in m.report()["checks"][0]["output"]
    m.cli("cancel")
    assert not holders()


def test_a_check_is_found_by_its_id_as_it_is_shown(m):
    with_checks(m, {"id": "by\xa0eye", "executor": "manual"})
    assert "Verified by by eye" in m.cli("confirm", "by eye").stdout


def test_a_file_written_during_the_review_is_not_taken_for_a_final_checks_output(m):
    def write_and_answer(_):
        m.write({"late.py": "late = 1\n"})
        return answer()

    m.reviewer(write_and_answer)
    assert "stale" in with_checks(m, {"command": "test -f late.py", "when": "final"})["reason"]
    assert m.report()["files"] == ["late.py", "shop.py"]
    (m.root / "late.py").unlink()
    assert m.report()["verification"] == "not_verified"


def test_init_in_mid_loop_lets_the_waiting_check_run_and_adds_none(m):
    m.settings(checks=[{"id": "test", "command": COUNTED}])
    assert "/review-loop:init" in m.start()
    m.settings(checks=[{"id": "test", "command": COUNTED}, {"id": "new", "command": "false"}])
    m.cli("init")
    m.round()
    assert "Verified by test." in m.let_go() and runs(m) == 1


def test_continue_tries_a_check_that_gave_no_result_again_with_no_model_call(m):
    with_checks(m, {"command": "late-tool"})
    assert "command not found" in m.let_go()
    for expected in ("command not found", "Verified by test"):
        m.resume()
        m.round()
        assert expected in m.let_go() and len(m.prompts) == 1
        m.stand_in("late-tool", "true")
