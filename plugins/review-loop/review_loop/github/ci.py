"""A commit's CI as it is now, and which of it a branch requires."""

from __future__ import annotations

import os
from typing import Any
from urllib.parse import quote

from ..core.observations import CiRun
from ..core.vocabulary import CiState
from .api import GitHub

_GOOD = ("success", "neutral", "skipped")
_BEST_FIRST = (CiState.PASS, CiState.PENDING, CiState.FAIL)


def runs(api: GitHub, commit: str, base_branch: str) -> tuple[CiRun, ...]:
    """The worst of one name counts. A required run that has not reported is pending."""
    required = _required(api, base_branch)
    states: dict[str, list[CiState]] = {}
    for status in api.every(f"commits/{commit}/statuses"):  # The newest come first.
        states.setdefault(status["context"], [_state(status["state"])])
    unreported = required - set(states)
    for run in _newest_check_runs(api, commit):
        unreported.discard(run["name"])
        if not _is_our_job(run):
            states.setdefault(run["name"], []).append(_state(run["conclusion"] or "pending"))
    for name in unreported:
        states[name] = [CiState.PENDING]

    found = []
    for name in sorted(states):
        found.append(CiRun(name, max(states[name], key=_BEST_FIRST.index), name in required))
    return tuple(found)


def _newest_check_runs(api: GitHub, commit: str) -> list[Any]:
    """As in `gh pr checks`, a run replaces an earlier one of its name, workflow and event."""
    listed = api.every(f"commits/{commit}/check-runs", "check_runs")
    workflows = {}
    if len({run["name"] for run in listed}) < len(listed):
        found = api.get_if_allowed(f"actions/runs?head_sha={commit}&per_page=100") or {}
        for each in found.get("workflow_runs", ()):
            workflows[each["check_suite_id"]] = (each["workflow_id"], each["event"])
    newest = {}
    # One that is still queued has no start, and is the newest.
    for run in sorted(listed, key=lambda run: (run.get("started_at") or "~", run.get("id", 0))):
        suite = (run.get("check_suite") or {}).get("id")
        newest[run["name"], workflows.get(suite)] = run
    return list(newest.values())


def _state(word: str) -> CiState:
    if word == "pending":
        return CiState.PENDING
    return CiState.PASS if word in _GOOD else CiState.FAIL


def _is_our_job(run: Any) -> bool:
    """It cannot end before we do, so to wait for it would say nothing."""
    workflow_run = os.environ.get("GITHUB_RUN_ID")
    if not workflow_run or run["conclusion"]:
        return False
    if own_id := os.environ.get("REVIEW_LOOP_CHECK_RUN"):  # Enterprise Server does not tell it.
        return str(run["id"]) == own_id
    is_in_our_workflow = f"/actions/runs/{workflow_run}/" in (run.get("details_url") or "")
    return is_in_our_workflow and run["name"] == os.environ.get("GITHUB_JOB")


def _required(api: GitHub, base_branch: str) -> set[str]:
    branch = quote(base_branch, safe="")
    protection = (api.get_if_allowed(f"branches/{branch}") or {}).get("protection") or {}
    required = set((protection.get("required_status_checks") or {}).get("contexts") or ())
    for rule in api.get_if_allowed(f"rules/branches/{branch}?per_page=100") or ():
        if rule["type"] == "required_status_checks":
            for check in rule["parameters"]["required_status_checks"]:
                required.add(check["context"])
    return required
