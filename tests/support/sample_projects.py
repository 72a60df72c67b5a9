"""Small real projects, each with one function and a test of it, and what workspaces make of them.

A project's three versions have the same size, so a cache that trusts size and time is found out.
"""

import os
import shutil
import socket
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from .answers import answer, main_line
from .machine import TOOLS
from .workspaces import NOBODY, Workspaces

INSTALLED = TOOLS / "workspaces"
START, BUG, FIX = "n + n", "n + 1", "n * 2"
IGNORED = ".venv\nnode_modules\ntarget\ndist\n__pycache__\n.pytest_cache\n"


class Project(NamedTuple):
    install: Callable
    tests: str
    source: str  # The file in which BODY stands for the function's body.
    files: dict
    needs_a_socket: bool = False  # On Linux, the sandbox of a copy forbids every use of one.
    provisions: Mapping = MappingProxyType({})  # These are the settings `prepare` and `services`.


class Row(NamedTuple):
    """Exit codes of `tests || exit 42`."""

    bug: object  # While the folder holds the bug.
    start: object  # On the starting tree, while the folder holds the bug.
    fix: object  # While the folder holds the fix.
    bug_again: object  # On the tree with the bug, while the folder holds the fix.


RIGHT = Row(42, 0, 0, 42)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _use_uv(m):
    m.use("uv", TOOLS / "venv/bin/uv")
    settings = f'no-index = true\nfind-links = ["{INSTALLED}/wheels"]\n'
    m.write({m.home / ".config/uv/uv.toml": settings})
    m.env["UV_PYTHON"] = os.path.realpath(TOOLS / "venv/bin/python")


def _editable(*packages):
    def install(m):
        _use_uv(m)
        m.run("uv", "venv", "-q")
        m.env.pop("UV_PYTHON")
        m.run("uv", "pip", "install", "-q", "-e", ".", *packages)

    return install


def _uv_project(m):
    _use_uv(m)
    m.run("uv", "sync", "-q")


def _node(package):
    def install(m):
        m.use("npx", shutil.which("npx"))
        shutil.copytree(INSTALLED / package / "node_modules", m.root / "node_modules", True)

    return install


def _django(m):
    _editable("django", "psycopg", "psycopg-binary")(m)
    postgres = Path(shutil.which("postgres") or INSTALLED / "postgres/bin/postgres").resolve()
    # PostgreSQL refuses to run as root, so root hands it, and its data, to `nobody`.
    switch = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups"
    hand_over = f"cd /; exec {switch}" if os.geteuid() == 0 else "exec"
    for name in ("initdb", "postgres"):
        m.stand_in(name, f'{hand_over} {postgres.parent / name} "$@"')


def _go(m):
    m.use("go", shutil.which("go") or INSTALLED / "go/bin/go")
    m.env["CGO_ENABLED"] = "0"


def _rust(m):
    rustc = shutil.which("rustc") or INSTALLED / "cargo/bin/rustc"
    # rustup's stand-ins look for their toolchain in the real HOME.
    toolchain = subprocess.check_output([rustc, "--print", "sysroot"], text=True).strip()
    for name in ("cargo", "rustc", "rustdoc"):
        m.use(name, Path(toolchain, "bin", name))


_PYPROJECT = """[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "sums"
version = "1"
[dependency-groups]
dev = ["pytest"]
[tool.uv]
environments = ["os_name == 'posix' and sys_platform != 'win32'"]
"""
_SUMS = "src/sums/__init__.py"
_PYTHON = {
    "pyproject.toml": _PYPROJECT,
    _SUMS: "def double(n):\n    return BODY\n",
    "test_sums.py": "from sums import double\n\ndef test_double():\n    assert double(3) == 6\n",
}
_FASTAPI_TEST = """from fastapi import FastAPI
from fastapi.testclient import TestClient
from sums import double

app = FastAPI()

@app.get("/double/{n}")
def doubled(n: int):
    return double(n)

def test_double():
    assert TestClient(app).get("/double/3").json() == 6
"""
_SERVER_TEST = """import assert from "node:assert";
import { createServer } from "node:http";
import { double } from "./sums.mjs";

const server = createServer((_, response) => response.end(String(double(3))));
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const answer = await fetch(`http://127.0.0.1:${server.address().port}`);
assert.equal(await answer.text(), "6");
process.exit(0);
"""
_TYPESCRIPT = "export const double = (n: number) => BODY;\n"
_GO_TEST = """package sums

import "testing"

func TestDouble(t *testing.T) {
	if Double(3) != 6 {
		t.Fail()
	}
}
"""

POSTGRES_PORT = free_port()
POSTGRES = {
    "command": '[ -d "$TMPDIR/pg" ] || initdb -N -A trust -U postgres "$TMPDIR/pg"; '
    f'exec postgres -D "$TMPDIR/pg" -F -k "" -p {POSTGRES_PORT}',
    "port": POSTGRES_PORT,
}
_DJANGO = {
    "pyproject.toml": _PYPROJECT,
    _SUMS: _PYTHON[_SUMS],
    "src/sums/settings.py": f"""
INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth"]
ENGINE = "django.db.backends.postgresql"
DATABASE = dict(ENGINE=ENGINE, NAME="postgres", USER="postgres", HOST="127.0.0.1")
DATABASES = dict(default=dict(DATABASE, PORT={POSTGRES_PORT}))
""",
    # It uses the database that `prepare` has migrated, and fails on a row that another run left.
    "test_sums.py": """import os, unittest
import django

os.environ["DJANGO_SETTINGS_MODULE"] = "sums.settings"
django.setup()
from django.contrib.auth.models import Group
from sums import double

class Sums(unittest.TestCase):
    def test_double(self):
        Group.objects.create(name=double(3))
        self.assertEqual(Group.objects.get().name, "6")
""",
}
_DIST_TEST = """const assert = require("node:assert");
require("node:test")("double", () => assert.equal(require("./dist/sums").double(3), 6));
"""

PROJECTS = {
    "pytest, editable install": Project(_editable("pytest"), ".venv/bin/pytest -q", _SUMS, _PYTHON),
    "FastAPI's TestClient": Project(
        _editable("pytest", "fastapi", "httpx"),
        ".venv/bin/pytest -q",
        _SUMS,
        {**_PYTHON, "test_sums.py": _FASTAPI_TEST},
        needs_a_socket=True,
    ),
    "uv": Project(_uv_project, "uv run pytest -q", _SUMS, _PYTHON),
    "vitest": Project(
        _node("vitest"),
        "npx vitest run",
        "sums.ts",
        {
            "package.json": '{"type": "module"}',
            "vitest.config.ts": "export default { test: { globals: true } };\n",
            "sums.ts": _TYPESCRIPT,
            "sums.test.ts": 'import { double } from "./sums";\n'
            'test("double", () => expect(double(3)).toBe(6));\n',
        },
    ),
    "Jest": Project(
        _node("jest"),
        "npx jest",
        "sums.js",
        {
            "package.json": "{}",
            "sums.js": "exports.double = (n) => BODY;\n",
            "sums.test.js": 'test("double", () => expect(require("./sums").double(3)).toBe(6));\n',
        },
    ),
    "tsx": Project(
        _node("tsx"),
        "npx tsx check.ts",
        "sums.ts",
        {
            "package.json": "{}",
            "sums.ts": _TYPESCRIPT,
            "check.ts": 'import { double } from "./sums";\nif (double(3) !== 6) throw "wrong";\n',
        },
        needs_a_socket=True,
    ),
    "TypeScript, tests of an ignored `dist/`": Project(
        _node("typescript"),
        "node --test sums.test.js",
        "sums.ts",
        {
            "package.json": "{}",
            "tsconfig.json": '{"compilerOptions": {"outDir": "dist", "lib": ["es5"]}}',
            "sums.ts": _TYPESCRIPT,
            "sums.test.js": _DIST_TEST,
        },
        provisions={"prepare": "npx tsc"},
    ),
    "Django on PostgreSQL": Project(
        _django,
        ".venv/bin/python -m unittest",
        _SUMS,
        _DJANGO,
        needs_a_socket=True,
        provisions={
            "prepare": ".venv/bin/django-admin migrate --settings sums.settings",
            "services": [POSTGRES],
        },
    ),
    "Go": Project(
        _go,
        "go test ./...",
        "sums.go",
        {
            "go.mod": "module sums\n\ngo 1.19\n",
            "sums.go": "package sums\n\nfunc Double(n int) int { return BODY }\n",
            "sums_test.go": _GO_TEST,
        },
    ),
    "cargo": Project(
        _rust,
        "cargo test",
        "src/lib.rs",
        {
            "Cargo.toml": '[package]\nname = "sums"\nversion = "1.0.0"\nedition = "2021"\n',
            "src/lib.rs": "pub fn double(n: i32) -> i32 { BODY }\n",
            "tests/double.rs": "#[test]\nfn double() { assert_eq!(sums::double(3), 6) }\n",
        },
    ),
    "A server on loopback": Project(
        lambda m: None,
        "node check.mjs",
        "sums.mjs",
        {"sums.mjs": "export const double = (n) => BODY;\n", "check.mjs": _SERVER_TEST},
        needs_a_socket=True,
    ),
}


def become(m, project, body):
    m.write({project.source: project.files[project.source].replace("BODY", body)})


def set_up(m, project):
    m.write({**project.files, ".gitignore": IGNORED})
    become(m, project, START)
    project.install(m)


def observe(m, project, timeout=60):
    """A Row for each back end, and the output of each run."""
    backends = {name: Workspaces(m, name) for name in ("overlay", "copy")}
    runs = {name: [] for name in backends}
    script = f"{project.tests} || exit 42"

    def try_live_and(other_tree, expected):
        # The person's own run leaves every cache warm, with the live code in it.
        if "services" not in project.provisions:
            build = project.provisions.get("prepare", "")
            m.run("bash", "-c", f"{build}\n{script}", code=expected)
        more = {"timeout": timeout, **project.provisions}
        for name, workspaces in backends.items():
            both = [workspaces.command(script, on, **more) for on in (None, other_tree)]
            runs[name] += workspaces.together(*both)

    set_up(m, project)
    start = backends["overlay"].take()
    become(m, project, BUG)
    try_live_and(start, 42)
    bug = backends["overlay"].take()
    become(m, project, FIX)
    # Python would take the last .pyc for this version, were both written within one second.
    written = os.stat(m.root / project.source).st_mtime
    os.utime(m.root / project.source, (written + 1, written + 1))
    try_live_and(bug, 0)
    return {name: Row(*(run.code for run in found)) for name, found in runs.items()}, runs


# By suffix: the function that the tests call, and one that they do not, with BODY on its own line.
_FUNCTIONS = {
    ".py": "def NAME(n):\n    return BODY\n",
    ".ts": "export function NAME(n: number) {\n  return BODY;\n}\n",
    ".mjs": "export function NAME(n) {\n  return BODY;\n}\n",
    ".js": "exports.NAME = (n) => {\n  return BODY;\n};\n",
    ".go": "func NAME(n int) int {\n\treturn BODY\n}\n",
    ".rs": "pub fn NAME(n: i32) -> i32 {\n    BODY\n}\n",
}


def reaches(m, project, backend):
    """The `reach` of a review whose main line the tests run, and of one whose line they do not."""
    suffix = Path(project.source).suffix
    names = ("Double", "Triple") if suffix == ".go" else ("double", "triple")
    text = "package sums\n" * (suffix == ".go")
    for name, body in zip(names, (FIX, "n * 3")):
        text += "\n" + _FUNCTIONS[suffix].replace("NAME", name).replace("BODY", body)
    # The person's own check needs the build and the database that a workspace is given.
    check = {
        "id": "test",
        "command": project.tests,
        "timeout": 20 if project.needs_a_socket else 300,
    }
    if "services" in project.provisions:
        check["executor"] = "sandbox"
    elif project.provisions:
        check["command"] = f"{project.provisions['prepare']} && {project.tests}"
    become(m, project, START)
    m.settings(checks=[check], **project.provisions)
    m.write({project.source: text})
    found = []
    for body in (FIX, "n * 3"):
        [(number, line)] = [each for each in enumerate(text.split("\n"), 1) if body in each[1]]
        shutil.rmtree(m.root / ".git/review-loop", ignore_errors=True)
        m.reviewer(answer(main_lines=[main_line(project.source, number, line)]))
        env = {"REVIEW_LOOP_WORKSPACE": backend}
        found.append(m.json("review", "--trust", "--depth", "quick", env=env))
    return found
