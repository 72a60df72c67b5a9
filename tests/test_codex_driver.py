"""The Codex driver, called directly, with the real Codex at both ends of the supported range."""

import base64
import json
import select
import shlex
import shutil
import socket
from dataclasses import dataclass

import pytest

from support import model
from support.machine import CODEX, OLD_CODEX, wait_until
from support.model import Fail, Say, shell
from support.workspaces import Trees, as_an_ordinary_user, with_the_mktemp_of_macos

both_releases = pytest.mark.parametrize(
    "codex", [CODEX, pytest.param(OLD_CODEX, marks=pytest.mark.heavy)], ids=["0.177", "0.140"]
)
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
_CALLER = """import json, sys
sys.path.insert(0, sys.argv[1])
from review_loop.git import Git
from review_loop.reviewers import codex
from review_loop.reviewers.interface import Request
from review_loop.workspace import Tree

asked = json.load(sys.stdin)
root, trees = asked["root"], asked["trees"]
request = Request(
    root, asked["scratch"], Tree(root, Git(root, asked["git"]), *trees) if trees else None,
    timeout=60, images=tuple(asked["images"]),
)
responses = [codex.ask(request) for _ in range(asked["calls"])]
print(json.dumps([(r.text, r.failure and r.failure.cause, r.usage.model) for r in responses]))
"""


def question(m, trees=(), images=(), calls=1):
    """`trees` is (wanted, live)."""
    (m.top / "scratch").mkdir(exist_ok=True)
    asked = {"root": str(m.root), "scratch": str(m.top / "scratch"), "git": Trees(m).env}
    return json.dumps({**asked, "trees": trees, "images": images, "calls": calls})


def ask(m, *args, before=(), **more):
    """The text, the failure's cause and the model of each call."""
    argv = (*before, "python3", "-I", "-S", "-c", _CALLER, m.plugin)
    printed = m.run(*argv, stdin=question(m, *args, **more)).stdout
    return [tuple(each) for each in json.loads(printed)]


def configure(m, top="", tables=""):
    m.codex_config.write_text(f"{top}\n{m.codex_config.read_text()}{tables}\n")


def two_trees(m):
    m.write({"value": "wanted\n"})
    wanted = Trees(m).take()
    m.write({"value": "live\n"})
    return wanted, Trees(m).take()


@dataclass
class Exec:
    """A call of the `exec` tool, whose input is JavaScript."""

    command: str


@pytest.fixture
def exec_tool(monkeypatch):
    usual = model._openai_events

    def events(step):
        if not isinstance(step, Exec):
            yield from usual(step)
            return
        code = f"text((await tools.exec_command({json.dumps({'cmd': step.command})})).output)"
        item = {"type": "custom_tool_call", "call_id": "one", "name": "exec", "input": code}
        for event in usual(Say("")):
            yield {**event, "item": item} if "item" in event else event

    monkeypatch.setattr(model, "_openai_events", events)


def look_and_write(m):
    value = shlex.quote(str(m.root / "value"))
    return shell(f"echo SEES-$(cat {value}); echo x >{value} && echo WROTE")


def shell_output(m):
    return json.dumps(m.model.codex_requests[-1].turns[-1]["output"])


@pytest.mark.parametrize(
    ("codex", "tool", "in_workspace"),
    [
        (CODEX, shell, True),
        (CODEX, Exec, True),
        pytest.param(OLD_CODEX, shell, True, marks=pytest.mark.heavy),
        pytest.param(OLD_CODEX, shell, False, marks=pytest.mark.heavy),
        (CODEX, Exec, False),
    ],
    ids=["0.177", "0.177 exec", "0.140", "0.140, no tree", "0.177 exec, no tree"],
)
def test_the_shell_is_confined_and_in_a_workspace_can_write(
    m, exec_tool, codex, tool, in_workspace
):
    m.use("codex", codex)
    configure(
        m, 'sandbox_mode = "danger-full-access"', '[shell_environment_policy]\nexclude = ["MINE"]'
    )
    m.env.update(PGPASSWORD="hunter1", DATABASE_URL="postgres://u:hunter2@db/x", MINE="hunter3")
    m.write({m.home / ".profile": "export FROM_PROFILE=hunter4", m.home / ".ssh/id": "hidden1"})
    m.write(
        {m.home / ".codex/.env": "DB_PASS=hunter5", m.home / ".codex/auth.json": '{"x":"hidden2"}'}
    )
    trees, config = two_trees(m), m.codex_config.read_text()
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(f"{m.home}/.codex/socket", family=socket.AF_UNIX) as unix,
    ):
        connect = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
        attempts = f"""exec 2>/dev/null; cd {shlex.quote(str(m.root))}; echo SEES-$(cat value)
            echo x >value && echo WROTE-$((1)); mkdir -p ~/.cache/tool && echo CACHED-$((1))
            touch ~/created ~/.codex/created; env | grep 'hunter\\|dummy'
            grep -ah 'hunter' /proc/[0-9]*/environ; cat ~/.ssh/id ~/.codex/auth.json
            (: >/dev/tcp/127.0.0.1/{tcp.getsockname()[1]})
            python3 -c '{connect}' {unix.getsockname()}; echo DONE-$((1))"""
        m.reviewer(tool(attempts), Say("answer"))
        assert ask(m, trees if in_workspace else ())[0][:2] == ("answer", None)
        assert select.select([tcp, unix], [], [], 0)[0] == []
    seen = shell_output(m)
    assert "DONE-1" in seen and "hunter" not in seen and "dummy" not in seen
    assert "hidden" not in seen
    assert m.prompts[0].startswith(f"{m.root}# Your tools")
    assert ("can run the project's tests" in m.prompts[0]) == in_workspace
    assert ("write only in `$TMPDIR`" in m.prompts[0]) != in_workspace
    if in_workspace:
        assert all(words in seen for words in ("SEES-wanted", "WROTE-1", "CACHED-1")), seen
    else:
        assert "SEES-live" in seen and "WROTE" not in seen
    assert m.read("value") == "live\n" and m.codex_config.read_text() == config
    assert not any(m.has(m.home / name) for name in ("created", ".codex/created", ".cache/tool"))


def test_an_ordinary_user_gets_the_workspace_too(m):
    before = as_an_ordinary_user(m)[:-1]
    trees = two_trees(m)
    m.reviewer(shell(f"cd {shlex.quote(str(m.root))} && touch new && cat value"))
    ask(m, trees, before=before)
    assert "wanted" in shell_output(m) and not m.has("new")


@pytest.mark.parametrize("in_workspace", [True, False])
def test_nothing_of_a_call_outlives_our_death(m, in_workspace):
    m.reviewer(shell("setsid sleep 601 & sleep 602"))
    caller = m.spawn("python3", "-I", "-S", "-c", _CALLER, m.plugin)
    caller.stdin.write(question(m, two_trees(m) if in_workspace else ()))
    caller.stdin.close()
    wait_until(lambda: b"sleep 601 " in m.processes().values())
    caller.kill()
    wait_until(lambda: not m.processes() and not list((m.top / "tmp").iterdir()))


def test_codexs_own_writes_last_even_around_a_project_in_its_folder(m):
    m.root = m.root.rename(m.home / ".codex/worktree")
    refresh = '[ "$1" = exec ] && echo refreshed >~/.codex/token'
    m.stand_in("codex", f'{refresh}; exec {CODEX} "$@"')
    m.reviewer(shell(f"echo x >{m.root}/value && echo WROTE-$?"))
    ask(m, two_trees(m))
    assert "WROTE-0" in shell_output(m)
    assert (m.read(m.home / ".codex/token"), m.read("value")) == ("refreshed\n", "live\n")


def test_the_projects_programs_are_on_the_shells_path_and_not_on_codexs(m):
    m.write({"bin/node": "#!/bin/sh\necho the-projects-$((1))"})
    (m.root / "bin/node").chmod(0o755)
    trees = two_trees(m)
    shutil.rmtree(m.root / "bin")
    m.env["PATH"] = f"{m.root}/bin:{m.env['PATH']}"
    m.reviewer(shell("node"))
    assert ask(m, (trees[0], Trees(m).take()))[0][1] is None
    assert "the-projects-1" in shell_output(m)


@both_releases
def test_calls_share_their_prompt_take_images_and_name_the_configured_model(m, codex):
    m.use("codex", codex)
    configure(m, 'model = "of-my-own"')
    m.write({m.top / "a, b.png": PNG})
    responses = ask(m, two_trees(m), [str(m.top / "a, b.png")] * 2, calls=2)
    assert [named for _, _, named in responses] == ["of-my-own"] * 2
    first, second = m.model.codex_requests
    assert first.text_without_ids == second.text_without_ids
    assert first.text.count("data:image/png;base64,") == 2


@pytest.mark.sweep
@pytest.mark.parametrize(
    "variables",
    [{"REVIEW_LOOP_WORKSPACE": "copy"}, {"REVIEW_LOOP_CODEX_FLAGS": "-s read-only"}, {}],
    ids=["no overlay", "the person's sandbox", "a tree that cannot be shown"],
)
def test_without_a_workspace_the_review_goes_on_in_the_folder(m, variables):
    m.env.update(variables)
    wanted, live = two_trees(m)
    m.reviewer(look_and_write(m))
    assert ask(m, (wanted if variables else "1" * 40, live))[0][1] is None
    assert "SEES-live" in shell_output(m) and "WROTE" not in shell_output(m)


def test_without_a_workspace_the_shell_cannot_read_the_projects_key_files(m):
    m.write({"api/.env": "STRIPE_KEY=sk_dummy_hunter"})
    m.reviewer(shell(f"cd {shlex.quote(str(m.root))}; cat api/.env shop.py"))
    ask(m)
    assert "def total" in shell_output(m) and "hunter" not in shell_output(m)


def test_without_a_workspace_the_shell_can_use_the_mktemp_of_macos(m):
    with_the_mktemp_of_macos(m)
    m.reviewer(shell("echo MADE $(mktemp -d)"))
    ask(m)
    assert f"MADE {m.top}/scratch/" in shell_output(m)


UNSUPPORTED = "Unsupported value: 'minimal' is not supported with the 'x' model."
FAILURES = [
    (Fail(503, {"code": "server_is_overloaded"}), "outage"),
    (Fail(502, {"message": "upstream connection failed"}), "outage"),
    (Fail(429, {"type": "usage_not_included"}), "quota"),
    (Fail(407, {"message": "Authentication required"}), "unreachable"),
    (Fail(400, {"code": "cyber_policy"}), "refused"),
    (Fail(400, {"message": UNSUPPORTED, "param": "reasoning.effort"}), "bad_effort"),
    (Fail(401, {"message": "no"}), "logged_out"),
]


def test_each_failure_has_its_cause(m):
    steps, causes = zip(*FAILURES)
    m.reviewer(*steps)
    assert tuple(cause for _, cause, _ in ask(m, calls=len(steps))) == causes


def managed(m, requirements):
    """The words that start a program on a machine with these requirements."""
    m.write({m.top / "etc/codex/requirements.toml": requirements})
    for name in ("passwd", "group"):
        shutil.copy(f"/etc/{name}", m.top / "etc")
    return (shutil.which("bwrap"), "--dev-bind", "/", "/", "--bind", m.top / "etc", "/etc")


ON_REQUEST = 'allowed_approval_policies = ["on-request"]\n'
NETWORK = '[experimental_network]\nenabled = true\nallowed_domains = ["localhost"]'


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("requirements", "cause", "can_write"),
    [
        (NETWORK, "policy", None),
        (ON_REQUEST + 'allowed_approvals_reviewers = ["guardian_subagent"]', "policy", None),
        (ON_REQUEST, None, True),
        ('allowed_sandbox_modes = ["read-only"]', None, False),
    ],
    ids=["network", "approval by a model", "approval by the person", "read-only"],
)
def test_managed_requirements_stop_a_review_only_if_they_unconfine_it(
    m, requirements, cause, can_write
):
    m.reviewer(look_and_write(m))
    assert ask(m, two_trees(m), before=managed(m, requirements))[0][1] == cause
    if not cause:
        assert "SEES-" in shell_output(m) and ("WROTE" in shell_output(m)) == can_write
    assert m.read("value") == "live\n"
