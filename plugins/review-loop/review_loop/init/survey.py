"""Decides what to propose. Nothing is proposed that was seen to rewrite the source."""

from __future__ import annotations

from collections.abc import Sequence

from ..settings.parsing import Layer
from ..text import say
from ..text.safe import some
from ..workspace import Command
from . import choice, ci, local, preview, services, trials, usual
from .commands import Proposal, Purpose
from .sources import upward
from .trials import TrialResult, Trials

_CHECKS = (Purpose.BUILD, Purpose.LINT, Purpose.TEST)


class Survey:
    """Finds and tries all that the person's own settings, `existing`, do not have yet."""

    def __init__(self, trials: Trials, existing: Layer) -> None:
        self.layer: Layer = {}
        self.results: dict[str, TrialResult] = {}  # The keys are the ids of proposed checks.
        self.notes: list[str] = []  # What was left out, and why.
        self._trials = trials
        self._sources = trials.sources
        self._existing = existing
        self._build: Layer = {}  # The part of `prepare` that the checks themselves will do.

    def run(self) -> None:
        sources = self._sources
        workflows = ci.read(sources)
        self.notes += [say("init-unread", path=some([path])) for path in workflows.unread]
        from_ci = self._adapted(workflows.proposals)
        tasks = list(usual.tasks(sources))
        packages = self._adapted(list(usual.packages(sources)))
        tested = {each.folder for each in from_ci + tasks if each.kind is Purpose.TEST}
        likely = from_ci + _outside(packages, tested)

        testing = [workflows.jobs[each.job] for each in from_ci if each.kind is Purpose.TEST]
        self._try_services(services.proposed(sources, testing))
        self._try_prepare(self._adapted(choice.preparations(sources, likely)))
        covered = self._try_checks(from_ci, can_be_replaced=True)
        covered |= self._try_checks([] if covered else tasks, can_be_replaced=True)
        self._try_checks(_outside(packages, covered), can_be_replaced=False)
        if "preview" not in self._existing and (app := preview.proposed(sources)):
            self.layer["preview"] = app

    def _adapted(self, proposals: Sequence[Proposal]) -> list[Proposal]:
        return [local.adapted(self._sources, proposal) for proposal in proposals]

    def _try_services(self, found: list[dict[str, object]]) -> None:
        for service in [] if "services" in self._existing else found:
            result = self._trials.run(
                Command("true", self._trials.share(4)), {"services": [service]}
            )
            if result.code == 0:
                self.layer.setdefault("services", []).append(service)
            else:
                self._leave_out(say("init-service", port=service["port"]), trials.in_words(result))

    def _try_prepare(self, parts: list[Proposal]) -> None:
        if "prepare" in self._existing:
            return
        parts = choice.distinct(parts)
        builds = [part for part in parts if part.kind is Purpose.BUILD]
        running = {"services": {**self._existing, **self.layer}.get("services")}
        # Where a migration cannot run in a workspace, the build alone is still of use.
        for script in dict.fromkeys(filter(None, map(choice.as_one_command, (parts, builds)))):
            result = self._trials.run(Command(script, self._trials.share(4)), running)
            if result.code == 0:
                self.layer["prepare"] = script
                self._build = {"prepare": choice.as_one_command(builds)}
                break
            self._leave_out(f"prepare: {script}", trials.in_words(result))

    def _try_checks(self, proposals: Sequence[Proposal], can_be_replaced: bool) -> set[str]:
        """Returns the folders whose tests now have a check."""
        covered = set()
        wanted = choice.distinct([each for each in proposals if each.kind in _CHECKS])
        for at, proposal in enumerate(wanted):
            is_kept = self._is_known(proposal) or self._try(
                proposal, len(wanted) - at, can_be_replaced
            )
            if is_kept and proposal.kind is Purpose.TEST:
                covered.add(proposal.folder)
        return covered

    def _is_known(self, proposal: Proposal) -> bool:
        for check in self._existing.get("checks", ()):
            if check["id"] == choice.name_of(proposal, ()):
                return True
        for check in (*self._existing.get("checks", ()), *self.layer.get("checks", ())):
            if (check.get("command"), check.get("context", ".")) == proposal[1:3]:
                return True
        return False

    def _try(self, proposal: Proposal, waiting: int, can_be_replaced: bool) -> bool:
        kind, script, folder, variables, _ = proposal
        command = Command(script, self._trials.share(waiting), folder, variables, trusted=True)
        result = self._trials.check(command, {} if kind is Purpose.BUILD else self._build)
        # A build or a last test stays even so, or a verdict would not know that it is missing.
        is_missing = result.is_not_installed and can_be_replaced and kind is not Purpose.BUILD
        may_be_formatter = result.obstacle and kind is Purpose.LINT
        if result.rewrites or is_missing or may_be_formatter:
            self._leave_out(
                choice.as_one_command([proposal._replace(variables={})]), trials.in_words(result)
            )
            return False
        name = choice.name_of(proposal, self.results)
        check: Layer = {"id": name, "command": script}
        if kind is not Purpose.TEST:
            check["level"] = "static"
        if folder != ".":
            check["context"] = folder
        if variables:
            check["profile"] = dict(variables)
        self.layer.setdefault("checks", []).append(check)
        self.results[name] = result
        return True

    def _leave_out(self, what: str, why: str) -> None:
        self.notes.append(say("init-left-out", what=some([what]), why=why))


def _outside(proposals: Sequence[Proposal], folders: set[str]) -> list[Proposal]:
    return [each for each in proposals if folders.isdisjoint(upward(each.folder))]
