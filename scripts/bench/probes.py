"""What the controls add to a round."""

from __future__ import annotations

import time
from collections.abc import Iterator

from measure import Figure, machine, timed
from support.answers import BUGGY, answer, finding, main_line
from support.machine import Machine
from support.model import Say

SECONDS = 10
MEAN = main_line("shop.py", 6, "return total(prices) / len(prices)")
# The worst case: the suite reaches the new code last, and the change edits a file of tests.
TESTS = f"""import time, unittest

import shop


class Shop(unittest.TestCase):
    def test_a_slow_one(self):
        time.sleep({SECONDS})
"""
NEW_TEST = "\n    def test_mean(self):\n        self.assertEqual(shop.mean([2]), 2)\n"


def _review(m: Machine, said: Say, expect: str) -> float:
    def after_a_while(_: object) -> Say:
        time.sleep(SECONDS)
        return said

    m.model.codex = after_a_while
    m.commit({"test_shop.py": TESTS})
    m.write({"shop.py": BUGGY, "test_shop.py": TESTS + NEW_TEST})
    return timed(m, m.program, "review", "--check", "python3 -m unittest", expect=expect)


def controls() -> Iterator[Figure]:
    with machine() as m:
        seconds = _review(m, answer(main_lines=[MEAN]), "The tests run the new code")
    name = "A passing round with a 10 s review and a 10 s check, controls included / 10 s"
    yield Figure(name, seconds / SECONDS, 2.3, f"{seconds:.1f} s")
    with machine() as m:
        _review(m, answer(finding(), main_lines=[MEAN]), "Changes needed")
        report = m.report()
        probed = sum(line["run_by"] is not None for line in report["main_lines"])
    yield Figure("Lines probed in a round that has a blocker", probed, 0, report["reach"])


ALL = (controls,)
