"""History, and taking a loop up again."""

import os
import sqlite3

import pytest

from review_loop.git import project
from review_loop.store.history import History
from support.answers import BUGGY, FIXED, answer, finding
from support.machine import STATE

HISTORY = ".git/review-loop/history.sqlite3"
LONG_FINDING = finding(problem="It divides by zero. " * 500)


@pytest.fixture
def m(quick):
    return quick


def rows(m, query):
    with sqlite3.connect(m.root / HISTORY) as db:
        return db.execute(query).fetchall()


def test_resuming_three_times_with_new_commits_duplicates_and_loses_nothing(m):
    m.reviewer(
        answer(finding()), answer(rule={"REV-001": "open"}), answer(rule={"REV-001": "resolved"})
    )
    m.first_round("--check", "true")
    id = m.report()["id"]
    for number, stage in enumerate(["resolve", "rereview", "resolve"]):
        m.cli("cancel")
        m.commit({"shop.py": FIXED if number == 2 else BUGGY + f"# {number}\n"})
        m.start("--from", stage, "--check", "true", task="")
        if number:
            m.round("REV-001: fixed")
    m.let_go()
    report = m.report()
    assert (report["id"], report["verdict"], report["verification"]) == (id, "passed", "verified")
    assert (report["rounds"], len(report["findings"]), len(report["checks"])) == (3, 1, 1)
    assert len(m.json("history")) == 1
    assert rows(m, "SELECT count(*) FROM events WHERE kind = 'ruling'") == [(2,)]


def test_another_session_takes_a_loop_over_and_is_shown_the_findings(m):
    m.reviewer(answer(finding()))
    m.first_round("--rounds", "1")
    m.let_go()
    reply = m.hook(
        "command", session_id="two", command_name="review-loop", command_args="--continue"
    )
    assert "stage resolve" in reply["systemMessage"]
    assert "[REV-001]" in reply["hookSpecificOutput"]["additionalContext"]
    m.write({"shop.py": FIXED})
    assert m.stop() == {"decision": "approve"}
    assert "round 2 of 2" in m.blocked(session_id="two")


def test_continue_takes_the_latest_loop_of_this_branch_or_the_one_named(m):
    m.start(task="on main")
    first = m.json("cancel")["id"]
    m.git("checkout", "-qb", "other")
    assert "no loop to continue on this branch" in m.refused("start", "--continue")
    m.start(task="on other")
    m.cli("cancel")
    m.git("checkout", "-q", "main")
    assert first in m.resume()
    m.cli("cancel")
    assert first in m.resume("--id", first)
    assert "not a review id" in m.refused("show", "../x")


def test_a_follow_up_extends_the_task_and_its_code_gets_a_first_review(m):
    m.first_round()
    m.let_go()
    m.start("--continue", task="also handle nulls")
    assert "nothing has changed yet" in m.let_go()
    m.reviewer(answer(finding(file="nulls.py", line=1, quote="a = None")))
    m.write({"nulls.py": "a = None\n"})
    assert "1 file changed after the last review" in m.cli("status").stdout
    assert "· blocks —" in m.round()
    assert m.lenses == ["change", "change"] and "+def mean" not in m.prompts[1]
    assert "Add a mean.\n\n# Follow-up\n\nalso handle nulls" in m.prompts[1]


def test_status_says_when_files_have_changed_since_a_finished_review(m):
    m.first_round()
    m.let_go()
    m.write({"shop.py": FIXED})
    status = m.json("status")
    assert (status["active"], status["verdict"], status["edited_since_review"]) == (
        False,
        "not_reviewed",
        1,
    )
    assert m.cli("status", "--line").stdout == ""


@pytest.mark.codex
def test_history_and_stats_count_findings_and_cost(m):
    other = finding(title="Loses cents", problem="Floats.")
    m.reviewer(answer(finding(), other), answer(rule={"REV-001": "resolved"}))
    m.first_round("--model", "big")
    m.write({"shop.py": FIXED})
    m.round("Fixed REV-001, disputed REV-002")
    m.cli("dismiss", "REV-002", "fine")
    m.let_go()
    stats = m.json("stats")
    counted = {"found": 2, "fixed": 1, "disputed": 1, "dismissed": 1}
    assert counted.items() <= stats["lenses"]["change"].items()
    assert {**counted, "calls": 2, "input_tokens": 200}.items() <= stats["models"]["big"].items()
    assert "1 loop, 2 rounds, 2 findings" in m.cli("stats").stdout
    assert "passed" in m.cli("history").stdout
    assert {kind for (kind,) in rows(m, "SELECT kind FROM events")} == {
        "loop",
        "round",
        "call",
        "finding",
        "ruling",
        "dismissal",
    }
    assert rows(m, "SELECT DISTINCT version, length(product_commit) FROM events") == [
        (m.cli("--version").stdout.split()[1], 40)
    ]


@pytest.mark.heavy
def test_twenty_writers_at_once_lose_nothing(m):
    for number in range(20):
        m.git("worktree", "add", "-q", m.top / f"w{number}")
    m.use("codex", None)
    writers = [m.spawn(m.program, "start", f"task {n}", cwd=m.top / f"w{n}") for n in range(20)]
    assert [writer.wait() for writer in writers] == [0] * 20
    assert len({loop["task"] for loop in m.json("history")}) == 20


@pytest.mark.parametrize(
    "damage", [lambda data: b"junk" * 999, lambda data: data[:5000]], ids=["junk", "cut"]
)
def test_a_damaged_history_is_set_aside_and_the_loop_goes_on(m, damage):
    m.to_first_block()
    damaged = damage((m.root / HISTORY).read_bytes())
    m.write({HISTORY: damaged})
    m.runner()
    assert "Passed" in m.let_go()
    [kept] = (m.root / HISTORY).parent.glob("*.damaged")
    assert kept.read_bytes() == damaged and "set aside" in m.cli("doctor").stdout


def with_a_dismissal(m):
    m.reviewer(answer(LONG_FINDING))
    m.write({"shop.py": BUGGY})
    m.cli("review", code=1)
    m.cli("dismiss", "REV-001", "no caller has an empty list")
    return (m.root / HISTORY).read_bytes()


def test_whichever_page_of_the_history_is_damaged_a_dismissal_is_kept(m):
    whole = with_a_dismissal(m)
    history = History(project.locate(str(m.root)))
    for start in range(0, len(whole), 4096):
        m.write({HISTORY: whole[:start] + b"\xff" * 4096 + whole[start + 4096 :]})
        list(history.newest())
        whys = {each.why for each in history.dismissals("shop.py")}
        assert whys == {"no caller has an empty list"}, start


def test_the_person_is_told_once_what_a_damaged_history_kept_and_lost(m):
    whole = with_a_dismissal(m)
    [loop] = m.json("history")
    # The header is gone, and the loop's own record is no longer JSON.
    m.write({HISTORY: b"junk" * 25 + whole[100:].replace(b'"bounds": {', b'"bounds": ?')})
    m.write({"more.py": "a = 1\n"})
    m.reviewer(answer(LONG_FINDING))
    report = m.json("review")
    [told] = [note for note in report["notes"] if "damaged" in note]
    assert "0 loops and 1 dismissal were saved" in told and f"among them {loop['id']}" in told
    assert report["findings"][0]["status"] == "dismissed"
    assert History(project.locate(str(m.root))).take_losses() == []


@pytest.mark.parametrize("table", ["events", "loops"])
def test_a_missing_table_is_added_and_the_other_is_kept(m, table):
    with_a_dismissal(m)
    other = "loops" if table == "events" else "events"
    before = rows(m, f"SELECT * FROM {other}")
    rows(m, f"DROP TABLE {table}")
    m.cli("history")
    assert rows(m, f"SELECT * FROM {table}") == [] and rows(m, f"SELECT * FROM {other}") == before
    assert not list((m.root / HISTORY).parent.glob("*.damaged"))


def test_a_history_from_a_newer_release_is_refused_and_left_alone(m):
    m.first_round()
    rows(m, "PRAGMA user_version = 3")
    before = (m.root / HISTORY).read_bytes()
    assert "not in the history" in m.let_go()
    assert "newer release" in m.refused("start", "task") and not m.has(STATE)
    assert (m.root / HISTORY).read_bytes() == before


@pytest.mark.heavy
def test_old_snapshots_are_pruned_and_their_reports_are_kept(m):
    m.first_round()
    m.let_go()
    first = m.report()["id"]
    m.use("codex", None)
    for _ in range(21):
        m.start()
    m.cli("cancel")
    assert len(os.listdir(m.root / ".git/review-loop/snapshots")) == 20
    assert m.json("show", first)["verdict"] == "passed"


def test_history_and_stats_agree_after_a_resume(m):
    m.reviewer(answer(finding()), answer(rule={"REV-001": "resolved"}))
    m.first_round("--rounds", "1")
    m.let_go()
    m.resume()
    m.write({"shop.py": FIXED})
    for step in (m.round, m.let_go):
        step()
        [loop], stats = m.json("history"), m.json("stats")
        assert (stats["verdicts"], stats["rounds"]) == ({loop["verdict"]: 1}, loop["rounds"])
        assert (loop["verdict"], loop["rounds"], stats["found"]) == ("passed", 2, 1)


def test_show_takes_a_findings_id(m):
    m.reviewer(answer(finding(), finding(title="Loses cents", problem="Floats.")))
    m.first_round()
    shown = m.cli("show", "REV-002").stdout
    assert "Floats." in shown and "REV-001" not in shown
    assert "It has: REV-001, REV-002" in m.refused("show", "rev-3")


@pytest.mark.parametrize("ending", ["verdict", "cancel"])
def test_a_loop_follows_claude_to_a_branch_that_it_made(m, ending):
    m.reviewer(answer(finding()))
    m.start("--rounds", "1")
    m.git("checkout", "-q", "-b", "mean")
    m.commit({"shop.py": BUGGY})
    if ending == "cancel":
        m.cli("cancel")
    else:
        m.round()
        assert "--continue" in m.let_go()
    assert "continuing" in m.resume()
    assert [loop["branch"] for loop in m.json("history")] == ["mean"]


def test_show_gives_a_script_that_did_not_run_and_finds_an_earlier_loops_finding(m):
    m.env["REVIEW_LOOP_WORKSPACE"] = "none"
    m.reviewer(answer(finding(quote="", reproduction="./the-script")))
    m.first_round("--rounds", "1")
    m.let_go()
    m.commit({})
    m.write({"other.py": "a = 1\n"})
    m.cli("review")
    assert "./the-script" in m.cli("show", "REV-001").stdout
    assert "is recorded" in m.cli("reply", "REV-001", "it is never empty").stdout
