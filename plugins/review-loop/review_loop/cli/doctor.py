"""`review-loop doctor`: all that a review needs, each fault with its remedy. It calls no model."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from ..adapters import claude_settings, files, release, sandbox
from ..adapters.git import Git
from ..adapters.history import History
from ..adapters.project import Project
from ..adapters.reviewers import DRIVERS
from ..adapters.reviewers.interface import inquire
from ..core.records import Reviewer, Settings
from ..core.words import Cause, Program
from ..formats import settings, summary
from ..formats.blocks import Table
from ..formats.messages import Refusal, say
from ..formats.options import Options
from ..formats.text import one_line, some
from ..loop import configure
from . import output
from .main import Printed

OK, WARNING, FAULT = "ok", "warning", "fault"
OLDEST_GIT = (2, 29)


class Finding(NamedTuple):
    name: str
    state: str
    detail: str


def doctor(project: Project, given: Options) -> Printed:
    found = list(_examine(project))
    table = Table(say("columns-doctor"), found)
    code = int(any(finding.state == FAULT for finding in found))
    return output.of_data(
        [finding._asdict() for finding in found], [table], given.get("format"), code
    )


def _examine(project: Project) -> Iterator[Finding]:
    yield Finding("python", OK, sys.version.split()[0])
    yield _git(project)
    yield (
        Finding("jq", OK, "") if files.which("jq") else Finding("jq", WARNING, say("doctor-no-jq"))
    )
    chosen = Settings()
    try:
        layer = configure.layer_on_disk(project)
        chosen = settings.resolve(
            [configure.persons_layer(), layer, settings.from_environment(os.environ)], {}
        )
        checks = configure.checks(project, layer, Options({}, (), ()), {})
        if waiting := [check.id for check in checks if check.inert]:
            yield Finding("settings", WARNING, say("checks-untrusted", checks=some(waiting)))
        else:
            yield (
                Finding("settings", OK, some(c.id for c in checks))
                if checks
                else Finding("settings", WARNING, say("suggest-init"))
            )
    except Refusal as refusal:
        yield Finding("settings", FAULT, str(refusal))
    for reviewer in dict.fromkeys(
        r for r in (chosen.reviewer, chosen.fallback, chosen.second_reviewer) if r
    ):
        try:
            yield from _reviewer(project, reviewer)
        except Refusal as refusal:
            yield Finding("reviewer", FAULT, str(refusal))
    if fault := sandbox.fault(project.root):
        state = FAULT if chosen.reviewer.program is Program.CODEX else WARNING
        yield Finding("sandbox", state, say("doctor-no-sandbox", fault=fault))
    else:
        yield Finding("sandbox", OK, "")
    yield _history(project)
    yield from _install(project)


def _git(project: Project) -> Finding:
    if not files.which("git"):
        return Finding("git", FAULT, say("no-git"))
    version = Git(project.root).text("version").split()[2]
    is_old = tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT
    return (
        Finding("git", FAULT, say("doctor-old-git", version=version))
        if is_old
        else Finding("git", OK, version)
    )


def _reviewer(project: Project, reviewer: Reviewer) -> Iterator[Finding]:
    program = reviewer.program
    obstacle = DRIVERS[program].obstacle(project.root)
    if obstacle and obstacle.cause is not Cause.NO_SANDBOX:  # That one has its own line.
        yield Finding("reviewer", FAULT, summary.failure_text(obstacle, "again-review"))
    elif program is Program.COMMAND:
        yield Finding("reviewer", OK, say("confinement-unconfined"))
    else:
        yield Finding("reviewer", OK, one_line(inquire(program, "--version").out))
        asked = inquire(
            program, *(("login", "status") if program is Program.CODEX else ("auth", "status"))
        )
        remedy = say("doctor-login", login=say(f"login-{program}"))
        yield (
            Finding("login", OK, say("doctor-logged-in"))
            if asked.code == 0
            else Finding("login", WARNING, remedy)
        )


def _history(project: Project) -> Finding:
    history = History(project)
    try:
        history.latest()
    except Refusal as refusal:
        return Finding("history", FAULT, str(refusal))
    if damaged := history.set_aside():
        return Finding("history", WARNING, say("doctor-damaged", path=project.store(damaged[-1])))
    return Finding("history", OK, "")


def _install(project: Project) -> Iterator[Finding]:
    home = claude_settings.home()
    registry = os.fsdecode(files.read(f"{home}/plugins/installed_plugins.json") or b"")
    skills = (f"{home}/skills/review-loop", project.path(".claude/skills/review-loop"))
    copies = ["plugin"] * ('"review-loop@' in registry) + sorted(
        {os.path.realpath(p) for p in skills if os.path.isdir(p)}
    )
    needed = ("hooks/hooks.json", "hooks/hook.sh", "hooks/stop-hook.sh", "SKILL.md")
    is_plugin = os.path.isdir(os.path.join(release.PLUGIN, ".claude-plugin"))
    if lost := [
        name
        for name in needed
        if is_plugin and not os.path.exists(os.path.join(release.PLUGIN, name))
    ]:
        yield Finding("install", FAULT, say("doctor-incomplete", files=some(lost)))
    elif len(copies) == 1:
        yield Finding("install", OK, f"review-loop {release.version()}, {copies[0]}")
    else:
        yield Finding(
            "install",
            WARNING,
            say("doctor-two-installs", where=some(copies)) if copies else say("doctor-no-plugin"),
        )
    if claude_settings.sandbox_is_in_the_way(project):
        yield Finding("claude sandbox", FAULT, say("host-sandbox-on"))
