"""The verdict in words. Anything less than reviewed and verified is said here, with its cause."""

from __future__ import annotations

from collections import Counter

from ..core import blocking, carried, checks, coverage, criteria, ledger, plans, probes, rounds
from ..core.answers import Failure
from ..core.checks import CheckStanding
from ..core.ledger import Finding
from ..core.loop import Loop
from ..core.observations import ANY_CONTENT, ByProduct, Call
from ..core.paths import is_tool_output
from ..core.verdict import awaits_ci, ci_runs, verdict, verification
from ..core.vocabulary import (
    OWN_PROGRAM,
    Cause,
    CiState,
    Confinement,
    Due,
    Outcome,
    Program,
    Progress,
    Reach,
    Situation,
    SkipReason,
    Verdict,
    Verification,
)
from ..text import say
from ..text.safe import one_line, some
from . import check_report, finding_report

MAX_NAMED = 3
WIDTH = 80
_CAVEATS = (
    SkipReason.NEWLY_IGNORED,
    SkipReason.IGNORED_CODE,
    SkipReason.NO_LONGER_IGNORED,
    SkipReason.PRIVATE,
    SkipReason.LINE_ENDINGS,
)

Parts = tuple[str, list[str]]


def headline(loop: Loop) -> str:
    return in_two_parts(loop)[0]


def in_two_parts(loop: Loop) -> Parts:
    """The headline, which fits two lines of a terminal, and the sentences that it has no room for.

    It always says whether the change is verified, if need be in a word.
    """
    outcome = verdict(loop)
    opening = say(f"verdict-{outcome}")
    caveats = [[sentence] for sentence in _still_open(loop) + _caveats(loop)]
    if outcome is Verdict.NOTHING_TO_REVIEW:
        return _fitted([opening + "."], caveats, {})
    if outcome is Verdict.PASSED and awaits_ci(loop):
        opening = say("verdict-awaiting-ci")
    groups = [_cause_and_remedy(text) for text in _reasons(loop)]
    in_a_word = {}
    if loop.is_of_plan:
        groups.append([say("plan-only")])
    elif outcome is not Verdict.CANCELLED:
        groups.append(_cause_and_remedy(_verification(loop)))
        in_a_word[groups[-1][0]] = say(f"in-a-word-{verification(loop)}")
        if outcome is Verdict.PASSED and verification(loop) is Verification.VERIFIED:
            groups.append([check_report.reach(loop)])
            if probes.reach(loop) is Reach.UNKNOWN:
                in_a_word[groups[-1][0]] = say("in-a-word-reach-unknown")
        if tests := check_report.test_edits(loop):
            groups.append([tests])
            in_a_word[tests] = tests
    openings = []
    for counts in (_blockers(loop) + _fates(loop), _blockers(loop)):
        openings.append(f"{opening} ({', '.join(counts)})." if counts else f"{opening}.")
    return _fitted(openings, groups + caveats, in_a_word)


def _cause_and_remedy(text: str) -> list[str]:
    """Apart, if they are long, so that the headline has room for the cause."""
    end = text.find(". ", text.find(")") if "(" in text.partition(". ")[0] else 0)
    return [text] if end < 0 or len(text) < WIDTH else [text[: end + 1], text[end + 2 :]]


def _fitted(openings: list[str], groups: list[list[str]], in_a_word: dict[str, str]) -> Parts:
    """Each group gives its first sentences. A later opening is used if it leaves room for more."""
    sentences = [sentence for group in groups for sentence in group]
    tries = []
    for opening in openings:
        shown = {sentence: in_a_word.get(sentence, "") for sentence in sentences}
        for group in groups:
            for sentence in group:
                if not _fits(" ".join([opening, *{**shown, sentence: sentence}.values()])):
                    break
                shown[sentence] = sentence
        left = [sentence for sentence in shown if shown[sentence] != sentence]
        tries.append((" ".join(filter(None, [opening, *shown.values()])), left))
    return min(tries, key=lambda parts: len(parts[1]))


def _fits(text: str) -> bool:
    lines = [""]
    for word in say("prefixed", text=text).split():
        if len(lines[-1]) + len(word) > WIDTH:
            lines.append("")
        lines[-1] += word + " "
    return len(lines) <= 2 and len(lines[-1]) <= WIDTH + 1


def _blockers(loop: Loop) -> list[str]:
    counts = {
        "rounds": len(rounds.spent(loop)),
        "findings": len(blocking.findings(loop)),
        "criteria": sum(standing.blocks for standing in criteria.standings(loop)),
        "checks": sum(standing.blocks for standing in checks.standings(loop)),
    }
    return [say(f"tally-{kind}", count=count) for kind, count in counts.items() if count]


def _fates(loop: Loop) -> list[str]:
    fates = Counter[str]()
    named = {finding.id for finding in only_named(loop)}
    for finding in ledger.findings(loop):
        if finding.is_about_plan == loop.is_of_plan and finding.id not in named:
            fates[finding_report.fate(loop, finding)] += 1
    del fates["blocking"], fates["advice"]
    return [f"{count} {say(f'fate-{fate}')}" for fate, count in fates.items()]


def _still_open(loop: Loop) -> list[str]:
    """Findings that would block at another time, and that a bare verdict would hide."""
    said = []
    if earlier := [each.id for each in blocking.findings(loop) if carried.of(loop, each.id)]:
        said.append(say("blocks-from-earlier", ids=some(earlier, MAX_NAMED)))
    if earlier := [each.id for each in only_named(loop)]:
        said.append(say("still-open", ids=some(earlier, MAX_NAMED)))
    if late := [finding.id for finding in blocking.late_claims(loop)]:
        said.append(say("raised-late", ids=some(late, MAX_NAMED)))
    return said


def only_named(loop: Loop) -> list[Finding]:
    earlier = blocking.Exemption.EARLIER
    return [each for each in ledger.findings(loop) if blocking.exemption(each, loop) is earlier]


def failure_text(failure: Failure, again: str, runner: str = "") -> str:
    """`again` is the command that takes the work up again."""
    other = other_than(failure.program)
    text = say(
        f"cause-{failure.cause}",
        program=failure.program,
        again=again,
        other=other,
        runner=runner,
        install=say(f"install-{failure.program}"),
        login=say(f"login-{failure.program}"),
        detail=f" ({failure.detail})" if failure.detail else "",
    )
    if failure.cause in (Cause.NOT_INSTALLED, Cause.QUOTA):
        text += " " + say(f"remedy-{failure.cause}", other=other)
    return text


def other_than(program: Program) -> Program:
    return next(each for each in Program if each is not program)


def reason(loop: Loop) -> str:
    return " ".join(_reasons(loop))


def _reasons(loop: Loop) -> list[str]:
    """Returns all that stands between the loop and `passed`, but for the blockers themselves."""
    if verdict(loop) in (Verdict.PASSED, Verdict.NOTHING_TO_REVIEW):
        return []
    if loop.is_of_plan:
        return list(filter(None, [why_plan_is_unread(loop)]))
    return _why_it_ended(loop) + _what_is_unread(loop) + _what_came_later(loop)


def why_plan_is_unread(loop: Loop) -> str:
    call = plans.last_call(loop)
    if call is None:
        return say("no-review-yet")
    if call.failure:
        return failure_text(call.failure, say("again-review") + " --plan FILE")
    return "" if call.is_whole else say("plan-partly-read")


def _why_it_ended(loop: Loop) -> list[str]:
    said = []
    if loop.ending not in (None, Situation.SETTLED, Situation.REVIEW_FAILED):
        install = say(f"install-{loop.settings.reviewer.program}")
        runner = loop.session.runner
        said.append(
            say(f"situation-{loop.ending}", error=loop.error, install=install, runner=runner)
        )
        if loop.ending is Situation.NO_REVIEWER:
            other = other_than(loop.settings.reviewer.program)
            said.append(say("remedy-not_installed", other=other))
    review = rounds.last_review(loop)
    if loop.rounds and (failure := loop.rounds[-1].failure):
        again = say("again-loop" if loop.has_author else "again-review")
        said.append(failure_text(failure, again, loop.session.runner))
    elif review is None or review.progress is Progress.OPEN:
        if loop.ending in (None, Situation.SETTLED):
            said.append(say("no-review-yet"))
    return said


def _what_is_unread(loop: Loop) -> list[str]:
    said = []
    reading = coverage.latest(loop)
    if reading.gaps:
        said.append(say("partly-reviewed", gaps="; ".join(reading.gaps[:MAX_NAMED])))
    if unread := coverage.unread_files(loop):
        said.append(say("unread-files", files=some(unread)))
    elif coverage.read_nothing(loop):
        said.append(say("read-nothing", files=some(loop.now.files)))
    return said


def _what_came_later(loop: Loop) -> list[str]:
    review = rounds.last_review(loop)
    if review is None or not rounds.spent(loop):
        return []
    if not loop.now.edited:
        if loop.scope.read_up_to:
            return [say("carried-unreviewed")]
        if loop.bounds.due in (Due.FOLLOW_UP, Due.EVERYTHING):
            return [say(f"owed-{loop.bounds.due}")]
        return []
    said = []
    addressed = 0
    for finding in blocking.findings(loop):
        meaning = finding.meaning_of(finding.replies[-1]) if finding.replies else None
        if meaning and meaning.claims_fix:
            addressed += 1
    if addressed:
        said.append(say("addressed", count=addressed))
    return [*said, say("stale" if review.stale else "edited", count=loop.now.edited)]


def _verification(loop: Loop) -> str:
    standings = checks.standings(loop)
    verifying = [standing for standing in standings if standing.verifies]
    if verification(loop) is Verification.VERIFIED:
        key = "verified" if verdict(loop) is Verdict.PASSED else "checks-pass"
        return say(key, checks=_named(loop, verifying))
    if checks.all_pass(loop) and probes.reach(loop) is Reach.MISSED:
        return check_report.reach(loop)
    if failing := [standing for standing in standings if standing.fails]:
        return say("checks-fail", checks=_named(loop, failing))
    if missing := [standing for standing in verifying if standing.outcome is not Outcome.PASS]:
        return say("not-verified", what=_named(loop, missing))
    if not verifying:
        return say("no-checks")
    if unshown := [c.id for c in criteria.standings(loop) if c.is_unshown]:
        return say("criteria-unshown", ids=some(unshown))
    return say("tree-unknown")


def _named(loop: Loop, standings: list[CheckStanding]) -> str:
    names = []
    for standing in standings[:MAX_NAMED]:
        name = one_line(standing.check.id, 60)
        cause = check_report.cause(loop, standing)
        names.append(f"{name} ({cause})" if cause else name)
    text = ", ".join(names)
    if len(standings) > MAX_NAMED:
        text += f" (+{len(standings) - MAX_NAMED})"
    return text


def _caveats(loop: Loop) -> list[str]:
    said = []
    # Nothing shows who wrote a file while a check ran, so what could be work is said aloud.
    by_products = {each.path for each in loop.seen(ByProduct) if each.blob != ANY_CONTENT}
    if unread := sorted(p for p in by_products - set(loop.now.files) if not is_tool_output(p)):
        said.append(say("taken-for-output", files=some(unread, MAX_NAMED)))
    for why in _CAVEATS:
        if files := [each.path for each in coverage.skipped(loop) if each.why is why]:
            said.append(say(f"caveat-{why}", files=some(files, MAX_NAMED)))
    red = [run for run in ci_runs(loop) or () if run.state is CiState.FAIL]
    if required := [run.name for run in red if run.required]:
        said.append(say("ci-fails", names=some(required)))
    elif red and loop.session.ship:
        said.append(say("shipped-ci-fails", names=some(run.name for run in red)))

    answered = [call for call in loop.seen(Call) if call.answer]
    for confinement in (Confinement.LOOSENED, Confinement.NONE):
        if any(call.confinement is confinement for call in answered):
            said.append(say(f"confinement-{confinement}"))
    own = OWN_PROGRAM[loop.session.host]
    has_agent = loop.has_author and not loop.session.by_hand
    if has_agent and any(call.reviewer.program is own for call in answered):
        said.append(say("own-model"))
    return said
