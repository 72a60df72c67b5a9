"""macOS has Bash 3.2, and the suite has none to run. So what that lacks is looked for by sight."""

import ast
import re

import pytest

from review_loop.text import say
from review_loop.workspace.probe import WITH_A_HERE_DOCUMENT
from support.machine import CHECKOUT, PLUGIN

PACKAGE = PLUGIN / "review_loop"
# Each pattern, with a line that it has to find.
UNSAFE = {
    # It needs a temporary file. Where a sandbox forbids that, Bash goes on without the command.
    r"<<": "cat <<END",
    r"\b(mapfile|readarray|coproc|compopt)\b": "mapfile -t lines",
    r"\b(declare|local|typeset) +-\w*[Aglnu]": "local -A table",
    r"\$\{[\w@*]+(\[[^]]*\])?(\^|,|@[A-Za-z]\})": "echo ${name,,}",
    r"\$\{\w+\[-\d": "echo ${list[-1]}",
    r"\$\{\w+:\d+:-\d": "echo ${name:0:-1}",
    r"&>>| \|& |;;?&(\s|$)": "make |& tee",
    r"\{\w+\}[<>]&?[^\s<>]": "exec {log}>file",
    r"\{\d+\.\.\d+\.\.\d+\}": "echo {0..9..3}",
    r"\[\[? +(! +)?-v ": "[[ -v name ]]",
    r"\bwait +-[nfp]": "wait -n",
    r"\bread\b[^|;\n]* -(\w*[Ni]\b|t *\d*\.\d)": "read -r -t 0.5",
    r"\bprintf\b.*%\(.*\)T": "printf '%(%s)T'",
    r"\$'[^']*\\[uU][0-9a-fA-F]": r"echo $'\u00e9'",
    r"\b(globstar|lastpipe|inherit_errexit)\b": "shopt -s globstar",
    r"\$\{?(BASHPID|EPOCH\w+|SRANDOM|BASH_ARGV0)\b": "echo $EPOCHSECONDS",
    # On macOS, it would ignore TMPDIR.
    r"(\$\(|`)mktemp( +-\w+)*[)`]": "folder=$(mktemp -d)",
}


def unsafe_lines(texts):
    found = []
    for name, text in texts:
        for line in text.splitlines():
            is_comment = line.lstrip().startswith("#")
            if not is_comment and any(re.search(pattern, line) for pattern in UNSAFE):
                found.append(f"{name}: {line}")
    return found


@pytest.mark.parametrize(("pattern", "line"), UNSAFE.items())
def test_each_pattern_finds_its_example(pattern, line):
    assert re.search(pattern, line)


def test_the_shell_that_we_ship():
    scripts = {}
    for path in [*PLUGIN.rglob("*"), *CHECKOUT.glob("hooks/*"), CHECKOUT / "scripts/action.sh"]:
        if path.is_file() and (path.suffix == ".sh" or re.match(rb"#!.*sh\b", path.read_bytes())):
            scripts[path] = path.read_text()
    assert {"stop-hook.sh", "common.sh", "pre-push", "mktemp"} <= {path.name for path in scripts}
    assert unsafe_lines(scripts.items()) == []


def test_the_shell_that_we_generate():
    """Any string may be shell in a module that can start a program, or that wraps a check."""
    packages = "browser checks cli git github hooks hosts loop reviewers round system workspace"
    paths = [path for name in packages.split() for path in (PACKAGE / name).rglob("*.py")]
    texts = [("runner", say("runner-script", root="", python="", main="", gone=""))]
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                texts.append((path.name, node.value))
    # The one here-document is the probe's, which is there to show whether they work.
    assert unsafe_lines(texts) == [f"probe.py: {WITH_A_HERE_DOCUMENT.splitlines()[0]}"]
