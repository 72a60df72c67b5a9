"""The commands that the person types. Their text reaches us exactly, and most need no model."""

from __future__ import annotations

from ..cli import COMMANDS, perform
from ..core.loop import Subject
from ..git.project import locate
from ..hosts import Action, Event, HookReply, Typed, host_named
from ..loop.record import Store
from ..loop.start import announce
from ..loop.start.command import start
from ..settings import options
from ..settings.options import Cursor, Options
from ..store import state_file
from ..store.history import History
from ..system import login_shell
from ..text import HOOK_COMMANDS, Refusal, say
from . import places, stopping

_RUN_THE_PERSONS_TOOLS = ("init", "doctor")


def _answer(text: str) -> HookReply:
    return HookReply(Action.ANSWER, to_person=text)


def command(event: Event) -> HookReply:
    typed = event.typed
    if typed and typed.name == "start":
        return _start(event, typed.args)
    return _perform(event, typed) if typed and typed.name in HOOK_COMMANDS else HookReply()


def _perform(event: Event, typed: Typed) -> HookReply:
    if typed.name in _RUN_THE_PERSONS_TOOLS:
        login_shell.adopt_path()
    folder = places.folder_of_loop(event)
    return _answer(perform(typed.name, _options_of(typed), folder, event.host).text)


def _options_of(typed: Typed) -> Options:
    """No shell has split the words, so a reason or a check's name needs no quotes."""
    given = options.parse_slash(typed.args, COMMANDS[typed.name].options)
    if typed.name == "dismiss" and given.words:
        cursor = Cursor(given.words[0])
        first = next(cursor)
        return given._replace(words=(first, *cursor.rest().split()))
    if typed.name == "confirm" and given.words:
        return given._replace(words=(given.words[0].strip().strip("\"'"),))
    return given


def _start(event: Event, args: str) -> HookReply:
    first, rest = [*args.split(None, 1), "", ""][:2]
    if first.startswith("--") and first[2:] in HOOK_COMMANDS:
        return _perform(event, Typed(first[2:], rest))
    given = options.parse_slash(args, options.START)
    if given.has("help"):
        return _answer(perform("start", given, event.cwd).text)
    task = "".join(given.words)
    if any(map(given.has, options.RESUMING)) and places.roots_with_state(event):
        project = locate(places.folder_of_loop(event))
    else:
        project = places.project_to_start_in(event)
    started = start(project, given, task, places.session_of(event, args), event.home)
    if started is None:
        return HookReply()
    return HookReply(
        Action.GO_ON, announce.for_author(started, task), announce.for_person(started, event)
    )


def late(event: Event) -> HookReply:
    """Starts the loop where the command's own hook was not loaded in time.

    It runs before the author's first tool call, or at its first stop, so the tree is untouched.
    """
    project = places.project_to_start_in(event)
    live = state_file.live_id(project.root)
    latest = Store(project, live).load() if live else History(project).latest(Subject())
    typed = host_named(event.host).missed_command(event)
    if typed is None and latest:
        return HookReply()
    if typed is None:
        return HookReply(to_person=say("hook-failed", error=say("command-unseen")))
    is_old = event.prompt_id not in ("", typed.prompt_id)
    if is_old or (latest and latest.session.request == event.request(typed.args)):
        return HookReply()
    try:
        reply = _start(event, typed.args)
    except Refusal as refusal:
        return _answer(say("prefixed", text=refusal))
    if reply.action is not Action.GO_ON or not reply.to_person:
        return reply
    if not event.is_stop:
        return reply
    stopped = stopping.stop(event)
    return stopped._replace(to_person=f"{reply.to_person}\n{stopped.to_person}".strip())
