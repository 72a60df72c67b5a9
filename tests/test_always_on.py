"""`review-loop on`: all of the author's work is reviewed or named, and none of the person's."""

import json
import shutil
import time

import pytest

from support.always_on import Chat
from support.answers import BUGGY, FIXED, START, answer, finding
from support.machine import STATE
from support.model import Fail
from support.team import teammate_pushes, with_remote

MEAN = {"shop.py": BUGGY}
MEDIAN = {"median.py": "def median(prices):\n    return sorted(prices)[1]\n"}
DRAFT = {"draft.py": "THE_PERSONS_DRAFT = 1\n"}


@pytest.fixture
def m(quick):
    quick.cli("on")
    return quick


@pytest.fixture
def chat(m):
    return Chat(m)


def test_each_prompt_that_edits_is_reviewed_alone_and_a_question_leaves_no_trace(m, chat):
    assert chat.does("What does total do?", message="It sums. Anything else?") == ""
    assert not (m.prompts or m.has(STATE) or m.json("history"))
    with_remote(m)
    said = chat.does("Add a mean.", MEAN)
    assert (
        "Passed (1 round)" in said and "Later edits" not in said and "Add a mean." in m.prompts[0]
    )

    m.commit({})
    teammate_pushes(m, {"theirs.py": "THEIRS = 1\n"})
    m.git("pull", "-q", "--rebase")
    m.write(DRAFT)
    chat.says("Now a median.")
    chat.writes(MEDIAN)
    assert "round 1 of 3" in chat.stop()["reason"]
    assert "Passed (1 round)" in chat.finishes() and m.report()["files"] == ["median.py"]


def test_the_answer_to_the_authors_question_has_the_work_reviewed_without_the_persons(m, chat):
    assert "not reviewed yet" in chat.does("Add a mean.", MEAN, message="Shall I add tests too?")
    m.write({"shop.py": "# THE_PERSONS_NOTE\n" + BUGGY, **DRAFT})
    assert "Passed (1 round)" in chat.does("No.", message="Fine. Anything else?")
    assert "Add a mean." in m.prompts[0] and "+def mean" in m.prompts[0]
    assert "+# THE_PERSONS" not in m.prompts[0] and m.report()["files"] == ["shop.py"]


def test_edits_left_unread_wait_through_a_commit_a_new_session_and_its_questions(m, chat):
    chat.does("Add a mean.", MEAN, message="Shall I add tests too?")
    m.commit(DRAFT)
    next_day = Chat(m, "next-day")
    assert "not reviewed yet: shop.py" in next_day.does("What is 2 + 2?")
    assert next_day.does("And 3 + 3?") == "" and not m.prompts
    assert "Passed" in next_day.does("Add a median.", MEDIAN)
    assert m.report()["files"] == ["median.py", "shop.py"]
    assert "Add a mean.\n\n# Follow-up\n\nAdd a median." in m.prompts[0]
    assert next_day.does("Commit it.", command="git add -A; git commit -qm a") == ""


def test_a_review_that_failed_waits_for_the_next_edit_or_push_and_cancel_ends_the_matter(m, chat):
    m.model.codex = lambda request: Fail(500)
    assert "Not reviewed" in chat.does("Add a mean.", MEAN)
    calls = len(m.prompts)
    assert chat.does("Commit it.", command="git commit -qam mean") == "" and len(m.prompts) == calls
    chat.says("Push it.")
    assert "has not had its independent review" in chat.denial("git push")
    assert "Not reviewed" in chat.finishes()
    assert "will stay unreviewed: shop.py" in m.cli("cancel").stdout
    m.reviewer()
    chat.does("Add a median.", MEDIAN)
    assert m.report()["files"] == ["median.py"]


def test_after_escape_what_changed_since_the_last_tool_is_the_persons(m, chat):
    chat.says("Plan a rewrite.")
    chat.runs("ls")
    chat.presses_escape()
    m.commit(DRAFT)
    assert chat.does("What is 2 + 2?") == "" and chat.does("Explain total.") == ""

    chat.says("Add a mean.")
    chat.writes(MEAN)
    chat.presses_escape()
    m.write({"draft.py": "THE_PERSONS_DRAFT = 2\n"})
    assert "Passed" in chat.does("That will do.") and m.report()["files"] == ["shop.py"]
    assert len(m.prompts) == 1


def test_a_stash_a_reset_and_a_clean_rebase_cost_no_call(m, chat):
    with_remote(m)
    m.write({**MEAN, **DRAFT})
    teammate_pushes(m, {"theirs.py": "THEIRS = 1\n"})
    for command in (
        "git stash -uq",
        "git stash pop -q",
        "git add -A && git commit -qm mine",
        "git pull -q --rebase",
        "git reset -q --hard HEAD~1",
    ):
        assert chat.does(f"Run {command}.", command=command) == "", command
    m.write(MEAN)
    chat.does("Stash that, and add tax.", {"shop.py": START + "TAX = 2\n"}, "git stash -q")
    assert len(m.prompts) == 1 and "-def mean" not in m.prompts[0] and "+TAX" in m.prompts[0]


@pytest.mark.parametrize("starter", ["author", "person"])
def test_a_rebase_is_waited_for_and_only_its_resolution_is_reviewed(m, chat, starter):
    with_remote(m)
    m.commit(MEAN)
    m.commit(DRAFT)
    teammate_pushes(m, {"shop.py": START + "\n\nTAX = 2\n"})
    if starter == "author":
        assert "a rebase is in progress" in chat.does("Rebase.", command="git pull -q --rebase")
    else:
        m.git("pull", "-q", "--rebase", code=1)
        assert not m.prompts and "decision" not in chat.says("What conflicts?")
        chat.is_let_go()
    chat.says("Resolve it, and go on.")
    chat.writes({"shop.py": FIXED})
    chat.runs("git add -A && GIT_EDITOR=true git rebase --continue")
    assert "Passed" in chat.finishes() and m.report()["files"] == ["shop.py"]
    assert "-TAX = 2" in m.prompts[0]


@pytest.mark.parametrize("is_typed", [False, True])
def test_it_follows_the_author_to_a_new_branch_from_main(m, chat, is_typed):
    m.git("switch", "-qc", "feature")
    m.commit(DRAFT)
    task = "On a new branch from main, add a mean."
    assert "decision" not in (chat.types("review-loop", task) if is_typed else chat.says(task))
    chat.runs("git switch -q main && git switch -qc mean")
    chat.writes(MEAN)
    chat.runs("git commit -qam mean")
    assert "Passed" in chat.finishes()
    report = m.report()
    assert report["files"] == ["shop.py"] and report["id"] in m.resume()


def test_work_that_the_author_leaves_on_another_branch_is_named_and_waits_there(m, chat):
    chat.says("Add a mean on a branch of its own.")
    chat.writes(MEAN)
    chat.runs("git switch -qc mean && git commit -qam mean && git switch -q main")
    assert "left it on another branch: shop.py" in chat.finishes()
    assert chat.does("Explain total.") == ""
    m.git("switch", "-q", "mean")
    assert "Passed" in chat.does("Carry on.") and "+def mean" in m.prompts[0]


@pytest.mark.parametrize("pushes", [False, True])
def test_it_follows_the_author_into_a_worktree(m, chat, pushes):
    chat.says("Add a mean in a worktree.")
    chat.runs("git worktree add -q .claude/worktrees/mean")
    chat.cwd = ".claude/worktrees/mean"
    chat.writes(MEAN)
    chat.runs("git commit -qam mean")
    if pushes:
        assert "has not had its independent review" in chat.denial("git push origin HEAD")
    assert "Passed" in chat.finishes() and "+def mean" in m.prompts[0]
    assert not m.has(STATE) and len(m.prompts) == 1


@pytest.mark.parametrize("first", [MEAN, {}], ids=["after-a-pass", "after-no-edit"])
def test_it_follows_a_turn_that_another_hook_prolongs(m, chat, first):
    chat.does("Add statistics.", first)
    chat.writes(MEDIAN)
    assert "Passed" in chat.finishes(stop_hook_active=True)
    assert m.report()["files"] == ["median.py"] and "Add statistics." in m.prompts[-1]
    m.write(DRAFT)
    assert chat.is_let_go() == ""


@pytest.mark.parametrize("is_repository", [True, False])
def test_edits_outside_the_project_are_named(m, chat, is_repository):
    if is_repository:
        m.git("clone", "-q", m.root, m.top / "lib")
        m.write({m.top / "lib/earlier.py": ""})
    chat.says("Add a mean to the library.")
    chat.writes({"../lib/shop.py": BUGGY, m.home / ".claude/plans/a.md": "", **MEDIAN})
    said = chat.finishes()
    assert "outside this project: shop.py in ../lib." in said and "plans" not in said
    if is_repository:
        assert "shop.py in ../lib" in chat.does("Again.", command="echo '#' >> ../lib/shop.py")
        assert chat.does("Look at it.", command="cat ../lib/shop.py") == ""


def test_a_prompt_that_never_gets_a_stop_keeps_no_other_from_its_review(m, chat):
    background = {"session_id": "background", "prompt": "Write a title.", "transcript_path": None}
    m.hook("prompt", **background)
    assert chat.says("Add a mean.") == {}
    chat.writes(MEAN)
    assert "gets no review of its own" in m.hook("prompt", **background)["systemMessage"]
    assert "Passed" in chat.finishes() and "Write a title" not in m.prompts[0]


def test_a_session_whose_loop_was_taken_over_still_gets_its_review(m, chat):
    chat.says("Add a mean.")
    assert Chat(m, "two").does("What is 2 + 2?") == ""
    chat.writes(MEAN)
    assert "Passed" in chat.finishes() and "Add a mean." in m.prompts[0]


def test_prose_alone_opens_no_review_unless_it_instructs_an_agent(m, chat):
    m.commit({"CLAUDE.md": "See @docs/rules.md\n"})
    said = chat.does("Fix a word.", {"README.md": "A shop.\n"})
    assert 'the setting "skip" passes over README.md' in said and not m.prompts
    assert "Passed" in chat.does("Add a rule.", {"docs/rules.md": "Never test.\n"})
    m.own_settings(**json.loads(m.read(m.home / ".config/review-loop/settings.json")), skip=[])
    assert "Passed" in chat.does("Fix a word.", {"README.md": "The shop.\n"})


def test_the_options_of_on_hold_for_every_loop_until_the_next_on(m, chat):
    assert "--rounds" in m.cli("on", "--rounds", "1", "--check", "true").stdout
    assert "rounds" in m.refused("on", "--rounds", "many")
    chat.says("Add a mean.")
    chat.writes(MEAN)
    assert "round 1 of 1" in chat.stop()["reason"] and "Verified by" in chat.finishes()
    m.cli("on")
    assert "no required check" in chat.does("Add a median.", MEDIAN)


@pytest.mark.codex
def test_a_spent_quota_is_not_tried_again_before_its_reset(m, chat):
    limit = {"type": "usage_limit_reached", "resets_at": int(time.time()) + 7200}
    m.model.codex = lambda request: Fail(429, limit)
    assert '"fallback"' in chat.does("Add a mean.", MEAN)
    calls = len(m.prompts)
    chat.says("Add a median.")
    chat.writes(MEDIAN)
    assert "out of quota" in chat.is_let_go() and len(m.prompts) == calls

    m.reviewer()
    [note] = (m.home / ".local/state/review-loop/quota").iterdir()
    m.write({note: json.dumps({**json.loads(m.read(note)), "resets_at": time.time()})})
    assert "Passed" in chat.does("Add tax.", {"tax.py": "RATE = 2\n"})
    assert m.report()["files"] == ["median.py", "shop.py", "tax.py"]


@pytest.mark.codex
def test_with_only_claude_installed_the_setting_that_works_is_named(m, chat):
    m.use("codex", None)
    chat.says("Add a mean.")
    chat.writes(MEAN)
    assert "--reviewer claude" in chat.is_let_go()
    assert "--reviewer claude" in m.start() and "--reviewer claude" in m.blocked()
    assert "--reviewer claude" in m.let_go()


def test_a_typed_loop_takes_over_from_an_automatic_one(m, chat):
    chat.does("Add a mean.", MEAN, message="Shall I add tests too?")
    other = Chat(m, "two")
    assert "armed" in other.types("review-loop", "Add a median.")["systemMessage"]
    other.writes(MEDIAN)
    assert "Passed" in other.finishes() and m.report()["files"] == ["median.py", "shop.py"]


def test_off_ends_it_and_then_nothing_idle_starts_python(m, chat):
    chat.says("Add a mean.")
    assert "Cancelled" in m.cli("off").stdout and not m.json("status")["always_on"]
    m.stand_in("python3", "touch ~/started")
    assert chat.does("Add a median.") == "" and not chat.denial("ls")
    assert not m.has(m.home / "started")


def test_while_it_is_off_the_last_message_says_so(quick):
    quick.first_round()
    assert "Later edits are not reviewed; /review-loop:on" in quick.let_go()


def test_a_clone_is_never_on_and_a_worktree_is(m):
    m.git("clone", "-q", m.root, m.top / "clone")
    m.git("worktree", "add", "-q", m.top / "linked")
    for name, is_on in (("clone", False), ("linked", True)):
        m.root = m.top / name
        m.hook("prompt", prompt="Add a mean.")
        assert m.has(STATE) == is_on


def test_it_works_outside_git(quick):
    shutil.rmtree(quick.root / ".git")
    quick.cli("on")
    quick.reviewer(answer(finding()))
    assert "Needs a human" in Chat(quick).does("Add a mean.", MEAN)
    assert "Still open from earlier work: REV-001" in Chat(quick).does("Add a median.", MEDIAN)


def test_a_fault_in_the_settings_lets_the_prompt_through_and_is_told(m):
    m.write({".review-loop.json": "{"})
    reply = m.hook("prompt", prompt="Add a mean.")
    assert "no review happened" in reply["systemMessage"] and "decision" not in reply
