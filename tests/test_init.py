"""`init` on real projects: what it proposes, what it leaves out, and what a review then says."""

import json

from support import pages

SETTINGS = ".review-loop.json"
WORKFLOW = ".github/workflows/ci.yml"
TEST = """import sys, unittest
sys.path.append("..")
from shared import sums
class Sums(unittest.TestCase):
    def test_it(self):
        self.assertEqual(sums.{}, 2)
"""


def workflow(*commands, **job):
    lines = ["on: [push]", "jobs:", "  test:", *(f"    {key}: {job[key]}" for key in job)]
    return "\n".join([*lines, "    steps:", *(f"      - run: {each}" for each in commands), ""])


def package(**scripts):
    return json.dumps({"scripts": scripts}, indent="\t") + "\n"


def init(m, files):
    m.commit(files)
    shown = m.cli("init").stdout
    return shown, json.loads(m.read(SETTINGS)) if m.has(SETTINGS) else {}


def commands(settings):
    return [check["command"] for check in settings["checks"]]


def results(m):
    return {check["id"]: check["result"] for check in m.json("review")["checks"]}


def test_every_packages_tests_run_for_a_change_to_what_they_share(quick):
    files = {"shared/sums.py": "ONE = TWO = 2\n", "ruff.toml": ""}
    for folder, name in (("api", "ONE"), ("worker", "TWO")):
        files.update({f"{folder}/pyproject.toml": "", f"{folder}/test_a.py": TEST.format(name)})
    shown, _ = init(quick, files)
    assert shown.count("passes today") == 2
    quick.write({"shared/sums.py": "ONE, TWO = 2, 3\n", "api/new.py": ""})
    assert results(quick) == {"api-unittest": "pass", "worker-unittest": "fail"}


def test_the_build_that_ci_runs_comes_before_the_tests_and_is_the_prepare(quick):
    files = {
        "package.json": package(build="mkdir -p dist && cp cli.js dist", test="node dist/cli.js"),
        "cli.js": "",
        ".gitignore": "dist\n",
        WORKFLOW: workflow("npm ci", "npm run build", "npm test", "npm publish"),
    }
    shown, settings = init(quick, files)
    assert commands(settings) == ["npm run build", "npm test"]
    assert settings["prepare"] == "npm run build"
    assert shown.count("passes today") == 2 and not quick.has("dist")
    quick.write({"dist/cli.js": "", "cli.js": "process.exit(1);\n"})
    assert results(quick) == {"npm-build": "pass", "npm-test": "fail"}


def test_a_build_alone_is_a_check(quick):
    quick.stand_in("yarn", "exit 0")
    files = {"package.json": package(build="x"), WORKFLOW: workflow("yarn", "yarn build")}
    _, settings = init(quick, files)
    assert settings == {
        "checks": [{"id": "yarn-build", "command": "yarn build", "level": "static"}]
    }


def test_a_linter_that_ci_does_not_run_is_not_proposed(quick):
    quick.stand_in("cargo", "exit 0")
    crate = {"Cargo.toml": "[package]", "src/lib.rs": "#![allow(clippy::all)]", "clippy.toml": ""}
    _, settings = init(quick, {**crate, WORKFLOW: workflow("cargo test --verbose")})
    assert commands(settings) == ["cargo test --verbose"]


def test_with_biome_a_script_that_writes_is_left_out_and_our_own_file_passes(quick):
    pages.link_packages("biome", quick.root)
    files = {
        # No option is printed, and the files are tidy, so only an experiment shows that it writes.
        "package.json": package(lint="npm --silent --prefix web run lint"),
        "web/package.json": package(lint="biome check --write --unsafe"),
        "web/a.js": "export const a = 1;\n",
        "biome.json": "{}\n",
        ".gitignore": "node_modules\n",
        WORKFLOW: workflow("npm run lint", "npx biome ci ."),
    }
    shown, settings = init(quick, files)
    assert commands(settings) == ["npx biome ci ."]
    assert "Left out: npm run lint (it rewrites the source: web/a.js)" in shown
    assert quick.git("status", "--porcelain") == f"?? {SETTINGS}"
    quick.run("node_modules/.bin/biome", "ci", ".")


def test_a_script_that_would_fix_what_it_finds_is_left_out(quick):
    files = {"package.json": package(lint="true --fix"), WORKFLOW: workflow("npm run lint")}
    shown, settings = init(quick, files)
    assert "it rewrites the source: --fix" in shown and settings == {}


def test_a_failure_is_told_by_what_failed_and_not_by_the_last_line(quick):
    test = TEST.format("ONE") + "import atexit; atexit.register(print, 'Destroying test database')"
    shown, _ = init(quick, {"test_a.py": test, "shared/sums.py": "ONE = 1\n"})
    assert "fails today" in shown and "test_it" in shown and "Destroying" not in shown


def test_the_usual_tests_replace_a_runner_that_only_ci_has(quick):
    files = {"test_a.py": TEST.format("ONE"), "shared/sums.py": "ONE = 2\n"}
    shown, settings = init(quick, {**files, WORKFLOW: workflow("nox -s tests")})
    assert commands(settings) == ["python3 -m unittest"]
    assert "nox -s tests (not installed here" in shown


def test_a_service_is_proposed_once_it_has_answered(quick):
    quick.stand_in("redis-server", 'exec python3 -m http.server --bind 127.0.0.1 "$4"')
    quick.stand_in("initdb", "exit 1")
    quick.stand_in("postgres", "echo no cluster; exit 1")
    services = "{cache: {image: 'redis:7', ports: ['6380:6379']}, db: {image: postgres}}"
    files = {"Makefile": "test:\n\ttrue\n", WORKFLOW: workflow("make test", services=services)}
    shown, settings = init(quick, files)
    assert [service["port"] for service in settings["services"]] == [6380]
    assert "Left out: the service on port 5432" in shown and "postgres" in shown


def test_settings_that_are_there_are_accepted_and_never_rewritten(quick):
    mine = '// mine\n{"checks": [{"id": "own", "command": "true"}]}'
    quick.commit({SETTINGS: mine, "Makefile": "test:\n\ttrue\n"})
    assert "/review-loop:init" in quick.start()
    shown = quick.cli("init").stdout
    assert "own: true" in shown and '"make test"' in shown and quick.read(SETTINGS) == mine
    assert "outside any sandbox" in quick.start()
