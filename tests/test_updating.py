"""The manual's table of updating and uninstalling, run with the real installers."""

import json
import re
import sys
from pathlib import Path

import pytest

from support.machine import CHECKOUT, NPM

INSTALL = {
    "Plugin": "claude plugin marketplace add ./ && claude plugin install review-loop@review-loop",
    "Skill": "npx skills add ./ --skill review-loop -a claude-code -g -y",
    "Command": "uv tool install .",
}
MANIFEST = "plugins/review-loop/.claude-plugin/plugin.json"


def commands_for(way):
    manual = (CHECKOUT / "docs/troubleshooting.md").read_text()
    cells = re.search(rf"(?m)^\| {way} \|(.*)\|(.*)\|$", manual).groups()
    return [" && ".join(re.findall("`(.*?)`", cell)) or INSTALL[way] for cell in cells]


def installed_notices(m):
    """The text of one message, in each installed copy. A cache of downloads is none."""
    copies = [path for path in m.home.rglob("messages/start.txt") if ".cache" not in path.parts]
    return [path.read_text() for path in copies]


@pytest.mark.sweep
@pytest.mark.parametrize("way", INSTALL)
def test_an_update_brings_the_new_release_and_uninstalling_takes_it_away(m, way):
    update, uninstall = commands_for(way)
    m.stand_in("npx", f'[ "$1" = skills ] && shift && exec {NPM}/skills/bin/cli.mjs "$@"')
    m.use("uv", Path(sys.executable).with_name("uv"))
    clone = m.clone_of_the_product()
    how = {"cwd": clone, "env": m.package_index_env()}
    m.run("bash", "-ec", INSTALL[way], **how)

    manifest = json.loads((clone / MANIFEST).read_text())
    (clone / MANIFEST).write_text(json.dumps({**manifest, "version": "99.0.0"}))
    with (clone / "plugins/review-loop/review_loop/data/messages/start.txt").open("a") as file:
        file.write("== new-in-this-release Hello.\n")
    m.git("commit", "-qam", "release", cwd=clone)
    m.run("bash", "-ec", update, **how)
    assert any("new-in-this-release" in text for text in installed_notices(m))

    m.run("bash", "-ec", uninstall, **how)
    assert not (m.home / ".local/bin/review-loop").exists()
    assert "armed" not in m.claude("/review-loop add a mean").told_person
