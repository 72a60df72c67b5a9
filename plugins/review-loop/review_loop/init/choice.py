"""Which of CI's commands to try, what they need built first, and what to call them."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Container, Sequence

from .commands import Proposal, Purpose, parts_of, unwrapped
from .sources import Sources, folder_of

# These words say how a command is started or reported, and not what it checks.
_FILLERS = {"run", "discover", "py", "sh", "cov", "coverage"}
# These compile the tests and run none, which fills the compiler's cache for every script.
_WARMERS = {"go": "go test -exec true ./...", "cargo": "cargo test --workspace --no-run"}


def distinct(proposals: Sequence[Proposal]) -> list[Proposal]:
    """CI runs a command in many variants. Only the job with the plainest one counts."""
    kept: list[Proposal] = []
    for proposal in sorted(proposals, key=lambda each: (len(_names(each)), len(each.command))):
        if not any(_is_variant(proposal, plainer) for plainer in kept):
            kept.append(proposal)
    # Builds come before tests, whichever jobs they are in.
    return sorted(kept, key=lambda each: (each.kind is Purpose.TEST, proposals.index(each)))


def _is_variant(one: Proposal, other: Proposal) -> bool:
    if (one.kind, one.folder) != (other.kind, other.folder):
        return False
    is_narrower = set(_names(one)) >= set(_names(other))
    return one.command == other.command or (is_narrower and one.job != other.job)


def _names(proposal: Proposal) -> list[str]:
    program, *arguments = unwrapped(proposal.command.split())
    words = [posixpath.basename(program), *(word for word in arguments if word[0] != "-")]
    names = ["-".join(part for part in parts_of(word) if part not in _FILLERS) for word in words]
    return [name for name in names if name]


def name_of(proposal: Proposal, taken: Container[str]) -> str:
    names = [name for name in _names(proposal) if name not in ("make", "just")] or [proposal.kind]
    name = stem = "-".join(parts_of(proposal.folder) + names[:2])
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def preparations(sources: Sources, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Returns what a job builds or migrates before its tests."""
    found: list[Proposal] = []
    for at, test in enumerate(proposals):
        if test.kind is not Purpose.TEST:
            continue
        earlier = [each for each in proposals[:at] if each.job == test.job]
        found += [each for each in earlier if each.kind in (Purpose.BUILD, Purpose.SETUP)]
        if warmer := _WARMERS.get(test.command.split()[0]):
            found.append(Proposal(Purpose.BUILD, warmer, test.folder, job=test.job))
    variables = next((each.variables for each in proposals if each.kind is Purpose.TEST), {})
    for path in sources.own:
        if posixpath.basename(path) == "manage.py" and "django" in sources.read(".", path):
            command = "python manage.py migrate"
            found.append(Proposal(Purpose.SETUP, command, folder_of(path), variables))
    return found


def as_one_command(proposals: Sequence[Proposal]) -> str:
    parts = []
    for proposal in proposals:
        assignments = [f"{name}={shlex.quote(value)}" for name, value in proposal.variables.items()]
        part = " ".join([*assignments, proposal.command])
        is_root = proposal.folder == "."
        parts.append(part if is_root else f"(cd {shlex.quote(proposal.folder)} && {part})")
    return " && ".join(parts)
