"""Rules of the layout that no linter knows."""

import re
import subprocess
from collections import Counter

from review_loop.core.loop import Loop
from support.machine import OLDEST_PYTHON, PLUGIN

PACKAGE = PLUGIN / "review_loop"
SOURCES = {str(path.relative_to(PACKAGE)): path.read_text() for path in PACKAGE.rglob("*.py")}


def files_with(pattern, outside):
    found = [name for name, text in SOURCES.items() if re.search(pattern, text)]
    assert found, "the pattern no longer finds even what is allowed"
    return [name for name in found if not name.startswith(outside)]


def test_only_hosts_reviewers_and_the_sandbox_choose_by_an_agents_name():
    allowed = ("hosts/", "reviewers/", "workspace/", "cli/commands/on.py")
    chooses = r"(?:HostName|Program)\.(?:CLAUDE|CODEX|COPILOT|OPENCODE)"
    assert files_with(chooses, (*allowed, "core/")) == []


def test_only_a_transition_makes_a_changed_loop():
    own_fields = set(Loop._fields) - {"id", "error", "now", "root", "session", "format"}
    pattern = rf"\bloop\._replace\(|\._replace\(\s*(?:{'|'.join(own_fields)})="
    allowed = (
        "core/transitions.py",
        "core/ledger_union.py",
        "core/posted_ledger.py",
        "store/first_format.py",
    )
    assert files_with(pattern, allowed) == []


def test_only_the_loop_package_saves_a_loop():
    assert files_with(r"(?i)(?:store|history\([\w.]+\))\.(?:save|apply)\(", ("loop/",)) == []


def test_no_two_classes_have_one_name():
    names = re.findall(r"(?m)^class ([A-Z]\w*)", "\n".join(SOURCES.values()))
    assert [name for name, count in Counter(names).items() if count > 1] == []


def test_every_module_loads_under_the_oldest_python():
    """Most tests run the product under their own Python, which is newer."""
    names = [f"review_loop.{name[:-3].replace('/', '.')}" for name in SOURCES]
    imports = "; ".join(f"import {name.removesuffix('.__init__')}" for name in names)
    subprocess.run([OLDEST_PYTHON, "-c", imports], cwd=PLUGIN, check=True)
