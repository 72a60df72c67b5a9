"""`review-loop stats`: what the reviews found, what running things showed, and the cost."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ...core import ledger, rounds
from ...core.ledger import Finding
from ...core.loop import Loop
from ...core.observations import Call, CheckRun, ScriptRun
from ...core.verdict import verdict
from ...core.vocabulary import Disposition, Evidence, IntroducedBy, Status
from ...report.blocks import Block, Heading, Table, Text
from ...store.history import History
from ...text import say
from ...text.safe import clean
from .. import Invocation, Printed, output

_IN_TABLE = (
    *("found", "fixed", "disputed", "withdrawn", "dismissed", "reproduced"),
    *("calls", "seconds", "input_tokens", "output_tokens"),
)
_COUNTS = (*_IN_TABLE, "proven", "refuted", "regressions")
_OF_LOOPS = ("loops", "rounds", "script_runs", "script_seconds", "check_runs", "check_seconds")


def run(invocation: Invocation) -> Printed:
    total = Counter[str]()
    verdicts = Counter[str]()
    groups: dict[str, dict[str, Counter[str]]] = {
        "lenses": defaultdict(Counter),
        "models": defaultdict(Counter),
    }
    for loop in History(invocation.project).newest():
        verdicts[verdict(loop)] += 1
        total.update(_of_loop(loop))
        for lenses, model, counts in _findings_and_calls(loop):
            total.update(counts)
            groups["models"][clean(model)].update(counts)
            for lens in lenses:
                groups["lenses"][clean(lens)].update(counts)

    totals = {name: total[name] for name in (*_OF_LOOPS, *_COUNTS)}
    data: dict[str, object] = {**totals, "verdicts": verdicts}
    blocks: list[Block] = [Heading(2, say("stats-total", **totals))]
    if verdicts:
        blocks.append(Text(", ".join(f"{count} {name}" for name, count in verdicts.most_common())))
        blocks += [Heading(2, say("stats-effect")), Text(say("stats-effect-counts", **totals))]
    for group, named in groups.items():
        table = {}
        rows = []
        for name, counted in sorted(named.items()):
            table[name] = {column: counted[column] for column in _COUNTS}
            rows.append([name, *(counted[column] for column in _IN_TABLE)])
        data[group] = table
        if rows:
            blocks += [Heading(2, say(f"stats-{group}")), Table(say("columns-stats"), rows)]
    return output.of_data(data, blocks, invocation.given.get("format"))


def _of_loop(loop: Loop) -> dict[str, int]:
    scripts = [run for run in loop.seen(ScriptRun) if not run.no_result]
    checks = loop.seen(CheckRun)
    return {
        "loops": 1,
        "rounds": len(rounds.spent(loop)),
        "script_runs": len(scripts),
        "script_seconds": round(sum(run.seconds for run in scripts)),
        "check_runs": len(checks),
        "check_seconds": round(sum(run.seconds for run in checks)),
    }


def _findings_and_calls(loop: Loop) -> Iterator[tuple[Sequence[str], str, dict[str, int]]]:
    """Yields each with its lenses, its model and its counts."""
    for finding in ledger.findings(loop):
        yield finding.lenses, finding.sightings[0].model, _of_finding(finding)
    for call in loop.seen(Call):
        if not call.reused:
            cost = {
                "calls": 1,
                "seconds": round(call.usage.seconds),
                "input_tokens": call.usage.input,
                "output_tokens": call.usage.output,
            }
            yield [call.lens], call.model, cost


def _of_finding(finding: Finding) -> dict[str, int]:
    meanings = filter(None, map(finding.meaning_of, finding.replies))
    facts = {
        "found": True,
        "fixed": finding.status is Status.RESOLVED,
        "disputed": any(meaning.disposition is not Disposition.VALID for meaning in meanings),
        "withdrawn": finding.status is Status.WITHDRAWN,
        "dismissed": finding.status is Status.DISMISSED,
        "reproduced": finding.evidence in (Evidence.REPRODUCED, Evidence.FIX_PROVEN),
        "proven": finding.status is Status.RESOLVED and finding.evidence is Evidence.FIX_PROVEN,
        "refuted": finding.evidence is Evidence.NOT_REPRODUCED,
        "regressions": finding.introduced_by is IntroducedBy.FIXES,
    }
    return {name: int(holds) for name, holds in facts.items()}
