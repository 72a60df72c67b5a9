"""Finds the commands that could be checks in the shell text of one step of CI."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from .commands import Proposal, kind_of
from .sources import Sources, inside

_SHELL_TOKEN = re.compile(r"""(?:\$\{\{.*?\}\}|'[^']*'|"[^"]*"|(?!\d>)[^\s;&|<>()])+|[;&|<>()]+""")


def proposals(sources: Sources, script: str, variables: dict[str, str]) -> Iterator[Proposal]:
    """Only plain commands count. One in a loop or a condition may not run, or run elsewhere."""
    folder = "."
    for line in script.replace("\\\n", " ").split("\n"):
        if line.startswith((" ", "\t", "#", "if ", "for ", "while ", "case ")):
            continue
        outer = folder
        for words in _commands(line):
            own = dict(variables)
            while words and (words[0] in ("env", "export") or re.match(r"\w+=", words[0])):
                key, _, value = words.pop(0).partition("=")
                own.update({key: value.strip("'\"")} if value else {})
            if not words:
                variables = own
            elif words[0] == "cd":
                folder = inside(folder, words[-1].strip("'\"")).lstrip("/") or "."
            elif folder in sources.folders:
                yield from _proposal(sources, words, folder, own)
        if line.startswith("("):
            folder = outer


def _commands(line: str) -> Iterator[list[str]]:
    """The words of each, with their quotes, and without the pipe or redirection that follows."""
    words: list[str] = []
    has_ended = False
    tokens = _SHELL_TOKEN.findall(line.partition(" #")[0])
    for token, following in zip([*tokens, ";"], [*tokens[1:], "", ""]):
        if token in ("&&", ";"):
            yield words
            words, has_ended = [], False
        elif token == "&" or (token == "||" and following in ("true", ":", "echo")):
            words, has_ended = [], True  # CI does not wait for it, or lets it fail.
        elif token[0] in "|<>)&":
            has_ended = True
        elif token != "(" and not has_ended:
            words.append(token)


def _proposal(
    sources: Sources, words: list[str], folder: str, variables: dict[str, str]
) -> Iterator[Proposal]:
    if posixpath.basename(words[0]) in ("mvn", "mvnw"):
        # `install` would also write to the person's repository of packages.
        words = ["verify" if word == "install" else word for word in words]
    # An option whose value only CI knows is a shard, a target or the place of a report.
    words = [word for word in words if not (word.startswith("--") and "$" in word)]
    for word in words:
        if sources.has(folder, word) and re.search(
            r"\b(docker|sudo)\b", sources.read(folder, word)
        ):
            return  # No workspace could undo what that script does.
    kind = kind_of(words)
    if kind and "$" not in "".join(words):
        known = {key: value for key, value in variables.items() if "$" not in value}
        yield Proposal(kind, " ".join(words), folder, known)
