"""A GitHub issue as a task."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..git.project import Project
from ..text import say

if TYPE_CHECKING:
    from .api import GitHub

MAX_CLOSED = 3

# `#123` or an address. Its groups are the host, the repository and the number.
_ISSUE = r"(?:#|https?://([\w.-]+)/([\w.-]+/[\w.-]+)/issues/)([0-9]{1,9})"
_STARTS_A_TASK = rf"\s*{_ISSUE}(?:[/#?]\S*)?(?:\s+([\s\S]*))?"
_IS_CLOSED = rf"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +{_ISSUE}\b"
_TASK_HEADING = r"# Issue ((?:[\w.-]+/[\w.-]+#)?[0-9]+): "  # As the message `issue-task` has it.


def expand(project: Project, task: str) -> str:
    """A task that starts with `#123` or an issue's address becomes that issue, then the rest."""
    named = re.fullmatch(_STARTS_A_TASK, task)
    if named is None:
        return task
    from . import api

    host, repository, number, rest = named.groups("")
    if repository:
        issue = text(api.GitHub(project.root, host, repository), number, f"{repository}#{number}")
    else:
        issue = text(api.of_folder(project.root), number, number)
    return f"{issue}\n\n{rest}".rstrip()


def named_in_task(task: str) -> str:
    """The issue that a task was made from, as a pull request's body names it. Empty for none."""
    found = re.match(_TASK_HEADING, task)
    if found is None:
        return ""
    return found[1] if "#" in found[1] else f"#{found[1]}"


def closed_by(description: str, api: GitHub) -> list[str]:
    """Returns the numbers of this repository's issues that a description closes.

    Another repository's could be one that its author may not read, and that we would post.
    """
    here = (api.host.lower(), api.repository.lower())
    numbers = []
    for host, repository, number in re.findall(_IS_CLOSED, description):
        if not repository or (host.lower(), repository.lower()) == here:
            numbers.append(number)
    return list(dict.fromkeys(numbers))[:MAX_CLOSED]


def text(api: GitHub, number: str, name: str) -> str:
    issue = api.call("GET", f"issues/{number}")
    return say("issue-task", number=name, title=issue["title"], body=issue["body"] or "")
