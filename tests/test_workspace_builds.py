"""`prepare` builds each tree once, `services` run beside each command, and failures are named."""

import json
import os
import re
import shutil
import socket
import threading
import time
from functools import partial

import pytest

from review_loop.system import cores
from support.answers import BUGGY, answer, finding
from support.machine import CODEX
from support.sample_projects import free_port
from support.workspaces import (
    NO_RESULT,
    Workspaces,
    as_an_ordinary_user,
    with_an_old_bubblewrap,
)

both_backends = pytest.mark.parametrize("backend", ["overlay", "copy"])
PORT = free_port()
SERVER = {"command": f"exec python3 -m http.server -b 127.0.0.1 {PORT}", "port": PORT}
FETCH = f"curl -sf http://127.0.0.1:{PORT}"


@pytest.mark.parametrize(
    "way", ["overlay", "overlay, ordinary user", "overlay, old bubblewrap, ordinary user", "copy"]
)
def test_every_run_starts_from_one_build_of_its_tree_and_sees_no_other_run(m, way):
    m.write({".gitignore": "dist\n", "value": "old", "dist/stale": "", "dist/value": "stale"})
    m.write({"deep/file": "file", m.top / "outside/file": "outside"})
    if "old bubblewrap" in way:
        with_an_old_bubblewrap(m)
        m.use("codex", None)
    python = as_an_ordinary_user(m) if "ordinary user" in way else ("python3",)
    workspaces = Workspaces(m, way.partition(",")[0], python=python)
    start = workspaces.take()
    m.write({"value": "new"})
    prepare = """rm -r dist; mkdir dist; tee dist/value ~/cache "$TMPDIR/data" <value
        od -An -N8 -tx8 /dev/urandom >~/stamp"""
    script = f"""set -e; cat ~/stamp; ls dist
        cat value dist/value ~/cache "$TMPDIR/data" deep/file
        for file in value dist/value dist/more ~/cache "$TMPDIR/data"; do echo spoilt >$file; done
        rm -r deep; ln -s {m.top}/outside deep; chmod 0 dist"""
    commands = [workspaces.command(script, on, prepare=prepare) for on in (start, None)] * 3
    runs = workspaces.together(*commands)
    assert [ran.code for ran in runs] == [0] * 6, runs
    stamps, seen = zip(*(ran.out.split("\n", 1) for ran in runs))
    assert list(seen) == [f"value\n{value * 4}file" for value in ("old", "new")] * 3
    assert stamps == stamps[:2] * 3 and stamps[0] != stamps[1]
    assert (m.read("dist/value"), m.read(m.top / "outside/file")) == ("stale", "outside")
    assert not m.has(m.home / "cache") and os.listdir(m.top / "tmp") == []


@both_backends
def test_a_failed_build_is_no_result_and_never_reaches_the_persons_database(m, backend):
    workspaces = Workspaces(m, backend)
    with socket.create_server(("127.0.0.1", 0)) as database:
        prepare = (
            f": 2>/dev/null >/dev/tcp/127.0.0.1/{database.getsockname()[1]} || echo no; exit 3"
        )
        commands = [workspaces.command("exit 42", prepare=prepare, trusted=t) for t in (0, 1)]
        assert workspaces.together(*commands) == [(NO_RESULT, "`prepare` exited 3: no")] * 2


@pytest.mark.sweep
@pytest.mark.parametrize(("backend", "trusted"), [("overlay", 0), ("overlay", 1), ("copy", 1)])
def test_services_serve_each_run_and_a_build_that_needs_them(m, backend, trusted):
    m.write({"value": "old"})
    workspaces = Workspaces(m, backend)
    start = workspaces.take()
    m.write({"value": "new"})
    slow = {**SERVER, "command": f"test -d site && cd site && sleep 0.3 && {SERVER['command']}"}
    prepare = f"mkdir -p site; cp value site; {FETCH}/value >site/migrated"
    more = {"prepare": prepare, "services": [slow], "trusted": trusted}
    commands = [workspaces.command(f"{FETCH}/migrated", on, **more) for on in (start, None)]
    assert workspaces.together(*commands) == [(0, "old"), (0, "new")]
    assert list(m.processes()) == [workspaces.process.pid]


def test_a_service_that_fails_is_no_result_and_a_timeout_stays_one(m):
    workspaces = Workspaces(m, "overlay")
    broken = {"command": "echo no such database; exit 1", "port": PORT}
    mortal = {**SERVER, "command": f"echo $$ >pid; {SERVER['command']}"}
    unbuilt, exited, gone, slow, daemon = workspaces.together(
        workspaces.command("exit 42", services=[broken], prepare="echo refused; false"),
        workspaces.command("exit 42", services=[broken]),
        workspaces.command(
            f"kill $(cat pid); while {FETCH}; do :; done; exit 42", services=[mortal]
        ),
        workspaces.command("sleep 600", services=[SERVER], timeout=1),
        workspaces.command(FETCH, services=[{**SERVER, "command": f"{SERVER['command']} &"}]),
    )
    assert exited.code == NO_RESULT and f"port {PORT} answered: no such database" in exited.out
    assert unbuilt == (NO_RESULT, f"{exited.out}; and `prepare` failed: refused")
    assert gone.code == NO_RESULT and "stopped answering" in gone.out
    assert (slow.code, daemon.code) == (None, 0)


def test_on_a_copy_no_service_of_the_persons_is_taken_for_ours(m):
    workspaces = Workspaces(m, "copy")
    with socket.create_server(("127.0.0.1", PORT)):
        check = workspaces.run("exit 1", services=[SERVER], trusted=True)
        script = workspaces.run("exit 42", services=[SERVER])
    assert check.code == NO_RESULT and "already in use" in check.out
    assert script.code == NO_RESULT and "need loopback" in script.out


def with_an_ignored_build(m, **settings):
    """Returns a script that is right only if `dist` was built from the tree that it runs on."""
    m.commit({".gitignore": "dist\n", ".review-loop.json": json.dumps(settings)})
    m.write({"dist/shop.py": m.read("shop.py")})
    return "test -f dist/shop.py || exit 1; grep -q mean dist/shop.py && exit 42; exit 0"


def test_the_projects_build_runs_only_once_it_is_accepted(quick):
    m = quick
    script = with_an_ignored_build(m, prepare="mkdir -p dist; cp shop.py dist")
    m.model.codex = lambda _: answer(finding(reproduction=script))
    m.write({"shop.py": BUGGY})
    report = m.json("review")
    assert report["findings"][0]["evidence"] == "claimed"
    assert "have not been accepted" in str(report)
    assert "have not been accepted" in m.cli("doctor", code=None).stdout
    m.write({"shop.py": BUGGY + "\n"})
    told = m.cli("review", "--trust", code=1).stderr
    assert re.findall(r"its script exited (\d+)", told)[-2:] == ["42", "0"]
    assert "cp shop.py" not in os.fsdecode(
        (m.root / ".git/review-loop/history.sqlite3").read_bytes()
    )


def test_a_script_on_the_start_does_not_read_a_build_of_the_change(quick):
    m = quick
    script = with_an_ignored_build(m)
    m.reviewer(answer(finding(reproduction=script)))
    m.start()
    m.write({"shop.py": BUGGY, "dist/shop.py": BUGGY})
    printed = m.round(code=None)
    assert "exited 42" in printed and "exited 1" in printed


def test_a_script_that_runs_out_of_time_is_said_to(quick):
    m = quick
    m.plugin = shutil.copytree(m.plugin, m.top / "plugin")
    [module] = m.plugin.glob("review_loop/*/scripts.py")
    module.write_text(module.read_text().replace("TIMEOUT = 60", "TIMEOUT = 1"))
    m.reviewer(answer(finding(reproduction="sleep 600")))
    m.write({"shop.py": BUGGY})
    assert "it timed out after 1 s" in m.cli("review", code=1).stdout


def test_on_busy_cores_two_jobs_run_at_once_and_on_idle_ones_all_do(monkeypatch):
    running, seen = set(), []

    def job(number):
        running.add(number)
        seen.append(len(running))
        time.sleep(0.03)
        running.remove(number)
        return number

    monkeypatch.setattr(cores, "_has_idle_core", lambda: False)
    assert cores.share([partial(job, n) for n in range(6)]) == list(range(6)) and max(seen) <= 2
    monkeypatch.setattr(cores, "_has_idle_core", lambda: True)
    all_there = threading.Barrier(6, timeout=30)
    assert sorted(cores.share([all_there.wait] * 6)) == list(range(6))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("backend", "settings", "said", "unsaid"),
    [
        ("overlay", {}, "a loopback of its own", "cannot use a socket, not even"),
        ("overlay", {"services": [SERVER]}, f"127.0.0.1: {PORT}", "build has been run"),
        ("copy", {"prepare": "true"}, "in `$TMPDIR`, not in `/tmp`", "a loopback of its own"),
        ("copy", {"services": [SERVER]}, "No script can run", "gets one minute"),
    ],
    ids=["overlay", "overlay with services", "copy", "copy with services"],
)
def test_the_prompt_says_where_a_script_runs_on_this_machine(m, backend, settings, said, unsaid):
    m.env["REVIEW_LOOP_WORKSPACE"] = backend
    m.own_settings(**settings)
    m.write({"shop.py": BUGGY})
    m.cli("review", "--depth", "quick")
    assert said in m.prompts[0] and unsaid not in m.prompts[0]
    assert "may run the project's tests" not in m.prompts[0]


def test_where_no_script_can_run_the_start_and_the_verdict_give_the_command(quick):
    m = quick
    m.stand_in("bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    started = m.start()
    m.write({"shop.py": BUGGY})
    m.round()
    for said in (started, m.let_go()):
        assert re.search("No reproduction script can run.*uid map.*to mend that, .*`", said), said


def test_where_codexs_sandbox_cannot_start_the_refusal_gives_the_command(m):
    refusal = "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    m.stand_in("codex", f'[ "$1" != sandbox ] && exec {CODEX} "$@"; {refusal}')
    m.stand_in("bwrap", refusal)
    assert re.search("sandbox cannot start.*to mend that, .*`", m.start())


def test_a_loop_keeps_its_build_until_it_is_planned_again(quick):
    m = quick
    m.settings(prepare="true")
    assert "have not been accepted" in m.start()
    assert "No reproduction script" not in m.resume("--trust")
    m.settings(prepare="make")
    assert "has changed since the loop began" in m.resume("--trust")
    assert "No reproduction script" not in m.resume("--replan")
