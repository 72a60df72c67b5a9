"""The pipelines of a command, and what the command does with the status of each."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.records import NamedTuple
from .tokens import MAX_DEPTH, Token, tokens

Words = tuple[str, ...]

_CLOSERS = {
    "(": ")",
    "{": "}",
    "if": "fi",
    "case": "esac",
    "for": "done",
    "while": "done",
    "until": "done",
}
_CONDITIONS = ("if", "elif", "while", "until")
_BODIES = ("then", "else", "do")


class Step(NamedTuple):
    """A program with its arguments, or, with no words, a group such as `(...)` or a loop."""

    words: Words
    inner: tuple[Pipeline, ...] = ()  # A group's commands, or those in a `$(...)`.


class Pipeline(NamedTuple):
    steps: tuple[Step, ...]
    then: str  # What follows it: ";", "&&", "||" or "&".
    is_condition: bool  # It stands after `if`, `while`, `until` or `!`.


def parse(command: str) -> list[Pipeline]:
    """Returns the outermost pipelines. This is a reading of the text, and nothing is run by it."""
    return _Parser(tokens(command), 0).until("")


def flattened(pipelines: Sequence[Pipeline]) -> list[Pipeline]:
    """With those in groups and substitutions, each before the one that holds it."""
    found: list[Pipeline] = []
    for pipeline in pipelines:
        for step in pipeline.steps:
            found += flattened(step.inner)
        found.append(pipeline)
    return found


class _Parser:
    def __init__(self, pending: Sequence[Token], depth: int) -> None:
        self._pending = list(reversed(pending))
        self._depth = depth

    def until(self, closer: str, is_condition: bool = False) -> list[Pipeline]:
        pipelines = []
        while self._pending:
            text = self._next()
            if closer and text == closer:
                self._pending.pop()
                break
            if text == "elif" or text in _BODIES:
                is_condition = self._pending.pop().text == "elif"
            elif self._pending[-1].is_operator and text != "(":
                self._pending.pop()
            else:
                pipeline = self._pipeline(is_condition)
                if closer == "esac" and self._next() == ")":
                    continue  # That was the pattern of a branch.
                pipelines.append(pipeline)
        return pipelines

    def _next(self) -> str:
        return self._pending[-1].text if self._pending else ""

    def _pipeline(self, is_condition: bool) -> Pipeline:
        while self._next() in ("!", "time"):
            if self._pending.pop().text == "!":
                is_condition = True
        steps = [self._step()]
        while self._next() in ("|", "|&"):
            self._pending.pop()
            while self._next() == "\n":
                self._pending.pop()
            steps.append(self._step())
        then = self._next() if self._next() in ("&&", "||", "&") else ";"
        return Pipeline(tuple(steps), then, is_condition)

    def _step(self) -> Step:
        if self._next() in _CLOSERS and self._depth < MAX_DEPTH:
            return self._group()
        if self._next() == "(":
            self._pending.pop()
        words: list[str] = []
        substituted: list[Token] = []
        is_in_test = self._next() == "[["  # There `&&` and `||` are part of one step.
        while self._pending and (is_in_test or not self._pending[-1].is_operator):
            token = self._pending.pop()
            words.append(token.text)
            substituted += token.substituted
            if token.text == "]]":
                is_in_test = False
        if len(words) == 1 and self._next() == "(":
            words.insert(0, "function")
        inner = _Parser(substituted, self._depth + 1).until("") if substituted else []
        return Step(tuple(words), tuple(inner))

    def _group(self) -> Step:
        opener = self._pending.pop().text
        if opener in ("for", "case"):
            heading_end = "do" if opener == "for" else "in"
            while self._pending and self._pending.pop().text != heading_end:
                continue
        self._depth += 1
        inner = self.until(_CLOSERS[opener], opener in _CONDITIONS)
        self._depth -= 1
        return Step((), tuple(inner))
