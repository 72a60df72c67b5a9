"""Builders for what a scripted reviewer says, and the small sample project that it says it of."""

import json
import re

from .model import Say

START = "def total(prices):\n    return sum(prices)\n"
BUGGY = START + "\n\ndef mean(prices):\n    return total(prices) / len(prices)\n"
FIXED = START + "\n\ndef mean(prices):\n    return total(prices) / max(len(prices), 1)\n"
TESTS = """import unittest

import shop


class Shop(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total([1, 2]), 3)
"""
REPRODUCTION = """python3 - <<'END'
from shop import mean
try:
    mean([])
except ZeroDivisionError as error:
    print("mean([]):", error)
    raise SystemExit(42)
END"""

_OTHER_CALLS = {
    "# Your job: find the duplicates": "merge",
    "# Your job: try to refute": "refute",
    "# Your job: mend these scripts": "second_look",
    "# Your job: judge these tests": "second_look",
    "# Review a plan": "plan",
}


def finding(**fields):
    return {
        "severity": "high",
        "title": "mean divides by zero on an empty list",
        "file": "shop.py",
        "line": 6,
        "quote": "return total(prices) / len(prices)",
        "problem": "mean([]) raises ZeroDivisionError.",
        "fix": "Return 0 for no prices.",
        "caused_by_fix": False,
        "reproduction": None,
        **fields,
    }


def main_line(file="shop.py", line=6, quote="return total(prices) / max(len(prices), 1)"):
    return {"file": file, "line": line, "quote": quote}


def answer_data(*findings, rule=None, criteria=None, **fields):
    """`rule` and `criteria` map ids to a status or a state.

    With no `main_lines=[main_line()]` the key is left out, so nothing is probed.
    """
    return {
        "summary": "A scripted answer.",
        "read_everything": True,
        "wants_security": False,
        "findings": list(findings),
        "earlier": [
            {"id": k, "status": v, "reason": f"It is {v}."} for k, v in (rule or {}).items()
        ],
        "criteria": [
            {"id": k, "state": v, "evidence": "shop.py:6"} for k, v in (criteria or {}).items()
        ],
        **fields,
    }


def say(data):
    return Say(json.dumps(data))


def answer(*findings, **fields):
    return say(answer_data(*findings, **fields))


def lens_of(request):
    if found := re.findall(r"(?m)^# Your lens: (\S+)$", request.text):
        return "+".join(found)
    for heading, name in _OTHER_CALLS.items():
        if heading in request.text:
            return name
    return "rereview"


def by_lens(**scripts):
    """A script that answers each lens in its own way, and finds nothing under the rest."""

    def script(request):
        step = scripts.get(lens_of(request), answer())
        return step(request) if callable(step) else step

    return script
