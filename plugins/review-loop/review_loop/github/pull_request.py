"""A pull request: its commits, fetched into our own store, and its task."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote

from ..core.observations import CiRun
from ..git import Git
from ..report import comments
from ..text import Refusal, say
from . import ci, discussion, issues, remotes
from .api import ApiError, GitHub, of_folder
from .discussion import Comment, Thread

_WRITES_NO_REF = (
    "--no-write-fetch-head",
    "--no-tags",
    "--refmap=",
    "--no-recurse-submodules",
    "--no-prune",
)


class PullRequest:
    def __init__(self, api: GitHub, data: Any) -> None:
        self.api = api
        self.number = str(data["number"])
        self.url: str = data["html_url"]
        self.title: str = data["title"]
        self.description: str = data["body"] or ""
        self.head: str = data["head"]["sha"]
        self.branch: str = data["head"]["ref"]
        self.base: str = data["base"]["sha"]
        self.base_branch: str = data["base"]["ref"]
        self._clone_url: str = data["base"]["repo"]["clone_url"]
        self.conversation: list[Comment] = []
        self.threads: list[Thread] = []
        self._may_write: dict[str, bool] = {}

    def read_discussion(self) -> None:
        self.threads = discussion.threads(self.api, self.number)
        self.conversation = discussion.conversation(self.api, self.number)

    def may_write(self, login: str) -> bool:
        """GitHub counts `maintain` as `write`. It answers only those who may write themselves."""
        if login not in self._may_write:
            found = self.api.get_if_allowed(f"collaborators/{quote(login)}/permission") or {}
            self._may_write[login] = found.get("permission") in ("admin", "write")
        return self._may_write[login]

    def is_by_a_review(self, comment: Comment) -> bool:
        """Returns whether its author could be running review-loop for this repository."""
        return comment.is_ours or comment.is_by_app or self.may_write(comment.login)

    def threads_of_reviews(self) -> list[Thread]:
        marked = [each for each in self.threads if comments.is_finding(each.first.body)]
        return [thread for thread in marked if self.is_by_a_review(thread.first)]

    def has_moved(self) -> bool:
        return bool(self.api.call("GET", f"pulls/{self.number}")["head"]["sha"] != self.head)

    def is_from_a_shared_branch(self) -> bool:
        """Work starts from a branch such as `develop`, and is not pushed to it."""
        name = quote(self.branch, safe="")
        is_protected = (self.api.get_if_allowed(f"branches/{name}") or {}).get("protected")
        return bool(is_protected or self.api.call("GET", f"pulls?state=all&base={name}&per_page=1"))

    def fetch(self, git: Git) -> None:
        """From the base repository, which has a fork's commits too."""
        if git.resolve(self.head) and git.resolve(self.base):
            return
        source = remotes.of_repository(git, self.api) or self._clone_url
        # The base by its commit, since its branch may be deleted or rewritten.
        wanted = (f"refs/pull/{self.number}/head", self.base)
        git.using("fetch.writeCommitGraph=false")(
            "fetch", "-q", *_WRITES_NO_REF, "--", source, *wanted
        )
        if not git.resolve(self.head):
            raise Refusal("head-moved")

    def task(self) -> str:
        texts = [say("pull-request-task", title=self.title, body=self.description)]
        for number in issues.closed_by(self.description, self.api):
            try:
                texts.append(issues.text(self.api, number, number))
            except ApiError as error:
                texts.append(say("issue-unread", number=number, status=error.status))
        return "\n\n".join(texts)

    def ci(self) -> tuple[CiRun, ...]:
        return ci.runs(self.api, self.head, self.base_branch)


def numbered(folder: str, number: str) -> PullRequest:
    if not (number.isascii() and number.isdigit()):
        raise Refusal("bad-pull-request")
    api = of_folder(folder)
    return PullRequest(api, api.call("GET", f"pulls/{number}"))


def open_from(api: GitHub, repository: str, branch: str = "") -> list[PullRequest]:
    """The open ones whose head is in that repository. Any fork can have a branch of that name."""
    path = "pulls?state=open"
    if branch:
        owner = repository.partition("/")[0]
        path += "&head=" + quote(f"{owner}:{branch}", safe="")
    found = []
    for data in api.every(path):
        source = data["head"]["repo"] or {}  # A deleted fork is null.
        if source.get("full_name") == repository and branch in ("", data["head"]["ref"]):
            found.append(PullRequest(api, data))
    return found
