"""One layer of settings: a file as people save it, the environment's variables, or flags."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..core.vocabulary import Executor, Program
from ..text import Refusal, say, schema
from ..text.safe import decode_saved, one_line
from ..text.schema import Problem

Layer = dict[str, Any]

MAX_BYTES = 256 * 1024
PREVIEW_ID = "preview"
SCALARS = (
    "rounds",
    "reviewer",
    "model",
    "effort",
    "depth",
    "block_on",
    "timeout",
    "max_calls",
    "language",
)
_LOOPBACK_URL = r"https?://(localhost|127\.0\.0\.1|\[::1\])(:(?P<port>\d{1,5}))?(/[^\s?#\\]*)?"


def parse(data: bytes, file: str, is_project: bool) -> Layer:
    if len(data) > MAX_BYTES:
        raise Refusal("settings-too-large", file=file)
    text = schema.plain_json(decode_saved(data).replace("\r\n", "\n").replace("\r", "\n"))
    if schema.too_deep(text):
        raise Refusal("settings-too-deep", file=file)

    def without_repeats(pairs: list[tuple[str, Any]]) -> Layer:
        seen: Layer = {}
        for key, value in pairs:
            if key in seen:
                raise Refusal("settings-repeated-key", file=file, name=one_line(key, 40))
            seen[key] = value
        return seen

    try:
        text.encode()
        layer: Layer = json.loads(
            text.rstrip() or "{}", object_pairs_hook=without_repeats, parse_float=schema.number
        )
    except UnicodeError as error:
        raise Refusal("settings-encoding", file=file) from error
    except ValueError as error:
        raise Refusal("settings-syntax", file=file, error=error) from error
    for problem in _problems(layer, is_project):
        raise Refusal("settings-problem", file=file, place=problem.place, problem=problem.text)
    return layer


def _problems(layer: Layer, is_project: bool) -> Iterator[Problem]:
    """The schema's problems come first, since the rest rely on its types."""
    yield from schema.problems(layer, schema.load("settings"))
    if is_project:
        yield from _named_programs((), layer)
        for name, profile in layer.get("profiles", {}).items():
            yield from _named_programs(("profiles", name), profile)
    if _leaves_project(layer.get("reviews_dir", ".")):
        yield Problem(("reviews_dir",), say("outside-project"))

    ids = set()
    if preview := layer.get("preview"):
        ids.add(PREVIEW_ID)
        if not is_loopback(preview["url"]):
            yield Problem(("preview", "url"), say("not-loopback"))
        if _leaves_project(preview.get("context", ".")):
            yield Problem(("preview", "context"), say("outside-project"))
    for index, check in enumerate(layer.get("checks", ())):
        if check["id"] in ids:
            yield Problem(("checks", index, "id"), say("repeated-id"))
        ids.add(check["id"])
        if "command" not in check and check.get("executor") != Executor.MANUAL:
            yield Problem(("checks", index), say("missing-key", name="command"))
        if _leaves_project(check.get("context", ".")):
            yield Problem(("checks", index, "context"), say("outside-project"))
        if _leaves_project(posixpath.join(check.get("context", "."), check.get("report", "."))):
            yield Problem(("checks", index, "report"), say("outside-project"))
    ports = [service["port"] for service in layer.get("services", ())]
    for index, port in enumerate(ports):
        if port in ports[:index]:
            yield Problem(("services", index, "port"), say("repeated-port"))


def _named_programs(path: tuple[str, ...], entry: Layer) -> Iterator[Problem]:
    """A project may name no program, or cloning and reviewing it would run that program."""
    if "command" in entry:
        yield Problem((*path, "command"), say("project-names-program"))
    for key in ("reviewer", "fallback", "second_reviewer"):
        if entry.get(key) == Program.COMMAND:
            yield Problem((*path, key), say("project-names-program"))


def is_loopback(url: str) -> bool:
    """Returns whether a preview may have this URL."""
    found = re.fullmatch(_LOOPBACK_URL, url)
    return bool(found and 0 < int(found["port"] or 80) < 65536)


def _leaves_project(folder: str) -> bool:
    first = posixpath.normpath(folder).split("/")[0]
    return first in ("", "..", ".git") or first.startswith("~") or not folder.isprintable()


def from_words(words: Mapping[str, str], name_of: Callable[[str], str]) -> Layer:
    """Returns a layer from flags or variables, which `name_of` names in a refusal."""
    layer: Layer = {}
    for key, word in words.items():
        rule = schema.load("settings")["properties"][key]
        is_number = rule["type"] == "integer" and word.isascii() and word.isdigit()
        layer[key] = int(word[:20]) if is_number else word
        for problem in schema.problems(layer[key], rule):
            shown = one_line(word, 40)
            raise Refusal("bad-value", name=name_of(key), value=shown, problem=problem.text)
    return layer


def from_environment(environment: Mapping[str, str]) -> Layer:
    names = {key: f"REVIEW_LOOP_{key.upper()}" for key in (*SCALARS, "command")}
    words = {key: environment[name] for key, name in names.items() if environment.get(name)}
    return from_words(words, names.__getitem__)
