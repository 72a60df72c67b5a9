"""The builds, linters and tests that the project's CI runs: GitHub Actions, GitLab or CircleCI."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from ..core.records import NamedTuple
from . import steps, yaml
from .commands import Proposal
from .sources import Sources, folder_of, listed, mapping

_VARIABLE = re.compile(r"\$\{\{ *(?:env\.)?([\w.-]+) *\}\}|\$\{(\w+)\}|\$(\w+)")
_WORKFLOWS = (".github/workflows", ".gitea/workflows", ".forgejo/workflows")
_ROOT_VARIABLES = ("github.workspace", "GITHUB_WORKSPACE", "CI_PROJECT_DIR")
# The command that each of these actions runs, given its inputs.
_ACTIONS = {
    "golangci/golangci-lint-action": "golangci-lint run",
    "astral-sh/ruff-action": "ruff {args}",
}

Job = dict[str, Any]  # In the shape that GitHub gives one.


class Workflows(NamedTuple):
    proposals: list[Proposal]  # In the order in which each job runs them.
    jobs: dict[str, Job]
    unread: list[str]  # The files that are not YAML as we know it.


def read(sources: Sources) -> Workflows:
    readers = {".gitlab-ci.yml": _gitlab_jobs, ".circleci/config.yml": _circle_jobs}
    found = Workflows([], {}, [])
    for path in sorted(sources.paths):
        is_workflow = folder_of(path) in _WORKFLOWS and path.endswith((".yml", ".yaml"))
        if reader := _github_jobs if is_workflow else readers.get(path):
            try:
                for name, job in reader(mapping(yaml.parse(sources.read(".", path)))):
                    found.jobs[f"{path}: {name}"] = job
                    found.proposals.extend(_proposals(sources, f"{path}: {name}", job))
            except (ValueError, RecursionError):
                found.unread.append(path)
    return found


def _github_jobs(document: Job) -> Iterator[tuple[str, Job]]:
    events = set(map(str, listed(document.get("on")))) | set(mapping(document, "on"))
    if set(mapping(document, "on", "push")) == {"tags"}:
        events.discard("push")
    if events & {"push", "pull_request", "merge_group", "workflow_call"}:
        for name, job in mapping(document, "jobs").items():
            env = {**mapping(document, "env"), **mapping(job, "env")}
            if "windows" not in str(mapping(job).get("runs-on")):
                yield name, {"defaults": document.get("defaults"), **mapping(job), "env": env}


def _gitlab_jobs(document: Job) -> Iterator[tuple[str, Job]]:
    def extended(job: Job) -> Job:
        for name in listed(job.get("extends")):
            job = {**extended(mapping(document, str(name))), **job}
        return job

    for name in document:
        job = {**document, **mapping(document, "default"), **extended(mapping(document, name))}
        is_optional = job.get("allow_failure") == "true" or job.get("when") == "manual"
        if not (name.startswith(".") or is_optional):
            lines = listed(job.get("before_script")) + listed(job.get("script"))
            script = "\n".join(str(line) for entry in lines for line in listed(entry))
            env = {**mapping(document, "variables"), **mapping(job, "variables")}
            if "script" in job:
                yield (
                    name,
                    {"steps": [{"run": script}], "env": env, "services": job.get("services")},
                )


def _circle_jobs(document: Job) -> Iterator[tuple[str, Job]]:
    for name, job in mapping(document, "jobs").items():
        runs = [mapping(step).get("run") for step in listed(mapping(job).get("steps"))]
        scripts = [{"run": mapping(run).get("command", run)} for run in runs]
        services = mapping(job).get("docker")
        yield name, {"steps": scripts, "env": mapping(job, "environment"), "services": services}


def _proposals(sources: Sources, name: str, job: Job) -> list[Proposal]:
    found: list[Proposal] = []
    for step in _steps(sources, job):
        if "true" in (job.get("continue-on-error"), step.get("continue-on-error")):
            continue
        given = {"args": "check", **mapping(step, "with")}
        action = _ACTIONS.get(str(step.get("uses")).partition("@")[0], "").format_map(given)
        places = {**mapping(job, "defaults", "run"), **given, **step}
        script = f"cd {places.get('working-directory', '.')!r}\n{step.get('run') or action}"
        env = {**mapping(job, "env"), **mapping(step, "env")}
        variables = {key: value for key, value in env.items() if isinstance(value, str)}
        for values in _matrix(sources, job):
            expanded = _expanded(script, {**variables, **values})
            found += steps.proposals(sources, expanded, variables)
    return [proposal._replace(job=name) for proposal in found]


def _steps(sources: Sources, job: Job) -> Iterator[Job]:
    """Yields the job's steps, and those of the project's own actions."""
    for step in map(mapping, listed(job.get("steps"))):
        yield step
        if sources.has(str(step.get("uses")), "action.yml"):
            action = yaml.parse(sources.read(step["uses"], "action.yml"))
            yield from map(mapping, listed(mapping(action, "runs").get("steps")))


def _matrix(sources: Sources, job: Job) -> Iterator[dict[str, str]]:
    """Each package or task in turn. Any other value with a digit is a version or a shard."""
    matrix = mapping(job, "strategy", "matrix")
    rows = [mapping(row) for row in listed(matrix.get("include"))]
    rows += [{key: value} for key, values in matrix.items() for value in listed(values)]
    names = set(map(posixpath.basename, sources.folders))

    def is_named(value: str) -> bool:
        return posixpath.basename(value) in names or not any(map(str.isdigit, value))

    for row in [{}, *rows]:
        yield {f"matrix.{key}": str(value) for key, value in row.items() if is_named(str(value))}


def _expanded(script: str, values: dict[str, str]) -> str:
    values = {**values, **dict.fromkeys(_ROOT_VARIABLES, "/")}
    return _VARIABLE.sub(lambda use: values.get(use[use.lastindex or 0], use[0]), script)
