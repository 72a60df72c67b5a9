"""Git, as a store of trees. Nothing in this package changes the person's index, refs or files.

`Git` is the one way to call it, with none of the person's hooks, locks or display settings.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from ..text import Refusal
from ..text.safe import one_line

MAX_FILE_BYTES = 5 * 1024 * 1024
_MOST_SKIPPED = 1024 * 1024  # To read past more of an object takes longer than to start git again.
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
    """Returns the environment, less what a calling git hook has pointed at its own repository."""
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
        self._readers: list[subprocess.Popen[bytes]] = []  # These wait for a name to read.

    def close(self) -> None:
        while self._readers:
            self._readers.pop().communicate()

    __del__ = close

    def using(self, *settings: str, **env: str) -> Git:
        return Git(self.folder, {**self.env, **env}, self.settings + settings)

    def _start(self, *args: str) -> subprocess.Popen[bytes]:
        argv = ["git", "-C", self.folder]
        for setting in (*_SETTINGS, *self.settings):
            argv += ["-c", setting]
        quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        env, pipe = {**outside_any_repository(), **quiet, **self.env}, subprocess.PIPE
        try:
            return subprocess.Popen([*argv, *args], env=env, stdin=pipe, stdout=pipe, stderr=pipe)
        except FileNotFoundError as error:
            raise Refusal("no-git") from error

    @contextmanager
    def started(self, *args: str) -> Iterator[subprocess.Popen[bytes]]:
        with self._start(*args) as process:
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
        """Returns nothing where git says no."""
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

    def read(self, name: str, most: int = MAX_FILE_BYTES, kind: bytes = b"blob") -> bytes | None:
        """The start of an object, by its id or as `tree:path`. None if there is no such object."""
        found, _, data = self._object(name, most)
        return data if found == kind else None

    def size(self, name: str) -> int:
        """Returns zero if there is no such object."""
        return self._object(name, 0)[1]

    def _object(self, name: str, most: int) -> tuple[bytes, int, bytes]:
        """Returns its kind, its size and the start of its content.

        One process serves any number of reads. It is kept only if its last answer was read whole.
        """
        # Git takes `./` and `../` from the current folder, and dies if they leave the project.
        if not name or "\n" in name or "\0" in name or ":../" in name + "/" or ":./" in name:
            return b"", 0, b""
        try:
            process = self._readers.pop()
        except IndexError:
            batch = "--batch=%(objecttype) %(objectsize)"
            process = self.using(GIT_INDEX_FILE="")._start("cat-file", batch)
        kind, size = _ask_for(process, name)
        assert process.stdout
        data = process.stdout.read(min(size, most))
        if size - len(data) > _MOST_SKIPPED:
            process.kill()
            process.communicate()
        else:
            if kind:
                process.stdout.read(size - len(data) + 1)  # Git ends an object with a line feed.
            self._readers.append(process)
        return kind, size, data

    def store(self, data: bytes) -> str:
        """Returns the id of the new blob."""
        return self("hash-object", "-w", "--stdin", stdin=data).decode().strip()


def _ask_for(process: subprocess.Popen[bytes], name: str) -> tuple[bytes, int]:
    """Returns its kind and size, and leaves its content to be read. A missing one has no kind."""
    assert process.stdin and process.stdout
    with suppress(BrokenPipeError):
        os.write(process.stdin.fileno(), os.fsencode(name) + b"\n")
    answer = process.stdout.readline()
    if not answer:  # Git has died, as it does when a partial clone cannot fetch.
        raise GitError("cat-file", process.communicate()[1])
    kind, _, size = answer.strip().partition(b" ")
    return (kind, int(size)) if size.isdigit() else (b"", 0)


def finish(process: subprocess.Popen[bytes], name: str, stdin: bytes = b"") -> tuple[bytes, bytes]:
    stdout, stderr = process.communicate(stdin)
    if process.returncode:
        raise GitError(name, stderr)
    return stdout, stderr


def names(output: bytes) -> list[str]:
    """Returns the paths in a NUL-separated listing."""
    return os.fsdecode(output).split("\0")[:-1]


def listing(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
