"""What the person and the author are told at the start, with every warning known by then."""

from __future__ import annotations

import os

from ... import report
from ...core import carried, ledger, rounds
from ...core.loop import Loop
from ...core.vocabulary import OWN_PROGRAM, STATE, Executor, Inert, Stage
from ...hosts import Event, host_named
from ...report import handoff, headline
from ...reviewers import driver
from ...secrets.masking import mask_command
from ...store.history import History
from ...system import files, login_shell
from ...text import say
from ...text.safe import one_line, path_text, some
from ..record import Store
from .command import Started

MAX_CONTEXT = 9000  # Hosts cut added context at 10,000 characters.


def for_person(started: Started, event: Event | None = None) -> str:
    project, loop = started.store.project, started.loop
    program = loop.settings.reviewer.program
    values = {"id": loop.id, "program": program, "rounds": loop.settings.rounds}
    if started.resumed:
        lines = [say("resumed", stage=rounds.stage(loop), **values)]
    else:
        lines = [say("started", **values)]
    if loop.now.files and not started.resumed:
        changed = loop.now.files
        lines.append(say("scope", scope=loop.scope.words, count=len(changed), files=some(changed)))
    if loop.task.criteria:
        lines.append(say("criteria-found", count=len(loop.task.criteria)))
    if loop.session.plan_first:
        lines.append(say("will-plan"))
    if loop.session.ship:
        lines.append(say("will-ship"))
    lines += started.notes + _checks(started)

    if program is OWN_PROGRAM[loop.session.host]:
        lines.append(say("warning", text=say("own-model-chosen")))
    if event and not files.which(program):
        login_shell.adopt_path()
    if obstacle := driver(program).obstacle(project.root):
        lines.append(say("warning", text=headline.failure_text(obstacle, say("again-loop"))))
    from ...workspace import workspaces

    lines += workspaces.warnings(started.store.site, loop)
    folders = (project.root, (event and event.home) or project.root)
    lines += host_named(loop.session.host).warnings(folders, loop.session.runner, event)
    return "\n".join(lines)


def check_commands(store: Store, loop: Loop) -> dict[str, str]:
    """By the id of each check, as they may be shown."""
    shown = {}
    for check in loop.setup.checks:
        if command := store.commands.get(check.command):
            shown[check.id] = mask_command(command, os.environ)
    return shown


def _checks(started: Started) -> list[str]:
    store, loop = started.store, started.loop
    if not loop.setup.checks:
        is_first_loop = len(list(History(store.project).newest(2))) < 2
        return [say("suggest-init")] if is_first_loop and not started.resumed else []
    commands = check_commands(store, loop)
    groups: dict[str, list[str]] = {}
    for check in loop.setup.checks:
        name = one_line(check.id, 60)
        if check.inert is not Inert.UNBOUND and check.executor is not Executor.MANUAL:
            name += f" ({one_line(commands.get(check.id, ''), 200)})"
        groups.setdefault(check.inert or check.executor, []).append(name)
    return [say(f"checks-{kind}", checks=", ".join(names)) for kind, names in groups.items()]


def for_author(started: Started, typed_task: str) -> str:
    loop = started.loop
    stage = rounds.stage(loop)
    if stage is Stage.RESOLVE:
        commands = check_commands(started.store, loop)
        findings = handoff.render(report.build(loop), commands, MAX_CONTEXT - 500)
        return say("author-resolve", path=STATE) + "\n\n" + findings
    task = loop.task.text
    if stage is not Stage.IMPLEMENT or not task.strip():
        return say("author-review-now")

    said = [say("author-plan" if loop.session.plan_first else "author-implement")]
    if loop.session.ship:
        said.append(say("author-will-ship"))
    if task != typed_task and len(task) < MAX_CONTEXT - 1000:
        said.append(say("author-task", task=task))
    elif task != typed_task:
        said.append(say("author-task-in-file", path=STATE))
    return "\n\n".join(filter(None, [*said, asked_for(loop)]))


def asked_for(loop: Loop) -> str:
    """Returns the earlier findings that the request names, which a new session has never seen."""
    told = []
    for finding in ledger.findings(loop):
        if (mark := carried.of(loop, finding.id)) and mark.is_asked_for:
            claim = finding.claim
            place = f"{path_text(claim.file or '')}:{claim.line}"
            text = one_line(f"{claim.title}. {claim.problem}", 600)
            told.append(f"{finding.id} ({place}): {text}")
    return say("author-asked-for", findings="\n".join(told[:10])) if told else ""
