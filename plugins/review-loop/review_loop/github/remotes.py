"""Which repository on GitHub a git remote is."""

from __future__ import annotations

import re

from ..core.records import NamedTuple
from ..git import Git
from ..text import Refusal
from .api import GitHub


class Origin(NamedTuple):
    """Where branches are pushed. It may be a fork of the repository that has the pull requests."""

    repository: str
    default_branch: str


def origin(api: GitHub) -> Origin:
    """As GitHub has it, since a clone hears of no rename and no new default branch."""
    name = _repository_in(Git(api.folder).maybe("remote", "get-url", "--push", "origin"))
    if not name:
        raise Refusal("no-origin")
    found = GitHub(api.folder, api.host, name).call("GET", "")
    return Origin(found["full_name"], found["default_branch"])


def of_repository(git: Git, api: GitHub) -> str:
    """Returns its remote, if any. That has the person's own login, which an address has not."""
    by_alias = ""
    for remote in git.text("remote").splitlines():
        url = git.maybe("remote", "get-url", "--", remote)
        if _repository_in(url).lower() != api.repository.lower():
            continue
        if api.host in re.split(r"[/@:]", url):
            return remote
        by_alias = by_alias or remote  # Its host may be a name from ~/.ssh/config.
    return by_alias


def _repository_in(url: str) -> str:
    found = re.search(r"[:/]([\w.-]+/[\w.-]+)$", url.rstrip("/").removesuffix(".git"))
    return found[1] if found else ""
