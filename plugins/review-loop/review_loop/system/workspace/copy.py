"""The copy back end: a clone of the folder, at another path. A model's command is sandboxed."""

from __future__ import annotations

import os
import re
import time

from ...text.messages import say
from ...text.safe import one_line
from .. import files
from ..processes import Finished
from . import cloning, copy_tools, installs, launch, privacy, relinking, staging
from .programs.rewrite import rewrite
from .relinking import Move
from .scratch import scratch
from .terms import Command, NoResult
from .tree import Tree


def run(tree: Tree, command: Command) -> Finished:
    root = os.path.realpath(tree.root)
    is_other_tree = tree.wanted != tree.live
    with scratch(root) as private:
        shared = private.path("shared")
        move = Move(root, os.path.join(shared, "copy", os.path.basename(root)))
        env = {**privacy.environment(command), **(command.variables or {})}
        # On the live tree, a way back shows the right code, and the sandbox keeps it from harm.
        if is_other_tree or command.trusted:
            _require_no_way_back(move, command.script, env)
        _make(tree, move, private.path("stage"))
        env = {**_moved_environment(move, env, shared), **private.mark}
        argv = launch.launcher(command, move.copy, shared, shared)
        if not command.trusted:
            hidden = privacy.credential_stores(root)
            if is_other_tree:
                hidden = [root, *(path for path in hidden if not files.is_inside(path, root))]
            env.update(copy_tools.provide(shared, os.path.join(move.copy, command.folder), env))
            argv, env = _confined(argv, env, command, shared, hidden)
            env.update(private.mark)
        finished = launch.execute(argv, shared, env, command)
    _require_output_of_the_copy(finished, move, is_other_tree)
    return finished._replace(out=finished.out.replace(move.copy, root))


def _require_no_way_back(move: Move, script: str, env: dict[str, str]) -> None:
    unquoted = re.sub(r"""["'\\]""", "", script)
    spelt_out = re.sub(r"~(?=/)|\$HOME|\$\{HOME\}", lambda _: env.get("HOME", ""), unquoted)
    if move.is_named_in(spelt_out):
        raise NoResult(say("workspace-names-live"))
    if pointer := installs.editable_install(move, env, script):
        raise NoResult(say("workspace-leads-back", path=one_line(pointer)))


def _make(tree: Tree, move: Move, stage: str) -> None:
    os.makedirs(os.path.dirname(move.copy))
    cloning.clone(move.live, move.copy)
    if tree.differs:
        # The make that macOS ships compares whole seconds.
        next_second = (time.time_ns() // staging.SECOND + 1) * staging.SECOND
        staging.stage(tree, stage, next_second)
        rewrite(stage, move.copy)
    if tied := relinking.relink(move):
        raise NoResult(say("workspace-leads-back", path=one_line(tied[0])))


def _moved_environment(move: Move, env: dict[str, str], shared: str) -> dict[str, str]:
    programs = os.path.join(shared, "bin")
    os.mkdir(programs)
    for name, target in installs.linked_programs(move, env):
        os.symlink(move.applied_to(target), os.path.join(programs, name))
    moved = {name: move.applied_to(value) for name, value in env.items()}
    moved["PATH"] = os.pathsep.join([programs, *os.get_exec_path(moved)])
    # In a target folder that is shared, cargo takes one tree's build for the other's.
    cargo_home = env.get("CARGO_HOME") or os.path.expanduser("~/.cargo")
    cargo_settings = files.read(os.path.join(cargo_home, "config.toml")) or b""
    is_named = "CARGO_TARGET_DIR" in env or "CARGO_BUILD_TARGET_DIR" in env
    if is_named or b"target-dir" in cargo_settings:
        moved["CARGO_TARGET_DIR"] = os.path.join(move.copy, "target")
    return moved


def _confined(
    argv: list[str], env: dict[str, str], command: Command, shared: str, hidden: list[str]
) -> tuple[list[str], dict[str, str]]:
    from ..reviewers import sandboxing  # The reviewers import this package.

    writable = [shared, os.path.realpath(command.keep)] if command.keep else [shared]
    home = os.path.join(os.path.dirname(shared), "sandbox")
    return sandboxing.confined(argv, env, writable, hidden, home)


def _require_output_of_the_copy(finished: Finished, move: Move, is_other_tree: bool) -> None:
    from urllib.parse import unquote

    # Node's stack traces give a path as a URL.
    elsewhere = unquote(finished.out.replace(move.copy, "")).replace(move.copy, "")
    if is_other_tree and move.is_named_in(elsewhere):
        raise NoResult(say("workspace-reached-live"))
    # Such as a dependency at ../library, which is not beside the copy.
    if finished.code and os.path.dirname(move.copy) + "/" in elsewhere:
        raise NoResult(say("workspace-needs-neighbour"))
