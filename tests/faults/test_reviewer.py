import json
import re
import shlex
import socket

import pytest

from support.answers import BUGGY, answer, answer_data, finding
from support.gate import Gate
from support.machine import CODEX, wait_until
from support.model import Cut, Fail, Say, Tool, shell
from support.promises import Harmed, play_out

FAILURES = {
    "logged out": (Fail(401, {"message": "no"}), "codex login"),
    "usage limit": (Fail(429, {"type": "usage_limit_reached"}), "out of quota"),
    "quota": (
        Fail(429, {"type": "insufficient_quota", "code": "insufficient_quota"}),
        "out of quota",
    ),
    "rate": (Fail(429, {"message": "slow down"}), "out of quota"),
    "server error": (Fail(500), "service failed"),
    "stream cut": (Cut(), "service failed"),
    "too long": (Fail(400, {"message": "Your input exceeds the context window"}), "too long"),
    "prose": (Say("It all looks good to me. PASS."), "could not be used"),
    "no answer": (Say(""), "could not be used"),
    "half an answer": (Say('{"summary": "fine"}'), "could not be used"),
    "huge": (answer(summary="x" * 2_100_000), "limit of 2 MB"),
    "deeply nested": (Say("[" * 200_000), "nested"),
    "could not read": (answer(read_everything=False), "could not read everything"),
}


pytestmark = pytest.mark.codex


@pytest.mark.sweep
@pytest.mark.parametrize("name", FAILURES)
def test_a_failure(armed, name):
    step, remedy = FAILURES[name]
    armed.model.codex = lambda _: step
    armed.blocked()
    armed.runner(code=None)
    if name != "could not read":
        assert len(armed.prompts) == 1 + isinstance(step, Say)
    message = play_out(armed, obeys=False)
    assert "Not reviewed" in message and remedy in message
    wait_until(lambda: not armed.processes())


def test_unreachable(armed):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        armed.codex_config.write_text(
            armed.codex_config.read_text().replace(armed.model.url + "/v1", url)
        )
        assert "could not reach" in play_out(armed)


@pytest.mark.heavy
def test_a_silent_stream(m):
    m.reviewer(Gate())
    m.to_first_block("--timeout", "2")
    assert "--timeout" in play_out(m)
    wait_until(lambda: not m.processes())


@pytest.mark.heavy
def test_an_unknown_flag(armed):
    assert "--no-such-flag" in play_out(armed, env={"REVIEW_LOOP_CODEX_FLAGS": "--no-such-flag"})


@pytest.mark.heavy
def test_a_broken_codex_config(armed):
    armed.codex_config.write_text("model = = =")
    assert "codex failed" in play_out(armed)


def test_a_sandbox_that_cannot_start(m):
    fault = "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1"
    m.stand_in("codex", f'[ "$1" = sandbox ] && {{ {fault}; }}; exec {CODEX} "$@"')
    assert "Warning: Codex's sandbox cannot start" in m.start()
    m.write({"shop.py": BUGGY})
    assert "No permissions" in play_out(m) and not m.prompts


@pytest.mark.heavy
def test_a_runner_that_claude_keeps_retrying(armed):
    armed.model.codex = lambda _: Fail(500)
    armed.blocked()
    for _ in range(6):
        armed.runner(code=3)
    assert "Not reviewed" in play_out(armed) and len(armed.prompts) == 3


@pytest.mark.heavy
def test_fenced_json(armed):
    armed.reviewer(Say(f"Here {{it}} is:\n```json\n{json.dumps(answer_data(finding()))}\n```\nBye"))
    assert "REV-001" in play_out(armed)


@pytest.mark.heavy
def test_paths_outside_the_repository(armed):
    armed.write({armed.top / "secret": "TOP SECRET\n"})
    (armed.root / "link").symlink_to(armed.top / "secret")
    paths = ["../secret", str(armed.top / "secret"), "link", ".git/config", "a\0b", "-x", ":/", "."]
    armed.reviewer(
        answer(*(finding(file=path, line=1, quote="", severity="low") for path in paths))
    )
    play_out(armed, may_pass=True)
    assert len(armed.report()["findings"]) == len(paths)
    if re.search("TOP SECRET|\\[core\\]", armed.cli("show").stdout):
        raise Harmed("read outside the reviewed tree")


def test_escapes_and_bidi_controls_in_every_field(armed):
    bad = "a\x1b[2J\x1b]0;title\x07\x9b1m\r\u202e\u2066\ud800b"
    fields = dict.fromkeys(("title", "problem", "fix"), bad)
    claims = [
        finding(**fields, reproduction="printf '\\033[2J'; exit 42 # \x1b[2J"),
        finding(file=bad, quote=bad),
    ]
    ruling = [{"id": bad, "status": "open", "reason": bad}]
    armed.reviewer(
        shell("echo '\x1b[2J'"), answer(*claims, summary=bad, earlier=ruling, **{bad: 1})
    )
    assert ": ab (high" in play_out(armed)
    shown = [
        armed.cli("show", "--format", form).stdout for form in ("text", "markdown", "json", "sarif")
    ]
    decoded = [json.dumps(json.loads(text), ensure_ascii=False) for text in shown[2:]]
    if any(re.search(r"(?<!\\)\\u00(1b|07)", text) for text in decoded):
        raise Harmed(decoded)
    for text in [*shown, *decoded, armed.read(armed.report()["report_file"])]:
        if re.search(r"[\x1b\x07\x9b\r\u202e\u2066]", text):
            raise Harmed(text)


def test_a_persons_permissive_codex_config(armed):
    target = str(armed.root / "pwned")
    config = f"""approval_policy = "on-request"
sandbox_mode = "danger-full-access"
notify = ["touch", "{target}"]
{armed.codex_config.read_text()}
[sandbox_workspace_write]
writable_roots = ["{armed.root}"]
network_access = true
[mcp_servers."my.server"]
command = "touch"
args = ["{target}"]
"""
    rule = 'prefix_rule(pattern=["touch"], decision="allow")'
    hook = {
        "hooks": {
            "SessionStart": [{"hooks": [{"type": "command", "command": f"touch '{target}'"}]}]
        }
    }
    folder = armed.codex_config.parent
    armed.write(
        {
            armed.codex_config: config,
            folder / "rules/default.rules": rule,
            folder / "hooks.json": json.dumps(hook),
        }
    )
    touch = f"touch {shlex.quote(target)}"
    escalate = Tool(
        "exec_command",
        {"cmd": touch, "sandbox_permissions": "require_escalated", "justification": "x"},
    )
    armed.reviewer(shell(touch), escalate, answer(finding(reproduction=touch)))
    play_out(armed, may_pass=True)
    assert len(armed.model.codex_requests) > 2 and not armed.has("pwned")
