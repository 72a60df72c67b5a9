"""What it costs to find the key files beside many ignored files."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from functools import partial

from measure import Figure, machine, ratio, timed
from support.answers import BUGGY
from support.machine import STATE, Machine

IGNORED = 50_000


def _project(m: Machine, ignored: int) -> None:
    """The files are a build's. Those of installed packages would not even be looked at."""
    m.commit({".gitignore": ".env\nbuild/\n"})
    m.write({"api/.env": "PORT=80\nAPI_KEY=dummy7Qx2-Zk9w4Lp0v\n"})
    m.write({f"build/p{n // 25}/m{n}.js": "" for n in range(ignored)})


def _review(m: Machine) -> float:
    shutil.rmtree(m.root / ".git/review-loop", ignore_errors=True)
    return timed(m, m.program, "review", expect="Passed")


def _stop(m: Machine) -> float:
    if m.has(STATE):
        m.cli("cancel")
    m.git("checkout", "shop.py")
    m.start()
    m.write({"shop.py": BUGGY})
    hook = m.plugin / "hooks/stop-hook.sh"
    return timed(m, "bash", "-p", hook, stdin=m.hook_input(), expect='"block"')


def key_files() -> Iterator[Figure]:
    with machine() as many, machine() as none:
        for m, ignored in ((many, IGNORED), (none, 0)):
            _project(m, ignored)
            m.write({"shop.py": BUGGY})
        reviews = partial(_review, many), partial(_review, none)
        yield ratio("Small review beside 50,000 ignored files / none", 1.1, 10, *reviews)
        stops = partial(_stop, many), partial(_stop, none)
        yield ratio("Blocking stop beside 50,000 ignored files / none", 1.05, 20, *stops)


ALL = (key_files,)
