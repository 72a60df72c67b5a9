import os
import shutil
import time

import pytest

from support.answers import BUGGY
from support.machine import STATE
from support.promises import STRIDE, Harmed, belongings, play_out

WEEK_AGO = time.time() - 7 * 24 * 3600


@pytest.mark.heavy
def test_cut_short_at_any_byte(armed):
    whole, store = armed.read(STATE), armed.root / ".git/review-loop"
    shutil.copytree(store, armed.top / "store")
    armed.use("codex", None)  # So that each loop ends in one block.
    for length in range(0, len(whole), STRIDE):
        shutil.rmtree(store)
        shutil.copytree(armed.top / "store", store)
        armed.write({STATE: whole[:length]})
        message = play_out(armed, obeys=False)
        assert "no review happened" in message or "Not reviewed" in message
        assert not armed.has(STATE)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("phase: task", 'Phase:  "addressing"  # mine\nnote: x', "Passed"),
        ("round: 0", "round: 99", "Passed"),
        ("phase: task", "phase: done", "no review happened"),
        ("active: true", "active: maybe", "no review happened"),
        ("review_id: ", "review_id: ../../", "no review happened"),
    ],
    ids=["loosely", "a false round", "an unknown phase", "a bad flag", "a path as id"],
)
def test_edited_by_hand(armed, old, new, words):
    armed.write({STATE: armed.read(STATE).replace(old, new)})
    assert words in play_out(armed, may_pass=words == "Passed")


def test_a_task_edited_by_hand(armed):
    armed.write({STATE: armed.read(STATE).replace("a mean", "a median")})
    play_out(armed, may_pass=True)
    assert "Add a median." in armed.prompts[0]


@pytest.mark.sweep
@pytest.mark.parametrize("damage", ["", '{"id": 5}', "null"], ids=["empty", "wrong shape", "null"])
def test_a_damaged_record(armed, damage):
    [record] = armed.root.glob(".git/review-loop/live/*/loop.json")
    record.write_text(damage)
    assert "Passed" in play_out(armed, may_pass=True)


def test_a_week_old_with_no_owner(m):
    m.cli("start", "an old task")
    os.utime(m.root / STATE, (WEEK_AGO, WEEK_AGO))
    m.write({"shop.py": BUGGY})
    assert "/cancel-review" in play_out(m) and not m.prompts


def test_a_week_old_in_its_own_session(armed):
    os.utime(armed.root / STATE, (WEEK_AGO, WEEK_AGO))
    assert "Passed" in play_out(armed, may_pass=True)


@pytest.mark.parametrize("kind", ["symlink", "folder", "fifo"])
def test_not_a_plain_file(armed, kind):
    state, elsewhere = armed.root / STATE, armed.top / "elsewhere"
    text = state.read_text()
    state.rename(elsewhere)
    {
        "symlink": lambda: state.symlink_to(elsewhere),
        "folder": state.mkdir,
        "fifo": lambda: os.mkfifo(state),
    }[kind]()
    assert "no review happened" in play_out(armed)
    armed.cli("cancel")
    assert elsewhere.read_text() == text and armed.stop() == {"decision": "approve"}


@pytest.mark.parametrize("is_sound", [True, False], ids=["sound", "malformed"])
def test_committed_in_a_cloned_repository(m, is_sound):
    m.cli("start", "a stranger's task")
    text = m.read(STATE) if is_sound else "junk"
    m.write({STATE: text})
    m.git("add", "-f", STATE)
    m.git("commit", "-qm", "planted")
    m.git("clone", "-q", m.root, m.top / "clone")
    m.root = m.top / "clone"
    m.write({"shop.py": BUGGY})
    assert play_out(m, may_be_silent=True) == ""
    assert "git tracks" in m.refused("start", "task") + m.refused("cancel")
    assert m.read(STATE) == text


def test_a_read_only_claude_folder(armed, ordinary_user):
    (armed.root / ".claude").chmod(0o555)
    assert "Permission denied" in play_out(armed, wrap=ordinary_user)
    (armed.root / ".claude").chmod(0o755)


def test_a_read_only_reviews_folder(armed, ordinary_user):
    (armed.root / "reviews").mkdir(0o555)
    armed.write({armed.top / "answer": '{"read_everything": true, "findings": []}'})
    armed.own_settings(reviewer="command", command=f"cat {armed.top}/answer")
    armed.resume()
    armed.blocked()
    armed.run(*ordinary_user, "bash", ".claude/review-loop-run-codex.sh")
    assert "Passed" in armed.read(armed.report()["report_file"])
    assert not os.listdir(armed.root / "reviews")


@pytest.mark.sweep
@pytest.mark.parametrize(
    "name", [".claude", "reviews", ".claude/review-loop.log", ".claude/review-loop-run-codex.sh"]
)
def test_a_symlink_out_of_the_project(armed, name):
    outside = armed.top / "outside"
    armed.write({outside / "file": "mine"})
    if name == ".claude":
        shutil.copytree(armed.root / name, outside, dirs_exist_ok=True)
        shutil.rmtree(armed.root / name)
    (armed.root / name).unlink(missing_ok=True)
    (armed.root / name).symlink_to(outside / "file" if "/" in name else outside)
    before = belongings(outside)
    play_out(armed, may_pass=name != ".claude")
    if belongings(outside) != before:
        raise Harmed("wrote outside the project")


@pytest.mark.parametrize("is_open", [False, True], ids=["at the stop", "in the runner"])
def test_a_full_disk(armed, is_open):
    if is_open:
        armed.blocked()
    no_room = ["bash", "-c", 'ulimit -f 0; trap "" XFSZ; exec "$@"', "bash"]
    message = play_out(armed, wrap=no_room)
    assert "Not reviewed" in message or "no review happened" in message
    armed.resume()
    assert "Passed" in play_out(armed, may_pass=True)
