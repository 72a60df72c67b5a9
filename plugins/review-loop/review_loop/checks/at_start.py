"""The control for a check that fails or hangs: what did it give on the starting tree?

Only a run that the change could not have influenced excuses a failure. That is one made in the
project before the change, or one in a workspace that holds nothing which was written since.
"""

from __future__ import annotations

import shlex
from collections import Counter

from ..change import Update
from ..core import checks, globs, paths
from ..core.observations import CheckRun
from ..core.vocabulary import Outcome, Source
from ..git import listing, names, rules
from ..store.history import History
from ..system import files
from ..text import say
from ..text.safe import one_line, some
from ..workspace import workspaces
from ..workspace.scratch import scratch
from .command import CheckCommand, Executed, accounts_of, ending_in_words

MAX_NEW_LINES = 50
# No test gives another result for want of one of these.
_CACHES = tuple(
    """__pycache__ *.pyc .*_cache .cache .vite .vite-temp .vitest .turbo .hypothesis .coverage*
    coverage htmlcov .nyc_output .DS_Store .idea .vscode .claude .codex *.swp""".split()
)
# Linux counts the connections of each network namespace, and a workspace has one of its own.
_SCRIPT = """cat /proc/net/snmp >{kept}/before 2>/dev/null
{check}
status=$?
cat /proc/net/snmp >{kept}/after 2>/dev/null
while IFS= read -r -d '' file; do
  if [ -s "$file" ]; then printf '%s\\0' "$file"; fi
done <{kept}/left-out >{kept}/made-again
exit $status"""


def compared(command: CheckCommand, now: Executed) -> list[CheckRun]:
    """Returns the run on the tree in hand, after one on the start if that was needed."""
    loop, run = command.loop, now.run
    if run.about == loop.scope.base.key or not (run.outcome is Outcome.FAIL or run.timed_out):
        return [run]
    known = checks.runs_on(loop, command.check, loop.scope.base.key)
    if any(each.exit_code is not None or each.timed_out for each in known):
        return [_with_only_what_is_new(now, Executed(known[-1], known[-1].output))]
    if recorded := _recorded(command):
        start = Executed(recorded, recorded.output)
    elif run.timed_out or command.check.source is not Source.FLAG:
        start = run_there(command)
    else:
        return [run]  # A check that the person gave for this task gets no excuse.
    return [start.run, _with_only_what_is_new(now, start)]


def _recorded(command: CheckCommand) -> CheckRun | None:
    base = command.loop.scope.base
    history = History(command.site.project)
    run = history.last_run(checks.identity(command.check), base.tree)
    if run is None or not run.in_project or run.outcome is Outcome.UNVERIFIED:
        return None
    return run._replace(about=base.key, serial=len(command.loop.rounds))


def _with_only_what_is_new(now: Executed, start: Executed) -> CheckRun:
    if new := checks.new_failures(now.run, start.run):
        failures = [each for each in now.failures if each.signature.partition("\t")[0] in new]
        return now.run._replace(output=accounts_of(failures) or now.run.output)
    if start.run.outcome is not Outcome.FAIL or new is not None or start.output.startswith("…"):
        return now.run
    # With no names for its failures, the lines that it did not print before are the best label.
    lines, old_lines = Counter(now.output.splitlines()), Counter(start.output.splitlines())
    gone = Counter(map(checks.steady, (old_lines - lines).elements()))
    added = []
    for line in (lines - old_lines).elements():
        gone[checks.steady(line)] -= 1
        if gone[checks.steady(line)] < 0 and line.strip():
            added.append(one_line(line, 200))
    return now.run._replace(new_lines=tuple(added[:MAX_NEW_LINES]))


def run_there(command: CheckCommand) -> Executed:
    site, loop = command.site, command.loop
    job = say("job-check-on", id=command.check.id, tree=say("tree-start"))
    site.tell(Update.BEGIN, job, say("job-began"))
    left_out = []
    for path in workspaces.ignored_since(site, loop.start.at_ns):
        if not (globs.matches(path, _CACHES) or paths.is_tool_output(path) or "review-" in path):
            left_out.append(path)
    with scratch(site.project.root) as kept:
        with open(kept.path("left-out"), "wb") as file:
            file.write(listing(left_out))
        check = command.after_builds(kept.folder)
        script = _SCRIPT.format(kept=shlex.quote(kept.folder), check=check)
        # Where the change was there before the loop, any ignored file may come from it, and
        # taking them all away would leave no project to run.
        without = left_out if loop.start.at_ns else []
        start = command.execute(loop.scope.base, script, kept.folder, without=without)
        made_again = names(files.read(kept.path("made-again")) or b"") if without else []
        lacked_a_service = _lacked_a_service(kept.folder)
    if start.run.outcome is Outcome.FAIL:
        # It may have failed for want of what we took away, and then it shows nothing.
        if lacking := _not_made_again(command, left_out, made_again):
            start = command.no_result(loop.scope.base, say("start-lacked", files=some(lacking, 3)))
        elif lacked_a_service:
            start = command.no_result(loop.scope.base, say("start-lacked-a-service"))
    site.tell(Update.END, job, ending_in_words(start.run))
    return start


def _not_made_again(command: CheckCommand, left_out: list[str], made_again: list[str]) -> list[str]:
    """Returns the ignored files, and whole ignored folders, that the run did without."""
    lacking = []
    for entry in rules.ignored_now(command.site.git) if left_out else ():
        folder = entry.rstrip("/") + "/"
        inside = {path for path in left_out if f"{path}/".startswith(folder)}
        if inside and inside.isdisjoint(made_again):
            lacking.append(entry)
    return lacking


def _lacked_a_service(kept: str) -> bool:
    """Returns whether the run tried to connect to something, and nothing ever answered."""
    counts: list[dict[str, str]] = []
    for name in ("before", "after"):
        lines = (files.read(f"{kept}/{name}") or b"").decode().splitlines()
        table = [line.split() for line in lines if line.startswith("Tcp:")]
        if len(table) != 2:
            return False
        counts.append(dict(zip(*table)))
    before, after = counts
    was_refused = before["AttemptFails"] != after["AttemptFails"]
    return was_refused and before["PassiveOpens"] == after["PassiveOpens"]
