"""Which paths call for the security lens, and which need no review. No reviewer has a say."""

from __future__ import annotations

import re
from collections.abc import Iterable

from . import paths
from .globs import matches
from .settings import Settings
from .vocabulary import AGENT_SETTINGS

_CI_FOLDERS = set(".github .gitlab .circleci .buildkite .ci .husky .githooks .woodpecker".split())
_CI_FILES = set(
    """.gitlab-ci.yml .travis.yml jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml
    .drone.yml cloudbuild.yaml .pre-commit-config.yaml action.yml action.yaml codeowners
    lefthook.yml""".split()
)
_WORDS = {
    "authentication": set(
        """auth authn authenticate authentication authenticator oauth oauth2 oidc saml sso jwt
        login logout signin session sessions password passwords credential credentials""".split()
    ),
    "permissions": set(
        """authz authorize authorization authorisation permission permissions rbac acl iam policy
        policies role roles""".split()
    ),
    "migrations": {"migration", "migrations", "migrate", "alembic"},
    "containers": {"dockerfile", "containerfile"},
}


_PROSE = (
    "*.{md,markdown,rst,adoc}",
    "{README,CHANGELOG,CHANGES,NEWS,LICENSE,COPYING,NOTICE,AUTHORS}{,.txt}",
)
# Triage names the files of the agents that we work with. These instruct others, or a model.
_INSTRUCTIONS = (
    "{agent,gemini,qwen,conventions,warp,crush}.md",
    "agents.*.md",
    "*{instructions,prompt,chatmode,agent}.md",
    "*.mdc",
    "{prompts,agents,skills,commands,rules}/",
    ".{windsurf,clinerules,roo,kiro,continue,gemini,junie,amazonq}*",
)


def kinds(files: Iterable[str], always_when: tuple[str, ...] | None) -> dict[str, str]:
    """Returns each path that fires, with its kind."""
    found = {}
    for path in files:
        if kind := _fixed_kind(path) or _chosen_kind(path, always_when):
            found[path] = kind
    return found


def _fixed_kind(path: str) -> str:
    name = paths.name_of(path)
    folders = set(path.lower().split("/"))
    if folders & _CI_FOLDERS or name in _CI_FILES:
        return "automation"
    if paths.is_key_file(path) or name.startswith(".env."):
        return "keys"
    if folders & AGENT_SETTINGS:
        return "agent settings"
    return ""


def _chosen_kind(path: str, always_when: tuple[str, ...] | None) -> str:
    if always_when is not None:
        return "always_when" if matches(path, always_when) else ""
    if paths.lists_dependencies(path):
        return "dependencies"
    if paths.name_of(path).startswith(("docker-compose", "compose.y")):
        return "containers"
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", path)}
    for kind, known in _WORDS.items():
        if words & known:
            return kind
    return ""


def is_prose(path: str, settings: Settings, rules: str) -> bool:
    """`rules` is the text of the project's rules files, which import others as `@path`."""
    if settings.skip is None:
        is_listed = matches(path.rpartition("/")[2], _PROSE)
    else:
        is_listed = matches(path, settings.skip)
    if not is_listed:
        return False
    if matches(path.lower(), _INSTRUCTIONS) or kinds([path], settings.always_when):
        return False
    return not any(f"@{start}{path}" in rules for start in ("", "./", "../"))
