"""The steps of a command that were seen to fail, and what the command did about each."""

from __future__ import annotations

from ..core.records import NamedTuple, Word
from ..shell import programs
from ..shell.syntax import Words
from . import watching
from .watching import Ended

NOT_RUNNABLE = (126, 127)
_BROKEN_PIPE = 141
# These pass on what they read, so their own status says nothing.
_FILTERS = ("tee", "cat", "tail", "sed", "awk", "ts", "xcpretty")
# Before `&&` or `||`, the status of one of these is an answer and no failure.
_QUESTIONS = ("[", "[[", "test", "grep", "command", "type", "which", "hash", "read")
# These fail when there is nothing for them to do.
_TIDYING = ("rm", "rmdir", "mkdir", "kill", "pkill")
_ENDED_BY_KILL = (137, 143)


class Handling(Word):
    HIDDEN = "hidden"  # It would have ended the command, but for a `| tee` after it.
    IGNORED = "ignored"  # Nothing looked at its status.
    TOLERATED = "tolerated"  # The command says to go on, as with `|| true`.
    ASKED = "asked"  # Its status was a condition.
    ANSWERED = "answered"  # It is a question such as `[ -f x ]`, and the answer was no.
    RETRIED = "retried"  # The same step then ran again, and passed.


class Failed(NamedTuple):
    words: Words
    status: int
    handling: Handling


def failed(command: str, record: str) -> list[Failed]:
    endings = watching.endings(command, record)
    passed_last = {}
    for at, ended in enumerate(endings):
        if not any(ended.statuses):
            passed_last[ended.folder, ended.pipeline.steps[0].words] = at
    found = []
    for at, ended in enumerate(endings):
        for position, (step, status) in enumerate(zip(ended.pipeline.steps, ended.statuses)):
            if not _is_failure(step.words, status):
                continue
            if not step.words and len(ended.statuses) == 1 and any(endings[at - 1].statuses) and at:
                continue  # A group only hands on the status of the step before.
            later = [words for (f, words), n in passed_last.items() if n > at and f == ended.folder]
            handling = _handling(ended, position, ended is endings[-1])
            is_looked_at = ended.pipeline.is_condition or ended.pipeline.then in ("&&", "||")
            if is_looked_at and any(_is_retry(words, step.words) for words in later):
                handling = Handling.RETRIED
            found.append(Failed(step.words, status, handling))
    return found


def _is_failure(words: Words, status: int) -> bool:
    program = programs.program(words)
    if status in (0, _BROKEN_PIPE) or program in _TIDYING:
        return False
    return not (program == "wait" and status in _ENDED_BY_KILL)


def _handling(ended: Ended, position: int, is_last: bool) -> Handling:
    pipeline = ended.pipeline
    program = programs.program(pipeline.steps[position].words)
    readers = [programs.program(step.words) for step in pipeline.steps[position + 1 :]]
    is_tested_next = "$?" in ended.following and ended.following[0] in _QUESTIONS
    if program in _QUESTIONS and (readers or pipeline.is_condition or pipeline.then != ";"):
        return Handling.ANSWERED
    if pipeline.is_condition or is_tested_next:
        return Handling.ASKED
    if readers and readers[-1] in _FILTERS and {*readers} <= {*_FILTERS, "grep"}:
        if is_last or pipeline.then == "&&" or ended.following[:1] == ("exit",):
            return Handling.HIDDEN
        return Handling.TOLERATED if pipeline.then == "||" else Handling.IGNORED
    return Handling.TOLERATED if readers or pipeline.then == "||" else Handling.IGNORED


def _is_retry(later: Words, first: Words) -> bool:
    """A retry has the same words, and may add options. A variable could name other tests."""
    if not first or "$" in " ".join(first) or later[: len(first)] != first:
        return False
    return all(word.startswith("-") for word in later[len(first) :])


def status(command: str, exit_code: int, record: str) -> int:
    """Returns the status that the command would have had without its `| tee log`."""
    hidden = [step.status for step in failed(command, record) if step.handling is Handling.HIDDEN]
    return exit_code or next(iter(hidden), 0)


def were_cut_off(command: str, record: str) -> bool:
    """Returns whether a failure kept a later step from running, as in `tests && more_tests`."""
    endings = watching.endings(command, record)
    return any(ended.statuses[-1] and ended.pipeline.then == "&&" for ended in endings)
