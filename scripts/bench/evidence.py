"""What running things adds to a round: scripts on other trees, checks, and the browser."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial

from measure import Figure, instant_reviewer, machine, medians, ratio, timed
from support import pages
from support.answers import BUGGY, answer, answer_data, finding
from support.machine import Machine
from support.model import Say

MODEL_SECONDS = 10
BROWSER_MODEL_SECONDS = 30
TESTS = """import unittest

import shop


class Shop(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total([1]), 1)
"""


def _after(seconds: float, said: Say) -> Callable[[object], Say]:
    def script(_: object) -> Say:
        time.sleep(seconds)
        return said

    return script


def _review(m: Machine, *flags: str, expect: str) -> float:
    shutil.rmtree(m.root / ".git/review-loop", ignore_errors=True)
    return timed(m, m.program, "review", "--trust", *flags, expect=expect)


def scripts() -> Iterator[Figure]:
    with machine() as m:
        found = []
        for n in range(5):
            script = f"sleep 1; grep -q mean shop.py && exit 42; exit 0 # {n}"
            found.append(finding(title=f"Defect {n}", reproduction=script))
        m.model.codex = _after(MODEL_SECONDS, answer(*found))
        m.write({"shop.py": BUGGY})
        seconds = _review(m, expect="reproduced")
        [call] = m.report()["calls"]
        least = call["seconds"] + 2
        name = "A round with five 1 s scripts / its call and one script on each tree"
        yield Figure(name, seconds / least, 1.15, f"{seconds:.2f} s / {least:.1f} s")


def passing_round() -> Iterator[Figure]:
    with machine() as m:
        instant_reviewer(m, answer_data())
        m.commit({"test_shop.py": TESTS})
        m.settings(checks=[{"id": "test", "command": "python3 -m unittest"}])
        m.write({"shop.py": BUGGY})
        review = partial(_review, m, expect="Verified")
        ours, check = medians(15, review, partial(timed, m, "python3", "-m", "unittest"))
        yield Figure("Seconds that a passing round adds to its check", ours - check, 0.5)
        runs = m.json("stats")
        extra = runs["check_runs"] + runs["script_runs"] - 1
        yield Figure("Its runs on other trees", extra, 0)


def browser() -> Iterator[Figure]:
    with machine() as m, machine() as without:
        m.settings(preview=pages.set_up_app(m))
        pages.set_up_app(without)
        for each in (m, without):
            instant_reviewer(each, answer_data())
            each.write({"shop.py": BUGGY})
        trials = [partial(_review, each, expect="Passed") for each in (m, without)]
        yield ratio("No interface file changed: with a preview / without", 1.1, 15, *trials)

        m.own_settings()
        pages.edit(m, pages.HOME_PAGE["vite"], pages.MORE, pages.UNLABELLED_BUTTON)
        slow = _after(BROWSER_MODEL_SECONDS, answer())
        # The ux lens has to wait for the pictures, so only the others can be overlapped.
        m.model.codex = lambda r: answer() if "# Your lens: ux" in r.text else slow(r)
        seconds = _review(m, expect="button-name")
        name = f"The browser beside a {BROWSER_MODEL_SECONDS} s lens / {BROWSER_MODEL_SECONDS} s"
        visit = m.json("stats")["check_seconds"]
        detail = f"{seconds:.1f} s, of which the browser worked for {visit} s"
        yield Figure(name, seconds / BROWSER_MODEL_SECONDS, 1.15, detail)


ALL = (scripts, passing_round, browser)
