"""Where Codex runs: in a workspace, so that its shell can run the tests, or beside a folder.

In a workspace, Codex itself keeps the network, its login and its own folder. It is Codex's sandbox,
inside ours, that keeps those from the shell. So the shell may write nothing that Codex runs.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial

from ..core.answers import Failure
from ..core.records import NamedTuple
from ..core.vocabulary import Cause, Program
from ..secrets import key_file_paths
from ..system import files, processes
from ..text import say
from ..workspace import bubblewrap, choice, codex_sandbox, copy_tools, privacy, probe, remedies
from ..workspace.bubblewrap import Bubblewrap
from ..workspace.scratch import scratch
from ..workspace.terms import NoResult, Tree, as_it_is
from . import codex_flags
from .interface import environment

_CACHES = (".cache", ".npm", ".gradle", ".m2", ".nuget", "go/pkg", ".cargo/registry", ".cargo/git")
_CACHE_VARIABLES = ("XDG_CACHE_HOME", "GOCACHE", "UV_CACHE_DIR", "CARGO_TARGET_DIR")


class Launch(NamedTuple):
    folder: str  # Where the reviewer finds the code.
    is_workspace: bool
    codex: list[str]  # The words that start it.
    env: dict[str, str]
    settings: list[str]  # These set up its sandbox and its shell's environment.
    shared: str  # A folder of ours that Codex can write and its shell cannot,
    inside: str  # and where Codex finds it.

    def has_started(self) -> bool:
        return not self.is_workspace or os.path.exists(os.path.join(self.shared, "began"))


def _codex() -> str:
    return files.which("codex") or "codex"


@contextmanager
def beside(folder: str, tree: Tree, version: tuple[int, ...], work: str) -> Iterator[Launch]:
    """The reviewer reads `tree` in `folder`, and can write only in `work`."""
    sandbox = list(codex_sandbox.ONLY_SCRATCH)
    if codex_flags.leaves_the_sandbox_to_us():
        keys = [f"{at}/{path}" for at in (tree.root, folder) for path in key_file_paths(tree.root)]
        hidden = privacy.hidden(tree._replace(private=(*tree.private, *keys)))
        sandbox = codex_sandbox.profile([work], codex_sandbox.deniable(hidden, version))
    with scratch(folder) as private:
        copy_tools.add_mktemp(private.path("bin"))
        path = os.pathsep.join([private.path("bin"), *os.get_exec_path()])
        yield Launch(
            folder=folder,
            is_workspace=False,
            codex=[_codex()],
            env={**environment(work), **private.mark, "PATH": path},
            settings=[*sandbox, *codex_sandbox.shell_environment(work, {})],
            shared=private.folder,
            inside=private.folder,
        )


@contextmanager
def in_workspace(
    program: Bubblewrap, tree: Tree, version: tuple[int, ...], work: str
) -> Iterator[Launch]:
    root, home = os.path.realpath(tree.root), codex_sandbox.home()
    if _holds_codex(root):
        raise NoResult(say("workspace-not-for-reviewer"))
    os.makedirs(home, exist_ok=True)
    cache_folder = os.path.realpath(os.path.expanduser("~/.cache"))
    writable = [root, work, *_caches(cache_folder)]
    hidden = codex_sandbox.deniable(privacy.hidden(tree), version)
    env, shell_variables = _with_a_safe_path(environment(work), writable)
    access = bubblewrap.Access(
        network=True,
        reachable=["/run"],  # The keyring listens there.
        lasting=_own_files(home),
        created=[cache_folder],
        processes=True,
    )
    with scratch(root) as private:
        words = bubblewrap.command_line(program, tree, private, env, access)
        enter = f'cd {shlex.quote(work)} && : >{bubblewrap.INSIDE}/began && exec "$@"'
        yield Launch(
            folder=root,
            is_workspace=True,
            codex=[*words, "/bin/sh", "-c", enter, "sh", _codex()],
            env={**env, **private.mark},
            settings=[
                *codex_sandbox.profile(writable, hidden),
                *codex_sandbox.shell_environment(work, shell_variables),
            ],
            shared=private.path(bubblewrap.SHARED),
            inside=bubblewrap.INSIDE,
        )


def _own_files(home: str) -> list[str]:
    """A refreshed login has to last, also where auth.json is a link: the old one is then spent."""
    login = os.path.realpath(os.path.join(home, "auth.json"))
    if os.path.exists(login) and not files.is_inside(login, home):
        return [home, login]
    return [home]


def _holds_codex(folder: str) -> bool:
    return files.is_inside(_codex(), folder) or files.is_inside(codex_sandbox.home(), folder)


def _caches(cache_folder: str) -> list[str]:
    paths = ["/tmp", *(os.path.expanduser(f"~/{name}") for name in _CACHES)]
    paths += [os.environ.get(name, "") for name in _CACHE_VARIABLES]
    folders = {os.path.realpath(p) for p in paths if os.path.isabs(p) and os.path.isdir(p)}
    return [folder for folder in sorted({cache_folder, *folders}) if not _holds_codex(folder)]


def _with_a_safe_path(
    env: dict[str, str], writable: list[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Codex's environment, and what its shell gets back. Codex looks up git, node and bwrap."""
    safe = []
    for entry in os.get_exec_path(env):
        if os.path.isabs(entry) and not any(files.is_inside(entry, f) for f in writable):
            safe.append(entry)
    if safe == os.get_exec_path(env):
        return env, {}
    return {**env, "PATH": os.pathsep.join(safe)}, {"PATH": env["PATH"]}


@cache
def bubblewrap_for(root: str) -> Bubblewrap | None:
    """Returns the one inside which Codex's own sandbox works. One probe tries both."""
    if not codex_flags.leaves_the_sandbox_to_us():
        return None
    # Managed requirements can put another profile in the place of ours.
    home = shlex.quote(codex_sandbox.home())
    ending = f"test -w {shlex.quote(root)} && ! test -w {home} && exit {probe.FINISHED}"
    for program in choice.candidates():
        if not _fault(root, partial(in_workspace, program, as_it_is(root), ()), ending):
            return program
    return None


@cache
def obstacle_beside(folder: str) -> Failure | None:
    """Codex answers even where its sandbox cannot start."""
    fault = _fault(folder, partial(beside, folder, as_it_is(folder), ()), f"exit {probe.FINISHED}")
    if not fault:
        return None
    managed_network = say("workspace-managed-network")
    if managed_network in fault.why:
        return Failure(Cause.POLICY, managed_network, Program.CODEX)
    if fault.is_leak:
        return Failure(Cause.POLICY, fault.why, Program.CODEX)
    detail = say("workspace-mend", why=fault.why, remedy=remedies.remedy())
    return Failure(Cause.NO_SANDBOX, detail, Program.CODEX)


def _fault(
    root: str, place_for: Callable[[str], AbstractContextManager[Launch]], ending: str
) -> probe.Fault | None:
    def run_script(script: str) -> processes.Finished:
        with scratch(root) as work, place_for(work.folder) as place:
            is_ours = codex_flags.leaves_the_sandbox_to_us()
            mode = [] if is_ours else ["sandbox_mode=workspace-write"]
            flags = codex_sandbox.as_flags([*mode, *place.settings])
            command = [*codex_sandbox.unless_networked(), "/bin/sh", "-c", script]
            argv = [*place.codex, "sandbox", *flags, "--", *command]
            return processes.run(argv, cwd=work.folder, env=place.env, timeout=probe.TIMEOUT)

    return probe.fault(root, run_script, ending)
