"""The one way to call git: with none of the person's hooks, locks or display settings."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..text.messages import Refusal
from ..text.safe import one_line

_INHERITED = tuple(
    """GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES
    GIT_COMMON_DIR GIT_NAMESPACE GIT_PREFIX GIT_DIFF_OPTS GIT_EXTERNAL_DIFF GIT_LITERAL_PATHSPECS
    GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS""".split()
)
_SETTINGS = """core.splitIndex=false core.hooksPath=/dev/null core.safecrlf=false
    core.ignoreStat=false core.fsmonitor= core.trustctime=true core.checkStat=default
    core.sparseCheckout=false index.sparse=false core.quotePath=false core.fsync=none
    diff.suppressBlankEmpty=false diff.orderFile=/dev/null log.showSignature=false gc.auto=0
    maintenance.auto=false index.skipHash=true""".split()


def outside_any_repository() -> dict[str, str]:
    """The environment, less what a calling git hook has pointed at its own repository."""
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


class GitError(Refusal):
    def __init__(self, command: str, stderr: bytes) -> None:
        self.stderr = os.fsdecode(stderr)
        self.lacks_objects = "promisor remote" in self.stderr
        key = "partial-clone" if self.lacks_objects else "git-failed"
        super().__init__(key, command=command, error=one_line(self.stderr))


class Git:
    def __init__(
        self, folder: str, env: Mapping[str, str] | None = None, settings: tuple[str, ...] = ()
    ) -> None:
        self.folder, self.env, self.settings = folder, dict(env or {}), settings

    def using(self, *settings: str, **env: str) -> Git:
        return Git(self.folder, {**self.env, **env}, self.settings + settings)

    @contextmanager
    def started(self, *args: str) -> Iterator[subprocess.Popen[bytes]]:
        settings = [word for setting in (*_SETTINGS, *self.settings) for word in ("-c", setting)]
        quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        try:
            process = subprocess.Popen(
                ["git", "-C", self.folder, *settings, *args],
                env={**outside_any_repository(), **quiet, **self.env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError as error:
            raise Refusal("no-git") from error
        with process:
            try:
                yield process
            finally:
                process.kill()

    def __call__(self, *args: str, stdin: bytes = b"") -> bytes:
        with self.started(*args) as process:
            return finish(process, args[0], stdin)[0]

    def text(self, *args: str) -> str:
        return os.fsdecode(self(*args)).rstrip("\n")

    def maybe(self, *args: str) -> str:
        """Empty where git says no."""
        try:
            return self.text(*args)
        except GitError:
            return ""

    def resolve(self, revision: str, kind: str = "commit") -> str:
        if revision.startswith("-") or not revision:
            return ""
        return self.maybe("rev-parse", "--verify", "-q", f"{revision}^{{{kind}}}")

    def tree_of(self, commit: str) -> str:
        """No commit stands for the empty tree."""
        return self.text("rev-parse", f"{commit}^{{tree}}") if commit else self.text("mktree")

    def stream(self, *args: str) -> Iterator[bytes]:
        with self.started(*args) as process:
            while process.stdout and (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                yield chunk
            finish(process, args[0])


def finish(process: subprocess.Popen[bytes], name: str, stdin: bytes = b"") -> tuple[bytes, bytes]:
    stdout, stderr = process.communicate(stdin)
    if process.returncode:
        raise GitError(name, stderr)
    return stdout, stderr


def names(output: bytes) -> list[str]:
    """The paths in a NUL-separated listing."""
    return os.fsdecode(output).split("\0")[:-1]


def listing(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
