"""Reads JSON as people write it, and checks it against the part of JSON Schema that we use."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Union

from ..core.records import NamedTuple
from . import data, say
from .safe import one_line

MAX_NESTING = 32
STRING = r'"[^"\\]*(?:\\[\s\S][^"\\]*)*(?:"|\\?\Z)'
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer"}

Path = tuple[Union[str, int], ...]  # The keys and indexes that lead to a value.


class Problem(NamedTuple):
    path: Path
    text: str

    @property
    def place(self) -> str:
        text = ""
        for step in self.path:
            text += f"[{step}]" if isinstance(step, int) else f".{one_line(step, 40)}"
        return text.lstrip(".") or say("place-top")


@cache
def load(name: str) -> Any:
    return json.loads(data("schemas", f"{name}.schema.json"))


def strict(schema: Any) -> Any:
    """Makes every key required, as OpenAI's API wants. Each optional one may be null."""
    copy = dict(schema)
    if "items" in schema:
        copy["items"] = strict(schema["items"])
    if "properties" in schema:
        copy["properties"] = {key: strict(rule) for key, rule in schema["properties"].items()}
        copy["required"] = list(schema["properties"])
    return copy


def number(text: str) -> float:
    """For JSON Schema, 2.0 is an integer."""
    value = float(text)
    return int(value) if value.is_integer() else value


def too_deep(text: str) -> bool:
    depth = 0
    for token in re.finditer(STRING + r"|[][{}]", text):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        if depth > MAX_NESTING:
            return True
    return False


def nearest(name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    return "".join(get_close_matches(name[:100].lower(), list(known), 1, 0.5))


def problems(value: Any, schema: Any, path: Path = ()) -> Iterator[Problem]:
    allowed = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    kind = "null" if value is None else _TYPES.get(type(value), "number")
    if kind not in allowed:
        yield Problem(path, say("wrong-type", wanted=" or ".join(allowed), found=kind))
    elif "enum" in schema and value not in schema["enum"]:
        yield Problem(path, say("wrong-value", allowed=", ".join(filter(None, schema["enum"]))))
    elif kind == "integer" and "maximum" in schema:
        if not schema["minimum"] <= value <= schema["maximum"]:
            yield Problem(
                path, say("out-of-range", least=schema["minimum"], most=schema["maximum"])
            )
    elif kind == "string" and "minLength" in schema and (not value.strip() or "\0" in value):
        yield Problem(path, say("empty-value"))
    elif kind == "array":
        for index, item in enumerate(value):
            yield from problems(item, schema["items"], (*path, index))
    elif kind == "object":
        yield from _problems_of_object(value, schema, path)


def _problems_of_object(value: dict[str, Any], schema: Any, path: Path) -> Iterator[Problem]:
    known = schema.get("properties", {})
    for key, item in value.items():
        if inner := known.get(key, schema["additionalProperties"]):
            yield from problems(item, inner, (*path, key))
        elif guess := nearest(key, known):
            yield Problem((*path, key), say("unknown-key-near", guess=guess))
        else:
            yield Problem((*path, key), say("unknown-key", known=", ".join(known)))
    for key in schema.get("required", ()):
        if key not in value:
            yield Problem(path, say("missing-key", name=key))


def plain_json(text: str) -> str:
    """Comments and trailing commas become spaces, so an error keeps its line and column."""

    def blank(found: re.Match[str]) -> str:
        if found[0].startswith('"'):
            return found[0]
        return re.sub(r"[^\n]", " ", found[0])

    if not text:
        return text
    text = re.sub(STRING + r"|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|\xa0", blank, text)
    return re.sub(STRING + r"|,(?=\s*[]}])", blank, text)
