"""A reviewer's answer, checked against the published schema."""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import Any

from ..core.answers import (
    Answer,
    Claim,
    CriterionJudgement,
    Judgement,
    Kind,
    MainLine,
    Meaning,
    ScriptText,
)
from ..core.vocabulary import CriterionState, Disposition, Severity, Status
from ..text import Refusal, say, schema
from ..text.safe import clean, one_line, path_text

MAX_BYTES = 2 * 1024 * 1024
MAX_FINDINGS = 200
MAX_PROSE = 4000
MAX_NOTES = 10

Json = dict[str, Any]

_LISTS = ("findings", "earlier", "criteria", "main_lines")
# What a reviewer may leave out. None keeps the doubt: it is read as neither yes nor no.
_OPTIONAL: dict[str, Json] = {
    "answer": {"summary": "", "wants_security": False, "earlier": [], "criteria": []},
    "findings": {
        "kind": "defect",
        "file": None,
        "line": None,
        "quote": "",
        "problem": "",
        "fix": "",
        "caused_by_fix": None,
        "security": None,
        "same_as": None,
        "reproduction": None,
    },
    "earlier": {"reason": "", "reply_means": "nothing", "reproduction": None, "same_as": None},
    "criteria": {"evidence": "", "text": None},
    "main_lines": {},
}


def parse(text: str, known_ids: Collection[str]) -> Answer:
    """A flawed item is dropped with a note. A flawed whole raises Refusal."""
    notes: list[str] = []
    answer = _tidied(_json_in(text), schema.load("answer"), _OPTIONAL["answer"], notes)
    _check_outline(answer)
    kept = {name: _sound_items(name, answer.get(name) or [], known_ids, notes) for name in _LISTS}
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [say("rejected-more", count=len(notes) - MAX_NOTES)]
    return Answer(
        summary=_prose(answer["summary"]),
        read_everything=answer["read_everything"],
        wants_security=answer["wants_security"],
        claims=tuple(map(_claim, kept["findings"])),
        judgements=tuple(map(_judgement, kept["earlier"])),
        criteria=tuple(map(_criterion, kept["criteria"])),
        rejected=tuple(notes),
        lost_a_claim=len(kept["findings"]) < len(answer["findings"]),
        main_lines=_main_lines(answer.get("main_lines"), kept["main_lines"]),
    )


def _json_in(text: str) -> Json:
    """Returns the whole text, or else its one fenced or braced object."""
    if len(text.encode("utf-8", "replace")) > MAX_BYTES:
        raise Refusal("answer-too-large")
    fenced = text.partition("```json")[2].rpartition("```")[0]
    braced = text[text.find("{") : text.rfind("}") + 1]
    for candidate in (text, fenced, braced):
        if schema.too_deep(candidate):
            raise Refusal("answer-too-deep")
        try:
            value = json.loads(candidate, strict=False, parse_float=schema.number)
        except ValueError:
            continue
        if isinstance(value, dict):
            return value
        break
    raise Refusal("answer-not-json", start=one_line(text, 80))


def _check_outline(answer: Json) -> None:
    """All but the items of the lists."""
    outline = dict(answer)
    for name in _LISTS:
        if isinstance(answer.get(name), list):
            outline[name] = []
    for problem in schema.problems(outline, schema.load("answer")):
        raise Refusal("answer-problem", place=problem.place, problem=problem.text)
    if any(len(answer.get(name) or []) > MAX_FINDINGS for name in _LISTS):
        raise Refusal("answer-too-many", most=MAX_FINDINGS)


def _sound_items(
    name: str, items: list[Any], known_ids: Collection[str], notes: list[str]
) -> list[Json]:
    rule = schema.load("answer")["properties"][name]["items"]
    sound = []
    for index, raw in enumerate(items):
        item = _tidied(raw, rule, _OPTIONAL[name], notes) if isinstance(raw, dict) else raw
        if flaw := next(schema.problems(item, rule, (name, index)), None):
            shown = one_line(json.dumps(raw), 160)
            notes.append(say("rejected-item", place=flaw.place, problem=flaw.text, item=shown))
        elif "id" in item and item["id"] not in known_ids and not item.get("text"):
            notes.append(say("rejected-id", id=one_line(item["id"], 40)))
        else:
            if item.get("id") in known_ids:
                item["text"] = None  # A known criterion is frozen, however it is worded here.
            sound.append(item)
    return sound


def _tidied(raw: Json, rule: Json, optional: Json, notes: list[str]) -> Any:
    tidy = dict(optional)
    for key, value in raw.items():
        if key not in rule["properties"]:
            notes.append(say("rejected-key", name=one_line(key, 40)))
        elif "enum" in rule["properties"][key] and isinstance(value, str):
            tidy[key] = value.lower()
        elif value is not None or key not in optional:
            tidy[key] = value
    return tidy


def _prose(text: str) -> str:
    text = clean(text).strip()
    if len(text) > MAX_PROSE:
        return text[:MAX_PROSE] + "…"
    return text


def _script(text: str | None) -> ScriptText | None:
    if text is None or not text.strip():
        return None
    return ScriptText(text.encode("utf-8", "replace").decode())


def _claim(item: Json) -> Claim:
    line = item["line"] or 0
    kind = Kind(item["kind"])
    return Claim(
        severity=Severity(item["severity"]),
        title=one_line(item["title"], 200),
        file=path_text((item["file"] or "")[:1000]) or None,
        line=line if 0 < line < 2**31 else None,
        quote=_prose(item["quote"]),
        problem=_prose(item["problem"]),
        fix=_prose(item["fix"]),
        caused_by_fix=item["caused_by_fix"],
        about_security=item["security"],
        same_as=item["same_as"] and one_line(item["same_as"], 40),
        script=_script(item["reproduction"]) if kind is Kind.DEFECT else None,
        kind=kind,
    )


def _judgement(item: Json) -> Judgement:
    meaning = None
    if item["reply_means"] == "fixed":
        meaning = Meaning(Disposition.VALID, claims_fix=True)
    elif item["reply_means"] != "nothing":
        meaning = Meaning(Disposition(item["reply_means"]))
    return Judgement(
        id=item["id"],
        status=Status(item["status"]),
        reason=_prose(item["reason"]),
        reply_means=meaning,
        script=_script(item["reproduction"]),
        same_as=item["same_as"] and one_line(item["same_as"], 40),
    )


def _main_lines(given: list[Any] | None, sound: list[Json]) -> tuple[MainLine, ...] | None:
    """A list with a flawed item says nothing: what is left of it could pass for the whole."""
    if given is None or len(sound) < len(given):
        return None
    return tuple(
        MainLine(path_text(item["file"][:1000]), item["line"], _prose(item["quote"]))
        for item in sound
    )


def _criterion(item: Json) -> CriterionJudgement:
    is_replaced = item["state"] == "replaced"
    return CriterionJudgement(
        is_replaced=is_replaced,
        id=one_line(item["id"], 40),
        state=CriterionState.UNVERIFIED if is_replaced else CriterionState(item["state"]),
        evidence=_prose(item["evidence"]),
        text=one_line(item["text"] or "", 1000),
    )
