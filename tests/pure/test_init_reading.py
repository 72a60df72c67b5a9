"""What `init` reads from a project's CI and manifests, before it tries anything."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_loop.init import choice, ci, local, preview, services, usual, yaml
from review_loop.init.commands import Proposal, Purpose, kind_of
from review_loop.init.sources import Sources

WORKFLOW = ".github/workflows/ci.yml"
PLAIN = "def test_a(): pass\n"
CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"


@pytest.fixture
def project(tmp_path):
    def with_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return Sources(str(tmp_path), files)

    return with_files


def package(scripts=(), needs="", **keys):
    dependencies = dict.fromkeys(needs.split(), "1")
    return json.dumps({"scripts": dict(scripts), "devDependencies": dependencies, **keys})


def told(proposals):
    return [f"{each.kind} {each.folder}: {each.command}" for each in proposals]


def from_ci(sources):
    return told(choice.distinct(ci.read(sources).proposals))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a:\n- b\n- c: d # e\n  f: 'g # h'\n", {"a": ["b", {"c": "d", "f": "g # h"}]}),
        (
            '"on": [push, "a, b"]\nb: {c: [1], d: e:f}',
            {"on": ["push", "a, b"], "b": {"c": ["1"], "d": "e:f"}},
        ),
        ("a: [\n  b, # c\n  d,\n]\ne:", {"a": ["b", "d"], "e": ""}),
        ("a: |\n  b\n    c: d\n\n  # e\nf: >-\n  g\n  h\n", {"a": "b\n  c: d\n\n# e", "f": "g h"}),
        ("---\na:\n  b\n  c\nd: echo it's # e", {"a": "b c", "d": "echo it's"}),
        ("a: &x\n  b: 1\nc:\n  <<: *x\n  d: 2", {"a": {"b": "1"}, "c": {"b": "1", "d": "2"}}),
    ],
)
def test_yaml_as_ci_files_write_it(text, expected):
    assert yaml.parse(text) == expected


@given(st.text("ab-:[]{},'\"&*!|>#< \n", max_size=40))
def test_any_text_is_read_or_refused(text):
    try:
        assert isinstance(yaml.parse(text), (str, list, dict))
    except ValueError as error:
        assert 1 <= error.args[0] <= text.count("\n") + 1


KINDS = {
    Purpose.TEST: """uv run --extra test pytest -m "not e2e"; python -m coverage run -m pytest
        python manage.py test; ./scripts/test.sh; bash run_tests.sh; tox; node --test dist/
        yarn test:unit; pnpm -r test; pnpm exec vitest run; make lint test; make check
        cargo test --release; cargo nextest run; go test -race ./...; ./mvnw -B verify
        ./gradlew build; bundle exec rspec; bin/rails test; vendor/bin/phpunit""",
    Purpose.LINT: """ruff check src docs; npx tsc --noEmit; npm run test:types; yarn check-types
        cargo clippy --tests -- -D warnings; go vet ./test/...; tox -e lint; npx biome ci .""",
    Purpose.BUILD: "yarn build; npx tsc -b; cargo test --no-run; mvn package -DskipTests",
    Purpose.SETUP: "python manage.py migrate; npx prisma migrate deploy; alembic upgrade head",
    None: """npm ci; npm i -g jest; yarn add jest; uv sync --group test; pip install pytest
        python -m pip install pytest; poetry install --with test; npm run deploy:test; make
        npm run build:docs; mvn test deploy; npm publish; docker build .; rm -rf build
        aws s3 sync build s3://a; test -f a; echo test; npx playwright test; python -m build
        flake8 --exit-zero; ./deploy.sh test; cargo install cargo-nextest; npm run lint:fix""",
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_commands_words_tell_its_kind(kind):
    commands = KINDS[kind].replace("\n", ";").split(";")
    assert [command for command in commands if kind_of(command.split()) is not kind] == []


MONOREPO_CI = """\
name: CI
on:
  pull_request:
env:
  FLAGS: --quiet
jobs:
  python:
    strategy:
      matrix:
        package: [api, worker]
        python: ["3.11", "3.12"]
    defaults:
      run:
        working-directory: ${{ matrix.package }}
    steps:
    - uses: actions/checkout@v4
    - run: |
        pip install -e .
        if [ -f extra.txt ]; then
          pytest extra
        fi
        mypy . || true
        pytest ${{ env.FLAGS }} \\
          --junitxml=${{ runner.temp }}/a.xml 2>&1 | tee log
  web:
    steps:
      - run: (cd web && npm ci && npm run build)
      - run: cd web; TZ=UTC npm test -- --shard=${{ matrix.shard }}/4
      - run: npm run lint
        continue-on-error: true
      - uses: ./.github/actions/lint
  coverage:
    steps:
      - run: npm run test:coverage
        working-directory: ./web
  windows:
    runs-on: windows-latest
    steps:
      - run: make test
"""
MONOREPO = {
    "api/a.py": "",
    "worker/a.py": "",
    "web/a.js": "",
    ".github/actions/lint/action.yml": "runs:\n  steps:\n    - uses: astral-sh/ruff-action@v3\n",
    ".github/workflows/release.yml": "on:\n  push:\n    tags: ['v*']\njobs:\n  a:\n    steps:\n      - run: make build",  # noqa: E501
}


@pytest.mark.parametrize(
    "saved",
    [
        MONOREPO_CI.encode(),
        MONOREPO_CI.replace("\n", "\r\n").encode("utf-8-sig"),
        MONOREPO_CI.replace("\n", "\n\n").replace("\\\n\n", "\\\n").encode("utf-16"),
    ],
    ids=["plain", "windows", "spaced"],
)
def test_a_workflow_gives_what_judges_a_change_once_each(project, saved):
    assert from_ci(project({**MONOREPO, WORKFLOW: saved})) == [
        "build web: npm run build",
        "lint .: ruff check",
        "test api: pytest --quiet",
        "test worker: pytest --quiet",
        "test web: npm test --",
    ]


def test_gitlab_and_circleci(project):
    gitlab = """
.node: {before_script: [cd web, npm ci]}
unit:
  extends: .node
  script:
    - npm test
audit: {script: [npm run lint], allow_failure: true}
java: {script: mvn -B install}
"""
    circle = "jobs:\n  a:\n    steps:\n      - checkout\n      - run: {command: go test ./...}"
    files = {".gitlab-ci.yml": gitlab, ".circleci/config.yml": circle, "web/a.js": ""}
    assert from_ci(project(files)) == [
        "test .: go test ./...",
        "test web: npm test",
        "test .: mvn -B verify",
    ]


def test_a_script_that_drives_docker_is_not_tried(project):
    workflow = "on: push\njobs:\n  a:\n    steps:\n      - run: bash test.sh"
    assert from_ci(project({WORKFLOW: workflow, "test.sh": "docker compose down -v"})) == []


def test_a_workflow_that_is_no_yaml_is_named(project):
    assert ci.read(project({WORKFLOW: "jobs:\n    a: 1\n  b: 2"})).unread == [WORKFLOW]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"README.md": "", "ruff.toml": "", "examples/a/go.mod": "", "tests/a/go.mod": ""}, []),
        ({"tests/unit/test_a.py": PLAIN}, ["python -m pytest"]),
        ({"test_a.py": CASE}, ["python -m unittest"]),
        ({"test_a.py": CASE, "test_b.py": PLAIN}, ["python -m pytest"]),
        ({"tests/__init__.py": "", "tests/test_a.py": CASE}, ["python -m unittest"]),
        ({"tests/test_a.py": CASE}, ["python -m unittest discover -s tests"]),
        ({"manage.py": "", "shop/tests.py": CASE}, ["python manage.py test"]),
        ({"package.json": package({"test": 'echo "Error: no test specified"'})}, []),
        ({"package.json": package({"test": "x", "lint": "y"}), "yarn.lock": ""}, ["yarn run test"]),
        ({"package.json": package({"test": "jest --watch", "test:ci": "x"})}, ["npm run test:ci"]),
        (
            {"package.json": package({"test": "node --test dist", "build": "tsc"})},
            ["npm run build", "npm run test"],
        ),
        (
            {
                "package.json": package({"test": "turbo test"}, workspaces=["*"]),
                "a/package.json": package({"test": "x"}),
            },
            ["npm run test"],
        ),
        ({"Cargo.toml": "", "a/Cargo.toml": ""}, ["cargo test --workspace"]),
        ({"go.mod": "", "a/go.mod": ""}, ["go test ./...", "go test ./..."]),
        ({"pom.xml": "", "a/pom.xml": "", "mvnw": ""}, ["./mvnw -B test"]),
    ],
)
def test_with_no_ci_the_usual_tests_and_no_linter(project, files, expected):
    assert [each.command for each in usual.packages(project(files))] == expected


def test_a_command_takes_the_persons_environment_and_variables(project):
    sources = project({".venv/bin/pytest": "", "api/a.py": "", ".env": "export DB_URL=mine\n"})
    from_a_job = Proposal(Purpose.TEST, "pytest -q", "api", {"DB_URL": "ci", "SHOP_MODE": "test"})
    assert local.adapted(sources, from_a_job)[1:4] == (
        "../.venv/bin/pytest -q",
        "api",
        {"SHOP_MODE": "test"},
    )


def test_services_come_from_ci_and_from_compose(project):
    job = {"services": {"db": {"image": "postgres:16", "ports": ["5433:5432"]}}}
    job["services"]["db"]["env"] = {"POSTGRES_USER": "shop"}
    compose = "services:\n  cache:\n    image: redis:7-alpine\n  web:\n    build: ."
    postgres, redis = services.proposed(project({"compose.yaml": compose}), [job])
    assert (postgres["port"], redis["port"]) == (5433, 6379)
    assert "-U shop" in postgres["command"] and 'CREATE DATABASE "shop"' in postgres["command"]


def test_the_preview_is_of_the_app_and_not_of_a_library_or_the_docs(project):
    assert preview.proposed(project({"package.json": package({"a": "vite build"}, "vite")})) is None
    files = {"pnpm-lock.yaml": ""}
    for folder in ("apps/docs", "apps/web", "examples/app"):
        files[f"{folder}/package.json"] = package({"dev": "vite"}, "vite")
        files[f"{folder}/index.html"] = ""
    assert preview.proposed(project(files)) == {
        "command": "pnpm exec vite --host 127.0.0.1 --port 4517 --strictPort",
        "url": "http://127.0.0.1:4517",
        "pages": ["/"],
        "context": "apps/web",
    }
