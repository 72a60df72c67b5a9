"""What only the person may do: cancel a loop, dismiss what blocks, accept or confirm a check."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ... import secrets
from ...change.anchoring import lines_of
from ...core import anchors, carried, checks, ledger, transitions
from ...core.ledger import Finding
from ...core.loop import Loop
from ...core.observations import CheckRun, Dismissal, Observation, Reply
from ...core.settings import Check
from ...core.vocabulary import OWN_FOLDER, STATE, Executor, Inert, Outcome, Situation
from ...git.project import Project
from ...report import headline
from ...settings import trust
from ...store import state_file
from ...store.history import History
from ...system import files
from ...text import Refusal, say, speak_for
from ...text.safe import one_line, some
from ..always_on import unread
from ..start import arming
from . import Store, end, lookup, memory


def cancel(project: Project) -> tuple[str, Loop | None]:
    if arming.is_planted(project):
        raise Refusal("state-tracked")
    with project.lock():
        id = state_file.live_id(project.root)
        if not id:
            return _cancel_with_no_loop(project), None
        store = Store(project, id)
        loop = store.load()
        # Opened now, since the ending removes it. Getting it means that the runner has gone.
        running = os.open(store.runner_lock, os.O_RDONLY) if store.is_running() else None
        if loop is None:
            arming.disarm(project)
            project.log("ended", id=id, why=Situation.CANCELLED)
        else:
            speak_for(loop.session.host)
            loop = end.abandon(store, loop, Situation.CANCELLED)
    if running is not None:
        files.wait_for_lock(running, patience=5, shared=True)
        os.close(running)
    if loop is None:
        return say("cancelled-unstarted"), None
    return end.last_words(project, loop), loop


def _cancel_with_no_loop(project: Project) -> str:
    is_ours = files.is_inside(project.path(OWN_FOLDER), project.root)
    if is_ours and os.path.lexists(project.path(STATE)):
        return say("cancelled-unusable", path=end.set_state_aside(project))
    end.sweep(project, person_knows=True)
    if dropped := unread.clear(project):
        return say("unread-dropped", files=some(dropped))
    return say("nothing-to-cancel")


def dismiss(project: Project, id: str, words: Sequence[str]) -> str:
    """The words are one or more ids, and then the reason. Either all are dismissed, or none."""
    names, why = _ids_and_reason(lookup.find(project, id)[1], words)
    why = secrets.known(project).mask(one_line(why, 1000))
    if not why:
        raise Refusal("dismiss-needs-why", names=one_line(" ".join(names)))
    holders = [lookup.find(project, id, name) for name in names]
    said = ""
    with project.lock():
        made = [_dismissal(*pair, name, why) for pair, name in zip(holders, names)]
        for (store, loop), (name, dismissal) in zip(holders, made):
            said = decide(store, store.load() or History(project).get(loop.id) or loop, dismissal)
            store.log("dismissed", item=name)
    return say("dismissed", name=", ".join(name for name, _ in made), headline=said).rstrip()


def _ids_and_reason(loop: Loop, words: Sequence[str]) -> tuple[list[str], str]:
    """A check's name can be an ordinary word, so it counts only before the reason's last word."""
    names = [words[0]] if _check_named(loop, words[0]) else words[0].replace(",", " ").split()
    all_are_items = all(_check_named(loop, word) or _is_id(word) for word in words[1:-1])
    rest = list(words[1:])
    while rest and (_is_id(rest[0]) or (all_are_items and len(rest) > 1)):
        word = rest.pop(0)
        names += [word] if _check_named(loop, word) else word.replace(",", " ").split()
    return list(dict.fromkeys(names or [""])), " ".join(rest)


def _is_id(word: str) -> bool:
    return bool(re.fullmatch(r"(?i)(?:(?:rev|ac)-?\d+[, ]*)+", word))


def _dismissal(store: Store, loop: Loop, name: str, why: str) -> tuple[str, Dismissal]:
    if check := _check_named(loop, name):
        return name, Dismissal(checks.identity(check), why)
    if finding_named(loop, name):
        today = lookup.as_of_today(store, loop)
        finding = finding_named(today, name)
        assert finding
        return finding.id, of_finding(store, today, finding, why)
    if any(criterion.id == name.upper() for criterion in loop.task.criteria):
        return name.upper(), Dismissal(name.upper(), why)
    known = [each.id for each in ledger.findings(loop)]
    known += [check.id for check in loop.setup.checks]
    known += [criterion.id for criterion in loop.task.criteria]
    raise Refusal("unknown-item", name=one_line(name, 60), known=some(known, 20) or say("nothing"))


def finding_named(loop: Loop, name: str) -> Finding | None:
    wanted = carried.id_named(name)
    wanted = ledger.merged(loop).get(wanted, wanted)
    return next((finding for finding in ledger.findings(loop) if finding.id == wanted), None)


def of_finding(store: Store, loop: Loop, finding: Finding, why: str) -> Dismissal:
    """It is about the code that the person has before them, which may have been edited since."""
    claim = finding.claim
    if claim.file and not finding.is_about_plan:
        lines = lines_of(store.git, loop.now.snapshot.tree, claim.file)
        if lines is not None:
            claim = anchors.as_it_stands(claim, lines)
    return Dismissal(finding.id, why, claim)


def confirm(project: Project, id: str, name: str) -> str:
    store, loop = lookup.find(project, id)
    with project.lock():
        loop = store.load() or loop
        manual = [c for c in loop.setup.checks if c.executor is Executor.MANUAL and not c.inert]
        check = _check_named(loop, name)
        if check not in manual or check is None:
            known = some([each.id for each in manual], 20) or say("nothing")
            raise Refusal("not-a-manual-check", name=one_line(name, 60), known=known)
        now = store.refreshed(loop).now.snapshot
        run = CheckRun(checks.identity(check), now.key, Outcome.PASS, now.tree, len(loop.rounds))
        standing = decide(store, loop, run._replace(cause=say("check-confirmed")))
    store.log("confirmed", item=name)
    return say("confirmed", name=name, headline=standing)


def _check_named(loop: Loop, name: str) -> Check | None:
    """By its exact id, or else by the id as it is shown."""
    exact = [check for check in loop.setup.checks if check.id == name]
    shown = [check for check in loop.setup.checks if one_line(check.id) == one_line(name)]
    return next(iter(exact or shown), None)


def decide(store: Store, loop: Loop, decision: Observation) -> str:
    """Records it wherever the verdict is kept. Returns the headline, for the latest loop."""
    loop = transitions.observe(loop, [decision])
    today = lookup.as_of_today(store, loop)
    latest = History(store.project).latest()
    if loop.ending and not isinstance(decision, CheckRun):  # It stays a record of its own tree.
        intact = tuple(sorted({*loop.now.intact, *today.now.intact}))
        end.publish(store, transitions.see(loop, loop.root, loop.now._replace(intact=intact)))
        if isinstance(decision, (Dismissal, Reply)):
            memory.update(store, today, decision.item)
    else:
        end.publish(store, today)
    return headline.headline(today) if not loop.ending or (latest and latest.id == loop.id) else ""


def release_accepted_checks(project: Project) -> None:
    """The live loop's checks that waited to be accepted may now run. None is added."""
    with project.lock():
        id = state_file.live_id(project.root)
        loop = Store(project, id).load() if id else None
        if loop is None:
            return
        accepted = trust.accepted(project)
        released = []
        for check in loop.setup.checks:
            if check.inert is Inert.UNTRUSTED and checks.identity(check) in accepted:
                check = check._replace(inert=None)
            released.append(check)
        Store(project, id).save(transitions.replace_checks(loop, released))
