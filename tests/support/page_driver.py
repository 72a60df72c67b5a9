"""Calls the page review in the current folder. Usage: page_driver.py FUNCTION < ARGUMENTS"""

import json
import os
import sys
from functools import partial

from review_loop import browser, workspace
from review_loop.git import Git
from review_loop.secrets.masking import Secrets
from review_loop.text import Refusal

ROOT = os.getcwd()


def trees():
    git = Git(ROOT)
    git("add", "-A")
    live = git.text("write-tree")
    return [workspace.Tree(ROOT, git, wanted, live) for wanted in (git.tree_of("HEAD"), live)]


def compare(preview, pages, pictures):
    start, now = trees()
    changed = now.git.text("diff", "--name-only", "--diff-filter=d", start.wanted, now.wanted)
    runs = [partial(workspace.run, tree) for tree in (start, now)]
    change = browser.PageChange(ROOT, *runs, changed.split("\n"), False, Secrets(os.environ).output)
    given = browser.Preview(**{**preview, "pages": [*preview["pages"], *pages]})
    found, taken = browser.review(given, change, pictures)
    lists = {name: getattr(found, name) for name in ("seen", "crashes", "new", "gone", "unseen")}
    return {**lists, "is_whole": found.is_whole, "pictures": taken}


def run_script(preview, script):
    try:
        text = browser.with_app(script, browser.Preview(**preview), ROOT)
    except Refusal as refusal:
        return None, str(refusal)
    finished = workspace.run(trees()[1], workspace.Command(text, 60 + browser.EXTRA_SECONDS))
    return finished.code, finished.out


def script_guide(preview):
    return browser.script_guide(browser.Preview(**preview), ROOT)


def obstacle():
    return browser.obstacle(ROOT, ".")


def install():
    try:
        return browser.install()
    except Refusal as refusal:
        return str(refusal)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.load(sys.stdin))))
