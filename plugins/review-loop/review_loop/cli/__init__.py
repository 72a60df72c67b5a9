"""The `review-loop` command. It tells a refusal, an interrupt and a bug apart."""

from __future__ import annotations

import io
import os
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from ..core.records import NamedTuple
from ..core.vocabulary import HostName
from ..settings import options
from ..settings.options import Options
from ..text import PACKAGE, Refusal, say, schema, speak_to_terminal
from ..text.safe import clean, no_workflow_commands, one_line

if TYPE_CHECKING:
    from ..git.project import Project

ANY_NUMBER = sys.maxsize


class Invocation(NamedTuple):
    project: Project
    given: Options
    host: HostName | None = None  # Whose hook is asking. None in a terminal.


class Printed(NamedTuple):
    text: str
    code: int = 0
    is_clean: bool = False  # Already safe for a terminal, and may hold our own colours.


class Grammar(NamedTuple):
    options: tuple[str, ...] = ()
    fewest_words: int = 0
    most_words: int = 0


_SCOPES = ("base", "staged", "commit", "pr", "plan", "task", "post", "only")
COMMANDS = {
    "start": Grammar(options.START, most_words=ANY_NUMBER),
    "run": Grammar(),
    "cancel": Grammar(("format",)),
    "dismiss": Grammar(("id",), 1, ANY_NUMBER),
    "reply": Grammar(("id",), 1, ANY_NUMBER),
    "confirm": Grammar(("id",), 1, 1),
    "on": Grammar(options.REVIEW),
    "off": Grammar(),
    "review": Grammar((*options.REVIEW, *_SCOPES, "format")),
    "status": Grammar(("format", "follow", "line")),
    "show": Grammar(("format", "id"), most_words=1),
    "diff": Grammar(("id",), most_words=1),
    "history": Grammar(("format",)),
    "stats": Grammar(("format",)),
    "init": Grammar(("browser",)),
    "doctor": Grammar(("format",)),
}


def perform(name: str, given: Options, folder: str, host: HostName | None = None) -> Printed:
    command = COMMANDS[name]
    if given.has("help"):
        text = say(f"help-{name}")
        if "trust" in command.options:
            text += "\n\n" + say("help-options")
        return Printed(text)
    if not command.fewest_words <= len(given.words) <= command.most_words:
        raise Refusal("usage", usage=say(f"help-{name}").partition("\n")[0])
    from ..git.project import Project, locate
    from ..system.files import which

    has_no_git_to_ask = name == "doctor" and not which("git")
    project = Project(folder) if has_no_git_to_ask else locate(folder)
    module = import_module(f"{__package__}.commands.{name}")
    printed: Printed = module.run(Invocation(project, given, host))
    return printed


def _dispatch(argv: list[str]) -> Printed:
    name = argv[0] if argv else "--help"
    if name in ("--help", "-h", "help"):
        return Printed(say("help"))
    if name == "--version":
        from ..store.release import version

        return Printed(f"review-loop {version()}")
    if name not in COMMANDS:
        guess = schema.nearest(name, COMMANDS) or "--help"
        raise Refusal("unknown-command", name=one_line(name, 40), guess=guess)
    if sys.stdout.isatty() or not os.path.isdir(f"{PACKAGE}/../hooks"):  # A wheel has no plugin.
        speak_to_terminal()
    given = options.parse(argv[1:], COMMANDS[name].options, options_first=name == "start")
    return perform(name, given, os.getcwd())


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt


def main(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _interrupt)
    try:
        printed = _dispatch(argv)
        if printed.text:
            text = printed.text if printed.is_clean else clean(printed.text)
            print(no_workflow_commands(text), flush=True)
        return printed.code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        message, code = say("interrupted"), 130
    except Refusal as refusal:
        message, code = str(refusal), 2
    except Exception as error:
        if not os.path.isdir(PACKAGE):
            raise  # We have been uninstalled meanwhile, which the entry point explains.
        message, code = _unexpected(error), 3
    print(no_workflow_commands(clean(say("prefixed", text=message))), file=sys.stderr)
    return code


def _unexpected(error: Exception) -> str:
    if isinstance(error, OSError):
        return say("system-error", error=error)
    import traceback

    return say("bug", python=sys.version.split()[0], trace=traceback.format_exc())
