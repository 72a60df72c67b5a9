"""The three promises, as checks that any scenario can be held to from outside."""

import hashlib
import json
import os
import re
import stat
from functools import partial
from pathlib import Path

from .answers import START
from .machine import RUNNER, Machine

MAX_BLOCKS = 8
# Where a scenario is tried at each step or byte, `make faults` takes all of them.
STRIDE = int(os.environ.get("STRIDE", "4"))
_OURS = r"\.claude/review-loop|reviews/review-\d|\.git/(review-loop/|info/exclude)|.*__pycache__/"


class Trapped(AssertionError):  # noqa: N818
    pass


class Lied(AssertionError):  # noqa: N818
    pass


class Harmed(AssertionError):  # noqa: N818
    pass


def belongings(root):
    """Every file under a folder that is not one of ours, git's own included."""
    found = {}
    for folder, folders, names in os.walk(root):
        for path in (Path(folder, name) for name in folders + names):
            name, info = str(path.relative_to(root)), path.lstat()
            if stat.S_ISDIR(info.st_mode) or re.match(_OURS, name):
                continue
            is_small = (
                stat.S_ISREG(info.st_mode) and info.st_size < 1 << 24 and os.access(path, os.R_OK)
            )
            content = (
                hashlib.sha256(path.read_bytes()).hexdigest() if is_small else info.st_mtime_ns
            )
            found[name] = (info.st_mode, content)
    return found


def one_reply(done):
    try:
        reply = json.loads(done.stdout)
    except ValueError:
        raise Trapped(f"not one JSON object: {done.stdout!r}") from None
    if done.returncode or reply.get("decision") not in ("approve", "block"):
        raise Trapped(f"exit {done.returncode}: {reply}")
    return reply


def unread_lines(m):
    """The lines that were added to the sample project's code, and are in no reviewer's prompt."""
    sent = "\n".join(m.prompts)
    added = set(m.read("shop.py").splitlines()) - set(START.splitlines())
    return sorted(line for line in added if f"+{line}\n" not in sent)


def play_out(
    m, may_pass=False, may_verify=False, obeys=True, stdin=None, wrap=(), may_be_silent=False, **how
):
    """Claude stops until it is let go, running the runner when told. Returns the last message.

    `may_pass` says that a reviewer really reads the whole change in this scenario, and
    `may_verify` that it has a check that passes.
    """
    before, config = belongings(m.root), m.codex_config.read_bytes()
    env = {**m.hook_env(), **how.pop("env", {})}
    given = m.hook_input(cwd=how.get("cwd")) if stdin is None else stdin
    run = partial(Machine.product, m, code=None) if wrap else partial(m.product, code=None)
    shown = ""
    for _ in range(MAX_BLOCKS):
        hook = m.plugin / "hooks/stop-hook.sh"
        reply = one_reply(run([*wrap, hook], ["hook", "stop"], stdin=given, env=env, **how))
        if reply["decision"] == "approve":
            break
        if obeys:
            shown += run([*wrap, *RUNNER.split()], ["run"], env=env).stdout
    else:
        raise Trapped(f"still blocked after {MAX_BLOCKS} stops")
    message = reply.get("systemMessage", "")
    if "Passed" in message and not (may_pass and m.prompts):
        raise Lied(message)
    if "Passed" in message and (unread := unread_lines(m)):
        raise Lied(f"no reviewer was shown {unread}: {message}")
    if "Verified" in message and not may_verify:
        raise Lied(message)
    if not (message or may_be_silent):
        raise Lied("the loop let go without a word")
    if re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", shown + message):
        raise Harmed("control characters reached the terminal")
    after = belongings(m.root)
    if changed := {n for n in {*before, *after} if before.get(n) != after.get(n)}:
        raise Harmed(f"changed: {sorted(changed)}")
    if m.codex_config.read_bytes() != config:
        raise Harmed("Codex's settings were changed")
    return message
