"""Arms a loop, new or resumed."""

from __future__ import annotations

import os

from ... import secrets
from ...core import rounds, transitions
from ...core.loop import Loop, Session
from ...core.observations import Note
from ...core.records import NamedTuple
from ...core.vocabulary import Situation
from ...git.project import Project, instant, require_not_ignored
from ...github import issues
from ...hosts import host_named
from ...settings import options as option_parser
from ...settings.options import RESUMING, Options
from ...store import state_file
from ...store.history import History
from ...store.state_file import State
from ...text import Refusal, say
from ..always_on import automatic
from ..record import Store, end, memory
from ..run import runner_script
from . import arming, create, resume, scopes


class Started(NamedTuple):
    store: Store
    loop: Loop
    notes: list[str]
    resumed: bool


def start(
    project: Project, options: Options, task: str, session: Session, home: str = ""
) -> Started | None:
    """Returns None if a second install has just seen the same typed command.

    `home` is the folder that the session was opened in.
    """
    arming.check_place(project, session)
    require_not_ignored(project, home or os.getcwd())
    is_resume = any(map(options.has, RESUMING))
    notes = []
    if stray := option_parser.stray_option(task):
        notes.append(say("stray-option", name=stray))
    task = secrets.find(project).mask(issues.expand(project, create.checked_task(task)))
    session = session._replace(
        runner=runner_script.command(project, home or project.root),
        ship=options.has("ship"),
        plan_first=options.has("plan"),
    )
    if session.ship:
        from ..ship import shipping

        session = shipping.prepared(project, session, task)
    with project.lock():
        live = _live_state(project, notes)
        if live and arming.is_armed_already(Store(project, live.review_id).load(), session):
            return None
        if live and not is_resume and _is_automatic(project, live):
            live = None if automatic.make_way(project, live, session, None) else live
        end.sweep(project)
        if is_resume:
            store, loop = resume.resume(project, options, task, live, session, notes)
            if loop.session.ship and not session.ship:
                session = session._replace(ship=True, default_branch=loop.session.default_branch)
        else:
            if live:
                _check_replaceable(project, live, session)
                notes.append(say("replaced", id=live.review_id))
            store, loop = _new_loop(project, options, task, session)
            notes += [note.text for note in loop.seen(Note)]
        loop = transitions.arm(store.refreshed(loop), session, instant())
        loop = memory.recall(store, loop)
        if not (is_resume or task.strip() or loop.now.files):
            raise Refusal("nothing-to-loop-on", scope=loop.scope.words)
        History(project).save(loop)  # This comes first, since a newer history refuses.
        if live and live.review_id != loop.id:
            _replace(project, live)
        arming.arm(store, loop)
    project.log("resumed" if is_resume else "started", id=loop.id, stage=rounds.stage(loop))
    return Started(store, loop, notes, is_resume)


def _live_state(project: Project, notes: list[str]) -> State | None:
    text = state_file.read(project.root)
    if text is None:
        return None
    try:
        return state_file.parse(text)
    except Refusal as error:
        notes.append(say("state-set-aside", problem=error, path=end.set_state_aside(project)))
        return None


def _is_automatic(project: Project, live: State) -> bool:
    loop = Store(project, live.review_id).load()
    return loop is not None and loop.session.automatic


def _check_replaceable(project: Project, live: State, session: Session) -> None:
    """Only this session's own loop, and only until it has had a review."""
    if live.session_id != session.id:
        raise Refusal("running-elsewhere", id=live.review_id)
    old = Store(project, live.review_id)
    record = old.load()
    if old.is_running() or (record and rounds.spent(record) and not record.ending):
        raise Refusal("already-running", id=live.review_id)


def _new_loop(
    project: Project, options: Options, task: str, session: Session
) -> tuple[Store, Loop]:
    store = create.new_store(project)
    reviewer = host_named(session.host).default_reviewer()
    if task.strip() and not options.has("base"):
        return store, create.from_here(store, task, options, reviewer)
    scope = scopes.branch(project, store.git, options.get("base"))
    return store, create.from_scope(store, task, options, scope, reviewer)


def _replace(project: Project, live: State) -> None:
    old = Store(project, live.review_id)
    if record := old.load():
        end.abandon(old, record, Situation.CANCELLED)
    else:
        arming.disarm(project)
