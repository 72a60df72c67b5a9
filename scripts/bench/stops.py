"""The Stop hook, and the commands that have to feel instant."""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from measure import BARE_PYTHON, PYTHON, Figure, instant_reviewer, machine, megabytes, ratio, timed
from review_loop.git.objects import KEPT_LOOPS
from support.answers import BUGGY, FIXED, answer_data, finding
from support.machine import STATE, Machine

BLOCK = '"decision":"block"'
_OF_A_LOOP = ("live", "snapshots", "objects")


def _hook(m: Machine, expect: str) -> float:
    given = m.hook_input(transcript_path=str(m.top / "transcript.jsonl"))
    return timed(m, "bash", "-p", m.plugin / "hooks/stop-hook.sh", stdin=given, expect=expect)


def _rewinder(m: Machine) -> Callable[[], None]:
    """Puts the loop back as it is now, snapshot objects included."""
    state, store, kept = m.read(STATE), m.root / ".git/review-loop", m.top / "kept"
    for name in _OF_A_LOOP:
        shutil.copytree(store / name, kept / name)

    def rewind() -> None:
        m.write({STATE: state})
        for name in _OF_A_LOOP:
            shutil.rmtree(store / name)
            shutil.copytree(kept / name, store / name)

    return rewind


def _stop(m: Machine, rewind: Callable[[], None], expect: str = BLOCK) -> float:
    rewind()
    return _hook(m, expect)


def _task_done(m: Machine, files: int) -> None:
    """A repository of that size, an armed loop, one edit, one new file, and 100 tool calls."""
    m.git("config", "gc.auto", "0")
    m.commit({f"src/p{n // 100}/m{n}.py": f"value = {n % 500}\n" for n in range(files - 1)})
    m.run("sleep", "1")  # Git rereads the files that are as new as its index.
    m.git("status")
    m.start()
    m.write({"shop.py": BUGGY, "new.py": "value = 1\n"})
    call = {"type": "assistant", "message": {"content": [{"type": "tool_use", "input": "x" * 999}]}}
    result = {"type": "user", "message": {"content": [{"tool_use_id": "a", "content": "x" * 3999}]}}
    m.write({m.top / "transcript.jsonl": f"{json.dumps(call)}\n{json.dumps(result)}\n" * 100})


def no_loop() -> Iterator[Figure]:
    with machine() as m:
        bash = partial(timed, m, "bash", "-c", ":")
        yield ratio("Stop with no loop / `bash -c :`", 1.5, 400, lambda: _hook(m, "approve"), bash)

        def process_id(*argv: object) -> int:
            how = {"cwd": m.root, "env": m.env, "stdout": subprocess.DEVNULL}
            with subprocess.Popen(list(map(str, argv)), **how) as process:
                return process.pid

        hook = m.plugin / "hooks/stop-hook.sh"
        gaps = (-process_id("bash", "-p", hook) + process_id("true") - 1 for _ in range(20))
        yield Figure("Processes that it starts", min(gap for gap in gaps if gap >= 0), 0)


def blocking_stop() -> Iterator[Figure]:
    with machine() as m:
        _task_done(m, 1000)
        stop, python = partial(_stop, m, _rewinder(m)), partial(timed, m, *BARE_PYTHON)
        yield ratio("Blocking stop, 1,000 files / bare Python", 8, 60, stop, python)


def idle_prompt() -> Iterator[Figure]:
    with machine() as m, machine() as working:
        for each in (m, working):
            _task_done(each, 1000)
        m.cli("cancel")
        given = m.hook_input(prompt="What does total do?")
        hook = ("bash", "-p", m.plugin / "hooks/hook.sh", "prompt")
        prompt = partial(timed, m, *hook, stdin=given, expect="{}")
        bash = partial(timed, m, "bash", "-c", ":", stdin=given)
        yield ratio("A prompt while off / `bash -c :`", 1.5, 400, prompt, bash)

        m.cli("on")
        prompt = partial(_prompt_while_on, m)
        stop = partial(_stop, working, _rewinder(working))
        yield ratio("A prompt while on / a blocking stop", 1, 40, prompt, stop)


def large_repository() -> Iterator[Figure]:
    with machine() as m:
        _task_done(m, 100_000)
        rewind, status = _rewinder(m), partial(timed, m, "git", "status")
        stop = partial(_stop, m, rewind)
        yield ratio("Blocking stop, 100,000 files / `git status`", 2.2, 15, stop, status)
        rewind()
        helper = (*PYTHON, m.plugin / "review_loop/__main__.py", "hook", "stop")
        yield Figure(
            "Its memory, MB", megabytes(m, *helper, stdin=m.hook_input(), expect=BLOCK), 100
        )


def large_file() -> Iterator[Figure]:
    with machine() as large, machine() as small:
        for m, size in ((large, 50_000_000), (small, 50)):
            m.commit({"data.csv": os.urandom(size).hex()})
            _task_done(m, 1000)
            (m.root / "data.csv").unlink()
        stops = [partial(_stop, m, _rewinder(m)) for m in (large, small)]
        yield ratio("Blocking stop that deletes a file of 100 MB / of 100 bytes", 1.25, 20, *stops)


def _multiply_history(m: Machine, loops: int) -> None:
    """Copies of the one real loop that is there, each under an id of its own."""
    with closing(sqlite3.connect(m.root / ".git/review-loop/history.sqlite3")) as db, db:
        row = db.execute("SELECT * FROM loops").fetchone()
        events = db.execute("SELECT * FROM events").fetchall()
        for id in (f"20250101-000000-{n:06x}" for n in range(loops)):
            db.execute("INSERT INTO loops VALUES (?, ?, ?, ?, ?)", (id, *row[1:]))
            copies = [(os.urandom(32).hex(), id, e[2], id + e[3], *e[4:]) for e in events]
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", copies)


def _multiply_blockers(m: Machine, count: int) -> None:
    """Copies of the one real blocker that is there, whose code is no longer in the tree."""
    [real] = (m.root / ".git/review-loop/blockers").iterdir()
    for number in range(count - 1):
        origin = f"{number:020x}"
        real.with_name(origin).write_text(real.read_text().replace(real.name, origin))


def _prompt_while_on(m: Machine) -> float:
    given = m.hook_input(prompt="What does total do?")
    seconds = timed(m, "bash", "-p", m.plugin / "hooks/hook.sh", "prompt", stdin=given, expect="{}")
    if not m.has(STATE) or m.let_go():
        raise SystemExit("the prompt got no loop, or its stop was not silent")
    return seconds


def long_history() -> Iterator[Figure]:
    with machine() as full, machine() as empty:
        instant_reviewer(full, answer_data(finding()))
        full.first_round("--rounds", "1")
        full.let_go()
        _multiply_history(full, 10_000)
        _multiply_blockers(full, 200)
        full.git("checkout", ".")
        for m in (full, empty):
            instant_reviewer(m, answer_data())
            _task_done(m, 1000)
            m.write({"shop.py": FIXED})  # With the blockers' own code, they would not sleep.
        beside = "beside 10,000 past loops and 200 sleeping blockers / none"
        for kind, expect in (("Blocking", BLOCK), ("Last", "Passed")):
            stops = [partial(_stop, m, _rewinder(m), expect) for m in (full, empty)]
            yield ratio(f"{kind} stop {beside}", 1.1, 40, *stops)
            for m in (full, empty) if expect == BLOCK else ():
                m.runner()
                shutil.rmtree(m.top / "kept")
        for m in (full, empty):
            m.cli("on")
        prompts = [partial(_prompt_while_on, m) for m in (full, empty)]
        yield ratio(f"A prompt while on, {beside}", 1.1, 40, *prompts)


def store() -> Iterator[Figure]:
    with machine() as m:
        instant_reviewer(m, answer_data())
        sizes = []
        for _ in range(2):
            for _ in range(KEPT_LOOPS + 5):
                m.write({"untracked.txt": os.urandom(50_000).hex()})
                m.start()
                m.cli("cancel")
            files = (m.root / ".git/review-loop/objects").rglob("*")
            sizes.append(sum(path.stat().st_size for path in files if path.is_file()) / 2**20)
        name = f"Snapshots after {2 * KEPT_LOOPS + 10} loops / after {KEPT_LOOPS + 5}"
        yield Figure(name, sizes[1] / sizes[0], 1.05, f"{sizes[1]:.1f} MB / {sizes[0]:.1f} MB")


def commands() -> Iterator[Figure]:
    with machine() as m:
        instant_reviewer(m, answer_data(finding()))
        _task_done(m, 1000)
        m.round()
        python = partial(timed, m, *BARE_PYTHON)
        for words, expect in (("--help", "Examples"), ("status", "REV-001")):
            ours = partial(timed, m, m.program, words, expect=expect)
            yield ratio(f"`review-loop {words}` / bare Python", 8, 60, ours, python)


ALL = (
    no_loop,
    blocking_stop,
    idle_prompt,
    large_repository,
    large_file,
    long_history,
    store,
    commands,
)
