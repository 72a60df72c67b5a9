"""`review-loop doctor`: all that a review needs, each fault with its remedy. It calls no model."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from ... import workspace
from ...change.site import Site
from ...core.loop import Loop, Task
from ...core.settings import Check, Reviewer, Setup
from ...core.trees import Scope, Snapshot
from ...core.vocabulary import DEFAULT_HOST, MANIFEST, Executor, HostName, Program, Word
from ...git.command import Git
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
from ...system import files
from ...text.messages import Refusal, say
from ...text.safe import one_line, some
from ...workspace import Backend, workspaces
from .. import output
from ..main import Invocation, Printed

OLDEST_GIT = (2, 29)
OLDEST_GIT_THAT_MERGES_TREES = (2, 38)
_HOOK_FILES = ("SKILL.md", "hooks/hooks.json", "hooks/hook.sh", "hooks/stop-hook.sh")


class Health(Word):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


class Row(NamedTuple):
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


def _examine(project: Project, host: HostName | None) -> Iterator[Row]:
    yield Row("python", Health.OK, sys.version.split()[0])
    yield _git(project)
    yield (Row("jq", Health.OK) if files.which("jq") else Row("jq", Health.OK, say("doctor-no-jq")))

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
        yield Row("settings", Health.FAULT, str(refusal))
    settings = setup.settings
    reviewers = (settings.reviewer, settings.fallback, settings.second_reviewer)
    for reviewer in dict.fromkeys(filter(None, reviewers)):
        try:
            yield from _reviewer(project, reviewer)
        except Refusal as refusal:
            yield Row("reviewer", Health.FAULT, str(refusal))
    yield from _workspace(Site(project, Git(project.root), commands), setup)
    for check in checks:
        if check.executor is Executor.BROWSER:
            yield _browser(project, check)
    yield _history(project)
    yield from _installs(project)


def _git(project: Project) -> Row:
    if not files.which("git"):
        return Row("git", Health.FAULT, say("no-git"))
    version = Git(project.root).text("version").split()[2]
    release_number = tuple(map(int, re.findall(r"\d+", version)[:2]))
    if release_number < OLDEST_GIT:
        return Row("git", Health.FAULT, say("doctor-old-git", version=version))
    if release_number < OLDEST_GIT_THAT_MERGES_TREES:
        return Row("git", Health.WARNING, say("doctor-git-cannot-carry", version=version))
    return Row("git", Health.OK, version)


def _checks(checks: list[Check]) -> Row:
    if waiting := [check.id for check in checks if check.inert]:
        return Row("settings", Health.WARNING, say("checks-untrusted", checks=some(waiting)))
    if not checks:
        return Row("settings", Health.WARNING, say("suggest-init"))
    return Row("settings", Health.OK, some(check.id for check in checks))


def _reviewer(project: Project, reviewer: Reviewer) -> Iterator[Row]:
    program = reviewer.program
    if obstacle := driver(program).obstacle(project.root):
        yield Row("reviewer", Health.FAULT, headline.failure_text(obstacle, say("again-review")))
        return
    if program is Program.COMMAND:
        yield Row("reviewer", Health.OK, say("confinement-unconfined"))
        return
    version = inquire(program, "--version").out.strip().partition("\n")[0]
    yield Row("reviewer", Health.OK, one_line(version))
    is_logged_in = driver(program).is_logged_in()
    if is_logged_in:
        yield Row("login", Health.OK, say("doctor-logged-in"))
    elif is_logged_in is not None:
        yield Row("login", Health.WARNING, say("doctor-login", login=say(f"login-{program}")))


def _workspace(site: Site, setup: Setup) -> Iterator[Row]:
    loop = Loop("", site.project.root, "", Task(), Scope("", Snapshot()), setup=setup)
    if cause := workspaces.obstacle(site, loop):
        yield Row("sandbox", Health.WARNING, say("no-script-will-run", cause=cause))
    else:
        yield Row("sandbox", Health.OK)
    backend, why = workspace.choose(site.project.root)
    state = Health.WARNING if backend is Backend.NONE else Health.OK
    yield Row("workspace", state, say(f"workspace-is-{backend}", why=why))


def _browser(project: Project, preview: Check) -> Row:
    from ... import browser

    if obstacle := browser.obstacle(project.root, preview.context):
        return Row("browser", Health.WARNING, obstacle)
    return Row("browser", Health.OK)


def _history(project: Project) -> Row:
    history = History(project)
    try:
        history.latest()
    except Refusal as refusal:
        return Row("history", Health.FAULT, str(refusal))
    if damaged := history.set_aside():
        path = project.store(damaged[-1])
        return Row("history", Health.WARNING, say("doctor-damaged", path=path))
    return Row("history", Health.OK)


def _installs(project: Project) -> Iterator[Row]:
    is_plugin_folder = os.path.exists(f"{release.PLUGIN}/{MANIFEST}")  # A wheel has no hooks.
    lost = [name for name in _HOOK_FILES if not os.path.exists(f"{release.PLUGIN}/{name}")]
    if lost and is_plugin_folder:
        yield Row("install", Health.FAULT, say("doctor-incomplete", files=some(lost)))
        return
    runner = runner_script.command(project, project.root)
    is_installed = False
    for name in HostName:
        host = host_named(name)
        places = host.installs(project.root)
        is_installed = is_installed or bool(places)
        if len(places) == 1:
            values = {"version": release.version(), "host": say(f"{name}-name"), "place": places[0]}
            yield Row("install", Health.OK, say("doctor-installed", **values))
        elif places:
            yield Row("install", Health.WARNING, say("doctor-two-installs", where=some(places)))
        if host.confines_runner([project.root], runner):
            yield Row(say(f"{name}-sandbox"), Health.FAULT, say("host-sandbox-on", runner=runner))
    if not is_installed:
        yield Row("install", Health.WARNING, say("doctor-no-plugin"))
