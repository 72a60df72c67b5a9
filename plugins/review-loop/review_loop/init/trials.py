"""Tries commands in a workspace, and sees whether they pass and whether they rewrite the source."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from .. import secrets
from ..change import Site
from ..checks import outcome
from ..core.loop import Loop, Task
from ..core.records import NamedTuple
from ..core.settings import Setup
from ..core.trees import Scope, Snapshot
from ..core.vocabulary import Outcome, Source
from ..git import names, objects, trees
from ..git.project import Project
from ..loop.start import create
from ..settings import layers
from ..settings.parsing import Layer
from ..text import say
from ..text.safe import one_line, some
from ..workspace import Command, NoResult, workspaces
from .sources import Sources, folder_of

UNTIDY_SECONDS = 15
MOST_UNTIDIED = 100

_SOURCE_ENDINGS = tuple(
    ".py .js .jsx .mjs .cjs .ts .tsx .vue .svelte .css .go .rs .rb .java .kt .php .cs .ex".split()
)
# npm, pnpm, Yarn and Turbo print each script that they start after a `>` or a `$`.
_FIXING_OPTION = re.compile(r"(?m)(?:^|[ :])[>$] .* (--fix|--write|--apply)(?![\w=-])")
# Python, pytest and cargo say this of a plugin that is not installed.
_NOT_INSTALLED = re.compile(r"No module named \w|unrecognized arguments: |no such command: ")


_COMPLAINT = re.compile(r"(?i)^(?!\s*[>$]).*(error\b|\bfail|not found|no module named|not ok)")


class TrialResult(NamedTuple):
    code: int | None = None  # This is None after a timeout, or if it could not be run.
    output: str = ""
    seconds: float = 0
    rewrites: tuple[str, ...] = ()  # The files that it rewrote, or an option that says it would.
    obstacle: str = ""  # Why it could not be run.

    @property
    def is_not_installed(self) -> bool:
        return self.code in (126, 127) or bool(self.code and _NOT_INSTALLED.search(self.output))


@contextmanager
def opened(project: Project, seconds: float) -> Iterator[Trials]:
    store = create.new_store(project)
    try:
        with workspaces.sharing(Site(project, store.git, store.commands)) as site:
            yield Trials(site, store.commands, seconds)
    finally:
        objects.forget(project, store.id)


class Trials:
    def __init__(self, site: Site, commands: layers.Commands, seconds: float) -> None:
        """`seconds` is for all the trials together."""
        self.site = site
        self.commands = commands
        self._secrets = secrets.find(site.project)
        self._deadline = time.monotonic() + seconds
        self._tree = site.working_tree(self._loop({})).tree
        paths = names(site.git("ls-tree", "-r", "-z", "--name-only", self._tree))
        self.sources = Sources(site.project.root, paths)
        self._untidy_tree = self._untidied()

    def share(self, waiting: int) -> int:
        """The seconds for the next of so many trials. Most end early, so each gets extra."""
        return max(int((self._deadline - time.monotonic()) * 2 / (waiting + 2)), 1)

    def run(self, command: Command, provisions: Layer, tree: str = "") -> TrialResult:
        """`provisions` holds the `prepare` and `services` to run with."""
        loop = self._loop(provisions)
        # A command's own timeout does not bound `prepare` or the start of a service.
        latest = max(self._deadline, time.monotonic() + command.timeout)
        command = command._replace(until=lambda: time.monotonic() > latest)
        try:
            done, edits = workspaces.run_and_list_edits(
                self.site, loop, tree or self._tree, command
            )
        except NoResult as cause:
            return TrialResult(obstacle=self._secrets.output(str(cause)))
        return TrialResult(done.code, self._secrets.output(done.out), done.seconds, tuple(edits))

    def check(self, command: Command, provisions: Layer) -> TrialResult:
        if time.monotonic() > self._deadline:
            return TrialResult(obstacle=say("trial-no-time"))
        variables: Mapping[str, str] = {"CI": "true", **(command.variables or {})}
        command = command._replace(variables=variables)
        result = self.run(command, provisions)
        options = _FIXING_OPTION.findall(f"$ {command.script}\n{result.output}")
        if result.rewrites or options or result.obstacle or result.is_not_installed:
            return result._replace(rewrites=result.rewrites or tuple(options[:1]))
        # A formatter leaves tidy files alone, so it is also given untidy ones. The shell ends
        # itself in time, since a run that we end tells nothing of what it wrote.
        seconds = min(UNTIDY_SECONDS, self.share(4) + 3)
        script = f"(sleep {seconds}; kill $$) >/dev/null 2>&1 &\n{command.script}"
        untidy = command._replace(script=script, timeout=seconds + UNTIDY_SECONDS)
        return result._replace(rewrites=self.run(untidy, {}, self._untidy_tree).rewrites)

    def _loop(self, provisions: Layer) -> Loop:
        """Returns a loop that is never stored. It may run what is only proposed."""
        fingerprint = layers.provisions(provisions, self.commands)
        setup = Setup(provisions=fingerprint, provisions_source=Source.PERSON)
        return Loop("", self.site.project.root, "", Task(), Scope("", Snapshot()), setup=setup)

    def _untidied(self) -> str:
        """The tree with stray white space at the end of one file of each kind in each folder."""
        samples = {}
        for path in reversed(self.sources.own):
            if path.endswith(_SOURCE_ENDINGS) and not path.endswith(".d.ts"):
                samples[folder_of(path), os.path.splitext(path)[1]] = path
        replaced = []
        for path in list(samples.values())[:: len(samples) // MOST_UNTIDIED + 1]:
            text = self.sources.read(".", path)
            # A build may write such a file afresh, and that is no formatting.
            if "generated" not in text[:500].lower():
                data = os.fsencode(f"{text}  \n\n\n")
                blob = self.site.git.store(data)
                is_program = os.access(self.site.project.path(path), os.X_OK)
                replaced.append((path, "100755" if is_program else "100644", blob))
        return trees.with_files(self.site.git, self._tree, replaced)


def in_words(result: TrialResult) -> str:
    seconds = f"{result.seconds:.1f}"
    if result.rewrites:
        return say("trial-rewrites", files=some(result.rewrites, 3))
    if result.obstacle:
        return say("trial-no-result", cause=one_line(result.obstacle))
    if result.code is None:
        return say("trial-unfinished", seconds=round(result.seconds))
    if result.is_not_installed:
        return say("trial-not-installed", failure=_failure(result.output))
    if result.code:
        return say("trial-fails", seconds=seconds, failure=_failure(result.output))
    judged = outcome.judge(outcome.Traces("", 0, result.output))
    if judged.outcome is not Outcome.PASS:
        return say("trial-no-result", cause=judged.cause)
    if judged.tests:
        return say("trial-passes-tests", count=judged.tests, seconds=seconds)
    return say("trial-passes", seconds=seconds)


def _failure(output: str) -> str:
    """Returns the first complaint. A runner's last line is often about tidying up."""
    lines = output.strip().split("\n")
    return one_line(next(filter(_COMPLAINT.match, lines), lines[-1]), 200)
