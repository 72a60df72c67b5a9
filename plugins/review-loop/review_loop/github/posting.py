"""`--post`: one summary comment kept up to date, and one thread for each finding."""

from __future__ import annotations

from ..core.answers import Kind
from ..core.vocabulary import Place, Status
from ..report import Report, comments
from ..report.finding_report import FindingReport
from ..text import Refusal, say
from ..text.safe import some
from . import discussion
from .api import ApiError
from .discussion import Thread
from .pull_request import PullRequest

_UNPLACEABLE = 422
_DENIED = "not accessible by"  # An integration, or a personal access token.


def post(pull: PullRequest, report: Report, chosen: list[FindingReport], ledger: str) -> str:
    """All that has been posted was read back from GitHub, so a new machine repeats nothing."""
    if pull.has_moved():
        raise Refusal("head-moved")
    threads = _threads_by_finding(pull.threads_of_reviews(), chosen)
    on_lines = [finding for finding in chosen if finding["id"] in threads]
    known = len(on_lines)
    try:
        for finding in chosen:
            if finding["id"] not in threads and _post_on_line(pull, finding):
                on_lines.append(finding)
    finally:  # The summary holds whatever has no thread, so a failure there loses nothing.
        _post_summary(pull, comments.summary(report, pull.head, chosen, on_lines, ledger))

    said = [say("posted", number=pull.number, count=len(on_lines) - known)]
    stuck = []
    for finding in chosen:
        thread = threads.get(finding["id"])
        if thread and thread.first.is_ours and not _bring_up_to_date(pull, thread, finding):
            stuck.append(finding["id"])
    if stuck:
        said.append(say("threads-not-resolved", ids=some(stuck)))
    return " ".join(said)


def _threads_by_finding(threads: list[Thread], findings: list[FindingReport]) -> dict[str, Thread]:
    """Names match first. If the ledger was lost, an open finding is known by its quote."""
    free = list(threads)
    found: dict[str, Thread] = {}
    still_open = [finding for finding in findings if finding["status"] == Status.OPEN]
    for matches, among in ((comments.names, findings), (comments.is_on_code_of, still_open)):
        for finding in among:
            thread = next((each for each in free if matches(each.first.body, finding)), None)
            if thread and finding["id"] not in found:
                found[finding["id"]] = thread
                free.remove(thread)
    return found


def _post_on_line(pull: PullRequest, finding: FindingReport) -> bool:
    has_line = finding["line"] and finding["place"] != Place.NOT_FOUND
    if finding["status"] != Status.OPEN or finding["kind"] == Kind.ADVICE or not has_line:
        return False
    comment = {
        "body": comments.on_line(finding),
        "commit_id": pull.head,
        "path": finding["file"],
        "line": finding["line"],
        "side": "LEFT" if finding["deleted"] else "RIGHT",
    }
    try:
        pull.api.call("POST", f"pulls/{pull.number}/comments", comment)
    except ApiError as error:
        if error.status != _UNPLACEABLE or error.is_rate_limit:
            raise
        return False  # The line is outside the diff, so the summary holds the finding.
    return True


def _post_summary(pull: PullRequest, body: str) -> None:
    earlier = discussion.own_summary(discussion.conversation(pull.api, pull.number))
    if earlier != discussion.own_summary(pull.conversation):
        raise Refusal("posted-meanwhile")  # Its ledger holds what ours lacks.
    if earlier is None:
        pull.api.call("POST", f"issues/{pull.number}/comments", {"body": body})
    elif earlier.body != body or not earlier.is_as_written:
        pull.api.call("PATCH", f"issues/comments/{earlier.id}", {"body": body})


def _bring_up_to_date(pull: PullRequest, thread: Thread, finding: FindingReport) -> bool:
    """Returns False if this token may not resolve threads.

    A thread is touched only when its finding opens or closes, so what a person did to it stays.
    """
    is_closed = finding["status"] != Status.OPEN
    has_turned = comments.says_closed(thread.first.body) != is_closed
    may_resolve = True
    try:
        if has_turned:
            discussion.set_resolved(pull.api, thread, is_closed)
    except ApiError as error:
        if _DENIED not in str(error):
            raise
        may_resolve = False
    body = comments.on_line(finding)
    has_answer = bool(finding["replies"]) and body != thread.first.body
    if has_turned or has_answer or not comments.names(thread.first.body, finding):
        pull.api.call("PATCH", f"pulls/comments/{thread.first.id}", {"body": body})
    return may_resolve
