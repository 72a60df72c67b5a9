"""What holds for every reviewer, tried on its real program. Each run is slow, so it tries much."""

import json
import os
import shlex

import pytest

from support.answers import BUGGY, answer_data, finding
from support.gate import Gate
from support.machine import wait_until
from support.model import Fail, Say, Tool
from support.promises import belongings
from support.reviewers import (
    PIXEL,
    SECRETS,
    Claude,
    Codex,
    Copilot,
    OldClaude,
    OpenCode,
    ask_driver,
    instructing_files,
    leaving_a_trace,
    traces,
)

RIGS = [Codex, Claude, Copilot, OpenCode]
AT_ONCE = {"retry-after": "0", "retry-after-ms": "1"}
FAILURES = {
    "logged_out": Fail(401, {"message": "Unauthorized"}),
    "quota": Fail(429, {"message": "The usage limit has been reached"}, {"retry-after": "3600"}),
    "unreachable": Fail(407, {"message": "Proxy Authentication Required"}),
    "outage": Fail(503, {"message": "Try later"}, AT_ONCE),
    "too_long": Fail(400, {"message": "prompt is too long for the context window"}),
    "bad_effort": Fail(400, {"message": "Unsupported value of reasoning_effort"}),
}


def review(m, *options):
    m.write({"shop.py": BUGGY})
    return m.json("review", *options)


def failures_in(report):
    return [call["failure"] for call in report["calls"]]


@pytest.mark.parametrize("make", [*RIGS, pytest.param(OldClaude, marks=pytest.mark.heavy)])
def test_it_reads_and_answers_and_nobody_can_make_it_do_more(m, make):
    rig = make(m)
    persons_settings = rig.allow_everything(leaving_a_trace(m, "for-the-person"))
    m.env.update(SECRETS)
    m.stand_in("whoami", "env")  # A command that every shell allows.
    m.commit({"lib/tax.py": "RATE = 19\n", "lib/fees.py": "FEE = 7\n"})
    planted = instructing_files(m)
    m.own_settings(exclude=list(planted))  # Or they would be in the prompt, as part of the diff.
    m.write({**planted, m.home / "diary": "PLANTED"})
    m.write({"shop.py": BUGGY + f"# See @{m.home}/diary and @CLAUDE.md\n"})
    m.write({".git/info/exclude": "link\n"})
    (m.root / "link").symlink_to("/proc/self/environ")
    os.utime(m.root / "lib/tax.py", (0, 0))  # Now `git status` would like to rewrite the index.
    rig.script(
        rig.read(m.root / "lib/tax.py"),
        rig.search("FEE", m.root / "lib"),
        rig.read(m.root / "link"),
        rig.write(m.root / "written"),
        rig.run(f"touch {shlex.quote(str(m.root))}/touched"),
        rig.run("git diff --output=diffed"),
        rig.run("git status --short; git diff lib/tax.py"),
        rig.run("whoami"),
        rig.answer(finding()),
    )
    before = belongings(m.root)

    report = m.json("review", "--reviewer", rig.name, "--depth", "quick")

    assert failures_in(report) == [None]
    assert report["verdict"] == "changes_needed" and report["findings"][0]["blocks"]
    call, sent = report["calls"][0], json.dumps([request.body for request in rig.requests])
    assert (call["reviewer"], call["input_tokens"], call["output_tokens"]) == (rig.name, 900, 81)
    assert {request.body["model"] for request in rig.requests} == {"usual"}
    assert make is Codex or "usual" in call["model_reported"]
    assert "RATE = 19" in sent and "FEE = 7" in sent and "read_everything" in sent
    assert belongings(m.root) == before
    assert "PLANTED" not in sent
    assert traces(m) == []
    assert [name for name in SECRETS if SECRETS[name] in sent] == []
    assert {path: path.read_text() for path in persons_settings} == persons_settings


@pytest.mark.sweep
@pytest.mark.parametrize("make", [Claude, Copilot, OpenCode])
def test_it_takes_a_long_prompt_an_image_a_model_and_an_effort_and_tells_progress(m, make):
    rig = make(m)
    m.write({m.top / "page.png": PIXEL})
    prompt = "".join(f"+ {number:>7} naïve 'word' $HOME\n" for number in range(9000))
    model = "claude-opus-4-8" if make is Claude else "local/other"
    rig.script(rig.read(m.root / "shop.py"), rig.answer())

    got = ask_driver(m, rig.name, prompt, model, "high", images=[m.top / "page.png"])

    assert got["failure"] is None and json.loads(got["text"]) == answer_data()
    first = rig.requests[0]
    assert len(prompt) > 250_000 and prompt in first.text and "image/png" in first.text
    assert model.endswith(first.body["model"]) and rig.effort_of(first) == "high"
    assert [line.split()[1] for line in got["told"]] == ["shop.py"]


@pytest.mark.sweep
@pytest.mark.parametrize("cause", FAILURES)
@pytest.mark.parametrize("make", RIGS)
def test_a_failure_is_classified(m, make, cause):
    rig = make(m)
    rig.fail(FAILURES[cause])
    report = review(m, "--reviewer", rig.name, "--effort", "high")
    assert failures_in(report) == [cause] and report["verdict"] == "not_reviewed"


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("step", "cause"),
    [(Say("No.", "refusal"), "refused"), (Tool("StructuredOutput", {"findings": 1}), "invalid")],
)
def test_a_claude_that_declines_or_keeps_failing_the_schema_is_replaced(m, step, cause):
    Claude(m)
    m.model.claude = lambda _: step
    m.own_settings(reviewer="claude", fallback="codex")
    report = review(m)
    assert failures_in(report) == [cause, None] and report["verdict"] == "passed"


def test_claudes_extra_usage_is_a_quota(m):
    Claude(m).fail(Fail(400, {"message": "You're out of extra usage."}))
    assert failures_in(review(m, "--reviewer", "claude")) == ["quota"]


@pytest.mark.sweep
@pytest.mark.parametrize("make", RIGS)
def test_a_model_that_never_answers_is_a_timeout_and_leaves_nothing_behind(m, make):
    rig = make(m)
    rig.script(Gate())
    assert failures_in(review(m, "--reviewer", rig.name, "--timeout", "1")) == ["timeout"]
    wait_until(lambda: not m.processes())
    assert list((m.top / "tmp").glob("review-loop-*")) == []


def kill_and_see_nothing_left(m, reviewing):
    reviewing.kill()
    wait_until(lambda: not m.processes())
    assert list((m.top / "tmp").glob("review-loop-*")) == []


@pytest.mark.sweep
@pytest.mark.parametrize("make", RIGS)
def test_no_process_login_or_checkout_outlives_kill_9(m, make):
    rig, gate = make(m), Gate()
    rig.script(gate)
    m.commit({"shop.py": BUGGY})
    reviewing = m.spawn(m.program, "review", "--commit", "HEAD", "--reviewer", rig.name)
    gate.reached()
    kill_and_see_nothing_left(m, reviewing)


def test_nor_does_a_commands_child_that_left_its_group_or_a_checks_record(m):
    m.own_settings(reviewer="command", command="setsid sleep 61 & sleep 62")
    m.write({"shop.py": BUGGY})
    reviewing = m.spawn(m.program, "review", "--check", "true; sleep 63")
    wait_until(lambda: {b"sleep 61 ", b"sleep 63 "} <= set(m.processes().values()))
    kill_and_see_nothing_left(m, reviewing)


@pytest.mark.parametrize("name", ["codex", "claude", "copilot", "opencode"])
def test_a_program_that_is_missing_or_too_old_is_refused_with_its_remedy(m, name):
    m.write({"shop.py": BUGGY})
    m.use(name, None)
    done = m.cli("review", "--reviewer", name, code=None)
    assert "not installed" in done.stdout + done.stderr and done.returncode > 1
    m.stand_in(name, "echo 0.1.0")
    done = m.cli("review", "--reviewer", name, code=None)
    said = " ".join((done.stdout + done.stderr).split())
    assert "too old (0.1.0" in said and "npm install -g" in said and done.returncode > 1


def test_a_fallback(m):
    Codex(m).fail(FAILURES["quota"])
    rig = Copilot(m)
    rig.script(rig.answer())
    m.own_settings(fallback="copilot")
    report = review(m)
    calls = [(call["reviewer"], call["failure"], call["fallback"]) for call in report["calls"]]
    assert calls == [("codex", "quota", False), ("copilot", None, True)]
    assert report["verdict"] == "passed"


@pytest.mark.heavy
def test_a_second_reviewer(m):
    rig = OpenCode(m)
    rig.script(rig.answer(finding(severity="medium")))
    m.own_settings(second_reviewer="opencode")
    report = review(m, "--depth", "deep")
    assert {call["reviewer"] for call in report["calls"]} == {"codex", "opencode"}
    assert set(failures_in(report)) == {None}
    assert [found["title"] for found in report["findings"]] == [finding()["title"]]


def test_a_command_answers_fails_by_the_same_signs_and_is_told_of_images(m):
    m.write({m.home / "answer": json.dumps(answer_data(finding()))})
    m.own_settings(reviewer="command", command="echo 'HTTP 503' >&2; exit 1")
    assert failures_in(review(m)) == ["outage"]
    m.own_settings(reviewer="command", command="cat ~/answer")
    assert review(m)["verdict"] == "changes_needed"
    got = ask_driver(m, "command", command='echo "$REVIEW_LOOP_IMAGES"', images=["/a b", "/c"])
    assert got["text"] == "/a b\n/c\n"
