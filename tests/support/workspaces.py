"""Workspaces on a scratch machine, run by a process that has that machine's environment."""

import json
import os
import shutil
import subprocess
from typing import NamedTuple

_SERVER = """import json, sys
from concurrent.futures import ThreadPoolExecutor
sys.path.insert(0, sys.argv[1])
from review_loop import workspace
from review_loop.git import Git

def run(builds, asked):
    root = asked.pop("root")
    tree = workspace.Tree(root, Git(root, asked.pop("git")), asked.pop("wanted"), asked.pop("live"))
    services = tuple(workspace.Service(**each) for each in asked.pop("services", ()))
    provisions = workspace.Provisions(asked.pop("prepare", ""), services)
    try:
        return builds.run(tree, workspace.Command(**asked), provisions)[:2]
    except workspace.NoResult as cause:
        return "no result", str(cause)

for line in sys.stdin:
    asked = json.loads(line)
    with workspace.Builds() as builds, ThreadPoolExecutor() as pool:
        if isinstance(asked, str):
            answer = workspace.choose(asked)
        else:
            answer = list(pool.map(lambda each: run(builds, each), asked))
    print(json.dumps(answer), flush=True)
"""
NO_RESULT = "no result"
NOBODY = 65534


def as_an_ordinary_user(m):
    """The words that start Python as one. Root hands the whole machine to `nobody`."""
    if os.geteuid():
        return ("python3",)
    m.plugin = shutil.copytree(m.plugin, m.top / "plugin")
    m.use("python3", "/usr/bin/python3")
    m.env["PATH"] = f"{m.bin}:/usr/bin:/bin"
    m.git("config", "--global", "safe.directory", "*")
    hand_over = f'chown -Rh {NOBODY}:{NOBODY} {m.top} && exec "$@"'
    switch = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
    return ("sh", "-c", hand_over, "sh", *switch, "python3")


def with_an_old_bubblewrap(m):
    refusal = "echo 'bwrap: Unknown option --overlay-src' >&2; exit 1"
    real = shutil.which("bwrap")
    m.stand_in("bwrap", f'case "$*" in *--overlay-src*) {refusal};; esac; exec {real} "$@"')


def with_the_mktemp_of_macos(m):
    """Given no template, it takes the user's own temporary folder, whatever TMPDIR says."""
    real = shutil.which("mktemp")
    elsewhere = f'exec {real} -p {m.top} "$@"'
    m.stand_in("mktemp", f'case "$*" in */*) exec {real} "$@";; esac; {elsewhere}')


class Ran(NamedTuple):
    code: object  # An exit code, None after a timeout, or NO_RESULT.
    out: str


class Trees:
    """Snapshots of a folder, kept in a repository of their own, or in its private objects."""

    def __init__(self, m, root=None):
        self.m, self.root = m, root or m.root
        store = m.top / "objects"
        if (self.root / ".git").exists():
            common = m.git("rev-parse", "--git-common-dir", cwd=self.root)
            m.write({store / "info/alternates": f"{self.root / common}/objects\n"})
            self.env = {"GIT_OBJECT_DIRECTORY": str(store)}
        else:
            m.git("init", "-q", "--bare", store)
            self.env = {"GIT_DIR": str(store), "GIT_WORK_TREE": str(self.root)}

    def take(self):
        index = self.m.top / "index"
        index.unlink(missing_ok=True)
        how = {"cwd": self.root, "env": {**self.env, "GIT_INDEX_FILE": str(index)}}
        self.m.git("add", "-A", **how)
        return self.m.git("write-tree", **how)


class Workspaces(Trees):
    def __init__(self, m, backend="", root=None, python=("python3",)):
        super().__init__(m, root)
        self.backend, self.python, self.process = backend, python, None

    def send(self, asked):
        if not self.process:
            argv = (*self.python, "-I", "-S", "-c", _SERVER, self.m.plugin)
            env = {"REVIEW_LOOP_WORKSPACE": self.backend}
            self.process = self.m.spawn(*argv, cwd=self.m.top, env=env, stderr=subprocess.PIPE)
        self.process.stdin.write(json.dumps(asked) + "\n")
        self.process.stdin.flush()

    def _ask(self, asked):
        self.send(asked)
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return json.loads(line)

    def choice(self):
        return tuple(self._ask(str(self.root)))

    def command(self, script, on=None, live=None, timeout=120, **more):
        live = live or self.take()
        tree = {"root": str(self.root), "git": self.env, "wanted": on or live, "live": live}
        return {**tree, "script": script, "timeout": timeout, **more}

    def together(self, *commands):
        """These share their builds, as the runs of one round do."""
        return [Ran(*answer) for answer in self._ask(commands)]

    def run(self, script, on=None, **more):
        return self.together(self.command(script, on, **more))[0]
