"""How a figure is taken. Each is a ratio within one run, a count, or a size."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from support.machine import Machine

PYTHON = (sys.executable, "-I", "-S")
BARE_PYTHON = (*PYTHON, "-c", "pass")
# A child's peak starts at its parent's size, so the parent has to be small.
_WEIGH = """import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
peak = os.wait4(child, 0)[2].ru_maxrss
print("\\n", peak / (2**20 if sys.platform == "darwin" else 2**10))"""


class Figure(NamedTuple):
    name: str
    value: float
    most: float
    detail: str = ""


Benchmark = Callable[[], Iterator[Figure]]
Trial = Callable[[], float]


def machine() -> closing[Machine]:
    return closing(Machine())


def timed(m: Machine, *argv: object, stdin: str = "", expect: str = "") -> float:
    """Seconds, for a run whose output has to hold `expect`."""
    words, env = list(map(str, argv)), {**m.env, **m.hook_env(), "PWD": str(m.root)}
    began = time.perf_counter()
    done = subprocess.run(words, input=stdin.encode(), capture_output=True, cwd=m.root, env=env)
    seconds = time.perf_counter() - began
    if expect.encode() not in done.stdout:
        raise SystemExit(f"{words} did not print {expect!r}: {done.stdout!r} {done.stderr!r}")
    return seconds


def medians(runs: int, *trials: Trial) -> Sequence[float]:
    """The trials take turns, so that a busy moment costs each alike. One turn is a warm-up."""
    turns = [[trial() for trial in trials] for _ in range(runs + 1)][1:]
    return [statistics.median(column) for column in zip(*turns)]


def ratio(name: str, most: float, runs: int, ours: Trial, reference: Trial) -> Figure:
    first, second = medians(runs, ours, reference)
    return Figure(name, first / second, most, f"{first * 1000:,.1f} ms / {second * 1000:,.1f} ms")


def megabytes(m: Machine, *argv: object, stdin: str = "", expect: str = "") -> float:
    """The peak of the largest process among a program and all that it waits for."""
    printed = m.run(*PYTHON, "-c", _WEIGH, *argv, stdin=stdin, env=m.hook_env()).stdout
    if expect not in printed:
        raise SystemExit(f"{argv} did not print {expect!r}: {printed}")
    return float(printed.split()[-1])


def instant_reviewer(m: Machine, answer: object) -> None:
    """A reviewer that costs next to nothing, so that what is measured is ours."""
    m.write({m.top / "answer.json": json.dumps(answer)})
    m.own_settings(reviewer="command", command=f"cat {m.top}/answer.json", max_calls=100)


def code(lines: int, seed: int = 0) -> str:
    return "".join(f"value_{seed}_{n} = compute({n}, factor={seed})\n" for n in range(lines))
