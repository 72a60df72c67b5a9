"""What the author is to do next, and what is left for the person."""

from __future__ import annotations

from ..core import agenda, blocking, carried, checks, machine, probes, rounds
from ..core.loop import Loop, SubjectKind
from ..core.verdict import may_ship, verdict
from ..core.vocabulary import Evidence, Executor, Outcome, Progress, RoundKind, Verdict
from ..text import say
from ..text.safe import one_line, some
from . import check_report

# A loop can take up a review of these, since they are what the working tree holds.
_WORK_IN_HAND = (SubjectKind.UNCOMMITTED, SubjectKind.STAGED, SubjectKind.BRANCH)


def for_author(loop: Loop, headline: str) -> str:
    """Editors may not show the loop's last message, so the author is to pass the verdict on."""
    if loop.ending or not loop.has_author or not loop.rounds:
        return ""
    verdict_line = say("next-verdict", headline=headline)
    every_blocker = blocking.ids(loop)
    if not every_blocker:
        return _with_nothing_blocking(loop, verdict_line)
    blockers = carried.for_author(loop, every_blocker)
    if not blockers:
        return f"{say('next-not-yours', open=some(every_blocker, 10))}\n{verdict_line}"

    facts = machine.Facts(loop, machine.Stop())
    if facts.fix_failed_twice() or loop.rounds[-1].kind is RoundKind.LAST_CHECKS:
        return say("next-hand-over", open=some(blockers, 10))
    said = [say("next-address")]
    if any(finding.evidence is Evidence.REPRODUCED for finding in blocking.findings(loop)):
        said.append(say("next-make-a-test"))
    if earlier := [id for id in every_blocker if id not in blockers]:
        said.append(say("next-leave-earlier", open=some(earlier, 10)))
    if minor := agenda.minor_fixes(loop):
        said.append(say("next-minor", ids=some(finding.id for finding in minor)))
    if facts.spent or facts.failed:
        said.append(say("next-last-round"))
    return "\n".join([*said, say("next-reply", example=blockers[0])])


def _with_nothing_blocking(loop: Loop, verdict_line: str) -> str:
    round = loop.rounds[-1]
    if round.progress is Progress.FAILED and not loop.bounds.due:
        return f"{say('next-failed')}\n{verdict_line}"
    if rounds.has_edits(loop):
        if round.kind is RoundKind.LAST_CHECKS or not rounds.has_one_left(loop):
            return say("next-unreviewed-edits")
        return say("next-stop-again")
    said = []
    if probes.should_ask_for_a_test(loop):
        said.append(say("ask-for-a-test", reach=check_report.reach(loop)))
    if minor := agenda.minor_fixes(loop):
        said.append(say("next-minor", ids=some(finding.id for finding in minor)))
        said.append(say("next-reply", example=minor[0].id))
    if said:
        said.append(say("next-if-no-edit"))
    elif loop.session.ship and may_ship(loop):
        return say("next-ship")
    else:
        said.append(say("next-push" if loop.bounds.turned_back_push else "next-clear"))
    return "\n".join([*said, verdict_line])


def left_for_person(loop: Loop) -> str:
    if verdict(loop) is not Verdict.NEEDS_HUMAN:
        return ""
    if blockers := blocking.ids(loop):
        return say("left-decide", open=some(blockers, 10), example=one_line(blockers[0], 60))
    return say("left-read-edits")


def command_for_person(loop: Loop) -> str:
    """Returns the one next command, if anything is left to do."""
    outcome = verdict(loop)
    if not loop.has_author:
        return "review-loop review --base BRANCH" if _may_mean_a_branch(loop, outcome) else ""
    if outcome in (Verdict.NEEDS_HUMAN, Verdict.NOT_REVIEWED, Verdict.CANCELLED):
        return say("again-loop")
    for standing in checks.standings(loop):
        is_manual = standing.check.executor is Executor.MANUAL and standing.check.required
        if is_manual and standing.outcome is Outcome.UNVERIFIED:
            return say("command-confirm", id=one_line(standing.check.id, 60))
    return ""


def _may_mean_a_branch(loop: Loop, outcome: Verdict) -> bool:
    is_uncommitted = loop.subject.kind in (SubjectKind.UNCOMMITTED, SubjectKind.STAGED)
    return outcome is Verdict.NOTHING_TO_REVIEW and is_uncommitted


def for_person(loop: Loop) -> list[str]:
    """The last lines in a terminal. A live loop has none, since its runner says what is next."""
    command = command_for_person(loop)
    if loop.has_author:
        said = [left_for_person(loop), command and say("next-command", command=command)]
        return [line for line in said if line and loop.ending]
    if command:
        return [say("try-base", command=command)]
    if not blocking.ids(loop):
        return []
    findings = blocking.findings(loop)
    said = [say("review-next-finding", example=findings[0].id) if findings else say("review-next")]
    if loop.subject.kind in _WORK_IN_HAND:
        said.append(say("agent-continue", id=loop.id))
    elif not loop.is_of_plan:
        said.append(say("agent-fix", id=loop.id))
    return said
