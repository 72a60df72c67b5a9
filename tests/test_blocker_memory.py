"""A blocker belongs to the repository, and stays until the reviewer or the person closes it."""

import pytest

from support.always_on import Chat
from support.answers import BUGGY, FIXED, REPRODUCTION, START, answer, by_lens, finding
from support.team import with_remote

COMMENTED = BUGGY.replace("def mean", "# Callers pass prices.\ndef mean")
OTHER = finding(title="Loses cents", file="tax.py", line=1, quote="RATE = float('0.2')")
TAX = {"tax.py": "RATE = float('0.2')\n"}
RESOLVES = by_lens(rereview=answer(rule={"REV-001": "resolved"}))


@pytest.fixture
def m(quick):
    """`review` has found a blocker, which has then been committed on a branch."""
    with_remote(quick)
    quick.git("switch", "-qc", "mean")
    quick.reviewer(answer(finding()))
    quick.write({"shop.py": BUGGY})
    quick.cli("review", code=1)
    quick.commit({})
    return quick


def blockers(report):
    return [each["id"] for each in report["findings"] if each["blocks"]]


@pytest.mark.sweep
@pytest.mark.parametrize("command", ["true", "git switch -qc other"])
def test_a_comment_in_a_new_session_fixes_nothing_and_the_guards_outlive_the_loop(quick, command):
    m = quick
    m.cli("on", "--rounds", "1")
    m.reviewer(answer(finding()))
    assert "Needs a human" in Chat(m).does("Add a mean.", {"shop.py": BUGGY})
    m.run("bash", "-c", command)
    chat = Chat(m, "after-clear")
    told = chat.says("Fix REV-001")["hookSpecificOutput"]["additionalContext"]
    assert "REV-001 (shop.py:6): mean divides by zero" in told
    chat.writes({"shop.py": COMMENTED})
    said = chat.finishes()
    assert "Needs a human" in said and "REV-001 blocks" in said
    assert "dismiss REV-001 WHY" in chat.denial("git commit -am mean && git push")
    assert "the person's decision" in chat.denial("review-loop dismiss REV-001 fine")
    m.cli("dismiss", "REV-001", "fine")
    assert not chat.denial("git commit -am mean && git push")


def test_it_is_named_while_its_file_is_left_alone_and_blocks_a_change_to_that(m):
    assert "Still open from earlier work: REV-001" in m.json("review", code=0)["headline"]
    m.write({"median.py": "median = 1\n"})
    report = m.json("review", code=0)
    assert report["headline"].startswith("Passed") and "REV-001" in report["headline"]
    assert len(m.prompts) == 2 and "dismiss REV-001" in report["left_for_person"]
    m.write({"shop.py": COMMENTED})
    assert blockers(m.json("review", code=1)) == ["REV-001"]


def test_it_spends_no_rounds_of_a_task_that_does_not_name_it(m):
    m.start(task="Comment the code.")
    m.write({"shop.py": COMMENTED})
    assert "from earlier work" in m.round()
    assert "Needs a human (1 round, 1 blocking finding)" in m.let_go()


def test_the_reviewer_closes_it_and_it_returns_with_the_code_that_had_it(m):
    m.git("branch", "unfixed")
    m.model.codex = RESOLVES
    m.write({"shop.py": FIXED})
    assert m.json("review", code=0)["findings"][0]["status"] == "resolved"
    m.commit({})
    assert m.json("review")["findings"] == []
    m.git("switch", "-q", "unfixed")
    assert "REV-001" in m.json("review")["headline"]


def test_it_is_silent_where_its_code_is_not_even_on_a_branch_of_the_same_name(m):
    assert blockers(m.json("review", "--base", "main")) == ["REV-001"]
    m.run("bash", "-c", "git switch -q main && git branch -D mean && git switch -qc mean")
    m.commit({"shop.py": START + "\n\ndef count(prices):\n    return len(prices)\n"})
    assert m.json("review", "--base", "main", code=0)["findings"] == []
    chat = Chat(m)
    assert not chat.denial("git push origin mean")


@pytest.mark.parametrize(
    "files",
    [
        {"prices/average.py": BUGGY, "shop.py": START},
        {"shop.py": "import os\n\n" + BUGGY.replace("len(prices)", "len( prices )  # checked")},
        {"shop.py": BUGGY.replace("\n", "\r\n").replace("    ", "\t")},
    ],
    ids=["moved", "edited-nearby", "reformatted"],
)
def test_it_follows_its_code_through_the_persons_own_commits(m, files):
    m.commit(files)
    name, text = next(iter(files.items()))
    m.write({name: text + "\nLIMIT = 1\n"})
    [found] = m.json("review", code=1)["findings"]
    assert (found["id"], found["file"]) == ("REV-001", name)
    assert "total(prices) /" in text.splitlines()[found["line"] - 1]


def test_a_rewritten_line_keeps_it_until_the_reviewer_says_otherwise(m):
    renamed = BUGGY.replace(
        "return total(prices) / len(prices)", "return sum(prices) / len(prices)"
    )
    for text in (renamed, renamed + "LIMIT = 1\n"):
        m.write({"shop.py": text})
        assert blockers(m.json("review", code=1)) == ["REV-001"]
        m.commit({})


def test_a_removed_guard_is_remembered_by_the_gap_that_it_left(quick):
    m = quick
    guard = "    if not prices:\n        return 0\n"
    m.commit({"shop.py": BUGGY.replace("    return total", guard + "    return total")})
    m.git("switch", "-qc", "unguarded")
    m.reviewer(answer(finding(quote="if not prices:")))
    m.write({"shop.py": BUGGY})
    m.cli("review", code=1)
    m.commit({})
    assert "REV-001" in m.json("review")["headline"]
    m.git("switch", "-q", "main")
    assert m.json("review")["findings"] == []


def test_its_script_comes_with_it_and_outweighs_a_reviewer_that_is_fooled(quick):
    m = quick
    m.reviewer(answer(finding(reproduction=REPRODUCTION)))
    m.write({"shop.py": BUGGY})
    m.cli("review", code=1)
    m.commit({})
    m.model.codex = RESOLVES
    m.write({"shop.py": COMMENTED})
    [found] = m.json("review", code=1)["findings"]
    assert (found["status"], found["evidence"]) == ("open", "reproduced")


def test_an_open_findings_id_is_not_used_again_in_any_worktree(m):
    m.git("worktree", "add", "-q", m.top / "second", "main")
    m.reviewer(answer(OTHER))
    m.write({m.top / "second" / name: text for name, text in TAX.items()})
    assert blockers(m.json("review", cwd=m.top / "second")) == ["REV-002"]
    assert "dismissed REV-001" in m.cli("dismiss", "REV-001", "fine", cwd=m.top / "second").stdout
    assert blockers(m.json("review", cwd=m.top / "second")) == ["REV-002"]
    assert not Chat(m).denial("git push origin mean")


def test_a_dismissal_reaches_a_loop_that_holds_the_blocker_in_another_worktree(m):
    m.git("worktree", "add", "-qb", "second", m.top / "second")
    m.cli("start", "--session", "two", "Comment the code.", cwd=m.top / "second")
    m.cli("dismiss", "REV-001", "fine")
    m.root = m.top / "second"
    m.write({"shop.py": COMMENTED})
    assert "Passed" in Chat(m, "two").finishes()


def test_a_push_is_judged_by_what_it_sends_until_the_default_branch_has_the_code(m):
    chat = Chat(m)
    assert "REV-001 (mean divides by zero" in chat.denial("git push -u origin HEAD")
    assert chat.denial("gh pr create --fill") and not chat.denial("git push origin main")
    m.git("push", "-q", "origin", "HEAD:main")
    assert not chat.denial("git push -u origin HEAD")
    m.write({"shop.py": COMMENTED})
    assert "Still open from earlier work: REV-001" in m.json("review", code=0)["headline"]


def test_a_push_is_judged_by_the_repository_that_it_acts_on(quick):
    m = quick
    m.git("clone", "-q", m.root, m.top / "lib")
    m.start()
    m.write({"shop.py": BUGGY})
    chat = Chat(m)
    assert not chat.denial("git -C ../lib push") and not chat.denial("cd ../lib && git push")
    assert "has not had its independent review" in chat.denial("git -C ../lib push; git push")


def test_a_finding_with_no_quote_stays_with_its_loop_and_keeps_its_id(quick):
    m = quick
    m.reviewer(answer(finding(file=None, line=None, quote="")), answer(OTHER))
    m.write({"shop.py": BUGGY})
    m.cli("review", code=1)
    m.commit({})
    m.write(TAX)
    assert [each["id"] for each in m.json("review")["findings"]] == ["REV-002"]


def test_several_ids_are_dismissed_at_once_and_every_view_then_agrees(quick):
    m = quick
    m.reviewer(answer(finding(), finding(title="Loses cents", line=2, quote="return sum(prices)")))
    m.first_round("--rounds", "1", "--check", "false")
    assert "Needs a human" in m.let_go()
    assert "REV-009" in m.refused("dismiss", "REV-001", "REV-009", "nits")
    assert "give a reason" in m.refused("dismiss", "REV-001", "REV-002")
    assert blockers(m.report()) == ["REV-001", "REV-002"]

    typed = Chat(m).types("review-loop:dismiss", "rev-1, REV-002 only nits, like REV-003")
    assert "dismissed REV-001, REV-002. Needs a human" in typed["stopReason"]
    assert {each["dismissal"] for each in m.report()["findings"]} == {"only nits, like REV-003"}
    assert "Passed" in m.cli("dismiss", m.report()["checks"][0]["id"], "known").stdout
    views = [m.report(), m.json("status"), *m.json("history")]
    assert {view["verdict"] for view in views} == {"passed"}
    for text in (m.cli("status").stdout, m.read(m.report()["report_file"])):
        assert "Passed" in text and "human" not in text
