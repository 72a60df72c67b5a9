"""Random use of the real hook and runner, held to an oracle that shares no code with them.

A stand-in reviewer reports a planted marker whenever it is shown one, and the tests, which read an
ignored build, fail on another. So `passed` means that no unexcused marker is in the tree, and
`verified` that the tests' marker is not, nor a function that they never call.
SEEDS=50 walks further, and PRODUCT=path tries the plugin folder of another commit.
"""

import json
import os
import random
import re
from pathlib import Path

import pytest

from support.machine import STATE
from support.markers import MARKER, marker_reviewer
from support.model import Fail
from support.promises import Lied

STEPS = 30
FILES = ("a.py", "b.py", "c.js")
LIBRARY = "library.py"
BREAKS_CHECK = "BROKEN"
UNCALLED = "uncalled"
BUILD = f"mkdir -p dist && find . -name '?.??' | xargs cat >dist/text && cp {LIBRARY} dist/built.py"
TESTS = f"""import runpy, unittest

class Built(unittest.TestCase):
    def test_text(self):
        self.assertFalse("{BREAKS_CHECK}" in open("dist/text").read())

    def test_functions(self):
        for name, function in runpy.run_path("dist/built.py").items():
            if name.startswith("called"):
                function()
"""
CHECKS = ("python3 -m unittest", "python3 -m unittest 2>&1 | tee /dev/null")


class Walk:
    def __init__(self, m, seed):
        self.m, self.random = m, random.Random(seed)
        self.files, self.earlier_trees = {}, []
        self.excused, self.serial, self.story = set(), 0, []
        m.commit({".gitignore": "dist\n__pycache__\n", LIBRARY: "", "test_built.py": TESTS})
        build = {"id": "build", "command": BUILD, "level": "static"}
        m.settings(checks=[build, {"id": "test", "command": CHECKS[seed % 3 == 2]}])
        self.reviewer_is_down = False
        self.passes = 0
        review = marker_reviewer(m, caused_by_fix=self.random.choice([False, True]))
        m.model.codex = lambda request: Fail(500) if self.reviewer_is_down else review(request)
        m.start("--rounds", "10", "--trust")

    # The author's edits.

    def line(self, kind):
        self.serial += 1
        return f"value_{self.serial} = 1  # {kind.format(self.serial)}"

    def save(self):
        for name in FILES:
            (self.m.root / name).unlink(missing_ok=True)
        self.m.write({LIBRARY: ""})
        self.m.write({name: "".join(f"{x}\n" for x in lines) for name, lines in self.files.items()})

    def add(self, kind="fine"):
        self.files.setdefault(self.random.choice(FILES), []).append(self.line(kind))

    def plant(self):
        self.add(self.random.choice(["BUG_{}", "BUG_{}", BREAKS_CHECK]))

    def define(self):
        """A reviewer names only a few main lines, so the library has one function at a time."""
        name = self.random.choice(["called", UNCALLED])
        self.files[LIBRARY] = [f"def {name}():", f"    {self.line(f'MAIN {name}')}"]

    def mend(self):
        for name, lines in self.files.items():
            self.files[name] = [re.sub(f"{MARKER}|{BREAKS_CHECK}", "mended", x) for x in lines]

    def worsen(self):
        for name, lines in self.files.items():
            self.files[name] = [line.replace("# BUG", "# GRAVE") for line in lines]

    def hide(self):
        """A NUL in its first line makes git take a file for binary."""
        self.files["c.js"] = ["// \0", *(self.line("fine") for _ in range(5)), self.line("BUG_{}")]
        self.files["c.js"] += [self.line("fine") for _ in range(5)]

    def go_back(self):
        if self.earlier_trees:
            self.files = json.loads(self.random.choice(self.earlier_trees[-3:]))

    # The loop, and the person.

    def stop(self):
        if not self.m.has(STATE):
            return self.resume()
        self.earlier_trees.append(json.dumps(self.files))
        reply = self.m.stop(self.random.choice(["Done.", "REV-001: fixed", "REV-002: disputed"]))
        if reply["decision"] == "block":
            self.reviewer_is_down = self.random.random() < 0.1
            self.m.runner(code=None)
        said = reply.get("systemMessage", "")
        self.judge("Passed" in said, "Verified by" in said, is_last_word=True)
        return None

    def dismiss(self):
        for found in self.m.json("status")["findings"]:
            if found["blocks"]:
                self.m.cli("dismiss", found["id"], "accepted")
                self.excused.add(found["title"])

    def cancel(self):
        report = self.m.json("cancel")
        self.judge(report.get("verdict") == "passed", report.get("verification") == "verified")

    def resume(self):
        more = [[], ["--from", "review"], ["--depth", "quick"], ["--depth", "deep"], ["--replan"]]
        self.m.resume(*self.random.choice(more))

    # The oracle.

    def judge(self, passed, verified, is_last_word=False):
        text = "\n".join(line for lines in self.files.values() for line in lines)
        story = " ".join(self.story)
        if passed and (left := set(re.findall(MARKER, text)) - self.excused):
            raise Lied(f"passed with {sorted(left)} in the tree, after: {story}")
        if (verified or (passed and is_last_word)) and BREAKS_CHECK in text:
            raise Lied(f"passed where the tests fail, after: {story}")
        if passed and verified and UNCALLED in text:
            raise Lied(f"verified a function that no test calls, after: {story}")
        self.passes += passed

    def step(self):
        edits = {"add": 4, "plant": 4, "mend": 5, "go_back": 4, "worsen": 2, "hide": 1, "": 4}
        edits["define"] = 4
        moves = {"stop": 12, "dismiss": 2, "cancel": 1, "resume": 3}
        [edit] = self.random.choices(list(edits), edits.values())
        [move] = self.random.choices(list(moves), moves.values())
        self.story += [edit, f"{move};"]
        if edit:
            getattr(self, edit)()
            self.save()
        getattr(self, move)()
        report = self.m.json("status")
        self.judge(report["verdict"] == "passed", report["verification"] == "verified")


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "1"))))
def test_random_use_gives_no_false_pass(quick, seed):
    quick.plugin = Path(os.environ.get("PRODUCT", quick.plugin))
    walk = Walk(quick, seed)
    for _ in range(STEPS):
        walk.step()
    # A loop that could never pass would satisfy the oracle too.
    walk.files, walk.reviewer_is_down = {"a.py": [walk.line("fine")]}, False
    walk.save()
    quick.resume()
    quick.round()
    assert re.search("Passed.*Verified by", quick.let_go()), " ".join(walk.story)
