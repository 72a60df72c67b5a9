"""A machine in miniature: a scratch HOME, a project, the pinned hosts, a scripted model."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .answers import BUGGY, START, answer, lens_of
from .model import ScriptedModel, steps

CHECKOUT = Path(__file__).resolve().parents[2]
PLUGIN = CHECKOUT / "plugins/review-loop"
TOOLS = CHECKOUT / ".tools"
NPM = TOOLS / "npm/node_modules"
CLAUDE = NPM / "@anthropic-ai/claude-code/bin/claude.exe"
OLD_CLAUDE = NPM / "claude-code-old/bin/claude.exe"
CODEX = NPM / "@openai/codex/bin/codex.js"
OLD_CODEX = NPM / "codex-old/bin/codex.js"
OLDEST_PYTHON = TOOLS / "bin/python3.9"

STATE = ".claude/review-loop.local.md"
RUNNER = "bash .claude/review-loop-run-codex.sh"
SESSION = "session-one"
_CHOSEN = ("python3", "node", "git", "jq", "gh")

_CODEX_CONFIG = """model_provider = "scripted"
check_for_update_on_startup = false
chatgpt_base_url = "{url}"
[analytics]
enabled = false
[features]
plugins = false
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


def _system_programs():
    """The system's programs, less those that a test chooses and any agent of its own."""
    folder = TOOLS / "system"
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=TOOLS))
        found = {p.name: p for at in ("/bin", "/usr/bin") for p in Path(at).iterdir()}
        for name in set(found) - {
            *_CHOSEN,
            "claude",
            "codex",
            "copilot",
            "opencode",
            "review-loop",
        }:
            (draft / name).symlink_to(found[name])
        try:
            draft.rename(folder)
        except OSError:  # Another test process was first.
            shutil.rmtree(draft)
    return folder


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


class Machine:
    plugin = PLUGIN
    hub = None  # The stand-in for GitHub, once a test has made one.

    def __init__(self, python=sys.executable, project="my project"):
        # Codex objects to a HOME under the system's temporary folder.
        self.top = Path(tempfile.mkdtemp(prefix="review-loop-test-", dir="/var/tmp")).resolve()
        self.home, self.bin, self.root = self.top / "home", self.top / "bin", self.top / project
        self.model, self.started = ScriptedModel(), []
        for folder in (self.home / ".codex", self.bin, self.root, self.top / "tmp"):
            folder.mkdir(parents=True)
        programs = {name: shutil.which(name) for name in _CHOSEN}
        for name, path in {**programs, "python3": python, "claude": CLAUDE, "codex": CODEX}.items():
            if path:
                self.use(name, path)
        self.codex_config = self.home / ".codex/config.toml"
        self.codex_config.write_text(_CODEX_CONFIG.format(url=self.model.url))
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        )
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{_system_programs()}",
            "TMPDIR": str(self.top / "tmp"),
            "LANG": "C.UTF-8",
            "OPENAI_API_KEY": "dummy-openai-key",
            "ANTHROPIC_API_KEY": "dummy-anthropic-key",
            "ANTHROPIC_BASE_URL": self.model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DO_NOT_TRACK": "1",
        }
        self.reviewer()
        self.git("init", "-q")
        self.commit({"shop.py": START})

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
        self.model.close()
        shutil.rmtree(self.top, ignore_errors=True)

    # Programs

    def use(self, name, path):
        """Put a program on the PATH, or with None take it off. A missing one fails the test."""
        (self.bin / name).unlink(missing_ok=True)
        if path:
            (self.bin / name).symlink_to(Path(path).resolve(strict=True))

    def stand_in(self, name, script):
        self.use(name, None)
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def how(self, argv, cwd, env):
        folder = self.root / (cwd or "")
        return {
            "args": [str(word) for word in argv],
            "cwd": folder,
            "env": {**self.env, "PWD": str(folder), **(env or {})},
            "encoding": "utf-8",
            "errors": "surrogateescape",
        }

    def run(self, *argv, stdin="", cwd=None, env=None, code=0, **more):
        how = self.how(argv, cwd, env)
        done = subprocess.run(**how, input=stdin, capture_output=True, timeout=180, **more)
        return self.checked(done, code)

    @staticmethod
    def checked(done, code):
        assert code in (None, done.returncode), (
            f"{done.returncode}: {done.stdout[-3000:]}{done.stderr}"
        )
        return done

    def spawn(self, *argv, cwd=None, env=None, **more):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.started.append(subprocess.Popen(**self.how(argv, cwd, env), **{**pipes, **more}))
        return self.started[-1]

    def processes(self):
        """The live processes that have this machine's HOME, by id. Needs a /proc."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if f"HOME={self.home}\0".encode() in (entry / "environ").read_bytes():
                    found[int(entry.name)] = (entry / "cmdline").read_bytes().replace(b"\0", b" ")
            except OSError:
                continue
        return found

    # The project

    def git(self, *args, **how):
        return self.run("git", *args, **how).stdout.strip()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else os.fsencode(content))

    def read(self, name):
        return os.fsdecode((self.root / name).read_bytes())

    def has(self, name):
        return os.path.lexists(self.root / name)

    def commit(self, files, message="work"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def settings(self, **settings):
        self.commit({".review-loop.json": json.dumps(settings)})

    def own_settings(self, **settings):
        self.write({self.home / ".config/review-loop/settings.json": json.dumps(settings)})

    # The product

    @property
    def program(self):
        return self.plugin / "bin/review-loop"

    def product(self, script, words, **how):
        """Runs one of our shell scripts, which gives these words to the Python package."""
        return self.run(*script, **how)

    def cli(self, *args, **how):
        return self.product([self.program, *args], args, **how)

    def refused(self, *args, **how):
        return self.cli(*args, code=2, **how).stderr

    def json(self, *args, **how):
        return json.loads(self.cli(*args, "--format", "json", **{"code": None, **how}).stdout)

    def report(self):
        return self.json("show")

    def start(self, *options, task="Add a mean.", **how):
        return self.cli("start", "--session", SESSION, *options, *[task] * bool(task), **how).stdout

    def resume(self, *options, **how):
        return self.start("--continue", *options, task="", **how)

    def hook_input(self, message="Done.", cwd=None, **fields):
        usual = {"session_id": SESSION, "cwd": str(self.root / (cwd or "")), "background_tasks": []}
        return json.dumps({**usual, "last_assistant_message": message, **fields})

    def transcript(self, said):
        """The path of a transcript in which the person has said this since the loop began."""
        entry = {"type": "user", "timestamp": "2999-01-01T00:00:00Z", "message": {"content": said}}
        self.write({self.top / "transcript": json.dumps(entry) + "\n"})
        return str(self.top / "transcript")

    def hook_env(self):
        return {"CLAUDE_PROJECT_DIR": str(self.root), "CLAUDE_CODE_SESSION_ID": SESSION}

    def stop(self, message="Done.", cwd=None, env=None, **fields):
        given, env = self.hook_input(message, cwd, **fields), {**self.hook_env(), **(env or {})}
        script = [self.plugin / "hooks/stop-hook.sh"]
        done = self.product(script, ["hook", "stop"], stdin=given, cwd=cwd, env=env)
        return json.loads(done.stdout)

    def hook(self, name, cwd=None, **fields):
        given = self.hook_input(cwd=cwd, **fields)
        script = [self.plugin / "hooks/hook.sh", name]
        done = self.product(script, ["hook", name], stdin=given, cwd=cwd, env=self.hook_env())
        return json.loads(done.stdout)

    def blocked(self, *args, **how):
        reply = self.stop(*args, **how)
        assert reply["decision"] == "block", reply
        return reply["reason"]

    def let_go(self, *args, **how):
        reply = self.stop(*args, **how)
        assert reply["decision"] == "approve", reply
        return reply.get("systemMessage", "")

    def runner(self, **how):
        return self.product(RUNNER.split(), ["run"], **how).stdout

    def round(self, message="Done.", **how):
        """Claude stops, is blocked, and runs the runner."""
        self.blocked(message)
        return self.runner(**how)

    def to_first_block(self, *options, **how):
        self.start(*options, **how)
        self.write({"shop.py": BUGGY})
        return self.blocked()

    def first_round(self, *options, **how):
        self.to_first_block(*options, **how)
        return self.runner(code=None)

    # The scripted reviewer

    def reviewer(self, *script):
        """It takes these steps, and after them finds nothing.

        A security or UX call takes no step: it races the change call. `by_lens` scripts those.
        """
        in_order = steps(*script, then=answer())
        self.model.codex = lambda request: (
            answer() if lens_of(request) in ("security", "ux") else in_order(request)
        )

    def without_codex(self):
        """The scripted reviewer answers through `command`, in a third of the time."""
        self.use("codex", None)
        self.own_settings(reviewer="command", command=self.relay)

    @property
    def relay(self):
        return f"curl -sSf -H Expect: --data-binary @- {self.model.url}/command"

    @property
    def prompts(self):
        return [request.prompt for request in self.model.codex_requests]

    @property
    def lenses(self):
        return sorted(map(lens_of, self.model.codex_requests))

    # Installing

    def clone_of_the_product(self):
        """A repository with the checkout's files as they are now, committed or not."""
        clone = self.top / "review-loop"
        listing = ["git", "ls-files", "-z", "-co", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0")[:-1]:
            if (CHECKOUT / name).exists():
                (clone / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(CHECKOUT / name, clone / name)
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "review-loop"]):
            self.git(*command, cwd=clone)
        return clone

    def package_index_env(self):
        """What an installer needs of the real environment to reach its package index."""
        wanted = ("PIP_", "UV_", "NPM_", "SSL_CERT", "REQUESTS_CA", "NODE_EXTRA_CA", "HTTPS_PROXY")
        return {k: v for k, v in os.environ.items() if k.upper().startswith(wanted)}

    # Claude Code

    def install(self):
        self.run("claude", "plugin", "marketplace", "add", CHECKOUT)
        self.run("claude", "plugin", "install", "review-loop@review-loop")

    @property
    def installed_plugin(self):
        [folder] = (self.home / ".claude/plugins/cache").glob("*/review-loop/*")
        return folder

    def claude(self, prompt, *script, flags=(), mode="acceptEdits", **how):
        """One `claude -p` run of a scripted Claude. Returns its stream of events."""
        self.model.claude = steps(*script)
        stream = ("--output-format", "stream-json", "--verbose", "--permission-mode", mode)
        done = self.run("claude", "-p", *stream, *flags, stdin=prompt, **how)
        return Session([json.loads(line) for line in done.stdout.splitlines()])

    @property
    def told_claude(self):
        return "\n".join(request.news for request in self.model.claude_requests)


class Session:
    def __init__(self, events):
        self.events, self.result = events, events[-1]
        self.id = self.result["session_id"]

    @property
    def told_person(self):
        notices = [e["content"] for e in self.events if e["type"] == "system" and "content" in e]
        return "\n".join([*map(str, notices), self.result.get("result", "")])
