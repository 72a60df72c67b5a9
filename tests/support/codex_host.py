"""The real Codex as the author, with the plugin installed as its manual says."""

import json
import os
import re
import signal
from contextlib import contextmanager, suppress

from .answers import answer_data
from .machine import CHECKOUT, SESSION
from .model import Say, Tool, shell, steps
from .screen import Screen

INSTALL = re.search(r"(?ms)^```sh\n(codex .*?)^```$", (CHECKOUT / "README.md").read_text())[1]


def allow_plugins(m):
    """Codex then looks for its own catalogue of plugins. The proxy keeps that on loopback."""
    features = "plugins = true\nremote_plugin = false\napps = false\ndaemon_updates = false"
    config = m.codex_config.read_text().replace("plugins = false", features)
    m.codex_config.write_text(f'{config}[projects."{m.root}"]\ntrust_level = "trusted"\n')
    m.env.update(HTTPS_PROXY=m.model.url, https_proxy=m.model.url, NO_PROXY="127.0.0.1")


def install(m):
    allow_plugins(m)
    clone = m.clone_of_the_product()
    m.run("bash", "-ec", INSTALL, cwd=clone)
    return clone


def claude_finds(*findings, **fields):
    return Tool("StructuredOutput", answer_data(*findings, **fields))


def claude_reviews(m, *script):
    """It takes these steps, and after them finds nothing."""
    m.model.claude = steps(*script, then=claude_finds())


def writes(content, name="shop.py"):
    return shell(f"printf %s '{content}' > {name}")


def codex_exec(m, prompt, *script, resume=False, **how):
    """One run of a scripted Codex in its usual sandbox. Trusting hooks takes the interface."""
    if script:
        m.model.codex = steps(*script)
    flags = ("--dangerously-bypass-hook-trust", "-s", "workspace-write", "--skip-git-repo-check")
    done = m.run("codex", "exec", *flags, *["resume", "--last"] * resume, "-", stdin=prompt, **how)
    assert not re.search(r"hook: \w+ Failed", done.stderr), done.stderr
    return done


def told_codex(m):
    return "\n".join(request.news for request in m.model.codex_requests)


@contextmanager
def interface(m):
    """The full-screen interface, where the person trusts the hooks."""
    author = m.model.codex
    m.model.codex = lambda request: Say("") if "task title" in request.news else author(request)
    try:
        with Screen(m, "codex") as screen:
            screen.wait_for("Trust all and continue")
            screen.choose("2")
            screen.press("Enter")
            screen.wait_for("default ·")
            yield screen
    finally:
        for id in m.processes():  # The daemon that it started in this scratch HOME outlives it.
            with suppress(ProcessLookupError):
                os.kill(id, signal.SIGKILL)


class Hooks:
    """The hook script alone, given what Codex gives it."""

    def __init__(self, machine, session=SESSION):
        self._machine, self._session, self._turn = machine, session, 0

    def argv(self, name):
        return self._machine.plugin / "hooks/codex-hook.sh", name

    def input(self, event, **fields):
        usual = {"session_id": self._session, "turn_id": f"turn-{self._turn}"}
        usual.update(cwd=str(self._machine.root), hook_event_name=event)
        return json.dumps({**usual, **fields})

    def fire(self, name, event, env=None, **fields):
        given, words = self.input(event, **fields), ["hook", name, "codex"]
        done = self._machine.product(self.argv(name), words, stdin=given, env=env)
        return json.loads(done.stdout)

    def type(self, prompt, **fields):
        self._turn += 1
        return self.fire("prompt", "UserPromptSubmit", prompt=prompt, **fields)

    def stop(self, message="Done.", **fields):
        return self.fire("stop", "Stop", last_assistant_message=message, **fields)

    def shell(self, command):
        return self.fire("tool", "PreToolUse", tool_name="Bash", tool_input={"command": command})
