"""What each reviewer keeps of the person's own set-up, and the quirks of its program."""

import json
import shlex

import pytest

from support.answers import BUGGY
from support.model import Cut, Fail, Say, bash
from support.reviewers import PIXEL, Claude, Copilot, OldClaude, OpenCode, ask_driver


def authorization(request):
    headers = {name.lower(): value for name, value in request.headers.items()}
    return headers.get("authorization") or headers["x-api-key"]


@pytest.mark.parametrize("scope", [[], ["--staged"]])
def test_a_change_neither_lifts_nor_adds_a_deny_rule_of_its_reviewer(m, scope):
    def denying(name):
        return json.dumps({"permissions": {"deny": [f"Read({name})"]}})

    rig = Claude(m)
    files = {"notes": "HIDDEN", "diary": "HIDDEN", "callers": "IN VIEW", ".gitignore": "*.local.*"}
    m.commit({".claude/settings.json": denying("notes"), **files})
    m.write({".claude/settings.local.json": denying("diary")})
    m.write({".claude/settings.json": denying("callers")})
    m.git("add", "-A")
    rig.script(*map(rig.read, ("notes", "diary", "callers")), rig.answer())
    m.cli("review", "--reviewer", "claude", "--depth", "quick", *scope)
    assert "IN VIEW" in rig.requests[-1].text and "HIDDEN" not in rig.requests[-1].text


@pytest.mark.sweep
@pytest.mark.parametrize("make", [Claude, OldClaude])
def test_claude_keeps_the_persons_login_and_every_deny_rule(m, make):
    rig = make(m)
    del m.env["ANTHROPIC_API_KEY"]
    variables = {"ANTHROPIC_BASE_URL": m.env.pop("ANTHROPIC_BASE_URL"), "VAULT_TOKEN": "vault-key"}
    own = {
        "apiKeyHelper": 'echo "from-$VAULT_TOKEN"',
        "env": {**variables, "PLAIN": 1},
        "permissions": {"deny": ["Read(*.pem)"], "ask": ["Read(./asked)"]},
    }
    rig.write_settings({".claude/settings.json": own})
    projects = {"permissions": {"deny": ["broken((", 7, "Read(/private/**)"]}}
    hidden = ["key.pem", "asked", "private/notes"]
    m.write({".claude/settings.json": json.dumps(projects), **dict.fromkeys(hidden, "HIDDEN")})
    m.stand_in("whoami", "env")
    m.write({m.home / ".bashrc": "export PGPASSWORD=HIDDEN\n"})
    m.env["SHELL"] = "/bin/bash"
    m.env.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="core.abbrev", GIT_CONFIG_VALUE_0="9")
    reads = [rig.read(m.root / name) for name in hidden]
    rig.script(*reads, bash("cat private/notes"), bash("whoami"), bash("git log"), rig.answer())

    assert ask_driver(m, "claude")["failure"] is None

    seen = rig.requests[-1].text
    assert authorization(rig.requests[-1]).endswith("from-vault-key")
    assert "PLAIN=1" in seen and "Author: Test" in seen
    assert "HIDDEN" not in seen and "vault-key" not in seen


def test_a_token_that_claude_code_hides_from_its_shell_gets_a_remedy_that_works(m):
    rig = Claude(m)
    del m.env["ANTHROPIC_API_KEY"]
    token = {"CLAUDE_CODE_OAUTH_TOKEN": "dummy-token"}
    m.write({"shop.py": BUGGY})
    review = bash(f"{shlex.quote(str(m.program))} review --reviewer claude")
    allowed = ("--allowedTools", "Bash")

    m.claude("Review it.", review, flags=allowed, env=token)
    told = " ".join(m.told_claude.split())
    assert 'put it under "env"' in told and "hides CLAUDE_CODE_OAUTH_TOKEN" in told

    rig.write_settings({".claude/settings.json": {"env": token}})
    m.claude("Review it.", review, rig.answer(), flags=allowed)
    assert m.report()["verdict"] == "passed"


@pytest.mark.heavy
def test_copilot_keeps_a_stored_login_and_a_model_that_takes_no_effort(m):
    rig = Copilot(m)
    (m.home / ".copilot/providers.json").unlink()
    del m.env["COPILOT_OFFLINE"]
    m.env.update(COPILOT_DEBUG_GITHUB_API_URL=m.model.url, COPILOT_API_URL=f"{m.model.url}/v1")
    abilities = {"type": "chat", "limits": {}, "supports": {"tool_calls": True, "streaming": True}}
    model = {"id": "claude-haiku-4.5", "name": "Haiku", "capabilities": abilities}
    m.model.pages = {"/copilot_internal/user": {"login": "me"}, "/v1/models": {"data": [model]}}
    settings = {"storeTokenPlaintext": True, "model": model["id"]}
    rig.write_settings({".copilot/settings.json": settings})
    m.run("copilot", "login", "--with-token", stdin="gho_dummy")
    rig.script(Say("The answer."))

    got = ask_driver(m, "copilot")

    assert (got["failure"], got["text"]) == (None, "The answer.")
    [request] = rig.requests
    assert authorization(request) == "Bearer gho_dummy"
    assert request.body["model"] == model["id"] and rig.effort_of(request) is None
    assert [tool["function"]["name"] for tool in request.body["tools"]] == ["view", "grep", "glob"]


@pytest.mark.heavy
def test_copilot_asks_again_without_images_that_the_model_refuses(m):
    rig = Copilot(m)
    m.write({m.top / "page.png": PIXEL})
    refusal = Fail(400, {"message": "image input is not supported"})
    m.model.chat = lambda request: refusal if "image/png" in request.text else Say("The answer.")
    assert ask_driver(m, rig.name, images=[m.top / "page.png"])["text"] == "The answer."


@pytest.mark.heavy
def test_opencode_keeps_a_stored_login_the_last_model_and_what_it_may_not_read(m):
    rig = OpenCode(m)
    rig.config["provider"]["local"]["options"]["headers"] = {"x-team": "{file:team.txt}"}
    config = {"provider": rig.config["provider"], "permission": {"read": {"private/*": "deny"}}}
    recent = [{"providerID": "local", "modelID": "other"}]
    rig.write_settings(
        {
            ".config/opencode/opencode.json": config,
            ".config/opencode/team.txt": "blue",
            ".local/share/opencode/auth.json": {"local": {"type": "api", "key": "stored-key"}},
            ".local/state/opencode/model.json": {"recent": recent},
        }
    )
    m.write({"private/notes": "HIDDEN", ".env": "HIDDEN", m.home / "diary": "HIDDEN"})
    reads = [rig.read(m.root / name) for name in ("private/notes", ".env", "../home/diary")]
    rig.script(*reads, rig.read("shop.py"), Say("The answer."))

    assert ask_driver(m, "opencode")["text"] == "The answer."

    last = rig.requests[-1]
    assert (authorization(last), last.headers["x-team"]) == ("Bearer stored-key", "blue")
    assert last.body["model"] == "other" and "HIDDEN" not in last.text
    assert "def total" in last.news
    assert [tool["function"]["name"] for tool in last.body["tools"]] == ["glob", "grep", "read"]
    assert m.model.fetched == [] and list(m.home.rglob("*.db")) == []


@pytest.mark.heavy
def test_to_opencode_a_provider_without_a_login_does_not_exist(m):
    OpenCode(m)
    failure = ask_driver(m, "opencode", model="elsewhere/big")["failure"]
    assert failure["cause"] == "logged_out" and '"elsewhere"' in failure["detail"]


@pytest.mark.heavy
def test_opencode_waits_out_a_rate_limit_and_is_stopped_when_streams_keep_breaking(m):
    rig = OpenCode(m)
    rate = Fail(429, {"message": "Rate limit reached"}, {"retry-after-ms": "1"})
    rig.script(rate, *[Cut()] * 1000)
    assert ask_driver(m, "opencode")["failure"]["cause"] == "outage"
    assert len(rig.requests) < 1000
