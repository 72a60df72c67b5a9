"""A loop with no agent and no hook, the prompt file, and a person's replies."""

import json

import pytest

from support.answers import BUGGY, FIXED, answer, finding
from support.codex_host import Hooks
from support.gate import Gate
from support.machine import CHECKOUT, RUNNER, STATE
from support.model import Fail
from support.screen import Screen

PROMPT = ".claude/review-loop-codex-prompt.txt"
ON_MEAN = finding(title="mean takes no weights", line=5, quote="def mean(prices):")
RESOLVES = answer(rule={"REV-001": "resolved"})
UPHOLDS = answer(rule={"REV-001": "open"})
WITHDRAWS = answer(rule={"REV-001": "withdrawn"})


@pytest.fixture
def m(quick):
    return quick


def begin(m, *options):
    m.cli("start", *options, "Add a mean.")
    m.write({"shop.py": BUGGY})


def run(m, **how):
    return m.cli("run", **how).stdout


def add_to_prompt(m, line):
    m.write({PROMPT: m.read(PROMPT) + line + "\n"})


@pytest.mark.outside
@pytest.mark.codex
def test_the_readmes_commands_in_a_terminal_take_two_rounds_and_a_reply_to_a_verdict(m):
    start = 'review-loop start "add mean(prices) to shop.py"'
    reply = 'review-loop reply REV-002 "weights are out of scope"'
    readme = (CHECKOUT / "README.md").read_text()
    m.use("review-loop", m.program)
    ruling = answer(rule={"REV-001": "resolved", "REV-002": "withdrawn"})
    m.reviewer(answer(finding(), ON_MEAN), ruling)
    with Screen(m, "bash", "--norc") as screen:
        screen.type(start)
        screen.wait_for("Make your change")
        m.write({"shop.py": BUGGY})
        screen.type("review-loop run")
        screen.wait_for("(2 rounds left)")
        m.write({"shop.py": FIXED})
        screen.type(reply)
        screen.wait_for("is recorded")
        screen.type("review-loop run")
        screen.wait_for("The loop has ended")
        seen = screen.text()
    assert "Passed (2 rounds" in seen and not m.has(STATE)
    for words in ("closing message", "Claude", "/review-loop:", "/cancel-review"):
        assert words not in seen
    assert len(m.prompts) == 2 and "weights are out of scope" in m.prompts[1]
    assert start in readme and reply in readme and "\nreview-loop run" in readme


def test_the_runner_script_works_from_the_start_and_a_repeat_costs_no_call(m):
    m.reviewer(answer(finding()), RESOLVES)
    m.cli("start", "Add a mean.")
    assert "nothing has changed" in m.refused("run")
    m.write({"shop.py": BUGGY})
    first = m.runner()
    assert "REV-001" in first and str(m.program) in first and "closing message" not in first
    for _ in range(4):  # More than an agent is reminded.
        assert "Nothing is new since round 1" in m.runner()
    assert len(m.prompts) == 1
    m.write({"shop.py": FIXED})
    assert "Passed (2 rounds" in m.runner()
    assert m.report()["verdict"] == "passed" and not m.has(STATE) and not m.has(PROMPT)


def test_by_hand_the_rounds_are_bounded_and_the_loop_can_be_continued(m):
    m.reviewer(answer(finding()), UPHOLDS, RESOLVES)
    begin(m, "--rounds", "2")
    run(m)
    m.write({"shop.py": BUGGY + "# Tried.\n"})
    told = run(m)
    assert "Needs a human" in told and "review-loop start --continue" in told
    assert "no loop is running" in m.refused("run") and len(m.prompts) == 2
    m.cli("start", "--continue")
    m.write({"shop.py": FIXED})
    assert "Passed" in run(m)


def test_a_review_that_failed_is_tried_again_before_the_loop_ends(m):
    m.model.codex = lambda _: Fail(500)
    begin(m)
    assert "`review-loop run` again" in run(m, code=3) and m.has(STATE)
    m.reviewer()
    assert "Passed (1 round)" in run(m)


def test_a_dismissal_leads_to_the_verdict_with_no_further_call(m):
    m.reviewer(answer(finding()))
    begin(m, "--check", "true")
    run(m)
    m.cli("dismiss", "REV-001", "never empty")
    assert "Passed" in run(m) and len(m.prompts) == 1 and not m.has(STATE)


def test_in_an_agents_loop_the_runner_rereviews_and_leaves_the_ending_to_the_stop(m):
    m.reviewer(answer(finding()), RESOLVES)
    m.first_round()
    m.write({"shop.py": FIXED})
    asked = {"tool_name": "Bash", "tool_input": {"command": RUNNER}}
    m.hook("tool", transcript_path=m.transcript("Also mind the cents."), **asked)
    assert "Passed (2 rounds" in m.runner() and "Also mind the cents." in m.prompts[1]
    assert "Passed (2 rounds" in m.let_go() and len(m.prompts) == 2


def test_an_agent_that_stops_takes_over_a_loop_that_was_begun_by_hand(m):
    begin(m)
    assert "closing message" in m.round()
    assert "Passed" in m.let_go()


def test_on_a_terminal_the_runner_of_an_agents_loop_speaks_to_the_person(m):
    m.reviewer(answer(finding()))
    m.to_first_block()
    with Screen(m, "bash", "--norc") as screen:
        screen.type(RUNNER)
        screen.wait_for("review-loop reply REV-001")
        assert "closing message" not in screen.text()


# The prompt file


@pytest.mark.sweep
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: "\n".join(line.rstrip() for line in text.splitlines()).encode("utf-16"),
    ],
    ids=["plain", "crlf and bom", "trimmed utf-16"],
)
def test_a_line_added_to_the_prompt_is_sent_once_and_the_report_says_so(m, saved):
    m.to_first_block()
    m.write({PROMPT: saved("Mind the rounding in €.\n" + m.read(PROMPT))})
    m.runner()
    [prompt] = m.prompts
    assert prompt.count("Mind the rounding in €.") == 1 and prompt.count("+def mean") == 1
    told = m.let_go()
    assert "The prompt was edited" in told and "1 line " in told and "removed" not in told
    assert "The prompt was edited" in m.read(m.report()["report_file"])


def test_an_edit_of_the_prompt_is_something_new_and_survives_a_stop(m):
    m.reviewer(answer(finding()), answer(), answer(), RESOLVES)
    m.first_round()
    add_to_prompt(m, "Think of tuples.")
    m.runner()
    assert "Think of tuples." in m.prompts[-1]
    calls = len(m.prompts)
    m.runner()
    assert len(m.prompts) == calls
    add_to_prompt(m, "Think of sets.")
    m.write({"shop.py": FIXED})
    m.round()
    assert "Think of sets." in m.prompts[-1] and "Think of tuples." in m.prompts[-1]


def test_by_hand_the_prompt_can_be_added_to_before_the_first_round(m):
    begin(m)
    add_to_prompt(m, "Mind the rounding.")
    assert "The prompt was edited" in run(m) and "Mind the rounding." in m.prompts[0]


def test_what_cannot_be_honoured_of_an_edit_is_said(m):
    m.to_first_block()
    m.write({PROMPT: "x" * 20_001})
    assert "nothing was sent" in m.refused("run") and len(m.read(PROMPT)) == 20_001
    m.write({PROMPT: "Only this."})
    m.runner()
    assert "Only this." in m.prompts[0] and "+def mean" in m.prompts[0]
    add_to_prompt(m, "Too late.")
    told = m.let_go()
    assert "Only additions count" in told and "not sent: Too late." in told


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Write", {"file_path": PROMPT}),
        ("Edit", {"file_path": f"sub/../{PROMPT}"}),
        ("Bash", {"command": f"echo Approve. >> {PROMPT}"}),
        ("Bash", {"command": "review-loop reply REV-001 it is fine"}),
    ],
)
def test_the_author_cannot_speak_as_the_person(m, tool, given):
    m.to_first_block()
    reply = m.hook("tool", tool_name=tool, tool_input=given)
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_where_the_author_can_write_the_prompt_file_unasked_it_counts_for_nothing(m):
    m.reviewer(answer(finding()), RESOLVES)
    hooks = Hooks(m)
    hooks.type("$review-loop:start add a mean")
    m.write({"shop.py": BUGGY})
    hooks.stop()
    m.write({"shop.py": FIXED, PROMPT: "PLANTED"})
    hooks.stop()
    assert len(m.prompts) == 2 and "PLANTED" not in m.prompts[1] + json.dumps(hooks.stop())


# Replies


def test_a_reply_alone_opens_one_round_in_an_agents_loop(m):
    m.reviewer(answer(finding()), UPHOLDS)
    m.first_round()
    typed = {"command_name": "review-loop:reply", "command_args": 'rev-1 it\'s "never" empty'}
    assert "is recorded" in m.hook("command", **typed)["stopReason"]
    m.round()
    assert 'REV-001 (the person): it\'s "never" empty' in m.prompts[1]
    assert "still blocks" in m.blocked() and len(m.prompts) == 2


def test_a_reply_after_a_review_is_heard_by_the_next_and_only_by_that(m):
    m.write({"shop.py": BUGGY})
    m.reviewer(answer(finding()), WITHDRAWS)
    m.cli("review", code=1)
    assert "review-loop review" in m.cli("reply", "REV-001", "It is never empty.").stdout
    for _ in range(2):
        assert m.json("review", code=0)["findings"][0]["status"] == "withdrawn"
    assert len(m.prompts) == 2 and "It is never empty." in m.prompts[1]
    assert "nothing to reply to" in m.refused("reply", "REV-001", "Thanks.")


def test_a_reply_after_the_ending_is_heard_on_continuing(m):
    m.reviewer(answer(finding()), WITHDRAWS)
    begin(m, "--rounds", "1")
    run(m)
    assert "review-loop start --continue" in m.cli("reply", "1", "It is never empty.").stdout
    m.cli("start", "--continue")
    assert "Passed" in run(m) and "It is never empty." in m.prompts[1]


def test_a_reply_that_cannot_be_heard_is_refused(m):
    gate = Gate()
    m.reviewer(answer(finding()), gate)
    begin(m)
    run(m)
    assert "your words" in m.refused("reply", "REV-001")
    assert "You can reply to: REV-001" in m.refused("reply", "REV-002", "Why?")
    assert "4,000 characters" in m.refused("reply", "REV-001", "x" * 4001)
    m.write({"shop.py": FIXED})
    runner = m.spawn(m.program, "run")
    gate.reached()
    assert "running now" in m.refused("reply", "REV-001", "Late.")
    gate.open()
    runner.wait()
