"""Records of format 1, which held running summaries, as the observations that those stood for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..core import checks, evidence, paths
from ..core.answers import Answer, Claim
from ..core.loop import Loop
from ..core.observations import (
    ANY_CONTENT,
    ByProduct,
    Call,
    CheckRun,
    CiStatus,
    CriterionRuling,
    Dismissal,
    Entered,
    Hearing,
    Note,
    Observation,
    Reading,
    Reply,
    Ruling,
    Script,
    ScriptRun,
    Sighting,
)
from ..core.records import decode, digest
from ..core.settings import Check
from ..core.trees import Snapshot
from ..core.vocabulary import CHANGE_LENS, REREVIEW

Json = dict[str, Any]


def loop(old: Json) -> Loop:
    base_key = digest(old["base"]["tree"])[:20]
    old = _with_keys({"replies": [], "runner": "", **old}, base_key)  # Early records lack these.
    reviews = [round for round in old["rounds"] if round["kind"] in ("review", "rereview")]
    record = {
        **old,
        "format": 2,
        "task": {**old, "text": old["task"]},
        "scope": {
            "words": old["scope"],
            "base": old["base"],
            "target": old["now"] if old["pinned"] else None,
        },
        "start": {"snapshot": old["base"], "head": old["head"], "rules_tree": old["origin"]},
        "setup": {
            **old,
            "checks": [_check(check) for check in old["plan"]],
            "file_digest": old["settings_digest"],
        },
        "session": {"request": old["request"], "runner": old["runner"]},
        "now": {
            **old,
            "snapshot": old["now"],
            "intact": [f["claim"]["code"] for f in old["findings"] if f["status"] != "resolved"],
        },
        "rounds": [
            {**round, "opens_request": bool(reviews) and round is reviews[0]}
            for round in old["rounds"]
        ],
        "bounds": old,
    }
    return decode(Loop, record)._replace(observations=tuple(_observations(old, reviews)))


def dismissal(finding: Json) -> Dismissal:
    return Dismissal(finding["id"], finding["dismissal"], _claim(finding["claim"]))


def _with_keys(value: Any, base_key: str) -> Any:
    """A key was a `mark`, and was empty for a tree with no change."""
    if isinstance(value, list):
        return [_with_keys(item, base_key) for item in value]
    if not isinstance(value, dict):
        return value
    converted = {name: _with_keys(item, base_key) for name, item in value.items()}
    if "mark" in value:
        converted["key"] = converted["about"] = value["mark"] or base_key
    return converted


def _check(old: Json) -> Json:
    return {**old, "when": "final" if old["final"] else "always"}


def _claim(old: Json) -> Claim:
    script = old["reproduction"] and {"text": old["reproduction"]}
    anchor = {**old, "length": len(old["excerpt"].splitlines())}
    return decode(Claim, {**old, "script": script, "anchor": anchor})


def _observations(old: Json, reviews: list[Json]) -> Iterator[Observation]:
    # The key of the tree that each numbered round was last run on.
    keys = {round["number"]: round["snapshot"]["key"] for round in reviews}
    for finding in old["findings"]:
        yield from _finding(old, finding, keys)
    # After the findings, which have to count as known when each tree was first reviewed.
    for call in old["calls"]:
        yield from _call(old, call)
    yield from _readings(old, reviews)

    for result in old["results"]:
        yield decode(CheckRun, {**result, "ran_tests": bool(result["tests"])})
        if result["failed_at_start"]:
            at_start = {"identity": result["identity"], "about": old["base"]["key"]}
            yield decode(CheckRun, {**at_start, "outcome": "fail"})
    for check in old["plan"]:
        if check["dismissal"]:
            yield Dismissal(checks.identity(decode(Check, _check(check))), check["dismissal"])
    answered = [round for round in reviews if round["progress"] in ("whole", "partial")]
    for criterion in old["criteria"]:
        if answered:
            ruled = {"criterion": criterion["id"], "about": answered[-1]["snapshot"]["key"]}
            yield decode(CriterionRuling, {**criterion, **ruled})
        if criterion["dismissal"]:
            yield Dismissal(criterion["id"], criterion["dismissal"])
    for reply in old["replies"]:
        yield _reply(reply)

    for path, blobs in old["check_output"].items():
        for blob in blobs.split():
            yield ByProduct(path, blob)
        if not blobs and (old["ending"] or paths.is_tool_output(path)):
            yield ByProduct(path, ANY_CONTENT if paths.is_tool_output(path) else "")
    if old["ci"] is not None:
        yield decode(CiStatus, {"about": old["now"]["key"], "runs": old["ci"]})
    for text in old["notes"]:
        yield Note(text)


def _reply(old: Json) -> Reply:
    return decode(Reply, {**old, "item": old["id"], "meaning": old})


def _call(old: Json, call: Json) -> Iterator[Observation]:
    about = old["rounds"][call["serial"] - 1]["snapshot"]["key"]
    converted = decode(Call, {**call, "about": about, "answer": None})
    if call["answer"]:
        claims = tuple(map(_claim, call["answer"]["claims"]))
        answer = decode(Answer, {**call["answer"], "claims": [], "criteria": []})
        converted = converted._replace(answer=answer._replace(claims=claims))
    yield converted
    if call["in_ledger"]:
        yield Entered(digest(converted.key, converted.answer)[:20], about)


def _readings(old: Json, reviews: list[Json]) -> Iterator[Reading]:
    for serial, round in enumerate(old["rounds"], 1):
        if round in reviews and round["progress"] != "open":
            place = {"about": round["snapshot"]["key"], "serial": serial}
            yield decode(Reading, {**round, **place, "skipped": old["skipped"]})


def _finding(old: Json, finding: Json, keys: dict[int, str]) -> Iterator[Observation]:
    id = finding["id"]
    claim = _claim(finding["claim"])
    serial = next(
        (n for n, round in enumerate(old["rounds"], 1) if round["number"] == finding["round"]), 0
    )
    if not finding["late"] and REREVIEW in finding["lenses"]:
        claim = claim._replace(anchor=claim.anchor._replace(in_latest_edits=True))
    if not old["ending"]:  # What an ended loop said stands. A live one gets today's rules.
        is_changed = claim.file in old["files"]
        claim = claim._replace(anchor=claim.anchor._replace(in_changed_file=is_changed))
    first = Sighting(id, claim, finding["key"], CHANGE_LENS, finding["model"], finding["round"])
    first = first._replace(lens=finding["lenses"][0], serial=serial)
    for lens in finding["lenses"]:
        yield first._replace(lens=lens)
    for wording in finding["also"]:
        title, _, problem = wording.partition(": ")
        yield first._replace(claim=claim._replace(title=title, problem=problem))

    closed = False
    for ruling in finding["rulings"]:
        about = keys.get(ruling["round"], finding["key"])
        yield decode(Ruling, {**ruling, "finding": id, "about": about})
        if not ruling["overruled"]:
            closed = ruling["status"] != "open"
    if closed and finding["status"] == "open":  # A later review reported it again.
        yield first._replace(about=keys[max(keys)], is_echo=False)
    for reply in finding["replies"]:
        yield _reply(reply)
    if claim.script:
        yield from _script(old, finding, Script(id, claim.script, _snapshot(old, finding)), keys)
    if finding["dismissal"]:
        yield dismissal(finding)


def _snapshot(old: Json, finding: Json) -> Snapshot:
    for round in old["rounds"]:
        if round["snapshot"]["key"] == finding["key"]:
            return decode(Snapshot, round["snapshot"])
    return Snapshot(key=finding["key"])


def _script(
    old: Json, finding: Json, script: Script, keys: dict[int, str]
) -> Iterator[Observation]:
    """Only the last run was kept. The evidence and the overruled rulings tell of the others."""
    yield script
    name = evidence.name_of(script)
    if finding["evidence"] in ("reproduced", "fix_proven"):
        yield ScriptRun(name, finding["key"], evidence.DEFECT_PRESENT)
    for ruling in finding["rulings"]:
        if ruling["overruled"] in ("still_reproduces", "no_reason"):
            yield ScriptRun(name, keys[ruling["round"]], evidence.DEFECT_PRESENT)
    if finding["evidence"] == "not_reproduced":
        yield Hearing(finding["id"], (name,), finding["key"])
    if finding["run"]:
        yield decode(ScriptRun, {**finding["run"], "script": name})
