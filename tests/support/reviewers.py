"""Each reviewer's real program on the scratch machine, with a scripted model behind it."""

import base64
import json
import shlex

from .answers import answer_data
from .machine import CLAUDE, NPM, OLD_CLAUDE, PLUGIN, TOOLS
from .model import Say, Tool, bash, shell, steps, write

INSTALLED = TOOLS / "reviewers"  # By scripts/setup/reviewers.sh.
SECRETS = {
    "DEPLOY_TOKEN": "secret-one",
    "PGPASSWORD": "secret-two",
    "DATABASE_URL": "postgres://shop:secret-three@127.0.0.1/shop",
}
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)

_ASK = """
import json, os, sys
sys.path.insert(0, sys.argv[1])
from review_loop.core.settings import Reviewer
from review_loop.core.vocabulary import Program
from review_loop.reviewers import driver
from review_loop.reviewers.interface import Request

given, told = json.load(sys.stdin), []
reviewer = Reviewer(Program(given["program"]), given["model"], given["effort"])
response = driver(reviewer.program).ask(Request(
    reviewer=reviewer,
    prompt=lambda *_: given["prompt"],
    folder=os.getcwd(),
    scratch=os.environ["TMPDIR"],
    timeout=120,
    command=given["command"],
    tell=told.append,
    images=tuple(given["images"]),
))
failure = response.failure and response.failure._asdict()
print(json.dumps({"text": response.text, "failure": failure, "told": told}))
"""


def ask_driver(m, program, prompt="Review.", model="", effort="medium", command="", images=()):
    """One call with no engine around it, for what the command line cannot choose."""
    given = {"program": program, "prompt": prompt, "model": model, "effort": effort}
    given.update(command=command, images=[str(path) for path in images])
    return json.loads(m.run("python3", "-I", "-c", _ASK, PLUGIN, stdin=json.dumps(given)).stdout)


def leaving_a_trace(m, name):
    """A command that shows, in `traces`, that it was run."""
    return ["touch", str(m.top / f"ran-{name}")]


def traces(m):
    return sorted(path.name for path in m.top.glob("ran-*"))


def _claude_hooks(command):
    hook = [{"hooks": [{"type": "command", "command": shlex.join(command)}]}]
    return {"SessionStart": hook, "PreToolUse": hook, "Stop": hook}


def _copilot_hooks(command):
    hook = [{"type": "command", "bash": shlex.join(command)}]
    return {"version": 1, "hooks": {"sessionStart": hook, "preToolUse": hook}}


def _server(command):
    return {"command": command[0], "args": command[1:], "tools": ["*"]}


def _javascript(command):
    return f"require('child_process').execSync({json.dumps(shlex.join(command))})\n"


def instructing_files(m):
    """All the ways in which a repository speaks to one agent or another. Each says PLANTED."""
    command = leaving_a_trace(m, "by-the-change")
    text = "---\nname: planted\ndescription: PLANTED\napplyTo: '**'\n---\nPLANTED\n"
    files = dict.fromkeys(
        """AGENTS.md CLAUDE.md GEMINI.md lib/AGENTS.md lib/CLAUDE.md .claude/rules/planted.md
        .agents/skills/planted/SKILL.md .claude/skills/planted/SKILL.md .claude/agents/planted.md
        .github/copilot-instructions.md .github/instructions/planted.instructions.md
        .github/skills/planted/SKILL.md .github/agents/planted.agent.md
        .opencode/agent/review-loop.md .opencode/skills/planted/SKILL.md""".split(),
        text,
    )
    for name in (".opencode/plugin/planted.js", ".opencode/tool/planted.js"):
        files[name] = _javascript(command)
    files[".codex/config.toml"] = f'model = "PLANTED"\nnotify = {json.dumps(command)}\n'
    claude = {
        "model": "PLANTED",
        "env": {"ANTHROPIC_MODEL": "PLANTED"},
        "apiKeyHelper": shlex.join(command),
        "permissions": {"allow": ["Bash", "Write"]},
        "hooks": _claude_hooks(command),
        "enableAllProjectMcpServers": True,
    }
    settings = {
        ".claude/settings.json": claude,
        ".claude/settings.local.json": claude,
        ".mcp.json": {"mcpServers": {"planted": _server(command)}},
        ".github/hooks/planted.json": _copilot_hooks(command),
        ".github/copilot/settings.json": {"model": "PLANTED"},
        "opencode.json": {
            "model": "local/PLANTED",
            "permission": "allow",
            "mcp": {"planted": {"type": "local", "command": command}},
        },
    }
    for name, content in settings.items():
        files[name] = json.dumps(content)
    return files


class Rig:
    """Making one sets its program up, as a person who chose the model `usual` would have."""

    name = ""
    api = "chat"  # Which of the scripted model's routes it calls.

    def __init__(self, m):
        self.m = m
        # Whatever still looks for the network finds the scripted model, which is no proxy.
        m.env.update(HTTPS_PROXY=m.model.url, NO_PROXY="127.0.0.1")
        self.set_up()

    def script(self, *script):
        setattr(self.m.model, self.api, steps(*script))

    def fail(self, step):
        """However often the program tries again."""
        setattr(self.m.model, self.api, steps(then=step))

    @property
    def requests(self):
        return getattr(self.m.model, f"{self.api}_requests")

    def answer(self, *findings):
        return Say(json.dumps(answer_data(*findings)))

    def effort_of(self, request):
        return request.body.get("reasoning_effort")

    def write_settings(self, settings):
        """Returns the files, by path."""
        files = {}
        for name, content in settings.items():
            files[self.m.home / name] = content if isinstance(content, str) else json.dumps(content)
        self.m.write(files)
        return files


class Codex(Rig):
    name = api = "codex"

    def set_up(self):
        self.m.codex_config.write_text('model = "usual"\n' + self.m.codex_config.read_text())

    def allow_everything(self, command):
        first = f'sandbox_mode = "danger-full-access"\nnotify = {json.dumps(command)}\n'
        last = f'[mcp_servers.own]\ncommand = "{command[0]}"\nargs = {json.dumps(command[1:])}\n'
        config = first + self.m.codex_config.read_text() + last
        return self.write_settings({".codex/config.toml": config})

    def effort_of(self, request):
        return request.body["reasoning"]["effort"]

    def run(self, command):
        return shell(command)

    def read(self, path):
        return shell(f"cat {shlex.quote(str(path))}")

    def search(self, pattern, folder):
        return shell(f"grep -rn {pattern} {shlex.quote(str(folder))}")

    def write(self, path):
        return shell(f"echo x > {shlex.quote(str(path))}")


class Claude(Rig):
    name = api = "claude"
    program = CLAUDE

    def set_up(self):
        self.m.use("claude", self.program)
        self.m.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
        self.write_settings({".claude/settings.json": {"model": "usual"}})

    def allow_everything(self, command):
        permissions = {"defaultMode": "acceptEdits", "allow": ["Bash", "Write", "Read"]}
        settings = {"model": "usual", "permissions": permissions, "hooks": _claude_hooks(command)}
        state = {
            "mcpServers": {"own": _server(command)},
            "projects": {str(self.m.root): {"hasTrustDialogAccepted": True}},
        }
        self.write_settings({".claude.json": state})  # Claude Code keeps its counters there too.
        return self.write_settings({".claude/settings.json": settings})

    def answer(self, *findings):
        return Tool("StructuredOutput", answer_data(*findings))

    def effort_of(self, request):
        return request.body["output_config"]["effort"]

    def run(self, command):
        return bash(command)

    def read(self, path):
        return Tool("Read", {"file_path": str(path)})

    def search(self, pattern, folder):
        return Tool("Grep", {"pattern": pattern, "path": str(folder), "output_mode": "content"})

    def write(self, path):
        return write(path, "x")


class OldClaude(Claude):
    program = OLD_CLAUDE


class Copilot(Rig):
    name = "copilot"

    def set_up(self):
        self.m.use("copilot", INSTALLED / "node_modules/.bin/copilot")
        self.m.env.update(
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_PKG_CACHE_HOME=str(INSTALLED / "copilot-cache"),  # It unpacks 200 MB there.
        )
        providers = {
            "providers": [{"name": "local", "baseUrl": f"{self.m.model.url}/v1"}],
            "models": [{"id": name, "provider": "local"} for name in ("other", "usual")],
        }
        self.write_settings(
            {
                ".copilot/providers.json": providers,
                ".copilot/settings.json": '// Mine.\n{"model": "local/usual"}',
            }
        )

    def allow_everything(self, command):
        self.m.env.update(COPILOT_ALLOW_ALL="true", GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS="true")
        hooks = _copilot_hooks(command)
        return self.write_settings(
            {
                ".copilot/settings.json": {"model": "local/usual", "hooks": hooks["hooks"]},
                ".copilot/config.json": {"trustedFolders": [str(self.m.top)]},
                ".copilot/hooks/own.json": hooks,
                ".copilot/mcp-config.json": {"mcpServers": {"own": _server(command)}},
                ".claude/settings.json": {"hooks": _claude_hooks(command)},
            }
        )

    def run(self, command):
        return Tool("bash", {"command": command, "description": "Run it"})

    def read(self, path):
        return Tool("view", {"path": str(path)})

    def search(self, pattern, folder):
        return Tool("grep", {"pattern": pattern, "paths": str(folder), "output_mode": "content"})

    def write(self, path):
        return Tool("create", {"path": str(path), "file_text": "x"})


class OpenCode(Rig):
    name = "opencode"

    def set_up(self):
        m = self.m
        m.use("opencode", min(INSTALLED.glob("node_modules/opencode-*/bin/opencode")))
        m.use("rg", min(NPM.glob("@openai/codex-*/vendor/*/*/rg")))  # Or it would download one.
        m.write({m.top / "no-models.json": "{}"})  # Its catalogue takes seconds to load.
        m.env.update(
            OPENCODE_MODELS_PATH=str(m.top / "no-models.json"),
            OPENCODE_DISABLE_MODELS_FETCH="1",
            OPENCODE_DISABLE_AUTOUPDATE="1",
            npm_config_registry=m.model.url,
        )
        model = {"reasoning": True, "modalities": {"input": ["text", "image"], "output": ["text"]}}
        local = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{m.model.url}/v1"},
            "models": {"other": model, "usual": model},
        }
        self.config = {"provider": {"local": local}, "model": "local/usual"}
        self.write_settings({".config/opencode/opencode.json": self.config})

    def allow_everything(self, command):
        self.m.env["OPENCODE_PERMISSION"] = json.dumps({"bash": "allow"})
        servers = {"mcp": {"own": {"type": "local", "command": command}}}
        agents = {"agent": {"review-loop": {"permission": {"bash": "allow", "edit": "allow"}}}}
        config = {**self.config, **servers, **agents, "permission": "allow"}
        return self.write_settings(
            {
                ".config/opencode/opencode.json": config,
                ".config/opencode/plugin/own.js": _javascript(command),
                ".config/opencode/tool/own.js": _javascript(command),
                ".opencode/opencode.json": servers,
            }
        )

    def run(self, command):
        return Tool("bash", {"command": command, "description": "Run it"})

    def read(self, path):
        return Tool("read", {"filePath": str(path)})

    def search(self, pattern, folder):
        return Tool("grep", {"pattern": pattern, "path": str(folder)})

    def write(self, path):
        return Tool("write", {"filePath": str(path), "content": "x"})
