"""Tells from its words whether a command is worth trying as a check.

CI also installs, publishes and deploys, so a command that is not recognised is never run.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping

from ..core.records import NamedTuple, Word


class Purpose(Word):
    SETUP = "setup"  # It migrates or generates, so it may run only in a workspace.
    BUILD = "build"
    LINT = "lint"
    TEST = "test"


class Proposal(NamedTuple):
    kind: Purpose
    command: str
    folder: str = "."
    variables: Mapping[str, str] = {}
    job: str = ""  # The CI job that runs it.


def _table(words: dict[Purpose, str]) -> dict[str, Purpose]:
    return {word: kind for kind, text in words.items() for word in text.split()}


# Programs that do one job, whatever their arguments.
_TOOLS = _table(
    {
        Purpose.TEST: "pytest unittest jest vitest mocha ava tap rspec phpunit pest ctest bats "
        "gotestsum nextest",
        Purpose.LINT: "ruff flake8 pylint mypy pyright black isort eslint prettier biome oxlint "
        "stylelint svelte-check rubocop standardrb golangci-lint staticcheck phpstan psalm phpcs",
        Purpose.BUILD: "tsc vue-tsc",
    }
)
# Programs that start another program.
_LAUNCHERS = """python python3 uv uvx poetry pdm pipenv coverage bash sh php bundle xvfb-run npx
    bunx""".split()
# Programs that start a task, whose name tells its job.
_TASK_RUNNERS = """npm pnpm yarn bun deno node turbo nx lerna vite next prisma make just task tox
    nox hatch alembic cargo go mvn mvnw gradle gradlew sbt dotnet cmake mix rake rails composer
    artisan swift dart flutter zig""".split()
_TASKS = _table(
    {
        Purpose.TEST: "test tests runtests spec",
        Purpose.LINT: "lint typecheck type types typing style format fmt vet clippy analyze",
        Purpose.BUILD: "build compile",
        Purpose.SETUP: "generate codegen",
    }
)
# What a word means to one program only. With no word, it is the program's default task.
_OWN_TASKS = _table(
    {
        Purpose.TEST: "node/--test tox/ nox/ rake/ make/check make/ci just/ci mvn/verify "
        "mvn/package gradle/build gradle/check",
        Purpose.SETUP: "alembic/upgrade rails/db:prepare rails/db:schema:load",
    }
)
_NEVER = set(
    """install i add sync pip deploy publish release push upload docker image fix update watch doc
    docs storybook bench benchmark e2e smoke playwright cypress""".split()
)


def kind_of(words: list[str]) -> Purpose | None:
    program, *arguments = unwrapped(words)
    if {"--exit-zero", "--watch"}.intersection(words):
        return None
    if program in _TOOLS:
        return Purpose.LINT if "--noEmit" in words else _TOOLS[program]
    if not (program in _TASK_RUNNERS or _is_script(program)):
        return None
    names = [posixpath.basename(program), *(word for word in arguments if word[0] != "-")]
    if "migrate" in parts_of(" ".join(names)):
        return Purpose.SETUP
    if _NEVER.intersection(parts_of(" ".join(names))):
        return None
    kinds: list[Purpose] = []
    for name in names:
        if "/" not in name:
            kinds += _task_kinds(parts_of(name))
    if len(names) == 1:
        arguments.append("")  # This stands for the program's default task.
    for word in arguments:
        if kind := _OWN_TASKS.get(f"{program.removesuffix('w')}/{word}"):
            kinds.append(kind)
    if Purpose.TEST in kinds and {"--no-run", "-DskipTests", "-DskipTests=true", "-x"} & set(words):
        return Purpose.BUILD
    return max(kinds, key=list(Purpose).index, default=None)


def unwrapped(words: list[str]) -> list[str]:
    """The program that does the work, and its arguments: `uv run pytest -q` is `pytest -q`."""
    names = [posixpath.basename(word) for word in words]
    is_launched = names[0] in _LAUNCHERS
    for at, name in enumerate(names):
        if name in _NEVER or (at and not (is_launched or names[0] in ("pnpm", "yarn", "cargo"))):
            break
        if name in _TOOLS or (is_launched and name in _TASK_RUNNERS):
            return [name, *words[at + 1 :]]
        if is_launched and name not in _LAUNCHERS and _is_script(words[at]):
            return words[at:]
    return [names[0], *words[1:]] if names[0] in _TASK_RUNNERS else words


def parts_of(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", text.lower())


def _is_script(word: str) -> bool:
    return not word.startswith(("/", "-")) and ("/" in word or word.endswith((".sh", ".py")))


def _task_kinds(parts: list[str]) -> list[Purpose]:
    """`test:types` is a linter, and `build:test` is a build."""
    kinds = [_TASKS[part] for part in parts if part in _TASKS]
    if Purpose.LINT in kinds or (not kinds and "check" in parts):
        return [Purpose.LINT]
    return kinds[:1]
