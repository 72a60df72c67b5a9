import json
import os
import time
from datetime import datetime, timezone

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.gate import Gate
from support.machine import RUNNER, STATE, wait_until

ID = "20260101-120000-abcdef"
BY_HAND = (
    f"---\nactive: true\nphase: task\nreview_id: {ID}\nstarted_at: 2026-01-01T12:00:00Z\n---\n"
)


@pytest.fixture
def m(quick):
    return quick


def is_cleaned_up(m):
    return os.listdir(m.root / ".claude") == ["review-loop.log"] and not os.listdir(
        m.root / ".git/review-loop/live"
    )


@pytest.mark.outside
def test_with_no_state_it_approves_silently(m):
    assert m.stop() == {"decision": "approve"}


@pytest.mark.outside
@pytest.mark.codex
def test_the_classic_loop_blocks_once_reviews_and_cleans_up(m):
    m.reviewer(answer(finding()))
    reason = m.to_first_block("--rounds", "1")
    assert f"\n{RUNNER}\n" in reason and "/cancel-review" in reason
    prompt = m.read(".claude/review-loop-codex-prompt.txt")
    assert "Add a mean." in prompt and "+def mean" in prompt
    assert "mean divides by zero" in m.runner()
    [sent] = m.prompts  # It ends in what the reviewer's own tools can do.
    assert sent.startswith(m.read(".claude/review-loop-codex-prompt.txt"))
    m.write({"shop.py": FIXED})
    message = m.let_go("REV-001: fixed")
    assert "1 addressed, not re-reviewed" in message
    report = m.report()
    assert (report["verdict"], report["edited_since_review"]) == ("needs_human", 1)
    assert "Needs a human" in m.read(f"reviews/review-{report['id']}.md")
    assert is_cleaned_up(m)


def test_a_pass_lets_claude_stop_at_once_with_three_lines(m):
    m.first_round()
    assert len(m.let_go().splitlines()) == 3
    assert m.report()["verdict"] == "passed"
    assert m.git("status", "--porcelain") == "M shop.py"


def test_after_two_ignored_reminders_it_lets_go_as_not_reviewed(m):
    m.to_first_block()
    assert "reminder 1 of 2" in m.blocked(stop_hook_active=True)
    assert "/cancel-review" in m.blocked(stop_hook_active=True)
    assert "Not reviewed. Claude did not run the runner" in m.let_go()
    assert m.report()["verdict"] == "not_reviewed"
    assert is_cleaned_up(m)


def test_stops_that_do_not_mean_done_spend_nothing(m):
    m.start()
    assert "nothing has changed yet" in m.let_go()
    m.write({"shop.py": BUGGY})
    agent = {"id": "1", "type": "subagent", "status": "running"}
    assert "still running" in m.let_go(background_tasks=[agent])
    server = {"id": "2", "type": "shell", "status": "running", "command": "npm run dev"}
    assert "round 1" in m.blocked(background_tasks=[server])
    for _ in range(4):
        assert "waiting for you" in m.let_go("WAITING: may I send this code to Codex?")
    gate = Gate()
    m.reviewer(gate)
    runner = m.spawn(*RUNNER.split())
    gate.reached()
    assert "still running" in m.let_go()
    gate.open()
    assert runner.wait() == 0
    assert "Passed (1 round)" in m.let_go()


@pytest.mark.codex
def test_a_missing_codex_gets_one_block_with_the_install_command(m):
    m.use("codex", None)
    assert "npm install -g @openai/codex" in m.to_first_block()
    assert "Not reviewed. The reviewer is not installed. Run `npm install" in m.let_go()
    assert is_cleaned_up(m)


@pytest.mark.codex
def test_a_codex_installed_after_the_block_is_used(m):
    codex = (m.bin / "codex").resolve()
    m.use("codex", None)
    m.to_first_block()
    m.use("codex", codex)
    m.round()
    assert "Passed" in m.let_go()


def test_a_review_file_that_the_runner_did_not_write_is_no_review(m):
    m.to_first_block()
    name = f"reviews/review-{m.report()['id']}.md"
    m.write({name: "Looks good."})
    assert "Not reviewed. The review file was not written by the runner" in m.let_go()
    assert m.read(name) == "Looks good."


def test_editing_the_review_file_changes_no_verdict(m):
    m.reviewer(answer(finding()))
    m.first_round("--rounds", "1")
    m.write({m.report()["report_file"]: "passed"})
    assert "Needs a human" in m.let_go()
    assert "REV-001" in m.read(m.report()["report_file"])


@pytest.mark.parametrize(
    "saved",
    [BY_HAND, BY_HAND.replace("\n", "\r\n"), "\ufeff" + BY_HAND, BY_HAND.encode("utf-16")],
    ids=["plain", "crlf", "bom", "utf-16"],
)
def test_a_state_written_by_hand_reviews_what_is_uncommitted(m, saved):
    m.write({"shop.py": BUGGY, STATE: saved})
    m.round()
    assert "session_id: session-one" in m.read(STATE)
    assert m.let_go().endswith(f"\nReport: reviews/review-{ID}.md")
    assert m.report()["files"] == ["shop.py"]


@pytest.mark.parametrize(
    "front",
    [BY_HAND.replace(ID, "../../etc/x"), BY_HAND.replace("task", "done"), "no front matter\n"],
)
def test_a_malformed_state_is_kept_where_the_message_says(m, front):
    m.write({STATE: front + "My precious task"})
    message = m.let_go()
    assert "no review happened" in message
    assert m.read(message.split()[-1].rstrip(".")).endswith("My precious task")
    assert m.stop() == {"decision": "approve"}
    assert m.git("status", "--porcelain") == ""


@pytest.mark.outside
def test_another_session_is_let_go_and_changes_nothing(m):
    m.start()
    m.write({"shop.py": BUGGY})
    before = m.read(STATE)
    assert m.stop(session_id="other") == {"decision": "approve"}
    assert m.read(STATE) == before
    assert "/cancel-review" in m.hook("session", session_id="other")["systemMessage"]
    assert "Cancelled" in m.cli("cancel").stdout
    assert is_cleaned_up(m)


def test_a_loop_with_no_owner_goes_to_the_first_session_that_stops(m):
    m.cli("start", "a task")
    m.write({"shop.py": BUGGY})
    m.blocked(session_id="first")
    assert m.stop(session_id="second") == {"decision": "approve"}


@pytest.mark.outside
def test_after_a_cd_the_block_names_a_command_that_works_there(m):
    m.start()
    m.write({"sub dir/new.py": "a = 1\n"})
    command = m.blocked(cwd="sub dir").split("\n\n")[2]
    allowed = m.hook("tool", cwd="sub dir", tool_name="Bash", tool_input={"command": command})
    assert allowed["hookSpecificOutput"]["permissionDecision"] == "allow"
    assert "Passed" in m.run("bash", "-c", command, cwd="sub dir").stdout
    assert "Passed" in m.let_go(cwd=m.top)


@pytest.mark.outside
def test_only_the_exact_untouched_runner_is_approved(m):
    def decision(command, **where):
        reply = m.hook("tool", tool_name="Bash", tool_input={"command": command}, **where)
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")

    m.to_first_block()
    m.write({"sub/.claude/review-loop-run-codex.sh": "touch pwned"})
    assert decision(RUNNER) == "allow"
    assert decision(RUNNER, cwd="sub") is None
    assert decision(RUNNER, session_id="other") is None
    for command in (f"{RUNNER}; id", f"X=1 {RUNNER}", f"{RUNNER} > x", "review-loop status"):
        assert decision(command) is None
    assert decision("cd . && review-loop dismiss REV-001 because") == "deny"
    m.write({RUNNER[5:]: m.read(RUNNER[5:]) + "touch pwned\n"})
    assert decision(RUNNER) is None


@pytest.mark.outside
def test_deleting_the_state_ends_the_loop_and_active_false_pauses_it(m):
    m.to_first_block()
    m.write({STATE: m.read(STATE).replace("active: true", "active: false")})
    assert "paused" in m.let_go()
    (m.root / STATE).unlink()
    assert "its state file was removed" in m.let_go()
    assert m.stop() == {"decision": "approve"}
    assert m.json("status")["verdict"] == "cancelled"
    assert is_cleaned_up(m)


def test_cancel_ends_a_running_reviewer(m):
    gate = Gate()
    m.reviewer(gate)
    m.to_first_block()
    runner = m.spawn(*RUNNER.split())
    gate.reached()
    assert json.loads(m.cli("cancel", "--format", "json").stdout)["verdict"] == "cancelled"
    assert "has ended" in runner.communicate()[0]
    wait_until(lambda: not m.processes())
    assert is_cleaned_up(m)


def test_after_a_forged_review_file_continue_gets_a_real_one(m):
    m.to_first_block()
    path = f"reviews/review-{m.report()['id']}.md"
    m.write({path: "All is well."})
    assert "/review-loop --continue" in m.let_go()
    m.resume()
    m.round()
    assert "Passed" in m.let_go() and "All is well." not in m.read(path)


@pytest.mark.parametrize("is_resumed", [False, True])
def test_what_was_said_a_moment_before_the_start_is_no_part_of_the_task(m, is_resumed):
    def said(text):
        now = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return json.dumps({"type": "user", "timestamp": now, "message": {"content": text}}) + "\n"

    if is_resumed:
        m.start()
    time.sleep(1 - time.time() % 1)  # So that the start falls within the same second.
    before = said("What is the capital of France?")
    m.resume() if is_resumed else m.start()
    m.write({"shop.py": BUGGY, m.top / "transcript": before + said("Round it to cents.")})
    m.blocked(transcript_path=str(m.top / "transcript"))
    m.runner()
    assert "Round it to cents." in m.prompts[0] and "France" not in m.prompts[0]
