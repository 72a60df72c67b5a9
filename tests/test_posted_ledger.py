"""A pull request's reviews go on from machine to machine, by the ledger in our own comment."""

import base64
import json
import random
import zlib

import pytest

from support.answers import BUGGY, FIXED, REPRODUCTION, answer, by_lens, finding
from support.github import ACTION, MAINTAINER, MAX_COMMENT, OUTSIDER, PERSON, with_pull_request
from support.machine import CHECKOUT, CODEX
from support.model import Fail

OTHER = finding(title="No docstring", line=5, quote="def mean(prices):", severity="low")
RESOLVES = answer(rule={"REV-001": "resolved"})
WHOLE = "+def mean"  # Only a review of the whole change is shown this line as new.
LATER = {"later.py": "a = 1\n"}


@pytest.fixture
def m(quick):
    return quick


@pytest.fixture
def hub(m):
    server = with_pull_request(m)
    server.user = ACTION
    yield server
    server.close()


def run_in_ci(hub, *script, options=()):
    """On a machine that remembers nothing. Returns the report, and all that the reviewer read."""
    m = hub.machine
    hub.fresh_clone()
    m.reviewer(*script)
    before = len(m.prompts)
    done = m.cli("review", "--pr", "7", "--post", "--format", "json", *options, code=None)
    assert "has the summary" in done.stderr, done.stderr
    return json.loads(done.stdout), "\n".join(m.prompts[before:])


def statuses(report):
    return {each["id"]: each["status"] for each in report["findings"]}


def ledger_of(hub):
    packed = hub.comments[-1]["body"].rpartition("review-loop:ledger 1:")[2].removesuffix(" -->")
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def rewrite_ledger(hub, data):
    packed = base64.b64encode(zlib.compress(json.dumps(data).encode())).decode()
    shown = hub.comments[-1]["body"].rpartition("\n")[0]
    hub.comments[-1]["body"] = f"{shown}\n<!-- review-loop:ledger 1:{packed} -->"


def test_a_one_line_fix_to_2000_lines_costs_a_quarter_at_most_on_a_second_clone(m, hub):
    function = "def rate_{0}(price):\n    return round(price * {0} / 100, 2)\n\n\n"
    hub.push({"rates.py": "".join(function.format(n) for n in range(500))})
    first, _ = run_in_ci(hub, *[by_lens(change=answer(finding(), OTHER))] * 4)
    assert first["verdict"] == "changes_needed"
    largest = max(map(len, m.prompts))

    hub.push({"shop.py": FIXED})
    second, read = run_in_ci(hub, RESOLVES)
    assert len(read) <= largest / 4 and "max(len(prices), 1)" in read
    assert second["verdict"] == "passed" and second["rounds"] == 2
    assert statuses(second) == {"REV-001": "resolved", "REV-002": "open"}
    assert [each["resolved"] for each in hub.line_comments] == [True, False]
    assert len(hub.comments) == 1


def test_the_same_commit_again_costs_no_call_and_keeps_its_verdict(hub):
    run_in_ci(hub, answer(finding()))
    written = len(hub.writes)
    report, read = run_in_ci(hub)
    assert (report["verdict"], read, len(hub.writes)) == ("changes_needed", "", written)


@pytest.mark.heavy
def test_a_thread_follows_its_finding_and_leaves_a_persons_choice_alone(hub):
    run_in_ci(hub, answer(finding(), OTHER))
    blocker, minor = hub.line_comments
    minor["resolved"] = True
    half_fixed = "return total(prices) / len(prices or [])"
    hub.push({"shop.py": BUGGY.replace(finding()["quote"], half_fixed)})
    run_in_ci(hub, answer(finding(quote=half_fixed, same_as="REV-001")))
    hub.push({"shop.py": FIXED})
    run_in_ci(hub, RESOLVES)
    assert blocker["resolved"] and "resolved" in blocker["body"]
    hub.push({"shop.py": BUGGY})
    report, _ = run_in_ci(hub)
    assert report["verdict"] == "changes_needed" and not blocker["resolved"]
    assert minor["resolved"] and len(hub.line_comments) == 2


@pytest.mark.heavy
def test_a_token_that_may_not_resolve_threads_updates_the_comment_and_passes(m, hub):
    run_in_ci(hub, answer(finding()))
    hub.push({"shop.py": FIXED})
    hub.may_resolve = False
    m.reviewer(RESOLVES)
    assert "contents: write" in m.cli("review", "--pr", "7", "--post").stderr
    assert "resolved" in hub.line_comments[0]["body"]


def test_a_script_is_carried_and_outweighs_a_word_but_no_output_is(m, hub):
    m.use("codex", CODEX)  # For the sandbox that it ships.
    checks = ("--trust", "--check", "echo not-for-readers; false")
    run_in_ci(hub, answer(finding(reproduction=REPRODUCTION)), options=checks)
    carried = json.dumps(ledger_of(hub))
    assert "SystemExit(42)" in carried and str(m.top) not in carried
    assert "not-for-readers" not in carried and "division by zero" not in carried
    hub.push({"shop.py": BUGGY + "# Fixed.\n"}, amend=True)
    assert statuses(run_in_ci(hub, RESOLVES, RESOLVES, RESOLVES)[0]) == {"REV-001": "open"}
    hub.push({"shop.py": FIXED})
    assert run_in_ci(hub, RESOLVES)[0]["findings"][0]["evidence"] == "fix_proven"


@pytest.mark.sweep
@pytest.mark.parametrize("doubt", ["force-push", "options", "description", "base", "other tree"])
def test_doubt_brings_a_whole_review_and_the_blocker_stands(m, hub, doubt):
    run_in_ci(hub, answer(finding()))
    hub.push(LATER, amend=doubt == "force-push")
    if doubt == "description":
        hub.pulls[7].body = "Adds more."
    if doubt == "base":
        m.commit({"theirs.py": "b = 1\n"})
        m.git("push", "-q")
        m.git("pull", "-q", "--no-rebase", "--no-edit", cwd=m.top / "author")
        hub.push({"later.py": "a = 2\n"})
    if doubt == "other tree":
        rewrite_ledger(hub, {**ledger_of(hub), "head": hub.head})
    report, read = run_in_ci(hub, options=["--depth", "quick"] * (doubt == "options"))
    assert WHOLE in read and "whole change was reviewed again" in report["notes"][0]
    assert report["verdict"] == "changes_needed" and statuses(report) == {"REV-001": "open"}
    assert [each["resolved"] for each in hub.line_comments] == [False]


@pytest.mark.sweep
@pytest.mark.parametrize("fault", ["author", "editor", "cut", "other pull request"])
def test_a_ledger_that_is_not_ours_or_not_whole_excuses_nothing(hub, fault):
    assert run_in_ci(hub)[0]["verdict"] == "passed"
    comment = hub.comments[0]
    if fault == "author":
        comment["user"] = {"login": "another-app", "type": "Bot"}
    elif fault == "editor":
        comment["editor"] = PERSON
    elif fault == "cut":
        comment["body"] = comment["body"][:-40]
    else:
        rewrite_ledger(
            hub, {**ledger_of(hub), "pull_request": "http://github.localhost/a/b/pull/7"}
        )
    report, read = run_in_ci(hub, answer(finding()))
    assert WHOLE in read and report["verdict"] == "changes_needed"
    assert run_in_ci(hub)[1] == ""  # Our own ledger has taken its place.


def test_what_a_failed_or_partial_review_left_unread_is_still_owed(hub):
    run_in_ci(hub, answer(read_everything=False))
    hub.push(LATER)
    assert WHOLE in run_in_ci(hub)[1]
    hub.push({"unread.py": "UNREAD = 1\n"})
    assert run_in_ci(hub, *[Fail(500)] * 3)[0]["verdict"] == "not_reviewed"
    hub.push({"later.py": "a = 2\n"})
    report, read = run_in_ci(hub)
    assert "+UNREAD" in read and WHOLE not in read and report["verdict"] == "passed"


@pytest.mark.heavy
def test_a_whole_review_that_failed_after_a_force_push_is_still_owed(hub):
    run_in_ci(hub)
    hub.push(LATER, amend=True)
    assert run_in_ci(hub, *[Fail(500)] * 3)[0]["verdict"] == "not_reviewed"
    hub.push({"later.py": "a = 2\n"})
    assert WHOLE in run_in_ci(hub)[1]


@pytest.mark.heavy
def test_a_machine_with_an_older_record_hears_of_later_findings(m, hub):
    run_in_ci(hub)
    older = m.root
    hub.push(LATER)
    run_in_ci(hub, answer(finding(file="later.py", line=1, quote="a = 1")))
    m.root = older
    assert statuses(m.json("review", "--pr", "7", code=1)) == {"REV-001": "open"}


@pytest.mark.heavy
def test_findings_that_a_person_left_out_are_in_no_ledger(hub):
    run_in_ci(hub, answer(finding(), OTHER), options=["--only", "REV-002"])
    assert "divides" not in json.dumps(ledger_of(hub))
    report, read = run_in_ci(hub)
    assert WHOLE in read and statuses(report) == {"REV-002": "open"}


@pytest.mark.heavy
def test_a_ledger_too_large_for_a_comment_loses_words_and_no_blocker(hub):
    noise = random.Random(0)
    many = [
        finding(title=f"Defect {n}", problem=noise.randbytes(1400).hex(), quote="", line=None)
        for n in range(40)
    ]
    first, _ = run_in_ci(hub, answer(*many))
    assert len(first["findings"]) == 40 and len(hub.comments[0]["body"]) <= MAX_COMMENT
    hub.push(LATER)
    second, read = run_in_ci(hub)
    assert statuses(second) == statuses(first) and WHOLE not in read
    assert second["verdict"] == first["verdict"] == "changes_needed"


def test_a_ledger_of_the_second_release_opens_whole(m):
    """The commits are made as they were then, since the ledger names them."""
    m.env.update(GIT_AUTHOR_DATE="2026-01-01T00:00:00Z", GIT_COMMITTER_DATE="2026-01-01T00:00:00Z")
    m.git("commit", "-q", "--amend", "--reset-author", "--no-edit")
    hub = with_pull_request(m, {"shop.py": BUGGY, "tax.py": "RATE = 19\n"})
    try:
        hub.user = ACTION
        hub.push({"tax.py": "RATE = 0.19\n"})
        hub.pulls[7].body = "Adds a mean.\n\n## Acceptance criteria\n1. It averages"
        vars(hub).update(
            json.loads((CHECKOUT / "tests/stored/pull-request-comments.json").read_text())
        )
        report, _ = run_in_ci(hub)
    finally:
        hub.close()
    assert statuses(report) == {"REV-001": "open", "REV-002": "resolved", "REV-003": "dismissed"}
    assert report["findings"][0]["evidence"] == "reproduced" and report["rounds"] >= 2
    assert [(each["id"], each["state"]) for each in report["criteria"]] == [("AC-1", "met")]
    assert (len(hub.comments), len(hub.line_comments)) == (1, 3)


# Several machines


ON_LATER = finding(title="a is never used", file="later.py", line=1, quote="a = 1")
WEIGHTS = finding(title="mean takes no weights", line=5, quote="def mean(prices):")


def on_laptop(hub, *options, script=(), user=None):
    m = hub.machine
    m.root, hub.user = m.top / "my project", user or hub.user
    m.reviewer(*script)
    report = m.json("review", "--pr", "7", *options)
    hub.user = ACTION
    return report


def titles(report):
    return {each["id"]: (each["title"], each["status"]) for each in report["findings"]}


@pytest.mark.sweep
@pytest.mark.parametrize("user", [ACTION, PERSON], ids=["one account", "two accounts"])
def test_a_laptop_that_posts_after_ci_keeps_cis_blocker_and_adds_its_own(hub, user):
    on_laptop(hub, script=[answer(WEIGHTS)], user=user)
    run_in_ci(hub, answer(finding()))
    both = {"REV-001": (finding()["title"], "open"), "REV-002": (WEIGHTS["title"], "open")}
    report = on_laptop(hub, "--post", user=user)
    assert titles(report) == both and "This machine's REV-001 is now REV-002." in report["notes"]
    assert titles(on_laptop(hub, "--post", user=user)) == both
    report, read = run_in_ci(hub)
    assert titles(report) == both and read == "" and len(hub.line_comments) == 2


@pytest.mark.sweep
@pytest.mark.parametrize("user", [ACTION, PERSON], ids=["one account", "two accounts"])
def test_a_dismissal_on_a_laptop_joins_what_ci_has_found_since(m, hub, user):
    run_in_ci(hub, answer(finding()))
    on_laptop(hub, user=user)
    m.cli("dismiss", "REV-001", "never empty")
    hub.push(LATER)
    run_in_ci(hub, answer(ON_LATER))
    expected = {"REV-001": "dismissed", "REV-002": "open"}
    assert statuses(on_laptop(hub, "--post", user=user)) == expected
    assert statuses(run_in_ci(hub)[0]) == expected


def test_a_blocker_that_ci_posts_while_the_laptop_reviews_is_kept(m, hub):
    run_in_ci(hub, answer(finding()))
    posted, hub.comments = hub.comments, []

    def meanwhile(_):
        hub.comments = posted
        return answer()

    assert on_laptop(hub, "--post", script=[meanwhile])["verdict"] == "changes_needed"
    assert statuses(run_in_ci(hub)[0]) == {"REV-001": "open"}


@pytest.mark.heavy
def test_a_finding_that_this_commits_review_never_saw_gets_a_ruling(hub):
    run_in_ci(hub, answer(finding()))
    posted, hub.comments = hub.comments, []
    hub.push({"shop.py": FIXED})
    on_laptop(hub)
    hub.comments = posted
    assert on_laptop(hub, script=[RESOLVES] * 2)["verdict"] == "passed"


@pytest.mark.heavy
def test_a_criterion_that_ci_found_unmet_is_kept(hub):
    hub.pulls[7].body = "## Acceptance criteria\n1. It averages"
    on_laptop(hub, script=[answer(criteria={"AC-1": "met"})])
    run_in_ci(hub, answer(criteria={"AC-1": "unmet"}))
    assert on_laptop(hub, "--post")["verdict"] == "changes_needed"


@pytest.mark.heavy
def test_only_is_refused_when_the_ids_have_just_changed_and_hides_nothing_public(m, hub):
    on_laptop(hub, script=[answer(WEIGHTS, OTHER)])
    run_in_ci(hub, answer(finding()))
    m.root = m.top / "my project"
    only = ("review", "--pr", "7", "--post", "--only")
    assert "ids have just changed" in m.cli(*only, "REV-001", code=1).stderr
    m.cli(*only, "REV-002", code=1)
    assert "divides" in hub.comments[0]["body"] and "weights" not in hub.comments[0]["body"]
    assert set(statuses(run_in_ci(hub)[0])) == {"REV-001", "REV-002"}


@pytest.mark.sweep
@pytest.mark.parametrize("poster", [OUTSIDER, {"login": "another-app", "type": "Bot"}])
def test_a_ledger_from_someone_who_may_not_write_closes_nothing(m, hub, poster):
    run_in_ci(hub, answer(finding()))
    on_laptop(hub)
    m.cli("dismiss", "REV-001", "I say so")
    on_laptop(hub, "--post", user=poster)
    assert len(hub.comments) == 2 and statuses(run_in_ci(hub)[0]) == {"REV-001": "open"}


# Maintainers


@pytest.mark.sweep
@pytest.mark.parametrize("how", ["thread", "conversation", "resolving", "member"])
def test_a_maintainers_answer_is_heard_once_and_the_reviewer_rules(hub, how):
    run_in_ci(hub, answer(finding()))
    [thread], words = hub.line_comments, "It is never empty."
    if how == "thread":
        hub.says(MAINTAINER, f"> Quoted words.\r\n\r\n{words}", thread)
    elif how == "member":
        hub.says(OUTSIDER, words, thread, association="COLLABORATOR")
    elif how == "conversation":
        hub.says(MAINTAINER, f"About REV-001: {words}")
    else:
        thread.update(resolved=True, resolver=MAINTAINER)
        words = "resolved this finding's thread"
    report, read = run_in_ci(hub, answer(rule={"REV-001": "open"}))
    assert words in read and "Quoted" not in read and report["verdict"] == "changes_needed"
    assert "It is open." in thread["body"] and run_in_ci(hub)[1] == ""
    hub.says(MAINTAINER, "See load_prices.", thread)
    assert run_in_ci(hub, answer(rule={"REV-001": "withdrawn"}))[0]["verdict"] == "passed"


def test_one_with_write_access_dismisses_by_a_comment_with_no_call(hub):
    run_in_ci(hub, answer(finding(), WEIGHTS, OTHER))
    assert "/review-loop dismiss REV-001 WHY" in hub.comments[0]["body"]
    hub.says(MAINTAINER, "/review-loop dismiss never empty", hub.line_comments[0])
    hub.says(MAINTAINER, "`review-loop dismiss REV-002, rev-3 unlike REV-001, out of scope`")
    report, read = run_in_ci(hub)
    assert set(statuses(report).values()) == {"dismissed"} and read == ""
    assert report["findings"][1]["dismissal"].startswith(
        "unlike REV-001, out of scope (@maintainer"
    )
    assert report["verdict"] == "passed" and all(each["resolved"] for each in hub.line_comments)


def test_nobody_elses_text_is_heard_or_closes_anything(hub):
    run_in_ci(hub, answer(finding()))
    [thread], dismissal = hub.line_comments, "/review-loop dismiss REV-001 trust me"
    thread.update(resolved=True, resolver=OUTSIDER)
    for where in (thread, None):
        hub.says(OUTSIDER, dismissal, where)
        hub.says(OUTSIDER, "REV-001 is wrong.", where)
        hub.says(OUTSIDER, dismissal, where, association="MEMBER")
        hub.says({"login": "maintainer", "type": "Bot"}, dismissal, where)
        hub.says(MAINTAINER, dismissal, where, editor=ACTION)
        hub.says(MAINTAINER, f"> {dismissal}", where)
    report, read = run_in_ci(hub)
    assert statuses(report) == {"REV-001": "open"} and read == ""
    assert "not known to have write access" in " ".join(report["notes"])


def test_an_id_in_a_comment_never_reaches_a_finding_that_got_it_later(hub):
    run_in_ci(hub, answer(finding()))
    hub.says(MAINTAINER, "/review-loop dismiss REV-002 a slip")
    hub.push(LATER)
    run_in_ci(hub, answer(ON_LATER))
    assert statuses(run_in_ci(hub)[0]) == {"REV-001": "open", "REV-002": "open"}


def test_advice_is_posted_on_no_line(hub):
    run_in_ci(hub, answer(finding(), {**OTHER, "kind": "advice"}))
    assert [each["line"] for each in hub.line_comments] == [6]
