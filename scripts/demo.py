"""`make demo`: two whole loops on a sample repository, through the real claude and codex."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from support.answers import BUGGY, REPRODUCTION, TESTS, answer, finding, main_line
from support.machine import PLUGIN, RUNNER, Machine
from support.model import Say, Tool, bash, steps, write

COMMAND = "/review-loop add mean(prices) to shop.py"
SCRIPTED = """THE MODELS ARE SCRIPTED: what Claude and the reviewer say was written in advance.
The programs are real: claude, codex, the hooks, the check and the reproductions all run."""
LIVE = "The models are real, and use your own logins and quota. Your settings are not changed."
VERIFIED = "Verified by unittest. The tests run the new code."
RIGHT = BUGGY.rstrip() + " if prices else 0\n"
MAIN_LINES = [main_line("shop.py", 6, "return total(prices) / len(prices)")]

CI = """on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: python3 -m unittest
"""
NEW_TEST = """
    def test_mean_of_nothing(self):
        self.assertEqual(shop.mean([]), 0)
"""
FALSE_ALARM = finding(
    title="total drops the cents of a price",
    line=5,
    quote="def mean(prices):",
    problem="mean([1.5]) gives 1, since total rounds down.",
    fix="Sum the prices as floats.",
    reproduction="python3 -c 'import shop; exit(42 if shop.mean([1.5]) != 1.5 else 0)'",
)


def _read(m: Machine, name: str) -> Tool:
    return Tool("Read", {"file_path": str(m.root / name)})


def untested_change(m: Machine) -> None:
    """The code is right and the tests are green, but none of them runs it."""
    m.model.claude = steps(
        _read(m, "shop.py"),
        write(m.root / "shop.py", RIGHT),
        Say("Added mean(prices)."),
        bash(RUNNER),
        _read(m, "test_shop.py"),
        write(m.root / "test_shop.py", TESTS + NEW_TEST),
        Say("Added a test of mean."),
        bash(RUNNER),
        Say(f"review-loop: Passed (2 rounds). {VERIFIED}"),
    )
    m.reviewer(answer(main_lines=MAIN_LINES), answer(main_lines=MAIN_LINES))


def defect_and_false_alarm(m: Machine) -> None:
    """The reviewer reports two defects, and their scripts tell which is real."""
    m.model.claude = steps(
        _read(m, "shop.py"),
        write(m.root / "shop.py", BUGGY),
        Say("Added mean(prices)."),
        bash(RUNNER),
        write(m.root / "shop.py", RIGHT),
        _read(m, "test_shop.py"),
        write(m.root / "test_shop.py", TESTS + NEW_TEST),
        Say("REV-001: fixed, and its reproduction is now a test."),
        bash(RUNNER),
        Say(f"review-loop: Passed (2 rounds, 1 fixed and proven, 1 withdrawn). {VERIFIED}"),
    )
    m.reviewer(
        answer(finding(reproduction=REPRODUCTION), FALSE_ALARM, main_lines=MAIN_LINES),
        answer(rule={"REV-002": "withdrawn"}),  # It has seen that its script exits 0.
        answer(rule={"REV-001": "resolved"}, main_lines=MAIN_LINES),
    )


def told(event: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Who speaks in one event of Claude Code's stream, and what they say."""
    if event["type"] == "system" and "review-loop:" in str(event.get("content")):
        yield "To you", re.sub(r"(?m)^\w+ says: ", "", event["content"])
    content = event.get("message", {}).get("content")
    for block in content if isinstance(content, list) else ():
        text = str(block.get("text") or block.get("content"))
        if block["type"] == "tool_use" and block["name"] != "Read":
            given = block["input"]
            subject = given.get("command") or os.path.basename(given.get("file_path", ""))
            yield "Claude", f"{block['name']}({subject})"
        elif block["type"] == "tool_result" and "reviews/review-" in text:
            yield "Runner", text
        elif text.startswith("Stop hook"):
            yield "Hook", text.split("\n")[1]
        elif block["type"] == "text" and event["type"] == "assistant":
            yield "Claude", text


def narrate(lines: Iterable[str]) -> None:
    for line in lines:
        for speaker, text in told(json.loads(line)):
            print(f"\n{speaker:<8}" + textwrap.indent(text, " " * 8)[8:], flush=True)


def play(script_the_models: Callable[[Machine], None], live: bool) -> bool:
    """Returns whether the loop ended as passed and verified."""
    m = Machine(project="shop")
    try:
        m.commit({"test_shop.py": TESTS})
        m.commit({".github/workflows/ci.yml": CI})
        print(f"\nYou     review-loop init\n\n{textwrap.indent(m.cli('init').stdout, ' ' * 8)}")
        m.commit({})
        script_the_models(m)
        env = {**os.environ, "PATH": f"{m.bin}:{os.environ['PATH']}"} if live else m.env
        print(f"You     {COMMAND}", flush=True)
        flags = ["--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits"]
        with subprocess.Popen(
            [m.bin / "claude", "-p", COMMAND, "--plugin-dir", PLUGIN, *flags],
            cwd=m.root,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as claude:
            narrate(claude.stdout or ())
        report = m.report()
        return bool((report["verdict"], report["verification"]) == ("passed", "verified"))
    finally:
        m.close()


def main(live: bool) -> int:
    print(LIVE if live else SCRIPTED)
    stories = [untested_change] if live else [untested_change, defect_and_false_alarm]
    endings = [play(story, live) for story in stories]
    print(f"\n{LIVE if live else SCRIPTED}")
    return int(not all(endings))


if __name__ == "__main__":
    sys.exit(main(live="--live" in sys.argv))
