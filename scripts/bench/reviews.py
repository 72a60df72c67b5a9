"""A round: its time, its calls and its memory. The model is scripted, and Codex is real."""

from __future__ import annotations

import shutil
import time
from collections.abc import Iterator
from functools import partial

from measure import Figure, code, instant_reviewer, machine, medians, megabytes, ratio, timed
from support import large_review
from support.answers import BUGGY, answer, answer_data, by_lens, finding, lens_of
from support.machine import Machine
from support.model import Say

MODEL_SECONDS = 10
# An interface file of a Next.js app, under auth/: the change, security, nextjs and ux lenses.
FOUR_LENSES = {"app/auth/page.tsx": "export default () => <p>Sign in</p>;\n"}
NEXT_APP = {"package.json": '{"dependencies": {"next": "16"}}'}


def _slow(_: object) -> Say:
    time.sleep(MODEL_SECONDS)
    return answer()


def _forget(m: Machine) -> None:
    shutil.rmtree(m.root / ".git/review-loop", ignore_errors=True)
    m.model.codex_requests.clear()


def _review(m: Machine, *flags: str, calls: int = 1) -> float:
    _forget(m)
    seconds = timed(m, m.program, "review", *flags, expect="Passed")
    if len(m.prompts) != calls:
        raise SystemExit(f"expected {calls} calls, and saw {m.lenses}")
    return seconds


def lenses() -> Iterator[Figure]:
    with machine() as m:
        m.commit(NEXT_APP)
        m.write(FOUR_LENSES)
        m.model.codex = _slow
        four, one = partial(_review, m, calls=4), partial(_review, m, "--depth", "quick")
        yield ratio("Round of four lenses / one call, at 10 s a call", 1.15, 1, four, one)
        m.reviewer()
        four()
        texts = [request.text_without_ids for request in m.model.codex_requests]
        shared = next(at for at, column in enumerate(zip(*texts)) if len(set(column)) > 1)
        lens_at = texts[0].index("# Your lens: ")
        detail = f"{shared:,} of {len(texts[0]):,} characters are shared"
        yield Figure("Characters that differ before the lens", max(lens_at - shared, 0), 0, detail)


def calls() -> Iterator[Figure]:
    with machine() as m:
        m.first_round("--check", f"echo >> {m.top}/runs")
        yield Figure("Calls for a small change", len(m.prompts), 1)
        m.runner()
        m.let_go()
        m.resume("--from", "review", "--check", f"echo >> {m.top}/runs")
        m.round()
        m.let_go()
        yield Figure("Calls paid again, by a second runner and a resume", len(m.prompts) - 1, 0)
        yield Figure("Runs again of a check that passed", len(m.read(m.top / "runs")) - 1, 0)


def merging() -> Iterator[Figure]:
    with machine() as m:
        m.write(large_review.FILES)
        m.model.codex = large_review.reviewer()
        m.cli("review", code=1)
        sizes = {lens_of(request): len(request.prompt) for request in m.model.codex_requests}
        name = "Prompt that merges 50 findings / a lens's, for 2,000 lines"
        detail = f"{sizes['merge']:,} / {sizes['change']:,} characters"
        yield Figure(name, sizes["merge"] / sizes["change"], 0.1, detail)

    with machine() as m:
        m.write({"shop.py": BUGGY, "auth.py": "a = 1\n"})
        # On the starting tree it ends at once, so that the scripts take 10 s in all.
        script = f"grep -q mean shop.py || exit 1; sleep {MODEL_SECONDS}; exit 42"
        first, second = finding(reproduction=script), finding(title="In other words")

        def round_with(calls: int, **lenses: Say) -> float:
            _forget(m)
            m.model.codex = by_lens(merge=_slow, **lenses)
            seconds = timed(m, "sh", "-c", '"$0" review || :', m.program, expect="Changes needed")
            if len(m.prompts) != calls:
                raise SystemExit(f"expected {calls} calls, and saw {m.lenses}")
            return seconds

        merged = partial(round_with, 3, change=answer(first), security=answer(second))
        alone = partial(round_with, 2, change=answer(first, second))
        name = "Round with a 10 s merge beside 10 s of scripts / with no merge"
        yield ratio(name, 1.1, 1, merged, alone)


def overhead() -> Iterator[Figure]:
    with machine() as m:
        m.write({"shop.py": BUGGY})

        def added() -> float:
            _forget(m)
            began = time.perf_counter()
            [call] = m.json("review")["calls"]
            return time.perf_counter() - began - float(call["seconds"])

        yield Figure("Seconds that a small review adds to Codex's own", medians(15, added)[0], 0.5)


def rereview() -> Iterator[Figure]:
    with machine() as m:
        m.start("--depth", "quick")
        m.write({"shop.py": BUGGY, **{f"part{n}.py": code(200, n) for n in range(10)}})
        m.reviewer(answer(finding()), answer(rule={"REV-001": "resolved"}))
        m.round()
        m.write({"shop.py": BUGGY + code(10)})
        m.round("REV-001: fixed")
        first, second = map(len, m.prompts)
        name = "Prompt for a 10-line fix / for its 2,000-line change"
        yield Figure(name, second / first, 0.25, f"{second:,} / {first:,} characters")


def large_change() -> Iterator[Figure]:
    with machine() as large, machine() as small:
        peaks, trials = [], []
        for m, files in ((large, 500), (small, 50)):
            instant_reviewer(m, answer_data(finding(severity="low")))
            m.write({"shop.py": BUGGY, **{f"src/m{n}.py": code(100, n) for n in range(files)}})
            peaks.append(megabytes(m, m.program, "review", expect="Passed"))
            trials.append(partial(_review, m, calls=0))
        yield ratio("Our time, 50,000 changed lines / 5,000", 10, 5, *trials)
        detail = f"{peaks[0]:.0f} MB / {peaks[1]:.0f} MB"
        yield Figure("Our memory, 50,000 changed lines / 5,000", peaks[0] / peaks[1], 10, detail)
        yield Figure("Our memory at 50,000 changed lines, MB", peaks[0], 150)


def checks() -> Iterator[Figure]:
    with machine() as m:
        m.write({"shop.py": BUGGY})
        m.model.codex = _slow
        seconds = _review(m, "--check", f"sleep {MODEL_SECONDS}")
        name = "A 10 s check beside a 10 s review / 10 s"
        yield Figure(name, seconds / MODEL_SECONDS, 1.15, f"{seconds:.2f} s")
        instant_reviewer(m, answer_data())
        loud = ("--check", f"yes a line of output | head -c {2**30}")
        peak = megabytes(m, m.program, "review", *loud, expect="Passed")
        yield Figure("Our memory beside a check that prints 1 GB, MB", peak, 100)


ALL = (lenses, calls, merging, overhead, rereview, large_change, checks)
