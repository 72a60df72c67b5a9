"""Settings, checks, lenses and rules, read from the starting point and frozen into a loop."""

from __future__ import annotations

import os

from ..core import checks
from ..core.rebinding import Conflict
from ..core.records import digest
from ..core.settings import Check, Setup
from ..core.vocabulary import (
    DEFAULT_PROGRAM,
    LENSES,
    RULES_FILES,
    SETTINGS,
    Executor,
    Inert,
    Program,
    Source,
)
from ..git import Git, names
from ..git.project import Project
from ..system import files
from ..text import say
from ..text.safe import decode_saved, one_line
from . import layers, lenses, parsing, settings_file, trust
from .layers import Commands
from .options import Options
from .parsing import Layer

_WITH_COMMANDS = ("checks", "preview", "prepare", "services")


def persons_layer() -> Layer:
    path = files.user_path("XDG_CONFIG_HOME", ".config", "settings.json")
    data = files.read(path, settings_file.MAX_BYTES)
    return {} if data is None else parsing.parse(data, path, is_project=False)


def layer_on_disk(project: Project) -> Layer:
    path, data = settings_file.read(project)
    return {} if data is None else parsing.parse(data, path, is_project=True)


def layer_in_tree(git: Git, tree: str) -> Layer:
    return parsing.parse(git.read(f"{tree}:{SETTINGS}") or b"", SETTINGS, is_project=True)


def layer_for_existing_work(
    project: Project, git: Git, tree: str, trusting: bool
) -> tuple[Layer, list[str]]:
    """Returns it with any note. Work that is already here must not rewrite its own review.

    The file on disk counts only if it is plainly the person's: git ignores it, or they accepted it.
    """
    committed = git.read(f"{tree}:{SETTINGS}")
    path, local = settings_file.read(project)
    if local is None or local.split() == (committed or b"").split():
        return layer_in_tree(git, tree), []
    if trusting and not project.tracks(SETTINGS):
        trust.accept(project, [digest(local)])
    is_main_worktrees = path != project.path(SETTINGS) and committed is None
    if is_main_worktrees or project.ignores(SETTINGS) or digest(local) in trust.accepted(project):
        return layer_on_disk(project), []
    return layer_in_tree(git, tree), [say("settings-in-change")]


def todays_checks(
    project: Project, layer: Layer, options: Options, commands: Commands
) -> list[Check]:
    """Where two have one id, a project's check takes the place of the person's."""
    from_flags = {"checks": [{"command": command} for command in options.checks]}
    by_id = {}
    for given, source in (
        (persons_layer(), Source.PERSON),
        (layer, Source.PROJECT),
        (from_flags, Source.FLAG),
    ):
        for check in layers.checks(given, source, commands):
            by_id[check.id] = check

    needing_trust = [check for check in by_id.values() if _needs_trust(check)]
    if options.has("trust"):
        trust.accept(project, map(checks.identity, needing_trust))
    accepted = trust.accepted(project)
    for check in needing_trust:
        if checks.identity(check) not in accepted:
            by_id[check.id] = check._replace(inert=Inert.UNTRUSTED)
    return list(by_id.values())


def _needs_trust(check: Check) -> bool:
    return check.source is Source.PROJECT and check.executor is not Executor.MANUAL


def with_provisions(
    setup: Setup, project: Project, layer: Layer, options: Options, commands: Commands
) -> Setup:
    """Adds `prepare` and `services`. A loop keeps those that it has, until `--replan`."""
    todays, source = layers.provisions(layer, commands), Source.PROJECT
    if not todays:
        todays, source = layers.provisions(persons_layer(), commands), Source.PERSON
    elif options.has("trust"):
        trust.accept(project, [todays])
    if setup.provisions and not options.has("replan"):
        return setup
    return setup._replace(provisions=todays, provisions_source=source)


def with_settings(
    setup: Setup,
    project: Project,
    layer: Layer,
    flags: Layer,
    commands: Commands,
    default_reviewer: Program = DEFAULT_PROGRAM,
) -> Setup:
    # The record holds no command, since one can hold a secret.
    layer = {key: value for key, value in layer.items() if key not in _WITH_COMMANDS}
    stack = [persons_layer(), layer, parsing.from_environment(os.environ), flags]
    return setup._replace(
        settings=layers.resolve(stack, commands, default_reviewer),
        project_layer=layer,
        flag_layer=flags,
        file_digest=digest(settings_file.read(project)[1]),
    )


def with_guidance(setup: Setup, project: Project, git: Git, tree: str, local_too: bool) -> Setup:
    """Returns the project's lenses, and those rules that git ignores and so no snapshot holds."""
    found = {}
    for path in names(git("ls-tree", "-z", "--name-only", tree, LENSES + "/")):
        found[path] = git.read(f"{tree}:{path}") or b""
    on_disk = [name for name in (LENSES, *RULES_FILES) if os.path.exists(project.path(name))]
    if local_too and on_disk:
        for path in names(git("ls-files", "-z", "-o", "-i", "--exclude-standard", "--", *on_disk)):
            found[path] = files.read(project.path(path), parsing.MAX_BYTES) or b""

    own_lenses = []
    rules = {}
    for path, data in found.items():
        if path in RULES_FILES:
            rules[path] = decode_saved(data)
        elif path.endswith(".md") and not path.endswith("/README.md"):
            own_lenses.append(lenses.parse(path, decode_saved(data)))
    return setup._replace(lenses=tuple(own_lenses), ignored_rules=rules)


def conflict_text(conflict: Conflict) -> str:
    fields = []
    for field in conflict.fields:
        fields.append(
            f"{field} {_shown(conflict.frozen, field)} -> {_shown(conflict.today, field)}"
        )
    return say("check-conflict", id=one_line(conflict.frozen.id), fields=", ".join(fields))


def _shown(check: Check, field: str) -> str:
    value = getattr(check, field)
    if field in ("command", "profile"):
        return str(value[:12] or "none")
    if field == "paths":
        return one_line(" ".join(value) or "none", 80)
    return one_line(str(value).lower(), 80)
