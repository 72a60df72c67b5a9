"""Takes up a loop that already exists: on `--continue`, for a follow-up, or from a state file."""

from __future__ import annotations

from ...core import ledger, rebinding, rounds, transitions
from ...core.loop import Loop, Session, Subject
from ...core.observations import Note, Replan
from ...core.vocabulary import Due, Situation, Stage
from ...git import heads
from ...git.project import Project
from ...hosts import host_named
from ...settings import configure
from ...settings.options import Options
from ...store import state_file
from ...store.history import History
from ...store.state_file import State
from ...text import Refusal, criteria, say
from ..record import Store
from ..stop import instructions, rebasing
from . import create, scopes


def resume(
    project: Project,
    options: Options,
    more: str,
    live: State | None,
    session: Session,
    notes: list[str],
) -> tuple[Store, Loop]:
    store, loop = _to_resume(project, options.get("id"), live, session)
    stage = Stage(options.get("from")) if options.has("from") else None
    has_had_review = rounds.spent(loop) or ledger.findings(loop)
    if stage in (Stage.RESOLVE, Stage.REREVIEW) and not has_had_review:
        raise Refusal("no-review-to-resume", stage=stage)
    if loop.is_of_plan:
        raise Refusal("plan-cannot-continue")
    if loop.ending is Situation.FORGED:  # The person has been told, and the runner replaces it.
        loop = transitions.place_report(loop, loop.review_file)

    if live:  # The person may have spoken since its last stop, as after Esc.
        loop = transitions.name_transcript(loop, loop.session.transcript or session.transcript)
        loop = instructions.to_person(project, loop)
    excluded = loop.settings.exclude
    loop = _reconfigured(store, transitions.become_loop(loop), options, session, notes)
    loop = transitions.resume(_with_follow_up(loop, more), stage, bool(more.strip()))
    if loop.rounds and loop.settings.exclude != excluded:
        loop = transitions.owe(loop, Due.EVERYTHING)  # Other files are now to be read.
    carried = rebasing.followed(store.site, loop)
    if carried is None:
        raise Refusal("situation-head_moved")
    return store, carried


def _with_follow_up(loop: Loop, more: str) -> Loop:
    if not more.strip():
        return loop
    text = create.checked_task(say("follow-up", task=loop.task.text, more=more).lstrip("\n"))
    return transitions.extend_task(loop, text, criteria.parse(more, len(loop.task.criteria) + 1))


def _reconfigured(
    store: Store, loop: Loop, options: Options, session: Session, notes: list[str]
) -> Loop:
    project = store.project
    flags = dict(loop.setup.flag_layer)
    if options.has("reviewer"):
        flags.pop("model", None)  # A model is one program's.
    flags.update(options.layer)
    store.commands = {}  # Only today's settings and flags can bind a command.
    on_disk = configure.layer_on_disk(project)
    layer = on_disk if options.has("replan") else loop.setup.project_layer
    reviewer = host_named(session.host).default_reviewer()
    setup = configure.with_settings(loop.setup, project, layer, flags, store.commands, reviewer)
    setup = configure.with_provisions(setup, project, on_disk, options, store.commands)
    loop = transitions.configure(loop, setup)

    today = configure.todays_checks(project, on_disk, options, store.commands)
    if options.has("replan"):
        loop = transitions.observe(loop, [Replan(len(loop.rounds)), Note(say("replanned"))])
        return transitions.replace_checks(loop, today)
    checks, conflicts = rebinding.rebind(setup.checks, today)
    notes += map(configure.conflict_text, conflicts)
    return transitions.replace_checks(loop, checks)


def _to_resume(
    project: Project, id: str, live: State | None, session: Session
) -> tuple[Store, Loop]:
    if live and id not in ("", live.review_id):
        raise Refusal("already-running", id=live.review_id)
    if live:
        store = Store(project, live.review_id)
        loop: Loop | None = store.load() or adopt(store, live, session)
    elif id:
        loop = History(project).get(state_file.checked_id(id))
    else:
        loop = History(project).latest(Subject(), heads.branch(project))
    if loop is None:
        raise Refusal("unknown-loop", id=id) if id else Refusal("nothing-to-continue")
    store = Store(project, loop.id)
    if store.is_running():
        raise Refusal("review-running")
    if not live and (elsewhere := store.load()) and elsewhere.root != project.root:
        raise Refusal("live-in-other-worktree", root=elsewhere.root)
    return store, loop


def adopt(store: Store, written: State, session: Session) -> Loop:
    """For a state file with no record beside it: written by hand, or its record was lost."""
    project = store.project
    if known := History(project).get(store.id):
        loop = transitions.resume(known)
    else:
        scope = scopes.uncommitted(project, store.git)
        reviewer = host_named(session.host).default_reviewer()
        loop = create.from_scope(store, written.task, Options(), scope, reviewer)
    project.hide_own_files(loop.settings.reviews_dir)
    store.save_commands()
    return transitions.arm(loop, session, loop.task.listening_since)
