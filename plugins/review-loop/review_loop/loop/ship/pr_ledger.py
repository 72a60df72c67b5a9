"""A pull request's record: this machine's, joined with the ledgers that its summaries hold."""

from __future__ import annotations

from ... import report, secrets
from ...change import view
from ...core import carried, ledger, ledger_union, posted_ledger, rounds, transitions
from ...core.loop import Loop
from ...core.observations import CiStatus, Note, Observation
from ...core.posted_ledger import PostedLedger
from ...core.records import NamedTuple, digest
from ...core.trees import Snapshot
from ...core.vocabulary import Due, Status
from ...git.project import Project
from ...github import discussion, ledger_text, posting
from ...github.discussion import Comment
from ...github.pull_request import PullRequest
from ...report import comments
from ...text import Refusal, say
from ...text.safe import some
from ..record import Store
from . import maintainers


class Posted(NamedTuple):
    comment: Comment
    ledger: PostedLedger


def _posted_question(loop: Loop) -> str:
    return digest(rounds.question(loop), loop.settings.max_calls)


def with_posted(
    store: Store, today: Loop, local: Loop | None, pull: PullRequest
) -> tuple[Loop, Loop | None]:
    """Today's record, with a note of any doubt, and the record that it is to carry on."""
    pull.read_discussion()
    posted = _posted(pull)
    summary = discussion.own_summary(pull.conversation)
    own = next((each.ledger for each in posted if each.comment == summary), None)
    if summary and comments.ledger_in(summary.body) and not (own or local):
        today = _noted(today, say("ledger-unusable"))
    if not (posted or local):
        return today, None

    earlier = local or transitions.with_observations(today, ())
    earlier, notes = _renumbered(earlier, posted)
    read_with = ledger_union.ids_in(earlier.observations)
    if own and (local is None or posted_ledger.goes_beyond(own, local)):
        read_with = ledger_union.ids_in(own.observations)
        taken_up = transitions.take_up_posted(today, own)
        earlier = ledger_union.joined(taken_up, posted_ledger.whole(earlier))
        if own.question != _posted_question(today):
            notes.append(say("ledger-other-question"))
            earlier = transitions.owe(earlier, Due.EVERYTHING)
        elif not _leads_to_head(store, today, earlier, own, pull):
            notes.append(say("ledger-other-history"))
            earlier = transitions.owe(earlier, Due.EVERYTHING)

    joined = _with_others(store, transitions.with_scope(earlier, today.scope), pull, posted)
    if _needs_a_ruling(joined, read_with):
        joined = transitions.owe(joined, Due.EVERYTHING)
    joined = transitions.with_scope(joined, earlier.scope)
    return transitions.observe(today, map(Note, notes)), joined


def after_review(store: Store, pull: PullRequest) -> None:
    """A review takes minutes, in which CI may have ended, and others may have posted."""

    def joined(loop: Loop) -> Loop:
        posted = _posted(pull)
        loop, notes = _renumbered(loop, posted)
        loop = _with_others(store, transitions.observe(loop, map(Note, notes)), pull, posted)
        return view.refreshed(store.site, loop)

    try:
        pull.read_discussion()
        ci: Observation = CiStatus(store.apply(joined).now.key, pull.ci())
    except Refusal as refusal:
        ci = Note(say("ci-unread", error=refusal))
    store.observe([ci])


def post(project: Project, loop: Loop, pull: PullRequest, only: str) -> str:
    """Blockers that this clone remembers from other work are no business of the pull request."""
    findings = ledger.findings(loop)
    unrelated = [f.id for f in findings if carried.is_only_named(loop, f.id, f.claim.file)]
    loop = secrets.known(project).masked_loop(ledger_union.without(loop, unrelated))
    withheld = _withheld(loop, pull, only)
    is_whole = loop.bounds.due is not Due.EVERYTHING and not withheld
    asked = _posted_question(loop) if is_whole else ""
    record = posted_ledger.of(ledger_union.without(loop, withheld), pull.url, pull.head, asked)
    read = [each.id for each in pull.conversation if not comments.is_summary(each.body)]
    text = ledger_text.dump(record._replace(last_comment=max(read, default=0)))
    data = report.build(loop)
    chosen = [finding for finding in data["findings"] if finding["id"] not in withheld]
    return posting.post(pull, data, chosen, text)


def _withheld(loop: Loop, pull: PullRequest, only: str) -> set[str]:
    """What a ledger holds is public already, so `--only` cannot take it back."""
    known = [finding.id for finding in ledger.findings(loop)]
    wanted = set(only.upper().replace(",", " ").split())
    if unknown := wanted.difference(known):
        raise Refusal("unknown-item", name=some(sorted(unknown)), known=some(known))
    if wanted and Note(say("renumbered")) in loop.observations:
        raise Refusal("only-after-renumbering")
    withheld = set(known) - wanted if wanted else set()
    for ids in _agreed_ids(loop, _posted(pull))[:-1]:
        withheld -= set(ids.values())
    return withheld


def _posted(pull: PullRequest) -> list[Posted]:
    """Returns the ledgers that can be believed, our own first."""
    found = []
    for comment in reversed(pull.conversation):
        text = comments.ledger_in(comment.body) if comments.is_summary(comment.body) else ""
        if text and comment.is_as_written and pull.is_by_a_review(comment):
            read = ledger_text.load(text)
            if read and read.pull_request == pull.url:
                found.append(Posted(comment, read))
    return sorted(found, key=lambda each: not each.comment.is_ours)


def _agreed_ids(loop: Loop, posted: list[Posted]) -> list[dict[str, str]]:
    """Returns the new ids for each ledger, and last for the loop."""
    records = [*(each.ledger for each in posted), posted_ledger.whole(loop)]
    return ledger_union.agreed_ids(records, loop.ids_taken)


def _renumbered(loop: Loop, posted: list[Posted]) -> tuple[Loop, list[str]]:
    """An id that has been posted keeps its meaning, so this machine's own give way."""
    ids = _agreed_ids(loop, posted)[-1]
    notes = [say("renumbered-one", old=old, new=new) for old, new in ids.items() if old != new]
    observations = ledger_union.renamed(posted_ledger.whole(loop), ids).observations
    return transitions.with_observations(loop, observations), notes and [say("renumbered"), *notes]


def _with_others(store: Store, loop: Loop, pull: PullRequest, posted: list[Posted]) -> Loop:
    """Any workflow can post as an app, so another app's ledger adds findings, and closes none."""
    meanings = []
    for (comment, record), ids in zip(posted, _agreed_ids(loop, posted)):
        record = ledger_union.renamed(record, ids)
        if comment.is_by_app and not comment.is_ours:
            record = ledger_union.only_new_findings(record, loop)
        loop = ledger_union.joined(loop, record)
        criteria = {each.id: each.id for each in record.criteria if each in loop.task.criteria}
        meanings.append((record.last_comment, {**ids, **criteria}))
    return maintainers.heard(store, view.refreshed(store.site, loop), pull, meanings)


def _needs_a_ruling(loop: Loop, read_with: set[str]) -> bool:
    """Whether this tree has been reviewed without an open finding that an earlier tree had."""
    if not rounds.spent(loop) or rounds.has_edits(loop):
        return False
    for finding in ledger.findings(loop):
        is_of_this_tree = any(each.about == loop.now.key for each in finding.sightings)
        if finding.status is Status.OPEN and not (is_of_this_tree or finding.id in read_with):
            return True
    return False


def _noted(loop: Loop, text: str) -> Loop:
    return transitions.observe(loop, [Note(text)])


def _leads_to_head(
    store: Store, today: Loop, earlier: Loop, posted: PostedLedger, pull: PullRequest
) -> bool:
    """Whether what was read then is, by this machine's own git, a commit below today's head."""
    git = store.git
    last = rounds.last_review(earlier)
    if last is None or git.maybe("merge-base", posted.head, pull.head) != posted.head:
        return False
    if git.tree_of(posted.head) != last.snapshot.tree:
        return False
    if not git.resolve(rounds.next_diff_start(earlier).tree, "tree"):
        return False
    # The keys differ if that machine took a file for a check's output, and so did not read it.
    then = view.refreshed(store.site, transitions.become_loop(today), Snapshot(last.snapshot.tree))
    return then.now.key == last.snapshot.key
