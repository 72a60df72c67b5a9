"""Whether a shell command sends work out of the machine. It guards against mistakes only."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from ..core.records import NamedTuple
from . import programs, syntax
from .syntax import Pipeline, Words

MAX_COMMAND = 10_000  # This bounds a search by pattern. `parse` reads all, as a push may be last.
HERE = "HEAD"  # The branch that is checked out when the command starts.
UNKNOWN = "?"  # A branch that git's settings, a variable or an earlier step decides.

_OWN_OPTIONS_WITH_VALUE = ("-c", "-C", "--git-dir", "--work-tree", "-R", "--repo")
_PUSH_OPTIONS_WITH_VALUE = ("-o", "--push-option", "--repo", "--receive-pack")
_FORCING = ("--force", "--mirror", "--all", "--branches", "--delete", "--prune", "+", ":")


class Outbound(NamedTuple):
    """One step of a command that pushes, or that opens or merges a pull request."""

    branches: tuple[str, ...] = ()  # Those that it pushes to.
    forces: bool = False  # Deleting a branch, or pushing every branch, counts as force too.
    merges: bool = False
    folder: str = ""  # Where it runs, as seen from where the command starts.
    sources: tuple[str, ...] = (HERE,)  # What it sends. UNKNOWN may hold any uncommitted work.


def parse(command: str) -> list[Outbound]:
    return list(_in_order(syntax.parse(command), "", set()))


def _in_order(pipelines: Sequence[Pipeline], folder: str, done: set[str]) -> Iterator[Outbound]:
    """`done` gathers git's verbs. A `cd` holds to the end of its group."""
    for step in (step for pipeline in pipelines for step in pipeline.steps):
        yield from _in_order(step.inner, folder, done)
        words = step.words[1:] if step.words[:1] == ("command",) else step.words
        if not words:
            continue
        program, given = programs.program(words), programs.unwrapped(words)[1:]
        verb, arguments = _subcommand(given)
        if program in ("cd", "pushd", "popd"):
            folder = posixpath.join(folder, verb) if verb else ""
        elif (program, verb) == ("gh", "pr"):
            action, rest = _subcommand(arguments)
            if action in ("create", "new", "merge"):
                sources = () if action == "merge" and _subcommand(rest)[0] else (HERE,)
                yield Outbound(merges=action == "merge", folder=folder, sources=sources)
        elif program == "git":
            if verb == "push" and not _is_dry_run(arguments):
                yield _push(arguments, _folder_of(given, folder), done)
            done.add(verb)


def _folder_of(given: Words, folder: str) -> str:
    own = given[: given.index("push")]
    for option, value in zip(own, own[1:]):
        if option in ("-C", "--work-tree", "--git-dir"):
            folder = posixpath.join(folder, value.removesuffix(".git") if option != "-C" else value)
    return folder


def _push(arguments: Words, folder: str, done: set[str]) -> Outbound:
    # An earlier step may fail, and the push run all the same.
    checked_out = UNKNOWN if done & {"switch", "checkout"} else HERE
    plain = []
    for before, word in zip(("", *arguments), arguments):
        if not (word.startswith("-") or before in _PUSH_OPTIONS_WITH_VALUE):
            plain.append(word)
    refspecs = plain[1:]  # The remote comes first.
    targets = [_branch(each.rpartition(":")[2], checked_out) for each in refspecs] or [UNKNOWN]
    sources = [_branch(each.lstrip("+").partition(":")[0], HERE) for each in refspecs] or [HERE]
    if "--delete" in arguments or any(_has_letter(word, "d") for word in arguments):
        sources = []
    elif "commit" in done:
        sources = [UNKNOWN]
    forces = any(map(_forces, arguments))
    return Outbound(tuple(targets), forces, folder=folder, sources=tuple(filter(None, sources)))


def _branch(ref: str, checked_out: str) -> str:
    name = ref.removeprefix("refs/").removeprefix("heads/")
    if name in ("HEAD", "@"):
        return checked_out
    return UNKNOWN if "$" in name or "*" in name else name


def _subcommand(words: Words) -> tuple[str, Words]:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _OWN_OPTIONS_WITH_VALUE else 1
    if at >= len(words):
        return "", ()
    return words[at], words[at + 1 :]


def _is_dry_run(arguments: Words) -> bool:
    return any(word == "--dry-run" or _has_letter(word, "n") for word in arguments)


def _forces(word: str) -> bool:
    return word.startswith(_FORCING) or _has_letter(word, "f") or _has_letter(word, "d")


def _has_letter(word: str, letter: str) -> bool:
    return word.startswith("-") and letter in word and not word[1:].strip("uqvfdn")
