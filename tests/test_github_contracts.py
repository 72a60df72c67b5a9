"""Where GitHub and git differ from the simplest case. The real `gh`; GitHub is scripted."""

import pytest
import yaml

from support.answers import BUGGY, answer, finding
from support.github import REPOSITORY, invalid, with_pull_request
from support.machine import CHECKOUT
from support.team import teammate_pushes

ENTERPRISE = "git.example.invalid"
TOO_FAST = invalid("was submitted too quickly")


@pytest.fixture
def m(quick):
    return quick


@pytest.fixture
def hub(m):
    server = with_pull_request(m)
    m.hub = None  # So the real `gh` makes every request.
    yield server
    server.close()


def ci_of(report):
    return {run["name"]: run["state"] for run in report["ci"]}


def job(id, name, conclusion=None, run=55):
    url = f"http://github.localhost/{REPOSITORY}/actions/runs/{run}/job/{id}"
    return {"id": id, "name": name, "conclusion": conclusion, "details_url": url}


def test_in_a_clone_of_a_fork_the_pull_request_is_the_upstreams(m, hub):
    hub.fork("notacme/shop")  # Its name ends as the upstream's does, and it has no such commit.
    hub.pulls[7].repository = "stranger/shop"
    m.git("remote", "rename", "origin", "upstream")
    m.git("remote", "add", "origin", hub.address_of("notacme/shop"))
    m.commit({"theirs.py": "a = 1\n"})
    m.git("push", "-q", "upstream", "main")
    assert m.json("review", "--pr", "7", code=0)["files"] == ["shop.py"]


def test_on_enterprise_nothing_is_asked_of_github_com(m, hub):
    hub.become_enterprise(ENTERPRISE)
    hub.issues = {n: {"title": f"Issue number {n}", "body": ""} for n in (12, 13)}
    issue = f"Fixes https://{{}}/{REPOSITORY}/issues/{{}}\n"
    hub.pulls[7].body = issue.format(ENTERPRISE, 12) + issue.format("github.com", 13)
    m.reviewer(answer(finding()))
    m.cli("review", "--pr", "7", "--post", code=1)
    assert "Issue number 12" in m.prompts[0] and "Issue number 13" not in m.prompts[0]
    m.start("--ship", task="#12")
    assert hub.callers == {(ENTERPRISE, f"token dummy-for-{ENTERPRISE}")} and hub.line_comments


def test_on_enterprise_the_action_uses_its_own_host_and_token(m, hub):
    hub.become_enterprise(ENTERPRISE)
    (m.home / ".config/gh/hosts.yml").unlink()
    env = {"PULL_REQUEST": "7", "POST": "true", "TRUST": "false", "GH_REPO": REPOSITORY}
    env.update(GH_TOKEN="dummy-job-token", GITHUB_SERVER_URL=f"https://{ENTERPRISE}")
    env.update(RUNNER_TEMP=str(m.top), GITHUB_OUTPUT="/dev/null", GITHUB_STEP_SUMMARY="/dev/null")
    m.run("bash", CHECKOUT / "scripts/action.sh", env=env)
    assert hub.callers == {(ENTERPRISE, "token dummy-job-token")} and hub.comments


def test_a_run_replaces_one_of_its_own_workflow_and_otherwise_the_worst_counts(m, hub):
    hub.required = ["test", "lint"]
    hub.check_runs = [
        {**job(2, "build", "success"), "check_suite": {"id": 12}},
        {**job(1, "build", "cancelled"), "check_suite": {"id": 11}},
        {**job(3, "test", "failure"), "check_suite": {"id": 12}},
        {**job(4, "test", "success"), "check_suite": {"id": 13}},
        job(5, "lint", "success"),
    ]
    hub.workflow_runs = [
        {"check_suite_id": suite, "workflow_id": workflow, "event": "pull_request"}
        for suite, workflow in ((11, 1), (12, 1), (13, 2))
    ]
    hub.statuses = [{"context": "lint", "state": "pending"}]
    report = m.json("review", "--pr", "7")
    assert ci_of(report) == {"build": "pass", "test": "fail", "lint": "pending"}
    assert "Required CI fails: test" in report["headline"]


@pytest.mark.sweep
@pytest.mark.parametrize("told", [{"REVIEW_LOOP_CHECK_RUN": "1"}, {"GITHUB_JOB": "review"}])
def test_the_job_that_we_run_in_is_not_awaited_and_its_neighbours_are(m, hub, told):
    env = {"GITHUB_RUN_ID": "55", **told}
    hub.required, hub.check_runs = ["review"], [job(1, "review"), job(2, "test")]
    report = m.json("review", "--pr", "7", env=env)
    assert ci_of(report) == {"test": "pending"} and not report["awaiting_ci"]
    hub.check_runs.append(job(3, "review", run=56))
    assert m.json("review", "--pr", "7", env=env)["awaiting_ci"]


def test_a_deleted_base_branch_still_gives_the_diff_and_the_ci(m, hub):
    teammate_pushes(m, {"theirs.py": "a = 1\n"})
    hub.base = hub.commit_of("main")
    m.git("update-ref", "-d", "refs/heads/main", cwd=hub.remote)
    hub.check_runs = [job(1, "test", "success")]
    report = m.json("review", "--pr", "7", code=0)
    assert report["files"] == ["shop.py"] and ci_of(report) == {"test": "pass"}


def test_a_comment_that_came_too_fast_is_tried_again(m, hub):
    m.reviewer(answer(finding()))
    hub.refusal = lambda method, _: method == "POST" and len(hub.writes) == 1 and TOO_FAST
    m.cli("review", "--pr", "7", "--post", code=1)
    assert len(hub.line_comments) == len(hub.comments) == 1


def test_one_that_stays_too_fast_is_told_and_the_summary_holds_its_finding(m, hub):
    m.reviewer(answer(finding()))
    hub.headers = {"Retry-After": "0"}
    hub.refusal = lambda *request: request == ("POST", "/pulls/7/comments") and TOO_FAST
    assert "Run this again later" in m.cli("review", "--pr", "7", "--post", code=1).stderr
    assert len(hub.writes) == 5 and "ZeroDivisionError" in hub.comments[0]["body"]


@pytest.mark.parametrize("remote", ["origin", "upstream"])
def test_a_stale_local_main_brings_in_no_teammates_commit(m, hub, remote):
    hub.fork("tester/shop")
    teammate_pushes(m, {"theirs.py": "a = 1\n"})
    if remote == "upstream":
        m.git("remote", "set-url", "origin", hub.address_of("tester/shop"))
        m.git("remote", "add", "upstream", hub.address_of(REPOSITORY))
    m.git("fetch", "-q", "--all")
    m.git("switch", "-qc", "mean", f"{remote}/main")
    m.commit({"shop.py": BUGGY})
    assert m.json("review", "--base", "main")["files"] == ["shop.py"]


def test_the_example_workflow_suits_a_private_repository_and_skips_runs_with_no_secrets():
    workflow = yaml.safe_load((CHECKOUT / "docs/examples/review.yml").read_text())
    review = workflow["jobs"]["review"]
    needed_for_sarif = {"security-events": "write", "actions": "read", "contents": "read"}
    assert needed_for_sarif.items() <= review["permissions"].items()
    [upload] = [step for step in review["steps"] if "upload-sarif" in step.get("uses", "")]
    assert upload["continue-on-error"]  # Without Code Security, GitHub refuses it.
    assert review["if"].split(" && ") == [
        "github.event.pull_request.head.repo.full_name == github.repository",
        "github.actor != 'dependabot[bot]'",
    ]
