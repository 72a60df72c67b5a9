"""The usual test command of each package, for what CI does not tell."""

from __future__ import annotations

import fnmatch
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator

from .commands import Proposal, Purpose
from .sources import Sources, folder_of, inside, mapping, upward

# A file that marks a package, and its test command. In each row, the first file that is there wins.
_TESTS = (
    {"Cargo.toml": "cargo test --workspace"},
    {"go.mod": "go test ./..."},
    {"mvnw": "./mvnw -B test", "pom.xml": "mvn -B test"},
    {"gradlew": "./gradlew test", "build.gradle*": "gradle test"},
    {"*.sln*": "dotnet test"},
    {".rspec": "bundle exec rspec", "config.ru": "bin/rails test", "Rakefile": "rake test"},
    {"phpunit*.xml*": "vendor/bin/phpunit"},
    {"mix.exs": "mix test"},
    {"deno.json*": "deno test"},
    {"Package.swift": "swift test"},
    {"pubspec.yaml": "dart test"},
    {"CMakeLists.txt": "cmake -B build && cmake --build build && ctest --test-dir build"},
)
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "manage.py")
_PYTHON_TESTS = ("test_*.py", "*_test.py", "tests.py")
_NO_SINGLE_RUN = "no test spec|watch(All)?( |$)"
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


def tasks(sources: Sources) -> Iterator[Proposal]:
    """Yields the project's own `test` task, which is taken to run the tests of all its packages."""
    for name, program in (("Makefile", "make"), ("justfile", "just")):
        if re.search(r"(?m)^test *:(?!=)", sources.read(".", name)):
            yield Proposal(Purpose.TEST, f"{program} test")
            return


def packages(sources: Sources) -> Iterator[Proposal]:
    holders = defaultdict(list)  # The folders that hold a file of each name.
    for path in sources.own:
        # A manifest among tests is a fixture, and marks no package.
        if not {"test", "tests", "__tests__", "spec"}.intersection(path.split("/")[:-1]):
            holders[posixpath.basename(path)].append(folder_of(path))
    yield from _python(sources)
    yield from _node(sources, sorted(holders["package.json"]))
    for row in _TESTS:
        commands: dict[str, str] = {}
        for pattern, command in row.items():
            for name in fnmatch.filter(holders, pattern):
                commands = {**dict.fromkeys(holders[name], command), **commands}
        for folder, command in sorted(commands.items()):
            # The outermost package runs those inside it, but `./...` stops at a nested Go module.
            if "go.mod" in row or not commands.keys() & upward(folder)[1:]:
                yield Proposal(Purpose.TEST, command, folder)


def _python(sources: Sources) -> Iterator[Proposal]:
    tests = defaultdict(list)  # The keys are the folders of their packages.
    for path in sources.own:
        if any(fnmatch.fnmatch(posixpath.basename(path), pattern) for pattern in _PYTHON_TESTS):
            tests[_python_package(sources, path)].append(path)
    for folder, paths in tests.items():
        settings = [sources.read(folder, name) for name in (*_PYTHON_MANIFESTS, "pytest.ini")]
        # unittest would pass over a plain function, or a file with another name, and say nothing.
        needs_pytest = "pytest" in "".join(settings)
        uses_unittest = False
        for path in paths:
            text = sources.read(".", path)
            if "_test.py" in path or re.search(r"(?m)pytest|^(async )?def test", text):
                needs_pytest = True
            uses_unittest |= "unittest" in text
        if sources.has(folder, "manage.py") and not needs_pytest:
            yield Proposal(Purpose.TEST, "python manage.py test", folder)
        elif needs_pytest or not uses_unittest:
            yield Proposal(Purpose.TEST, "python -m pytest", folder)
        else:
            for start in sorted({_discovery_start(sources, folder, path) for path in paths}):
                options = "" if start == "." else f" discover -s {shlex.quote(start)}"
                yield Proposal(Purpose.TEST, f"python -m unittest{options}", folder)


def _python_package(sources: Sources, path: str) -> str:
    for folder in upward(folder_of(path)):
        if sources.has(folder, *_PYTHON_MANIFESTS):
            return folder
    return "."


def _discovery_start(sources: Sources, folder: str, test: str) -> str:
    """unittest enters only the folders that are packages."""
    above = upward(folder_of(posixpath.relpath(test, folder)))
    return next((at for at in above if not sources.has(inside(folder, at), "__init__.py")), ".")


def _node(sources: Sources, folders: list[str]) -> Iterator[Proposal]:
    workspaces: set[str] = set()  # Those whose own script runs the tests of their packages.
    for folder in folders:
        package = sources.package(folder)
        scripts = mapping(package, "scripts")
        names = []
        for name in ("test", "test:ci", "test:run", "test:unit"):
            if name in scripts and not re.search(_NO_SINGLE_RUN, str(scripts[name])):
                names.append(name)
        if not names or workspaces.intersection(upward(folder)):
            continue
        if "workspaces" in package or sources.has(folder, "pnpm-workspace.yaml"):
            workspaces.add(folder)
        run = f"{node_manager(sources, folder)} run"
        # A program or a library is often tested as it is built, and an app from its source.
        is_built = package.keys() & {"bin", "main", "exports"} or "dist" in str(scripts[names[0]])
        if "build" in scripts and is_built:
            yield Proposal(Purpose.BUILD, f"{run} build", folder, job=folder)
        yield Proposal(Purpose.TEST, f"{run} {names[0]}", folder, job=folder)


def node_manager(sources: Sources, folder: str) -> str:
    for around in upward(folder):
        for lock, manager in _NODE_LOCKS.items():
            if sources.has(around, lock):
                return manager
    return "npm"
