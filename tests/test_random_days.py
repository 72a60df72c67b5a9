"""Random days under always-on, with sessions, branches, stashes, worktrees and a person's edits.

The oracle shares no code with the product. Each line of the project says who wrote it, and a
stand-in reviewer reports a planted marker whenever it is shown one. SEEDS=50 walks further.
"""

import os
import random
import re

import pytest

from support.always_on import Chat
from support.markers import MARKER, added_lines, marker_reviewer
from support.model import Fail
from support.promises import Lied

STEPS = 20
FILES = ("a.py", "b.py", "c.py")


class Days:
    def __init__(self, m, seed):
        self.m, self.random = m, random.Random(seed)
        self.serial, self.story = 0, []
        self.reported, self.dismissed = set(), set()
        self.unread = set()  # The author's lines that no reviewer has read.
        self.unnamed = {}  # Those of which the person has not been told, with worktree and file.
        self.reviewer_is_down, self.interrupted_in = False, None
        self.review = marker_reviewer(m)
        m.model.codex = self.reviewer
        m.commit({name: "".join(f"{name[0]}_{n} = {n}\n" for n in range(9)) for name in FILES})
        m.cli("on", "--rounds", "2")
        self.new_session()

    def reviewer(self, request):
        if self.reviewer_is_down:
            return Fail(500)
        for _, _, line in added_lines(request.prompt):
            self.reported.update(re.findall(MARKER, line))
            self.unread.discard(line)
            self.unnamed.pop(line, None)
        return self.review(request)

    def number(self):
        self.serial += 1
        return self.serial

    def fail(self, what):
        raise Lied(f"{what}, after: {' '.join(self.story)}")

    # The person.

    def new_session(self):
        self.chat = Chat(self.m, f"session-{self.number()}")

    def own_edit(self):
        # After Esc, no record tells the person's edit to a file from the author's own.
        name = self.random.choice([name for name in FILES if name != self.interrupted_in])
        self.m.write({name: f"persons_{self.number()} = 1\n{self.m.read(name)}"})

    def commit(self):
        self.m.commit({})

    def new_branch(self):
        self.m.git("switch", "-qc", f"branch-{self.number()}")

    def other_branch(self):
        self.commit()
        branches = self.m.git("branch", "--format=%(refname:short)").split()
        self.m.git("switch", "-q", self.random.choice(branches), code=None)

    def stash(self):
        self.m.git("stash", "-q")

    def unstash(self):
        if self.m.run("git", "stash", "pop", code=None).returncode:
            self.m.git("reset", "-q", "--merge")

    def worktree(self):
        folder = self.m.top / f"worktree-{self.number()}"
        self.m.git("worktree", "add", "-q", folder)
        self.m.root = folder
        self.new_session()

    def dismiss(self):
        for found in self.m.json("status").get("findings", ()):
            if found["blocks"]:
                self.m.cli("dismiss", found["id"], "accepted")
                self.dismissed.add(found["title"])

    # The author.

    def edit(self):
        """Adds a line, good or bad, and may mend the file's defects. Returns the file."""
        name, number = self.random.choice(FILES), self.number()
        text = self.m.read(name)
        if self.random.random() < 0.3:
            text = re.sub(MARKER, "mended", text)
        line = f"authors_{number} = 1  # " + self.random.choice(["fine", "fine", f"BUG_{number}"])
        self.chat.says(f"Add number {number}.")
        self.chat.writes({name: f"{text}{line}\n"})
        self.unread.add(line)
        self.unnamed[line] = (self.m.root, name)
        return name

    def task(self):
        self.reviewer_is_down = self.random.random() < 0.1
        name = self.edit()
        self.judge(self.chat.finishes(), name)
        self.reviewer_is_down = False

    def task_with_a_closing_question(self):
        name = self.edit()
        self.judge(self.chat.finishes("Shall I add tests too?"), name)

    def interrupted_task(self):
        self.interrupted_in = self.edit()
        self.chat.presses_escape()

    def question(self):
        self.chat.says("What is 2 + 2?")
        self.judge(self.chat.is_let_go("4."))

    def thanks(self):
        before = len(self.m.prompts)
        here = "".join(map(self.m.read, FILES))
        may_cost_a_call = any(line in here for line in self.unread)
        self.judge(self.chat.does("Thanks."))
        if len(self.m.prompts) > before and not may_cost_a_call:
            self.fail("a call was made, though all of the author's work had been read")

    # The oracle.

    def judge(self, said, edited=None):
        if edited and "Passed" in said:
            markers = set(re.findall(MARKER, self.m.read(edited)))
            if left := (markers & self.reported) - self.dismissed:
                self.fail(f"passed a change to {edited}, which holds {sorted(left)}")
        for line, (root, name) in list(self.unnamed.items()):
            if root == self.m.root and line in self.m.read(name):
                if not re.search("(?i)not (been )?(reviewed|read)", said):
                    self.fail(f"{line!r} was neither read nor named in {said!r}")
                del self.unnamed[line]
        if shown := re.findall(r"(?m)^\+persons_\d+", "\n".join(self.m.prompts)):
            self.fail(f"the person's own {shown} went to the reviewer as part of a change")

    def step(self):
        persons = {"own_edit": 4, "commit": 3, "new_session": 2, "new_branch": 1, "other_branch": 2}
        persons |= {"stash": 1, "unstash": 1, "worktree": 1, "dismiss": 1}
        authors = {"task": 8, "task_with_a_closing_question": 2, "interrupted_task": 1}
        authors |= {"question": 2, "thanks": 2}
        for moves in (persons, authors):
            [move] = self.random.choices(list(moves), moves.values())
            self.story.append(move)
            getattr(self, move)()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "1"))))
def test_no_blocker_is_forgotten_no_edit_is_missed_and_no_call_is_wasted(quick, seed):
    days = Days(quick, seed)
    for _ in range(STEPS):
        days.step()
    # A product that never passed anything would satisfy the oracle too.
    quick.commit({})
    days.worktree()
    assert "Passed" in days.chat.does("Add a file.", {"new.py": "new = 1\n"}), days.story
