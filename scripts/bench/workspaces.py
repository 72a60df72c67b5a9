"""What workspaces cost: in a large project, with a build to share, and on a copy."""

from __future__ import annotations

import os
import resource
import shutil
import time
from collections.abc import Iterator
from functools import partial

from measure import Figure, instant_reviewer, machine, ratio, timed
from support.answers import BUGGY, answer_data, finding
from support.machine import Machine
from support.sample_projects import BUG, PROJECTS, become, set_up
from support.workspaces import Workspaces

TRACKED, IGNORED, EDITED = 100_000, 50_000, 20


def workspace() -> Iterator[Figure]:
    with machine() as m:
        m.git("config", "gc.auto", "0")
        m.write({f"node_modules/p{n // 100}/m{n}.js": "" for n in range(IGNORED)})
        sources = {f"src/p{n // 100}/m{n}.py": f"value = {n % 1000}\n" for n in range(TRACKED)}
        m.commit({**sources, ".gitignore": "node_modules\n"})
        start = m.git("rev-parse", "HEAD^{tree}")
        edited = list(sources)[:: TRACKED // EDITED]
        m.commit({**dict.fromkeys(edited, "edited\n"), "added.py": ""})
        live = m.git("rev-parse", "HEAD^{tree}")
        workspaces = Workspaces(m, "overlay")
        command = workspaces.command(f"cat {edited[0]}", start, live)

        def run() -> float:
            began = time.perf_counter()
            [ran] = workspaces.together(command)
            seconds = time.perf_counter() - began
            if ran.out != sources[edited[0]]:
                raise SystemExit(f"the workspace did not show the starting tree: {ran}")
            return seconds

        name = "A command on another tree, 100,000 files / `git status`"
        yield ratio(name, 3, 15, run, partial(timed, m, "git", "status"))


def _review_with_scripts(m: Machine, script: str, count: int, *before: str) -> int:
    """Returns how many of the scripts reproduced their finding and passed on the start."""
    shutil.rmtree(m.root / ".git/review-loop", ignore_errors=True)
    found = [finding(title=f"Defect {n}", reproduction=f"{script} # {n}") for n in range(count)]
    instant_reviewer(m, answer_data(*found))
    told: str = m.spawn(*before, m.program, "review", "--trust").communicate()[0]
    return min(told.count(f"its script exited {code}") for code in (42, 0))


def _megabytes_written() -> float:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock * 512 / 1e6


def go_scripts() -> Iterator[Figure]:
    with machine() as m:
        project = PROJECTS["Go"]
        set_up(m, project)
        m.settings(prepare="go test -run NONE ./...")
        become(m, project, BUG)
        m.write({"shop.py": BUGGY})
        two_cores = ("taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2])))
        # With -x, Go names each package that it compiles. One from cold would compile `runtime`.
        script = """said=$(go test -x -count=1 ./... 2>&1); code=$?
            case $said in *"-p runtime "*) exit 3;; esac; exit $((code ? 42 : 0))"""
        began = time.perf_counter()
        right = _review_with_scripts(m, script, 10, *two_cores)
        name = "Of ten Go scripts on two cores, those with no result or a cold build of their own"
        yield Figure(name, 10 - right, 0, f"{time.perf_counter() - began:.0f} s, on two trees")


def copies() -> Iterator[Figure]:
    with machine() as m:
        m.env["REVIEW_LOOP_WORKSPACE"] = "copy"
        m.write({f"node_modules/p{n // 50}/m{n}.js": os.urandom(40_000) for n in range(5000)})
        m.commit({".gitignore": "node_modules\n"})
        m.write({"shop.py": BUGGY})
        script = "echo >>node_modules/p0/m0.js; grep -q mean shop.py && exit 42; exit 0"
        written = []
        for count in (10, 1):
            before = _megabytes_written()
            right = _review_with_scripts(m, script, count)
            if right != count:
                raise SystemExit(f"only {right} of {count} scripts gave their results on a copy")
            written.append(_megabytes_written() - before)
        ten, one = written
        name = "On a copy of 200 MB, bytes written by ten scripts / by one"
        yield Figure(name, ten / one, 2, f"{ten:.0f} MB / {one:.0f} MB, on two trees")


ALL = (workspace, go_scripts, copies)
