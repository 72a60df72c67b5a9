"""What maintainers say of findings on a pull request. Nobody else's text is read."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from ... import report, secrets
from ...core import ledger, rounds, transitions
from ...core.loop import Loop
from ...core.observations import Dismissal, Note, Observation, Reply
from ...core.vocabulary import Status
from ...github.discussion import Comment
from ...github.pull_request import PullRequest
from ...report import comments
from ...text import replies as reply_parser
from ...text import say
from ...text.safe import clean, one_line
from ..record import Store, decisions

# As in a terminal, as in Claude Code, or as other bots are spoken to.
_DISMISS = r"(?i)`*(?:[/@]?review-loop[: -]+|/)dismiss\b"


# A posted ledger: the last comment that its run had read, and what each of its ids is now called.
PostedIds = tuple[int, Mapping[str, str]]


def heard(store: Store, loop: Loop, pull: PullRequest, posted: Sequence[PostedIds]) -> Loop:
    """Returns the loop with their replies and dismissals."""
    mask = secrets.known(store.project).mask
    for comment, items in (*_in_threads(loop, pull), *_in_conversation(pull, posted)):
        items = [item for item in items if _is_open(loop, item)]
        if not items or comment.is_by_app or not comment.is_as_written:
            continue
        if not (comment.is_by_member or pull.may_write(comment.login)):
            continue
        comment = comment._replace(body=mask(clean(_own_words(comment.body))))
        for item in items:
            loop = transitions.observe(loop, _meaning(store, loop, pull, comment, item))
    return loop


def _in_threads(loop: Loop, pull: PullRequest) -> Iterator[tuple[Comment, Sequence[str]]]:
    findings = report.build(loop)["findings"]
    for thread in pull.threads_of_reviews():
        about = [each["id"] for each in findings if comments.names(thread.first.body, each)]
        for comment in thread.answers:
            named, _ = _dismissal(_own_words(comment.body)) or ([], "")
            yield comment, [id for id in about if id in named or not named]
        is_our_doing = comments.says_closed(thread.first.body)
        if thread.is_resolved and thread.resolved_by and not is_our_doing:
            text, login = say("resolved-the-thread"), thread.resolved_by
            yield Comment(0, text, login, False, False, False, is_as_written=True), about


def _in_conversation(
    pull: PullRequest, posted: Sequence[PostedIds]
) -> Iterator[tuple[Comment, Sequence[str]]]:
    """An id means what it did in the summary that stood when the comment was written."""
    for comment in pull.conversation:
        if comments.is_summary(comment.body):
            continue
        text = _own_words(comment.body)
        named = [reply.item for reply in reply_parser.parse(text)]
        if dismissal := _dismissal(text):
            named, _ = dismissal
        for id in named:
            meant = {ids[id] for last_read, ids in posted if comment.id > last_read and id in ids}
            if len(meant) == 1:
                yield comment, list(meant)


def _own_words(body: str) -> str:
    """GitHub's "Quote reply" puts someone else's words first."""
    return "\n".join(line for line in body.splitlines() if not line.startswith(">")).strip()


def _dismissal(text: str) -> tuple[list[str], str] | None:
    """Returns the ids that follow the word `dismiss`, and the reason that follows them."""
    command = re.match(_DISMISS, text)
    if command is None:
        return None
    words = text[command.end() :].split()
    ids = []
    while words and (id := reply_parser.id_in(words[0])):
        ids.append(id)
        del words[0]
    return ids, " ".join(words).strip("`:\"' ")


def _is_open(loop: Loop, item: str) -> bool:
    findings = [each.id for each in ledger.findings(loop) if each.status is Status.OPEN]
    return item in findings or any(criterion.id == item for criterion in loop.task.criteria)


def _meaning(
    store: Store, loop: Loop, pull: PullRequest, comment: Comment, item: str
) -> list[Observation]:
    """A comment counts once, however often it is read."""
    by, text = f"@{comment.login}", comment.body[: rounds.MAX_REPLY]
    if dismissal := _dismissal(text):
        _, reason = dismissal
        if not pull.may_write(comment.login):
            return [Note(say("dismissal-refused", login=comment.login, item=item))]
        source = say("dismissed-in-comment", login=comment.login, id=str(comment.id))
        if any(each.item == item and each.why.endswith(source) for each in loop.seen(Dismissal)):
            return []
        why = f"{one_line(reason, 1000)} {source}".strip()
        finding = decisions.finding_named(loop, item)
        return [
            decisions.of_finding(store, loop, finding, why) if finding else Dismissal(item, why)
        ]
    if not text or any(each[:2] == (item, text) and each.by == by for each in loop.seen(Reply)):
        return []
    return [rounds.reply_from_person(loop, item, text, by)]
