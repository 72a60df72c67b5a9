import json
import os
import shutil
import signal

import pytest

from support.answers import BUGGY, answer, answer_data, finding
from support.gate import Gate
from support.machine import RUNNER, STATE, wait_until
from support.promises import STRIDE, Harmed, Lied, play_out

# Runs the product, and kills it with SIGKILL just before its nth effect on the world.
KILLER = """import os, runpy, sys
left = [int(os.environ.get("KILL_AT", 0))]
def count(event, _):
    if event in ("os.rename", "os.remove", "shutil.rmtree", "sqlite3.connect", "subprocess.Popen"):
        left[0] -= 1
        if not left[0]:
            open(os.environ["HOME"] + "/killed", "w").close()
            os.kill(os.getpid(), 9)
sys.addaudithook(count)
sys.argv = sys.argv[5:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.heavy
@pytest.mark.parametrize("step", ["start", "first stop", "runner", "last stop"])
def test_kill_9_at_each_step(m, step):
    m.write({m.home / "answer": json.dumps(answer_data(finding())), m.top / "killer.py": KILLER})
    m.own_settings(reviewer="command", command="cat ~/answer", rounds=1)
    python = (m.bin / "python3").resolve()
    m.stand_in("killer", f'exec {python} -I -S {m.top}/killer.py "$@"')
    doomed = {"REVIEW_LOOP_PYTHON": "killer"}
    steps = {
        "start": lambda env: m.start(env=env, code=None),
        "first stop": lambda env: m.write({"shop.py": BUGGY}) or m.stop(env=env),
        "runner": lambda env: m.cli("run", env=env, code=None),
        "last stop": lambda env: m.stop(env=env),
    }
    for earlier in list(steps)[: list(steps).index(step)]:
        steps[earlier]({})
    shutil.copytree(m.root, m.top / "before")
    for count in range(1, 500, STRIDE):
        shutil.rmtree(m.root)
        shutil.copytree(m.top / "before", m.root)
        steps[step]({**doomed, "KILL_AT": str(count)})
        if not m.has(m.home / "killed"):
            break
        (m.home / "killed").unlink()
        if step == "start" and not m.has(STATE):
            m.start()
        m.write({"shop.py": BUGGY})
        play_out(m, may_be_silent=step == "last stop")
        status = m.json("status")
        assert (status["verdict"], len(status["findings"])) == ("needs_human", 1), count
        assert not list(m.root.glob(".git/review-loop/live/*/commands.json")) and not m.has(STATE)
    assert 5 < count < 490
    wait_until(lambda: not m.processes())


@pytest.mark.sweep
@pytest.mark.parametrize("victims", ["the runner", "the worker", "both"])
@pytest.mark.codex
def test_kill_9_during_a_review(armed, victims):
    gate = Gate()
    armed.reviewer(gate)
    armed.blocked()
    runner = armed.spawn(*RUNNER.split())
    gate.reached()
    [worker] = [id for id, words in armed.processes().items() if b"__main__.py worker" in words]
    for id in {"the runner": [runner.pid], "the worker": [worker], "both": [worker, runner.pid]}[
        victims
    ]:
        os.kill(id, signal.SIGKILL)
    runner.wait()
    wait_until(lambda: not armed.processes())
    assert "Passed" in play_out(armed, may_pass=True)


@pytest.mark.sweep
@pytest.mark.parametrize("how", ["cancel", "deleting the state"])
def test_a_late_answer_after(armed, how):
    gate = Gate(answer())
    armed.reviewer(gate)
    armed.blocked()
    runner = armed.spawn(*RUNNER.split())
    gate.reached()
    if how == "cancel":
        armed.cli("cancel")
    else:
        (armed.root / STATE).unlink()
    gate.open()
    runner.wait()
    assert ("state file was removed" in play_out(armed, may_be_silent=True)) == (how != "cancel")
    if armed.report()["verdict"] != "cancelled" or armed.has(STATE):
        raise Lied("the loop came back")


def test_two_hooks_at_once(armed):
    for reminder in ("round 1 of 3", "reminder 1 of 2", "reminder 2 of 2"):
        hooks = [
            armed.spawn(armed.plugin / "hooks/stop-hook.sh", env=armed.hook_env()) for _ in range(2)
        ]
        wait_until(lambda: sum(b"hook stop" in words for words in armed.processes().values()) == 2)
        for hook in hooks:
            hook.stdin.write(armed.hook_input())
            hook.stdin.close()
        reasons = {json.loads(hook.stdout.read())["reason"] for hook in hooks}
        assert len(reasons) == 1 and reminder in reasons.pop()
    assert "Not reviewed" in play_out(armed)


def test_two_runners_at_once(armed):
    armed.blocked()
    runners = [armed.spawn(*RUNNER.split()) for _ in range(2)]
    assert all("Passed" in runner.communicate()[0] for runner in runners)
    assert "Passed" in play_out(armed, may_pass=True) and len(armed.prompts) == 1


@pytest.mark.codex
def test_a_reviewer_that_leaves_grandchildren(m):
    children = "(trap '' TERM; sleep 600 & wait) & setsid sleep 600 & echo '{}'"
    m.own_settings(reviewer="command", command=children)
    m.to_first_block()
    assert "Not reviewed" in play_out(m)
    wait_until(lambda: not m.processes())


def test_a_hook_near_its_host_timeout(armed):
    git = (armed.bin / "git").resolve()
    armed.stand_in("git", f'case "$*" in *write-tree*) exec sleep 600;; esac; exec {git} "$@"')
    assert "ran out of time" in play_out(armed, env={"REVIEW_LOOP_HOOK_SECONDS": "2"})
    wait_until(lambda: not armed.processes())


@pytest.mark.codex
def test_an_exported_reviewer_setting_chooses_the_reviewer_and_nothing_else(m):
    """The value is random, so that a fault here can reach no process but this test's own."""
    profile = f"profile-{os.urandom(8).hex()}"
    m.own_settings(profiles={profile: {"model": "chosen"}})
    m.env["REVIEW_LOOP_REVIEWER"] = profile
    bystander = m.spawn("sleep", "600")
    m.start("--check", "true")
    m.write({"shop.py": BUGGY})
    message = play_out(m, may_pass=True, may_verify=True)
    if bystander.poll() is not None:
        raise Harmed("a process of the person's was ended")
    assert "Passed" in message and m.model.codex_requests[0].body["model"] == "chosen"
