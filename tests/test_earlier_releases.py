"""What releases 0.1 and 0.2 stored opens whole. The files under stored/ were written by them."""

import json
import shutil
import sqlite3
from unittest.mock import ANY

import pytest

from review_loop.core.records import digest
from support.always_on import Chat
from support.answers import FIXED, answer
from support.machine import CHECKOUT

STORED = CHECKOUT / "tests/stored"
MID_ROUND = STORED / "mid-round"
ENDED, LIVE = json.loads((MID_ROUND / "reports.json").read_text()).values()
SECOND = STORED / "second-release"
REPORTS_OF_SECOND = json.loads((SECOND / "reports.json").read_text())
# Sentences, which a release may word in another way.
WORDS = ("headline", "heading", "reason", "labels", "risks", "for_author")

pytestmark = pytest.mark.codex


def restore_history(m, dump):
    store = m.root / ".git/review-loop"
    store.mkdir(exist_ok=True)
    with sqlite3.connect(store / "history.sqlite3") as db:
        db.executescript(dump.read_text().replace("/project", str(m.root)))
        db.execute("UPDATE loops SET worktree = ?", [digest(str(m.root))])


def restore(m, folder):
    shutil.rmtree(m.root)
    m.git("clone", "-qb", "main", folder / "repository.bundle", m.root, cwd=m.top)
    m.git("remote", "remove", "origin")
    for name, place in (("store", ".git/review-loop"), ("claude", ".claude"), ("reviews",) * 2):
        shutil.copytree(folder / name, m.root / place)
    restore_history(m, folder / "store/history.sql")
    m.write({".git/info/exclude": ".claude/review-loop*\nreviews/review-*\n"})


@pytest.fixture
def m(quick):
    return quick


@pytest.fixture
def mid_round(m):
    """One loop has ended, with a dismissal. A second was killed while its reviewer worked."""
    restore(m, MID_ROUND)
    check_out(m, LIVE)
    return m


@pytest.fixture
def second(m):
    """Always-on is on. One loop has ended with a blocker and a dismissal, and one is in round 2."""
    restore(m, SECOND)
    m.write({"shop.py": FIXED})
    return m


def check_out(m, report):
    objects = {"GIT_OBJECT_DIRECTORY": f"{m.root}/.git/review-loop/snapshots/{report['id']}"}
    m.git("archive", "-o", m.top / "tree.tar", report["tree"], env=objects)
    m.run("tar", "xf", m.top / "tree.tar")


def differences(now, then, place=""):
    """Fields may have been added since, and none lost or changed."""
    if isinstance(then, dict):
        found = []
        for key, value in then.items():
            if key not in WORDS:
                found += differences(now[key], value, f"{place}/{key}")
        return found
    if isinstance(then, list) and len(now) == len(then):
        return [each for pair in zip(now, then) for each in differences(*pair, place)]
    return [] if now == then else [(place, now, then)]


@pytest.mark.parametrize("then", [ENDED, LIVE], ids=["ended", "live"])
def test_each_report_says_what_it_said(mid_round, then):
    assert differences(mid_round.json("show", then["id"]), then) == []


def test_the_open_round_is_finished_with_its_ids_and_its_accepted_check(mid_round):
    m = mid_round
    m.reviewer(answer(rule={"REV-001": "resolved"}, criteria={"AC-1": "met"}))
    assert "reminder" in m.blocked()
    m.runner()
    [prompt] = m.prompts
    assert '"id": "REV-002"' in prompt and "+def mean" not in prompt
    message = m.let_go()
    assert "Passed (2 rounds, 1 fixed and proven, 1 open but not blocking). Verified by" in message
    assert [loop["verdict"] for loop in m.json("history")] == ["passed", "passed"]
    assert "outside any sandbox: test" in m.start()


def test_a_dismissal_of_that_release_still_holds(mid_round):
    m = mid_round
    m.cli("cancel")
    [dismissed] = ENDED["findings"]
    claim = {key: dismissed[key] for key in ("severity", "title", "file", "line", "quote")}
    check_out(m, ENDED)
    m.write({"new.py": FIXED})
    m.reviewer(answer({**claim, "problem": dismissed["problem"]}))
    assert m.json("review")["findings"][0]["dismissal"] == dismissed["dismissal"]


def test_a_history_opens_whole_and_takes_new_loops(m):
    restore_history(m, STORED / "history-1.sql")
    report = m.json("show", m.json("history")[0]["id"], code=0)
    assert (report["verdict"], report["verification"]) == ("passed", "verified")
    assert [f["status"] for f in report["findings"]] == ["resolved", "dismissed"]
    assert report["findings"][0]["evidence"] == "fix_proven"
    m.first_round()
    assert len(m.json("history")) == 2 and m.json("show", report["id"]) == report


def test_the_reports_of_the_second_release_say_what_they_said(second):
    ended, live = REPORTS_OF_SECOND.values()
    assert differences(second.json("show", live["id"]), live) == []
    now = second.json("show", ended["id"])
    # That release only noted a dismissal that came after the ending. Now it counts.
    dismissed = now["findings"].pop(0)
    assert (dismissed["status"], dismissed["dismissal"]) == ("dismissed", "rates are estimates")
    as_it_counts = {"findings": ended["findings"][1:], "notes": [], "left_for_person": ANY}
    assert differences(now, {**ended, **as_it_counts}) == []


def test_its_loop_is_finished_its_blocker_is_remembered_and_its_switch_is_on(second):
    m = second
    m.reviewer(answer(rule={"REV-001": "resolved"}, main_lines=[]))
    assert "reminder" in m.blocked()
    m.runner()
    message = m.let_go()
    assert "Verified by test" in message and "REV-001 fixed and proven" in message
    assert "Still open from earlier work: REV-002" in message

    said = Chat(m).does("Explain the rate.", {"tax.py": "# A fifth.\n" + m.read("tax.py")})
    assert "Needs a human" in said and "Runs its input" in said and "Loses cents" not in said
    assert len(m.json("history")) == 3
