"""Options, from a command line or from the text after a slash command, which no shell has seen."""

import re
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

from ..core.records import NamedTuple
from ..text import Refusal, schema
from ..text.safe import one_line
from . import parsing

REVIEW = (*(key.replace("_", "-") for key in parsing.SCALARS), "check", "trust")
RESUMING = ("continue", "id", "from", "replan")
START = (*REVIEW, *RESUMING, "session", "base", "format", "ship", "plan")
_SWITCHES = set("trust continue replan staged post follow line cancel help ship browser".split())
_CHOICES = {
    "format": ("text", "markdown", "json", "sarif"),
    "from": ("review", "resolve", "rereview"),
}


class Options(NamedTuple):
    values: Mapping[str, str] = MappingProxyType({})
    checks: tuple[str, ...] = ()
    words: tuple[str, ...] = ()

    def has(self, name: str) -> bool:
        return name in self.values

    def get(self, name: str) -> str:
        return self.values.get(name, "")

    @property
    def layer(self) -> parsing.Layer:
        given = {name.replace("-", "_"): value for name, value in self.values.items()}
        words = {key: value for key, value in given.items() if key in parsing.SCALARS}
        return parsing.from_words(words, lambda key: "--" + key.replace("_", "-"))


def _is_option(word: str) -> bool:
    return word.startswith("--") and word[2:3].isalpha()


def _take(word: str, rest: Iterator[str], allowed: Sequence[str]) -> tuple[str, str]:
    name, equals, value = word[2:].partition("=")
    if name not in (*allowed, "help"):
        if guess := schema.nearest(name, allowed):
            raise Refusal("unknown-option-near", name=one_line(name, 40), guess=guess)
        raise Refusal("unknown-option", name=one_line(name, 40))
    # `start --plan` asks for a plan, and `review --plan FILE` names one.
    if name in _SWITCHES or (name == "plan" and "ship" in allowed):
        if equals:
            raise Refusal("option-takes-no-value", name=name)
        return name, ""
    value = value if equals else next(rest, "")
    if not value.strip() or (not equals and _is_option(value) and name != "task"):
        raise Refusal("option-needs-value", name=name)
    if value not in _CHOICES.get(name, [value]):
        raise Refusal("option-choices", name=name, allowed=", ".join(_CHOICES[name]))
    return name, value


def _options(pairs: list[tuple[str, str]], words: Sequence[str]) -> Options:
    checks = dict.fromkeys(value for name, value in pairs if name == "check")
    return Options(dict(pairs), tuple(checks), tuple(words))


def parse(argv: Sequence[str], allowed: Sequence[str], options_first: bool = False) -> Options:
    pairs = []
    words = []
    rest = iter(argv)
    for word in rest:
        if _is_option(word):
            pairs.append(_take(word, rest, allowed))
        elif word == "-h":
            pairs.append(("help", ""))
        elif word == "--":
            words += list(rest)
        elif options_first:
            words += [word, *rest]
        else:
            words.append(word)
    return _options(pairs, words)


class Cursor:
    """Reads words off the front of a text. Quotes group them, and nothing is expanded."""

    _WORD = r"""(?:"[^"]*"|'[^']*'|“[^”]*”|[^\s"'“])+"""

    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        found = re.compile(rf"\s*({self._WORD}|\Z)(?:\s+|\Z)").match(self._text, self._at)
        if not found:
            raise Refusal("unclosed-quote")
        if not found[1]:
            raise StopIteration
        self._at = found.end()
        return re.sub(r""""[^"]*"|'[^']*'|“[^”]*”""", lambda quoted: quoted[0][1:-1], found[1])

    def peek(self) -> str:
        return self._text[self._at : self._at + 3]

    def rest(self) -> str:
        return self._text[self._at :]


def parse_slash(text: str, allowed: Sequence[str]) -> Options:
    """What follows the options is one word, exactly as typed."""
    pairs = []
    cursor = Cursor(text.lstrip())
    while _is_option(cursor.peek()):
        pairs.append(_take(next(cursor), cursor, allowed))
    if cursor.peek().rstrip() == "--":
        next(cursor)
    return _options(pairs, [cursor.rest()] if cursor.rest() else [])


def stray_option(task: str) -> str:
    """One of our options in the task's last line. It could as well be the task's own subject."""
    last_line = task.rstrip().rpartition("\n")[2]
    for word in last_line.split():
        name = word.partition("=")[0]
        if name.startswith("--") and name[2:] in (*REVIEW, "ship", "plan", "continue", "base"):
            return name
    return ""
