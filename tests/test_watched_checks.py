"""A check's outcome, with a real Bash. Its runners replay what the real ones printed."""

import os
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from review_loop.checks.outcome import Traces, judge
from review_loop.checks.watching import watched
from review_loop.text import say
from support.outputs import output

# `pytest NAME` prints the file NAME, and ends as that run did. `flaky` fails once, then passes.
PROGRAMS = {
    "pytest": """name=${1:-green}
        if [ $name = flaky ]; then if [ -e tried ]; then name=green; else name=red; fi; : >tried; fi
        case $name in --lf) name=green;; esac
        cat "$SAMPLES/$name"
        case $name in red|crash) exit 1;; none) exit 5;; esac""",
    "mypy": 'echo "a.py:1: error: no"; exit 1',
    "docker": "echo no such container; exit 1",
    "broken": "echo usage; exit 2",
    "works": "",
    "ci.sh": "echo it broke; exit 3",
}
PRINTED = {
    "green": output("pytest-pass").replace("1 passed", "3 passed"),
    "red": output("pytest-fail"),
    "skipped": output("pytest-skip"),
    "none": output("pytest-none"),
    "crash": "",
    "silent": "",
}
MAKEFILE = """\
ignored:
\t-pytest red
tidy:
\t-rm absent
\tworks
test:
\t@pytest flaky >/dev/null
v:
\t@:
"""


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name, text in PROGRAMS.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    for name, text in PRINTED.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def bash(programs, tmp_path):
    (tmp_path / "Makefile").write_text(MAKEFILE)
    (tmp_path / "sub").mkdir()

    def run(text):
        done = subprocess.run(
            ["bash", "-c", text],
            cwd=tmp_path,
            env={"PATH": f"{programs}:{os.environ['PATH']}", "SAMPLES": str(programs)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return done.returncode, done.stdout

    return run


@pytest.fixture
def check(bash, tmp_path):
    def run(command, is_static=False):
        path = tmp_path / "it's a  record"
        path.unlink(missing_ok=True)
        code, printed = bash(watched(command, str(path)))
        record = path.read_text() if path.exists() else ""
        return judge(Traces(command, code, printed, record, is_static=is_static))

    return run


@pytest.mark.parametrize(
    "command",
    [
        "echo $_ $? $# $0 $LINENO; echo a b; echo $_\nabsent; echo $LINENO",
        "set -euxo pipefail; echo a; (echo b); x=$(echo c); false; echo never",
        "set -eu; false | true; echo ${PIPESTATUS[@]} $?",
        "IFS=; set -C; cd /; false | true; exit",
        "trap 'echo bye $?; exit 7' EXIT; trap 'echo oops' ERR; false; exit 4",
        "f() { trap 'echo back' RETURN; g; }; g() { :; }; f",
        "f() { return 3; }; f; echo $?; (f); echo $?; f | f",
        "echo a | cat; exec sh -c 'exit 6'",
        "cat <<END | sort\nb ) '\na\nEND",
        "[[ ab =~ (b) ]]; echo ${BASH_REMATCH[1]}; RANDOM=1; echo $RANDOM; echo $RANDOM",
        "set -v\necho a\necho b",
        "true; env | grep -c __rl; echo a # comment",
        "true; echo a \\",
        "(sleep 9) & kill $!; wait $! 2>/dev/null; echo $?",
    ],
)
def test_watching_changes_neither_output_nor_exit_code(bash, tmp_path, command):
    assert bash(watched(command, str(tmp_path / "record"))) == bash(command)
    assert bash(watched(command, str(tmp_path / "absent" / "record"))) == bash(command)


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "pytest silent",
        "pytest silent && echo done",
        "cd sub; exec pytest silent",
        "pytest | tee log",
        "pytest 2>&1 | tail -1",
        "pytest | grep -q passed",
        "pytest >log; rm log",
        "out=$(pytest) && echo ok",
        "pytest silent $(echo a); (true)",
        "(cd sub && pytest silent)",
        "pytest & wait",
        "sh -c 'cd sub && pytest silent'",
        "trap 'false; true' EXIT; pytest silent",
        "pytest flaky || pytest flaky",
        "pytest flaky || pytest flaky --lf",
        "rm absent; mkdir sub; works",
        "broken; [ $? -eq 2 ]",
        "sleep 9 & works; kill $!; wait $!; works",
        "pytest | tee log; test ${PIPESTATUS[0]} -eq 0",
        "for i in 1 2 3; do pytest flaky && break; done",
        "until pytest flaky >/dev/null; do :; done",
        "make -s test || make -s test",
        "make tidy",
        "yes | head -1",
        "seq 1000000 | head",
        "seq 1000000 | sed 1q",
        "grep x Makefile /dev/null | wc -l",
        "grep absent Makefile | sort",
        "read x || true",
        "docker rm x || true; pytest",
        "pytest; broken || true",
        "[ -d v ] || make v",
        "if broken; then exit 1; fi",
        "command -v absent || pytest",
        "for i in $(seq 3000); do true; done; pytest",
    ],
)
def test_passes(check, command):
    assert check(command)[:2] == ("pass", "")


@pytest.mark.parametrize(
    "command",
    [
        "pytest red",
        "pytest red | tee log",
        "pytest red | tail -20",
        "pytest crash 2>&1 | sed s/a/b/ | grep -v noise | tee log",
        "false | cat",
        "ci.sh | tee log",
        "ci.sh | tee log || exit 1",
        "broken | tee log && works",
        "(cd sub && broken | tee log)",
        "{ works; broken; } | tee log",
        "f() { broken | tee log; }; f",
        "trap 'echo bye' EXIT; broken | tee log",
        "set -eux; broken | tee log; exec true",
        "pytest red || true",
        "pytest red; echo done",
        "pytest red; pytest green",
        "pytest red || pytest green",
        "for t in red green; do pytest $t && continue; done",
        "(pytest flaky; cd sub; : >tried; pytest flaky)",
        "mypy . | tee log; test ${PIPESTATUS[0]} -eq 0",
        "! mypy . | grep error",
    ],
)
def test_fails(check, command):
    assert check(command).outcome == "fail"


def swallowed(step, status):
    return say("outcome-swallowed", step=step, status=status)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("absent", say("check-not-found")),
        ("absent | tee log", say("check-not-found")),
        ("absent || true", say("check-not-found")),
        ("pytest skipped | cat", say("check-no-tests")),
        ("pytest none | tee log", say("check-no-tests")),
        ("pytest none || [ $? = 5 ]", say("check-no-tests")),
        ("pytest crash || true", swallowed("pytest crash", 1)),
        ("mypy a.py; pytest", swallowed("mypy a.py", 1)),
        ("mypy a.py && works; pytest", swallowed("mypy a.py", 1)),
        ("mypy a.py; pytest | tee log; exit ${PIPESTATUS[0]}", swallowed("mypy a.py", 1)),
        ("pytest red >/dev/null; (true)", swallowed("pytest red", 1)),
        ("pytest red | grep -c passed", swallowed("pytest red", 1)),
        ("out=$(pytest crash); echo $out", swallowed("out=$()", 1)),
        ("trap 'true; exit 0' EXIT; pytest crash", swallowed("pytest crash", 1)),
        ("ci.sh; echo done", swallowed("ci.sh", 3)),
        ("ci.sh | tee log; echo done", swallowed("ci.sh", 3)),
        ("works && broken || true", swallowed("broken", 2)),
        ("pytest red & wait", say("outcome-tests-failed")),
        ("sh -c 'pytest red | cat'", say("outcome-tests-failed")),
        ("make ignored", say("outcome-tests-failed")),
    ],
)
def test_is_unverified(check, command, cause):
    assert check(command)[:2] == ("unverified", cause)


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("echo no tests ran", "pass"),
        ("! mypy . | grep other", "pass"),
        ("mypy . | tee log", "fail"),
        ("mypy . || true", "unverified"),
        ("mypy .; works", "unverified"),
        ("! absent . | grep error", "unverified"),
    ],
)
def test_a_static_check(check, command, outcome):
    assert check(command, is_static=True)[:3:2] == (outcome, None)


def test_a_command_that_reads_pipestatus_gets_no_debug_trap():
    """Bash 3.2 does not restore PIPESTATUS after one, so the command would pass there."""
    assert "DEBUG" not in watched("mypy . | tee log; test ${PIPESTATUS[0]} -eq 0", "/record")


def test_a_step_that_an_old_failure_cuts_off_leaves_no_list_of_failures(check):
    assert check("works && pytest red").signatures
    assert check("pytest red && works").signatures is None
    assert set(check("broken; pytest red").signatures) > set(check("works; pytest red").signatures)


PIECES = (
    "pytest a | || && ; & ( ) { } $( ` ' \" \\ <<E E if then fi for do done case in esac ! [[ #"
)


@example(["`(`"], "")
@given(st.lists(st.sampled_from([*PIECES.split(), " ", " ", "\n"]), max_size=30), st.text())
def test_any_text_is_a_command(pieces, record):
    command = "".join(pieces)
    assert watched(command, "/record").endswith(command)
    assert judge(Traces(command, 0, "", record)).outcome != "fail"
