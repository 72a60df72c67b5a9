"""`make docs`: draws the state table into docs/architecture.md, between its two markers."""

from __future__ import annotations

from pathlib import Path

from review_loop.core.machine import TABLE, Move
from review_loop.core.vocabulary import Situation as S

PAGE = Path(__file__).resolve().parents[1] / "docs/architecture.md"
BEGIN, END = "<!-- make docs: begin -->\n", "<!-- make docs: end -->\n"
OUTCOMES = {
    Move.WAIT: "The author stops, and the loop stays armed",
    Move.DROP: "The author stops, and the prompt is forgotten",
    Move.PLAN: "Its plan is reviewed",
    Move.REVIEW: "Block: a review round opens",
    Move.CHECK: "Block: checks and scripts run alone",
    Move.REMIND: "Block: a reminder",
    Move.SHIP: "Block: commit, push, pull request",
    Move.END: "The author stops: verdict and clean-up",
}
WHEN = {
    S.BUSY: "The runner or a background agent is still at work",
    S.REBASING: "A rebase has stopped half way",
    S.SKIPPED: "Under `on`, only files that `skip` lists have changed",
    S.DISPUTED: "The reviewer has upheld each blocker against a dispute, and nothing was edited",
    S.IDLE: "Under `on`, the prompt changed nothing",
    S.HEAD_MOVED: "Other commits came in, and cannot be told from the author's",
    S.FORGED: "There is a review file that the runner did not write",
    S.PLAN_PRESENTED: "Under `--plan`, the closing message is a plan",
    S.UNCHANGED: "Nothing has changed yet",
    S.PLANNING: "The author is in plan mode",
    S.ASKING: "The author says `WAITING:`",
    S.QUESTION: "It ends in a question, before the first review (once)",
    S.BACKGROUND: "It waits for a background command, before the first review (three at most)",
    S.NO_REVIEWER: "The reviewer is still not installed, after one block",
    S.NOT_RUN: "The open round has no result, and a reminder is left (two in all)",
    S.IGNORED: "The open round has no result, after both reminders",
    S.READY: "There is a change with no review, or a resume owes one",
    S.REVIEW_FAILED: "The review failed",
    S.CHECKS_OWED: "Nothing blocks, and a check has no result on this tree",
    S.SHIPPABLE: "Under `--ship`, this tree has passed",
    S.SETTLED: "Nothing blocks, and nothing was edited",
    S.CHECK_DISPUTED: "The author names a failing check, with no edit",
    S.WENT_BACK: "The tree is back at one that was rejected",
    S.LAST_EDITS: "No review will follow these edits, and checks or scripts can run",
    S.FIX_FAILED_TWICE: "A finding has survived two claimed fixes",
    S.ROUNDS_SPENT: "No round is left",
    S.ANSWERED: "There are edits, or a first reply to a blocker",
    S.SILENT: "Something blocks, with no edit and no new reply",
    S.STALLED: "The same, after one reminder",
}


def drawing() -> str:
    lines = ["```mermaid", "flowchart LR", "  stop{{The author tries to stop}}"]
    for move, outcome in OUTCOMES.items():
        situations = "<br>".join(rule.situation for rule in TABLE if rule.move is move)
        lines.append(f'  stop -- "{situations}" --> to_{move}["{outcome}"]')
        if move not in (Move.END, Move.DROP):
            lines.append(f"  to_{move} -.-> stop")
    lines += ["```", "", "| Situation | When | Move |", "|---|---|---|"]
    lines += [f"| `{rule.situation}` | {WHEN[rule.situation]} | {rule.move} |" for rule in TABLE]
    return "\n".join(lines) + "\n"


def redrawn(page: str) -> str:
    return page[: page.index(BEGIN)] + BEGIN + drawing() + page[page.index(END) :]


if __name__ == "__main__":
    PAGE.write_text(redrawn(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
