"""`review-loop doctor`: all that a review needs, each fault with its remedy. It calls no model."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from ... import workspace
from ...change import Site
from ...core.loop import Loop, Task
from ...core.records import NamedTuple, Word
from ...core.settings import Check, Reviewer, Setup
from ...core.trees import Scope, Snapshot
from ...core.vocabulary import DEFAULT_HOST, MANIFEST, Executor, HostName, Program
from ...git import Git
from ...git.project import Project
from ...hosts import host_named
from ...loop.run import runner_script
from ...report import headline
from ...report.blocks import Block, Heading, Table
from ...reviewers import driver
from ...reviewers.interface import inquire
from ...settings import configure
from ...settings.options import Options
from ...store import release
from ...store.history import History
from ...system import files, processes
from ...text import Refusal, say
from ...text.safe import one_line, some
from ...workspace import Backend, workspaces
from .. import Invocation, Printed, output

OLDEST_GIT = (2, 29)
OLDEST_GIT_THAT_MERGES_TREES = (2, 38)
_HOOK_FILES = ("SKILL.md", "hooks/hooks.json", "hooks/hook.sh", "hooks/stop-hook.sh")


class Health(Word):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


class Diagnosis(NamedTuple):
    name: str
    state: Health
    detail: str = ""


def run(invocation: Invocation) -> Printed:
    rows = list(_examine(invocation.project, invocation.host))
    states = [row.state for row in rows]
    faults = states.count(Health.FAULT)
    title = say("doctor-title", faults=faults, warnings=states.count(Health.WARNING))
    blocks: list[Block] = [Heading(2, title), Table(say("columns-doctor"), rows)]
    data = [row._asdict() for row in rows]
    return output.of_data(data, blocks, invocation.given.get("format"), code=min(faults, 1))


def _examine(project: Project, host: HostName | None) -> Iterator[Diagnosis]:
    yield Diagnosis("python", Health.OK, sys.version.split()[0])
    yield _git(project)
    yield (
        Diagnosis("jq", Health.OK)
        if files.which("jq")
        else Diagnosis("jq", Health.OK, say("doctor-no-jq"))
    )

    setup = Setup()
    commands: dict[str, str] = {}
    checks: list[Check] = []
    try:
        layer = configure.layer_on_disk(project)
        default = host_named(host or DEFAULT_HOST).default_reviewer()
        setup = configure.with_settings(setup, project, layer, {}, commands, default)
        setup = configure.with_provisions(setup, project, layer, Options(), commands)
        checks = configure.todays_checks(project, layer, Options(), {})
        yield _checks(checks)
    except Refusal as refusal:
        yield Diagnosis("settings", Health.FAULT, str(refusal))
    settings = setup.settings
    reviewers = (settings.reviewer, settings.fallback, settings.second_reviewer)
    for reviewer in dict.fromkeys(filter(None, reviewers)):
        try:
            yield from _reviewer(project, reviewer)
        except Refusal as refusal:
            yield Diagnosis("reviewer", Health.FAULT, str(refusal))
    yield from _workspace(Site(project, Git(project.root), commands), setup)
    for check in checks:
        if check.executor is Executor.BROWSER:
            yield _browser(project, check)
    yield _history(project)
    yield from _installs(project)


def _git(project: Project) -> Diagnosis:
    if not files.which("git"):
        return Diagnosis("git", Health.FAULT, say("no-git"))
    version = Git(project.root).text("version").split()[2]
    release_number = processes.version_in(version)
    if release_number < OLDEST_GIT:
        return Diagnosis("git", Health.FAULT, say("doctor-old-git", version=version))
    if release_number < OLDEST_GIT_THAT_MERGES_TREES:
        return Diagnosis("git", Health.WARNING, say("doctor-git-cannot-carry", version=version))
    return Diagnosis("git", Health.OK, version)


def _checks(checks: list[Check]) -> Diagnosis:
    if waiting := [check.id for check in checks if check.inert]:
        return Diagnosis("settings", Health.WARNING, say("checks-untrusted", checks=some(waiting)))
    if not checks:
        return Diagnosis("settings", Health.WARNING, say("suggest-init"))
    return Diagnosis("settings", Health.OK, some(check.id for check in checks))


def _reviewer(project: Project, reviewer: Reviewer) -> Iterator[Diagnosis]:
    program = reviewer.program
    if obstacle := driver(program).obstacle(project.root):
        yield Diagnosis(
            "reviewer", Health.FAULT, headline.failure_text(obstacle, say("again-review"))
        )
        return
    if program is Program.COMMAND:
        yield Diagnosis("reviewer", Health.OK, say("confinement-unconfined"))
        return
    version = inquire(program, "--version").out.strip().partition("\n")[0]
    yield Diagnosis("reviewer", Health.OK, one_line(version))
    is_logged_in = driver(program).is_logged_in()
    if is_logged_in:
        yield Diagnosis("login", Health.OK, say("doctor-logged-in"))
    elif is_logged_in is not None:
        yield Diagnosis("login", Health.WARNING, say("doctor-login", login=say(f"login-{program}")))


def _workspace(site: Site, setup: Setup) -> Iterator[Diagnosis]:
    loop = Loop("", site.project.root, "", Task(), Scope("", Snapshot()), setup=setup)
    if cause := workspaces.obstacle(site, loop):
        yield Diagnosis("sandbox", Health.WARNING, say("no-script-will-run", cause=cause))
    else:
        yield Diagnosis("sandbox", Health.OK)
    backend, why = workspace.choose(site.project.root)
    state = Health.WARNING if backend is Backend.NONE else Health.OK
    yield Diagnosis("workspace", state, say(f"workspace-is-{backend}", why=why))


def _browser(project: Project, preview: Check) -> Diagnosis:
    from ... import browser

    if obstacle := browser.obstacle(project.root, preview.context):
        return Diagnosis("browser", Health.WARNING, obstacle)
    return Diagnosis("browser", Health.OK)


def _history(project: Project) -> Diagnosis:
    history = History(project)
    try:
        history.latest()
    except Refusal as refusal:
        return Diagnosis("history", Health.FAULT, str(refusal))
    if damaged := history.set_aside():
        path = project.store(damaged[-1])
        return Diagnosis("history", Health.WARNING, say("doctor-damaged", path=path))
    return Diagnosis("history", Health.OK)


def _installs(project: Project) -> Iterator[Diagnosis]:
    is_plugin_folder = os.path.exists(f"{release.PLUGIN}/{MANIFEST}")  # A wheel has no hooks.
    lost = [name for name in _HOOK_FILES if not os.path.exists(f"{release.PLUGIN}/{name}")]
    if lost and is_plugin_folder:
        yield Diagnosis("install", Health.FAULT, say("doctor-incomplete", files=some(lost)))
        return
    runner = runner_script.command(project, project.root)
    is_installed = False
    for name in HostName:
        host = host_named(name)
        places = host.installs(project.root)
        is_installed = is_installed or bool(places)
        if len(places) == 1:
            values = {"version": release.version(), "host": say(f"{name}-name"), "place": places[0]}
            yield Diagnosis("install", Health.OK, say("doctor-installed", **values))
        elif places:
            yield Diagnosis(
                "install", Health.WARNING, say("doctor-two-installs", where=some(places))
            )
        if host.confines_runner([project.root], runner):
            yield Diagnosis(
                say(f"{name}-sandbox"), Health.FAULT, say("host-sandbox-on", runner=runner)
            )
    if not is_installed:
        yield Diagnosis("install", Health.WARNING, say("doctor-no-plugin"))
