"""Executes one check's command, in the project or in a workspace, and records what it showed."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Sequence

from ..change import Site, Update
from ..core import checks
from ..core.loop import Loop
from ..core.observations import CheckRun
from ..core.records import NamedTuple
from ..core.settings import Check
from ..core.trees import Snapshot
from ..core.vocabulary import Executor, Level, Outcome
from ..git import outside_any_repository
from ..secrets.masking import Secrets, assigned_in
from ..system import files, login_shell, processes
from ..system.processes import Finished
from ..text import Refusal, say
from ..text.safe import tail
from ..workspace import Command, NoResult, workspaces
from ..workspace.scratch import scratch
from . import outcome, steps, watching
from .failures import FailedTest

MAX_STORED = 3000  # Characters of a run's output.
MAX_RECORD = 1024 * 1024
MAX_REPORT = 64 * 1024 * 1024
NOT_FOUND = 127  # A shell's status for a program that is not on the PATH.

# A report that an earlier run left behind says nothing of this one. File times are coarse, so the
# pause keeps a quick check's report newer than the stamp.
_WITH_REPORT = """: >{kept}/stamp; sleep 0.02
bash -c {command}; status=$?
number=0; IFS=$'\\n'; pattern={report}
for file in $(find $pattern -type f -newer {kept}/stamp 2>/dev/null); do
  case $file in *.xml | "$pattern") cp "$file" {kept}/report-$((number += 1)) ;; esac
done
exit $status"""


class Executed(NamedTuple):
    run: CheckRun
    output: str = ""  # Far more of it than the run keeps.
    failures: Sequence[FailedTest] = ()


class CheckCommand:
    def __init__(self, site: Site, loop: Loop, check: Check, secrets: Secrets) -> None:
        self.site = site
        self.loop = loop
        self.check = check
        self.text = site.commands.get(check.command, "")
        profile = json.loads(site.commands.get(check.profile, "{}"))
        # Many test runners watch for ever unless CI is set.
        self._variables = {"CI": os.environ.get("CI") or "true", **profile}
        # A shell echoes a command that it cannot parse, and `set -x` echoes assignments too.
        self.secrets = secrets.also(profile, assigned_in(self.text))

    def no_result(self, on: Snapshot, cause: str) -> Executed:
        identity, serial = checks.identity(self.check), len(self.loop.rounds)
        run = CheckRun(identity, on.key, Outcome.UNVERIFIED, on.tree, serial)
        return Executed(run._replace(cause=self.secrets.mask(cause)))

    def in_project(self, on: Snapshot) -> Executed:
        """`on` is the tree that the folder is known to hold."""
        root = self.site.project.root
        folder = os.path.normpath(os.path.join(root, self.check.context))
        if not (os.path.isdir(folder) and files.is_inside(folder, root)):
            return self.no_result(on, say("check-no-folder", folder=self.check.context))
        if not self.text:
            return self.no_result(on, say("inert-unbound"))
        path = os.environ.get("PATH")
        with scratch(root) as kept:
            finished = processes.run(
                [
                    "bash",
                    "-c",
                    processes.loader_exports(self._variables) + self._watched(kept.folder),
                ],
                cwd=folder,
                env={**outside_any_repository(), **self._variables},
                timeout=self.check.timeout,
                merged=True,
                keep=outcome.MAX_OUTPUT,
            )
            executed = self._judged(on, finished, kept.folder)
        if finished.code == NOT_FOUND:
            login_shell.adopt_path()
            if os.environ.get("PATH") != path:
                return self.in_project(on)
        return executed._replace(run=executed.run._replace(in_project=True))

    def in_workspace(self, on: Snapshot, without: Sequence[str] = ()) -> Executed:
        """Runs it with the network and the secrets that its executor grants."""
        with scratch(self.site.project.root) as kept:
            trusted = self.check.executor is Executor.RUNNER
            return self.execute(on, self.after_builds(kept.folder), kept.folder, trusted, without)

    def as_control(self, on: Snapshot, tree_in_words: str) -> Executed:
        """Runs it confined, so that it cannot reach the person's database."""
        job = say("job-check-on", id=self.check.id, tree=tree_in_words)
        self.site.tell(Update.BEGIN, job, say("job-began"))
        with scratch(self.site.project.root) as kept:
            executed = self.execute(on, self.after_builds(kept.folder), kept.folder)
        self.site.tell(Update.END, job, ending_in_words(executed.run))
        return executed

    def execute(
        self,
        on: Snapshot,
        script: str,
        kept: str,
        trusted: bool = False,
        without: Sequence[str] = (),
    ) -> Executed:
        """Runs a script in a workspace. It holds `line(kept)`, and exits as that does."""
        if not self.text:
            return self.no_result(on, say("inert-unbound"))
        timeout = self.check.timeout + sum(build.check.timeout for build in self._builds())
        command = Command(
            script, timeout, trusted=trusted, keep=kept, most_output=outcome.MAX_OUTPUT
        )
        try:
            finished = workspaces.run(self.site, self.loop, on.tree, command, without=without)
        except (NoResult, Refusal) as cause:
            return self.no_result(on, say("check-no-workspace", cause=cause))
        return self._judged(on, finished, kept)

    def line(self, kept: str) -> str:
        """Bash that runs the check from the project's root. `kept` is a folder for its traces."""
        assignments = [f"{name}={value}" for name, value in self._variables.items()]
        words = ["env", *assignments, "bash", "-c", self._watched(kept)]
        return f"(cd ./{shlex.quote(self.check.context)} && exec {shlex.join(words)})"

    def after_builds(self, kept: str) -> str:
        """Puts the earlier checks that ran no test before `line`, since one may build."""
        lines = [f"{build.line(os.devnull)} >/dev/null 2>&1" for build in self._builds()]
        return "\n".join([*lines, self.line(kept)])

    def status(self, exit_code: int, kept: str) -> int:
        return steps.status(self.text, exit_code, self._record(kept))

    def _builds(self) -> list[CheckCommand]:
        earlier = []
        for standing in checks.standings(self.loop):
            check, run = standing.check, standing.run
            if check.id == self.check.id:
                break
            may_build = run and run.outcome is Outcome.PASS and not run.ran_tests
            if may_build and check.executor is self.check.executor:
                earlier.append(CheckCommand(self.site, self.loop, check, self.secrets))
        return earlier

    def _watched(self, kept: str) -> str:
        if kept == os.devnull:
            return self.text
        command = watching.watched(self.text, f"{kept}/statuses")
        if not self.check.report:
            return command
        pieces = {"kept": kept, "command": command, "report": f"./{self.check.report}"}
        return _WITH_REPORT.format(**{name: shlex.quote(text) for name, text in pieces.items()})

    def _record(self, kept: str) -> str:
        return os.fsdecode(files.read(f"{kept}/statuses", MAX_RECORD, from_end=True) or b"")

    def _judged(self, on: Snapshot, finished: Finished, kept: str) -> Executed:
        output = self.secrets.output(finished.out)
        run = self.no_result(on, "").run._replace(seconds=finished.seconds)
        if finished.code is None:
            cause = say("check-timed-out", seconds=self.check.timeout)
            run = run._replace(cause=cause, timed_out=True, output=tail(output, MAX_STORED))
            return Executed(run, output)
        names = [name for name in files.listed(kept) if name.startswith("report-")]
        reports = [files.read(f"{kept}/{name}", MAX_REPORT) or b"" for name in sorted(names)]
        result = outcome.judge(
            outcome.Traces(
                self.text,
                finished.code,
                output,
                self._record(kept),
                reports if self.check.report else None,
                is_static=self.check.level is Level.STATIC,
                is_cut=len(finished.out.encode()) >= outcome.MAX_OUTPUT,
                mask=self.secrets.output,
            )
        )
        run = run._replace(
            outcome=result.outcome,
            cause=result.cause,
            exit_code=finished.code,
            tests=result.tests,
            ran_tests=result.ran_tests,
            failures=result.signatures,
        )
        if result.outcome is not Outcome.PASS:
            accounts = accounts_of(result.failures) if result.signatures else ""
            run = run._replace(output=accounts or tail(output, MAX_STORED))
        return Executed(run, output, result.failures)


def accounts_of(failures: Sequence[FailedTest]) -> str:
    """Returns what the runner says of these failures, within the stored length."""
    share = max(MAX_STORED // max(len(failures), 1) - 2, 200)
    parts = []
    for failure in failures:
        text = "\n".join(failure.lines)
        if len(text) > share:  # The name is at the start, and the error at one end or the other.
            text = f"{text[: share // 2 - 2]}\n…\n{text[2 - share // 2 :]}"
        parts.append(text)
    return "\n\n".join(parts)[:MAX_STORED]


def ending_in_words(run: CheckRun) -> str:
    text = say("check-ended", result=run.outcome, seconds=round(run.seconds))
    return f"{text}: {run.cause}" if run.cause else text
