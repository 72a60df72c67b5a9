"""The one place that masks: it keeps the values of secrets out of what is stored or sent."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from ..core.answers import ScriptText
from ..core.loop import Loop
from ..core.trees import Skipped, Snapshot
from ..text.safe import clean
from .values import credentials_in, secret_parts

T = TypeVar("T")

MASK = "***"
SHORTEST = 6  # A shorter value would match everywhere, and masking it would hide nothing.
SHORTEST_RUN = 10  # A tool may cut or wrap a value, so a run of this length is masked too.
LONGEST_WORD = 15

_STEP = SHORTEST_RUN // 2
# GIT_CONFIG_KEY_0 names a setting, and git refuses to start without it.
_WITHHELD_NAME = (
    r"(?i)(?<!git_config_)key|token|secret|passw|pass$|_pwd|credential|auth(?!or_)|cookie|dsn"
    r"|private"
)
# These fields hold paths, ids and digests, which code goes by.
_NOT_PROSE = set(
    """about after before blob call code file files finding id identity item key known_as label lens
    path reviewer same_as script scripts tree""".split()
)
_PROSE_OF_A_LOOP = ("task", "rounds", "observations", "error")


def is_secret(name: str, value: str) -> bool:
    """Whether a variable is withheld from a model. That costs little, so a hint is enough."""
    return bool(re.search(_WITHHELD_NAME, name) or credentials_in(value))


def without_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if not is_secret(name, value)}


def secret_texts(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns each secret of these variables, under a name that stays the same from run to run."""
    texts = {}
    for name, value in variables.items():
        for number, part in enumerate(secret_parts(name, value), 1):
            texts[name if part == value else f"{name}.{number}"] = part
    return texts


class Secrets:
    def __init__(self, variables: Mapping[str, str], texts: Mapping[str, str] | None = None):
        """`variables` may be secret or not. `texts` are known to be, and each has a name."""
        named = {**secret_texts(variables), **(texts or {})}
        longest_first = sorted(named.items(), key=lambda item: -len(item[1]))
        self._texts = {name: text for name, text in longest_first if len(text) >= SHORTEST}
        self._masked_before: dict[str, str] = {}

    def also(self, *variables: Mapping[str, str]) -> Secrets:
        texts = dict(self._texts)
        for number, each in enumerate(variables):
            texts.update({f"{name}#{number}": text for name, text in secret_texts(each).items()})
        return Secrets({}, texts)

    def with_texts(self, texts: Mapping[str, str]) -> Secrets:
        return Secrets({}, {**self._texts, **texts})

    def mask(self, text: str) -> str:
        """Each secret goes, however it is quoted, and so does each long run of one."""
        if not self._texts or len(text) < SHORTEST:
            return text
        masked = ""
        shown_from = -1
        for start, end in sorted([*self._short_secrets_in(text), *self._runs_in(text)]):
            if start > shown_from:
                masked += text[max(shown_from, 0) : start] + MASK
            shown_from = max(shown_from, end)
        return masked + text[max(shown_from, 0) :]

    def output(self, text: str) -> str:
        """Returns what a program printed, as it may be kept."""
        return self.mask(clean(text.replace("\r\n", "\n").replace("\r", "\n")))

    def masked(self, record: T) -> T:
        """Returns a record, with all its prose masked."""
        result: T = self._masked(record, "")
        return result

    def masked_loop(self, loop: Loop) -> Loop:
        fields: list[Any] = []
        for name, value in zip(loop._fields, loop):
            fields.append(self.masked(value) if name in _PROSE_OF_A_LOOP else value)
        return Loop(*fields)

    def sealed(self, code: str) -> str:
        """Code in which each secret is named, so that a reader can tell what it does."""
        return self._sealed(code, is_script=False).text

    def unsealed(self, code: str) -> str:
        if MASK in code:
            for name, text in self._texts.items():
                code = code.replace(_placeholder(name), text)
        return code

    def as_written(self, script: ScriptText) -> str | None:
        """Returns None if a secret that it held is no longer set."""
        text = script.text
        for name in script.hidden:
            if name not in self._texts:
                return None
            text = text.replace(_placeholder(name), self._texts[name])
        return text

    def _masked(self, value: Any, field: str) -> Any:
        if isinstance(value, ScriptText):
            return value if value.hidden else self._sealed(value.text, is_script=True)
        if field in _NOT_PROSE or isinstance(value, (Snapshot, Skipped)):
            return value
        if hasattr(value, "_fields"):
            return type(value)(*map(self._masked, value, value._fields))
        if isinstance(value, tuple):
            return tuple(self._masked(item, field) for item in value)
        if type(value) is not str:
            return value
        if value not in self._masked_before:  # A loop's record is masked again at every save.
            self._masked_before[value] = self.mask(value)
        return self._masked_before[value]

    def _sealed(self, code: str, is_script: bool) -> ScriptText:
        """A script gets its secrets back when it is run. In a diff, a plain word is just a word."""
        names: dict[str, str] = {}
        for name, text in self._texts.items():
            if text in code and (is_script or not _is_a_word(text)):
                names.setdefault(text, name)
        if names:
            any_secret = "|".join(map(re.escape, names))
            code = re.sub(any_secret, lambda found: _placeholder(names[found[0]]), code)
        return ScriptText(code, tuple(n for n in names.values() if _placeholder(n) in code))

    @cached_property
    def _spellings(self) -> set[str]:
        return {spelling for text in self._texts.values() for spelling in _spellings_of(text)}

    def _short_secrets_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Yields those that are too short, or too like a word, to be found as a run."""
        for secret in self._spellings:
            start = text.find(secret) if len(secret) < SHORTEST_RUN or _is_dull(secret) else -1
            while start >= 0:
                yield start, start + len(secret)
                start = text.find(secret, start + len(secret))

    @cached_property
    def _windows(self) -> set[str]:
        """Returns every run of the secrets that has `SHORTEST_RUN` characters, or half as many."""
        windows: set[str] = set()
        for secret in self._spellings:
            for size in (_STEP, SHORTEST_RUN):
                windows.update(secret[at : at + size] for at in range(len(secret) - size + 1))
        return windows

    def _runs_in(self, text: str) -> list[tuple[int, int]]:
        """Each run covers one whole step of the text, so most of the text takes one look a step."""
        windows = self._windows
        runs: list[tuple[int, int]] = []
        for step in range(0, len(text), _STEP):
            if text[step : step + _STEP] not in windows:
                continue
            for start in range(max(step - _STEP + 1, 0), min(step, len(text) - SHORTEST_RUN) + 1):
                if text[start : start + SHORTEST_RUN] in windows:
                    begin = runs.pop()[0] if runs and start <= runs[-1][1] else start
                    runs.append((begin, start + SHORTEST_RUN))
        return [(start, end) for start, end in runs if not _is_dull(text[start:end])]


def _placeholder(name: str) -> str:
    return f"{MASK}{{{name}}}"


def _is_a_word(text: str) -> bool:
    return text.isalpha() and len(text) <= LONGEST_WORD and text[1:].islower()


def _is_dull(run: str) -> bool:
    """Any text could hold it, as it could the `development` of `my-development-key`."""
    return _is_a_word(run.strip(" -_.")) or len(set(run)) < 4


def _spellings_of(secret: str) -> Iterator[str]:
    """As it is saved, as a program reads it, and as that program may print it."""
    if "-----" in secret:  # The lines around a private key are the same for all.
        secret = "\n".join(secret.split("-----")[::2])
    read = {secret}
    if not (secret.isascii() and secret.replace("-", "").replace("_", "").isalnum()):
        from urllib.parse import quote, quote_plus, unquote

        unescaped = secret.replace("\\n", "\n").replace("\\r", "\r").replace("\\\\", "\0")
        read |= {unescaped.replace("\\", "").replace("\0", "\\"), unquote(secret)}
        read.add(secret.partition("#")[0])  # Some readers take any `#` for a comment.
        for value in [value for value in read if "\n" not in value]:
            data = value.encode("utf-8", "surrogateescape")
            read |= {json.dumps(value)[1:-1], repr(value)[1:-1], data.decode("utf-8", "replace")}
            read |= {quote(data, safe=""), quote_plus(data)}
    for value in read:
        yield from (line.strip() for line in value.splitlines() if len(line.strip()) >= SHORTEST)


def mask(text: str, variables: Mapping[str, str]) -> str:
    return Secrets(variables).mask(text)


def assigned_in(command: str) -> dict[str, str]:
    """Returns the `NAME=value` words of a command line."""
    assigned = {}
    for word in command.split():
        name, _, value = word.partition("=")
        assigned[name] = value.strip("'\";")
        if "://" in word:
            assigned[f"url-{len(assigned)}"] = word.strip("'\";")
    return assigned


def mask_command(command: str, variables: Mapping[str, str]) -> str:
    return mask(command, {**variables, **assigned_in(command)})
