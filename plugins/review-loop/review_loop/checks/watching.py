"""Observes how each step of a command ends, without changing what the command does.

`set -o pipefail` would be simpler, but it changes results: it turns `! mypy . | grep error` into a
pass, and `yes | head -1` into a failure.
"""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from ..core.records import NamedTuple
from ..shell import syntax
from ..shell.syntax import Pipeline, Words

# The DEBUG trap runs before each step, when PIPESTATUS tells how the one before it ended. Bash
# restores `$?` and PIPESTATUS after a trap, and `$_` is restored by being the last argument.
# The EXIT and RETURN traps add one step, so that the last is noted too. A subshell sets its own.
# The steps of a sourced file are not the command's, and the count keeps a long loop from filling
# the disk. The redirections hide all this from `set -x`.
_TRAP = '{ __rl_note "$BASH_COMMAND" "${PIPESTATUS[@]}" "$_"; } 2>/dev/null'
_PRELUDE = r"""
__rl_note() {
  if [[ $__rl_count -gt 5000 || -f ${BASH_SOURCE[1]-} ]]; then return 0; fi;
  local IFS=' ';
  builtin printf '%s\037' "$__rl_shell.$__rl_count" "${*:2:$#-2}" "$__rl_folder"
    "$__rl_before" "$__rl_last" "$1" $'\036' >>"$__rl_record" || :;
  if [[ $BASH_SUBSHELL != "$__rl_depth" ]]; then
    __rl_depth=$BASH_SUBSHELL __rl_shell=$__rl_shell.$RANDOM;
    builtin trap '{ :; } 2>/dev/null' EXIT;
  fi;
  __rl_count=$((__rl_count + 1)) __rl_folder=${PWD-} __rl_before=$__rl_last __rl_last=$1;
};
__rl_count=0 __rl_depth=0 __rl_shell= __rl_folder= __rl_before= __rl_last=;
trap '{ :; } 2>/dev/null' EXIT;
"""
_PRINTS_WHAT_IT_READS = re.compile(r"\bset +-[a-z]{0,9}v|-o verbose|BASH_XTRACEFD")
# Our DEBUG trap would replace the command's own, and under Bash 3.2 it resets PIPESTATUS. Such a
# command gets only an ERR trap, in every Bash, so that its result is the same on a Mac. That trap
# sees each failure that nothing looks at.
_ALTERED_BY_DEBUG = re.compile(r"\b(?:DEBUG|RETURN)\b(?!=)|PIPESTATUS")
_ERR_TRAP = r"""{ printf '%s\037' ERR $? "" "" "$BASH_COMMAND" "" $'\036' >>RECORD; } 2>/dev/null"""

# What a note shows of a pipeline: its length, and its last two simple steps.
_Signature = tuple[int, Words, Words]


class Ended(NamedTuple):
    pipeline: Pipeline
    statuses: tuple[int, ...]  # One for each of its steps.
    folder: str
    following: Words = ()  # The step that ran next.


class _Note(NamedTuple):
    serial: str
    statuses: tuple[int, ...]
    folder: str
    before: Words
    last: Words
    coming: Words


def watched(command: str, record_path: str) -> str:
    """Text for `bash -c` that runs the command, and appends how its steps ended to a file.

    The path is absolute. If the file cannot be written, the command runs all the same.
    """
    outermost = syntax.parse(command)
    pipelines = syntax.flattened(outermost)
    is_one_step = len(pipelines) == 1 and len(pipelines[0].steps) == 1
    if is_one_step or not pipelines or _PRINTS_WHAT_IT_READS.search(command):
        return command
    if _ALTERED_BY_DEBUG.search(command):
        trap = _ERR_TRAP.replace("RECORD", shlex.quote(record_path))
        return f"trap {shlex.quote(trap)} ERR; {command}"
    prelude = [f"__rl_start=$_ __rl_record={shlex.quote(record_path)};", *_PRELUDE.split()]
    # A subshell with a trap no longer becomes its last program, so `kill $!` would miss that.
    has_background = any(pipeline.then == "&" for pipeline in pipelines)
    if len(pipelines) > len(outermost) and not has_background:
        prelude.append("set -T; trap '{ :; } 2>/dev/null' RETURN;")
    prelude.append(f'trap {shlex.quote(_TRAP)} DEBUG; : "$__rl_start";')
    # All on the command's first line, so that its line numbers stay as they are.
    return " ".join([*prelude, command])


def endings(command: str, record: str) -> list[Ended]:
    """Returns the pipelines that were seen to end, in order."""
    pipelines = list(_in_context(syntax.parse(command), "", False))
    alike = _by_signature(pipelines)
    piped, repeated = _neighbours(pipelines)
    times_seen = Counter[_Signature]()
    ended: dict[str, Ended] = {}
    for note in _notes(record):
        if note.serial == "ERR":
            step = Pipeline((syntax.Step(note.last),), ";", False)
            ended[str(len(ended))] = Ended(step, note.statuses, "")
            continue
        if (note.last, note.coming) in piped:
            continue  # Its pipeline is still being started.
        if note.before == note.last and note.last not in repeated:
            continue  # Inside a trap, Bash goes on naming the step that ran before the trap.
        signature = (len(note.statuses), note.before, note.last)
        if signature not in alike:
            signature = (len(note.statuses), (), note.last)
        if signature not in alike:
            continue
        if note.serial not in ended:
            candidates = alike[signature]
            pipeline = candidates[times_seen[signature] % len(candidates)]
            times_seen[signature] += 1
            ended[note.serial] = Ended(pipeline, note.statuses, note.folder, note.coming)
        elif ended[note.serial].pipeline.steps[-1].inner:
            # A subshell's first note is also its parent's next. A subshell that follows the step
            # saw it end, but the step's own `$(...)` came too early.
            ended[note.serial] = ended.pop(note.serial)._replace(statuses=note.statuses)
    return list(ended.values())


def _in_context(pipelines: Sequence[Pipeline], then: str, is_condition: bool) -> Iterator[Pipeline]:
    """Flattens them. A pipeline inside a group takes on the `if` or the `||` around that group."""
    for own in pipelines:
        pipeline = own._replace(is_condition=own.is_condition or is_condition)
        if then == "||" and own.then != "&":
            pipeline = pipeline._replace(then=then)
        for step in pipeline.steps:
            yield from _in_context(step.inner, pipeline.then, pipeline.is_condition)
        yield pipeline


def _notes(record: str) -> list[_Note]:
    notes = []
    for entry in record.split("\x1f\x1e\x1f"):
        fields = entry.split("\x1f")
        if len(fields) == 6 and re.fullmatch(r"\d{1,3}(?: \d{1,3})*", fields[1]):
            serial, numbers, folder, *steps = fields
            notes.append(
                _Note(serial, tuple(map(int, numbers.split())), folder, *map(_words, steps))
            )
    return notes


def _words(reported: str) -> Words:
    outermost = syntax.parse(reported)
    return outermost[0].steps[0].words if outermost else ()


def _simple(pipeline: Pipeline) -> list[Words]:
    return [step.words for step in pipeline.steps if step.words]


def _neighbours(pipelines: list[Pipeline]) -> tuple[set[tuple[Words, Words]], set[Words]]:
    """The pairs of steps that a pipe joins, and the steps that are written twice in a row."""
    piped: set[tuple[Words, Words]] = set()
    written: list[Words] = []
    for pipeline in pipelines:
        steps = _simple(pipeline)
        piped.update(zip(steps, steps[1:]))
        written += steps
    repeated = {first for first, second in zip(written, written[1:]) if first == second}
    return piped, repeated


def _defined_functions(pipelines: list[Pipeline]) -> set[str]:
    names: set[str] = set()
    for pipeline in pipelines:
        if pipeline.steps[0].words[:1] == ("function",):
            names.update(pipeline.steps[0].words[1:2])
    return names


def _by_signature(pipelines: list[Pipeline]) -> dict[_Signature, list[Pipeline]]:
    functions = _defined_functions(pipelines)
    alike: dict[_Signature, list[Pipeline]] = {}
    for pipeline in pipelines:
        steps = _simple(pipeline)
        if not steps or pipeline.then == "&":
            continue
        # The note after a function's name comes from inside it, before it has a status.
        if len(pipeline.steps) == 1 and steps[0][0] in functions:
            continue
        before = steps[-2] if len(steps) > 1 else ()
        alike.setdefault((len(pipeline.steps), before, steps[-1]), []).append(pipeline)
    return alike
