"""Proposes a project's settings, tries them, writes them if there are none, and accepts them."""

from __future__ import annotations

import json

from .. import browser
from ..core.records import digest
from ..core.settings import Check, Setup
from ..core.vocabulary import SETTINGS, Executor
from ..git.project import Project
from ..loop.record import decisions
from ..settings import configure, settings_file, trust
from ..settings.options import Options
from ..settings.parsing import Layer
from ..system import files
from ..text import say
from ..text.safe import visible
from ..workspace import Command
from . import formatting
from .survey import Survey
from .trials import TrialResult, Trials, in_words, opened


def run(project: Project, seconds: int) -> list[str]:
    """Returns what to tell the person. Settings that are there are theirs, and stay as they are."""
    path, data = settings_file.read(project)
    layer = configure.layer_on_disk(project)
    with opened(project, seconds) as trials:
        if data is not None:
            lines = _accept(trials, layer, {}, "init-accepted")
        survey = Survey(trials, layer)
        survey.run()
        found = survey.layer
        if data is None and ("checks" in found or "preview" in found):
            files.write(path, formatting.formatted(trials, found))
            return _accept(trials, found, survey.results, "init-wrote") + survey.notes
    if data is not None and found:
        lines += [say("init-offers", path=SETTINGS), json.dumps(found, indent=2)]
    elif data is None or not lines:
        example = json.dumps([{"id": "test", "command": "make test"}])
        lines = [say("init-found-none", path=SETTINGS, checks=example)]
    return lines + survey.notes


def _accept(trials: Trials, layer: Layer, tried: dict[str, TrialResult], heading: str) -> list[str]:
    project, trusting = trials.site.project, Options({"trust": ""})
    if layer:
        trust.accept(project, [digest(settings_file.read(project)[1])])
    configure.with_provisions(Setup(), project, layer, trusting, trials.commands)
    checks = configure.todays_checks(project, layer, trusting, trials.commands)
    decisions.release_accepted_checks(project)

    lines = []
    for at, check in enumerate(checks):
        if check.executor is Executor.MANUAL:
            lines.append(say("init-manual", id=check.id))
            continue
        if check.executor is Executor.BROWSER:
            words = browser.obstacle(project.root, check.context) or say("init-browser-ready")
        else:
            words = in_words(tried.get(check.id) or _try(trials, layer, check, len(checks) - at))
        command = visible(trials.commands[check.command])
        lines.append(say("init-check", id=check.id, command=command, result=words))
    if lines:
        lines = [say(heading, path=SETTINGS), *(f"  {line}" for line in lines)]

    if "prepare" in layer or layer.get("services"):
        lines.append(say("init-provisions"))
    if "prepare" in layer:
        lines.append(visible(f"  prepare: {layer['prepare']}"))
    for service in layer.get("services", ()):
        lines.append(visible(f"  service: {service['command']}"))
    return lines


def _try(trials: Trials, layer: Layer, check: Check, waiting: int) -> TrialResult:
    command = Command(
        script=trials.commands[check.command],
        timeout=min(check.timeout, trials.share(waiting)),
        folder=check.context,
        variables=json.loads(trials.commands.get(check.profile, "{}")),
        trusted=check.executor is Executor.RUNNER,
    )
    return trials.check(command, layer)
