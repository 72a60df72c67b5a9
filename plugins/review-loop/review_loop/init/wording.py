"""Says how a trial went."""

from __future__ import annotations

import re

from ..checks import outcome
from ..core.vocabulary import Outcome
from ..text.messages import say
from ..text.safe import one_line, some
from .trials import TrialResult

_COMPLAINT = re.compile(r"(?i)^(?!\s*[>$]).*(error\b|\bfail|not found|no module named|not ok)")


def of(result: TrialResult) -> str:
    seconds = f"{result.seconds:.1f}"
    if result.rewrites:
        return say("trial-rewrites", files=some(result.rewrites, 3))
    if result.obstacle:
        return say("trial-no-result", cause=one_line(result.obstacle))
    if result.code is None:
        return say("trial-unfinished", seconds=round(result.seconds))
    if result.is_not_installed:
        return say("trial-not-installed", failure=_failure(result.output))
    if result.code:
        return say("trial-fails", seconds=seconds, failure=_failure(result.output))
    judged = outcome.judge(outcome.Traces("", 0, result.output))
    if judged.outcome is not Outcome.PASS:
        return say("trial-no-result", cause=judged.cause)
    if judged.tests:
        return say("trial-passes-tests", count=judged.tests, seconds=seconds)
    return say("trial-passes", seconds=seconds)


def _failure(output: str) -> str:
    """The first complaint. A runner's last line is often about tidying up."""
    lines = output.strip().split("\n")
    return one_line(next(filter(_COMPLAINT.match, lines), lines[-1]), 200)
