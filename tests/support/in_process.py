"""Runs the product inside the test's own process, on real git, with a function as the reviewer.

Starting programs is most of what a command costs. Git, the checks and the workspaces are still
real. The shell scripts, the detached worker and `gh api` are left out, so a test of those is marked
`outside`. `make heavy` runs every test from outside.
"""

import importlib
import io
import os
import pkgutil
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from unittest.mock import patch

import review_loop
from review_loop import cli, hooks, secrets, text
from review_loop.change.ignore_rules import CLOCK_TICK_NS
from review_loop.core.vocabulary import Confinement, Program
from review_loop.git import Git
from review_loop.github import api
from review_loop.hooks import stopping
from review_loop.loop.run import runner, worker
from review_loop.reviewers import codex_places, command, interface
from review_loop.store import release
from review_loop.system import processes
from review_loop.workspace import choice

from .machine import NPM, RUNNER, Machine
from .model import Fail

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)
_ask_command, _overlay_fault, _gh = command.ask, choice._overlay_fault, api._gh
_bubblewrap_for = codex_places.bubblewrap_for
# Codex's own has overlays, and starts much sooner than a distribution's older one does.
[_BUBBLEWRAP] = NPM.glob("@openai/codex-linux-*/vendor/*/codex-resources/bwrap")
_probed = {}  # What each sandbox has shown, which is the same for every project.


def _caches():
    """All that a process remembers, less what it knows of the product's own files."""
    lasting = (text.catalogue, release.commit)
    for found in pkgutil.walk_packages(review_loop.__path__, "review_loop."):
        for value in vars(importlib.import_module(found.name)).values():
            if hasattr(value, "cache_clear") and value not in lasting:
                yield value


_CACHES = set(_caches())


def _closing(init, undo):
    """A real process takes with it each git that waits to read a file."""

    def init_and_close_later(git, *args, **more):
        init(git, *args, **more)
        undo.callback(git.close)

    return init_and_close_later


def _probed_once(what, probe, *args):
    if what not in _probed:
        _probed[what] = probe(*args)
    return _probed[what]


def _own_fault(root, program):
    what = (os.path.realpath(program.program), program.has_overlays)
    return _probed_once(what, _overlay_fault, root, program)


def _codexs_bubblewrap(root):
    if any(name.startswith("REVIEW_LOOP_") for name in os.environ):
        return _bubblewrap_for(root)
    found = _probed_once(os.path.realpath(shutil.which("codex")), _bubblewrap_for, root)
    return found and found._replace(program=str(_BUBBLEWRAP))


def _work_here(store, lock):
    worker.main([store.id, *store.project])


@contextmanager
def _as_a_new_process(env, folder, stdin):
    for cache in _CACHES:
        cache.cache_clear()
    time.sleep(CLOCK_TICK_NS / 1e9)  # Python takes longer to start, and file times rely on that.
    with ExitStack() as undo:
        undo.enter_context(patch.object(Git, "__init__", _closing(Git.__init__, undo)))
        for number in _SIGNALS:
            undo.callback(signal.signal, number, signal.getsignal(number))
        undo.callback(signal.alarm, 0)
        undo.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        given = undo.enter_context(tempfile.TemporaryFile("w+"))
        given.buffer.write(os.fsencode(stdin))
        given.seek(0)
        for replacement in (
            patch.dict(os.environ, env, clear=True),
            patch.object(sys, "stdin", given),
            patch.object(tempfile, "tempdir", None),
            patch.multiple(text, _host="", _readers=()),
            patch.object(secrets, "_found", {}),
            patch.object(stopping, "_began", time.time()),
            patch.object(processes, "halt", threading.Event()),
            patch.object(choice, "_overlay_fault", _own_fault),
            patch.object(codex_places, "bubblewrap_for", _codexs_bubblewrap),
            patch.object(runner, "_detach_worker", _work_here),
            patch.object(worker, "_halt_when_unwanted", lambda store: None),
        ):
            undo.enter_context(replacement)
        yield


class InProcessMachine(Machine):
    def __init__(self, python):
        super().__init__(python)
        self._turn = threading.Lock()
        self.use("bwrap", _BUBBLEWRAP)

    def product(self, script, words, stdin="", cwd=None, env=None, code=0, **more):
        has_python = (self.bin / "python3").is_symlink()  # A test may take it away, or fake it.
        is_usual = has_python and not more and self.plugin == Machine.plugin
        if script == RUNNER.split():
            is_usual = is_usual and self.has(os.path.join(cwd or "", script[1]))
        # A reviewer's function may itself give a command, as a person does during a review.
        if not (is_usual and self._turn.acquire(blocking=False)):
            return super().product(script, words, stdin=stdin, cwd=cwd, env=env, code=code, **more)
        try:
            how = self.how(words, cwd, env)
            return self.checked(self._call(how["args"], how["env"], how["cwd"], stdin), code)
        finally:
            self._turn.release()

    def _call(self, words, env, folder, stdin):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with (
            _as_a_new_process(env, folder, stdin),
            patch.object(command, "ask", self._ask),
            patch.object(api, "_gh", self._gh),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            code = hooks.main(words[1:]) if words[:1] == ["hook"] else cli.main(words)
        printed = (os.fsdecode(stream.buffer.getvalue()) for stream in (out, err))
        return subprocess.CompletedProcess(words, code, *printed)

    def _ask(self, request):
        if request.command != self.relay:
            return _ask_command(request)
        prompt = request.prompt(request.folder) + interface.schema_section()
        step = self.model.review(prompt.encode("utf-8", "replace").decode())
        if isinstance(step, Fail):
            failure = interface.classified(Program.COMMAND, f"HTTP {step.status}")
            return interface.Response(failure=failure, confinement=Confinement.NONE)
        return interface.Response(step.text, confinement=Confinement.NONE)

    def _gh(self, folder, words, stdin=""):
        if not (self.hub and words[0] == "api"):
            return _gh(folder, words, stdin)
        method, route = words[words.index("--method") + 1 :][:2]
        status, body = self.hub.page(method, f"/{route}", stdin)
        is_refused = status >= 400
        out = f"HTTP/1.1 {status}\n\n{body}"
        return processes.Finished(int(is_refused), out, body if is_refused else "", 0)
