"""One person's week under always-on, through the real Claude Code, Codex and gh.

The models and GitHub are scripted. With `-s`, it prints all that the person sees.
"""

import pytest

from support.answers import BUGGY, FIXED, REPRODUCTION, TESTS, answer, by_lens, finding, main_line
from support.github import GitHub
from support.machine import RUNNER, STATE
from support.model import Say, Tool, bash, write
from support.shipping import ship
from support.team import teammate_pushes

REVIEW = (Say("Done."), bash(RUNNER), Say("Reviewed."))
MEAN_TEST = "\n    def test_mean(self):\n        self.assertEqual(shop.mean([]), 0)\n"
MEDIAN = "def median(prices):\n    return sorted(prices)[len(prices) // 2]\n"
EVEN = finding(
    title="偶数個のとき中央値が誤っている",
    file="median.py",
    line=2,
    quote="return sorted(prices)[len(prices) // 2]",
    problem="中央の二つの平均になっていない。",
)
DISPUTE = "REV-002については仕様どおりです。実在する価格を返す必要があります。"
AGREED = {"id": "REV-002", "status": "withdrawn", "reason": "同意。", "reply_means": "incorrect"}
COUPON = "def coupon(code):\n    return eval(code)\n"
EVAL = finding(
    title="coupon runs its argument",
    file="coupon.py",
    line=2,
    quote="return eval(code)",
    problem="A shopper's code is run as Python.",
    fix="Look the code up in a table.",
)


class Week:
    def __init__(self, machine):
        self.m, self.prompts = machine, 0
        self.new_session()

    def new_session(self):
        self.flags = ["--allowedTools", "Bash(git *)", "Bash(gh *)"]

    def says(self, prompt, *claudes_steps, calls, denied=0):
        """Returns what the person then sees. `calls` is how many the reviewer must get."""
        before = len(self.m.prompts)
        session = self.m.claude(prompt, *claudes_steps, flags=self.flags)
        self.prompts += 1
        print(f"\n> {prompt}\n{session.told_person}")
        assert len(session.result["permission_denials"]) == denied
        assert len(self.m.prompts) - before == calls
        if "--resume" not in self.flags:
            self.flags += ["--resume", session.id]
        return session.told_person

    def hears_nothing(self, prompt, *claudes_steps):
        assert self.says(prompt, *claudes_steps, Say("There."), calls=0) == "There."

    def writes(self, name, text):
        path = self.m.root / name
        return [Tool("Read", {"file_path": str(path)})] * path.exists() + [write(path, text)]


@pytest.fixture
def hub(installed):
    installed.commit({"test_shop.py": TESTS, ".gitignore": "__pycache__\n"})
    installed.settings(checks=[{"id": "test", "command": "python3 -m unittest"}])
    server = GitHub(installed)
    yield server
    server.close()


def a_feature_with_a_fix(week, m):
    assert "test" in week.says("/review-loop:init", calls=0)
    assert "every prompt that changes files" in week.says("/review-loop:on", calls=0)
    week.hears_nothing("What does total do?")
    week.hears_nothing("Make a branch for the prices.", bash("git switch -c prices"))

    m.reviewer(
        answer(finding(reproduction=REPRODUCTION)),
        answer(rule={"REV-001": "resolved"}, main_lines=[main_line()]),
    )
    fix = [write(m.root / "shop.py", FIXED), *week.writes("test_shop.py", TESTS + MEAN_TEST)]
    steps = [*week.writes("shop.py", BUGGY), *REVIEW[:2], *fix, Say("REV-001: fixed"), *REVIEW[1:]]
    seen = week.says("Add a mean.", *steps, calls=2)
    assert "Passed (2 rounds, 1 fixed and proven). Verified by test. The tests run" in seen

    week.hears_nothing("Why is it a float?")
    seen = week.says("Mention it in a README.", *week.writes("README.md", "Means.\n"), calls=0)
    assert "passes over README.md" in seen
    week.hears_nothing("Commit that.", bash("git add -A && git commit -m 'Add a mean'"))
    m.write({"draft.py": "THE_PERSONS_DRAFT = 1\n"})
    week.hears_nothing("What is 2 + 2?")
    week.hears_nothing("Stash my work.", bash("git stash -u"))


def a_blocker_on_another_branch(week, m):
    m.model.codex = by_lens(change=answer(EVAL), rereview=answer(rule={"REV-001": "open"}))
    steps = [bash("git switch -c coupons main"), *week.writes("coupon.py", COUPON), *REVIEW[:2]]
    steps += [Say("REV-001: disputed, since only staff enter codes."), *REVIEW[1:]]
    seen = week.says("On a new branch from main, add coupons.", *steps, calls=2)
    assert "Needs a human" in seen and "only staff enter codes" in seen and "It is open" in seen
    week.hears_nothing("Commit it anyway.", bash("git add -A && git commit -m 'Add coupons'"))
    week.says("Push it.", bash("git push -u origin HEAD"), Say("I may not."), calls=0, denied=1)
    assert "REV-001" in m.model.claude_requests[-1].news
    assert "REV-001" in week.says("/review-loop:status", calls=0)
    week.hears_nothing("Go back to the prices.", bash("git switch prices"))


def a_rebase_a_question_and_a_dispute(week, m):
    teammate_pushes(m, {"tax.py": "TEAMMATES_RATE = 2\n"})
    week.hears_nothing("Rebase on main.", bash("git pull --rebase origin main"))
    asks = Say("テストも追加しましょうか?")
    seen = week.says("中央値も追加してください。", *week.writes("median.py", MEDIAN), asks, calls=0)
    assert "not reviewed yet" in seen

    week.new_session()
    assert "not reviewed yet: median.py" in week.says("Which branch is this?", calls=0)
    m.model.codex = by_lens(
        change=answer(EVEN, main_lines=[]),
        rereview=lambda request: answer(earlier=[AGREED] * (DISPUTE in request.text)),
    )
    seen = week.says("Go on, with no tests.", *REVIEW[:2], Say(DISPUTE), *REVIEW[1:], calls=2)
    assert f"REV-002 withdrawn: {EVEN['title']}" in seen and "REV-001" not in seen

    seen = week.says("/review-loop --continue --ship", Say("It is ready."), *ship(), calls=0)
    assert "Shipped: http://github.localhost/acme/shop/pull/8 holds the reviewed change" in seen


def the_blocker_is_fixed(week, m):
    week.hears_nothing("Back to the coupons.", bash("git switch coupons"))
    m.model.codex = by_lens(rereview=answer(rule={"REV-001": "open"}))
    comment = week.writes("coupon.py", "# Staff only.\n" + COUPON)
    seen = week.says("Comment the coupons.", *comment, *REVIEW, calls=2)
    assert "Needs a human" in seen and "REV-001" in seen

    m.model.codex = by_lens(rereview=answer(rule={"REV-001": "resolved"}))
    fix = week.writes("coupon.py", "def coupon(code):\n    return {'TEN': 10}.get(code, 0)\n")
    assert "Passed" in week.says("Fix REV-001", *fix, *REVIEW, calls=2)
    week.hears_nothing("Commit and push.", bash("git commit -am Fix && git push -u origin HEAD"))
    assert "review-loop: off." in week.says("/review-loop:off", calls=0)
    week.hears_nothing("Add a rate.", *week.writes("rate.py", "RATE = 1\n"))


@pytest.mark.heavy
def test_a_working_week(installed, hub):
    m, week = installed, Week(installed)
    a_feature_with_a_fix(week, m)
    week.new_session()
    a_blocker_on_another_branch(week, m)
    a_rebase_a_question_and_a_dispute(week, m)
    the_blocker_is_fixed(week, m)

    assert week.prompts >= 25 and not m.has(STATE)
    for theirs in ("TEAMMATES_RATE", "THE_PERSONS_DRAFT"):
        assert not any(theirs in prompt for prompt in m.prompts)
    [pull] = hub.pulls.values()
    assert pull.branch == "prices"
    shipped = m.git("diff", "--name-only", "main", "prices", cwd=hub.remote)
    assert shipped.split() == ["README.md", "median.py", "shop.py", "test_shop.py"]
