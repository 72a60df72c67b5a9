"""Prompts and stops under always-on, given to the real hooks as Claude Code gives them."""

import json
import time
from datetime import datetime, timezone

from .machine import SESSION


def now():
    time.sleep(0.012)  # A file's time lags the clock by up to a tick.
    stamp = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
    time.sleep(0.012)
    return stamp.replace("+00:00", "Z")


class Chat:
    """One session, with the transcript that the host would keep of it."""

    def __init__(self, machine, id=SESSION):
        self.m, self.id, self.cwd = machine, id, None
        self.path = machine.top / f"{id}.jsonl"
        self.prompts = 0

    @property
    def fields(self):
        return {
            "session_id": self.id,
            "prompt_id": f"prompt-{self.prompts}",
            "transcript_path": str(self.path),
            "cwd": self.cwd,
        }

    def log(self, kind, content):
        entry = {"type": kind, "timestamp": now(), "message": {"content": content}}
        entry |= {"cwd": str(self.m.root / (self.cwd or "")), "promptId": f"prompt-{self.prompts}"}
        with self.path.open("a") as file:
            file.write(json.dumps(entry) + "\n")

    def says(self, prompt):
        self.prompts += 1
        reply = self.m.hook("prompt", **self.fields, prompt=prompt)
        self.log("user", prompt)
        return reply

    def types(self, command, args=""):
        self.prompts += 1
        return self.m.hook("command", command_name=command, command_args=args, **self.fields)

    def _tool(self, name, given, act):
        self.log("assistant", [{"type": "tool_use", "name": name, "input": given}])
        act()
        self.log("user", [{"type": "tool_result", "tool_use_id": "a", "content": ""}])

    def writes(self, files):
        for name, text in files.items():
            path = self.m.root / (self.cwd or "") / name
            self._tool("Write", {"file_path": str(path)}, lambda: self.m.write({path: text}))  # noqa: B023

    def runs(self, command):
        how = {"cwd": self.cwd, "code": None}
        self._tool("Bash", {"command": command}, lambda: self.m.run("bash", "-c", command, **how))

    def denial(self, command):
        """Why the hook turns a command back. Empty if it does not."""
        given = {"tool_name": "Bash", "tool_input": {"command": command}}
        said = self.m.hook("tool", **self.fields, **given)
        assert "systemMessage" not in said, said
        specific = said.get("hookSpecificOutput", {})
        is_denied = specific.get("permissionDecision") == "deny"
        return specific["permissionDecisionReason"] if is_denied else ""

    def presses_escape(self):
        self.log("user", [{"type": "text", "text": "[Request interrupted by user]"}])

    def stop(self, message="Done.", **more):
        return self.m.stop(message, **self.fields, **more)

    def is_let_go(self, message="Done.", **more):
        return self.m.let_go(message, **self.fields, **more)

    def finishes(self, message="Done.", **more):
        """It stops, and runs the runner whenever it is told to. Returns what the person sees."""
        for _ in range(12):
            reply = self.stop(message, **more)
            if reply["decision"] == "approve":
                return reply.get("systemMessage", "")
            more = {"stop_hook_active": True}
            if commands := [x for x in reply["reason"].splitlines() if x.startswith("bash ")]:
                self.runs(commands[0])
        raise AssertionError("the author was never let go")

    def does(self, prompt, files=None, command=None, message="Done."):
        """A whole turn."""
        self.says(prompt)
        if command:
            self.runs(command)
        self.writes(files or {})
        return self.finishes(message)
