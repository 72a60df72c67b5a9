"""Finding and installing what the page review runs on."""

import json

import pytest

from review_loop.browser import tools
from support import pages

CACHE = ".cache/review-loop/browser/node_modules"


def package(folder, version):
    folder.mkdir(parents=True)
    (folder / "package.json").write_text(json.dumps({"version": version}))
    return str(folder)


def program(path, script="echo v22.1.0"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """With a Node, a browser and our packages, none of them real."""
    for name in ("XDG_CACHE_HOME", "PLAYWRIGHT_BROWSERS_PATH", "REVIEW_LOOP_BROWSER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    program(tmp_path / "bin/node")
    program(tmp_path / "bin/chromium")
    package(tmp_path / CACHE / "playwright-core", "1.66.1")
    package(tmp_path / CACHE / "axe-core", "4.14.1")
    (tmp_path / "project/web").mkdir(parents=True)
    return tmp_path


def find(home):
    return tools.find(str(home / "project"), "web")


def test_the_projects_packages_come_first_unless_too_old(home):
    own = package(home / "project/node_modules/axe-core", "4.10.0")
    package(home / "project/web/node_modules/playwright-core", "1.40.0")
    assert find(home).axe == f"{own}/axe.min.js"
    assert find(home).playwright == str(home / CACHE / "playwright-core")


def test_playwright_is_found_behind_pnpms_links(home):
    store = home / "project/node_modules/.pnpm"
    test = package(store / "test/node_modules/@playwright/test", "1.60.0")
    playwright = package(store / "playwright/node_modules/playwright", "1.60.0")
    core = package(store / "core/node_modules/playwright-core", "1.60.0")
    (home / "project/node_modules/@playwright").mkdir()
    (home / "project/node_modules/@playwright/test").symlink_to(test)
    (store / "test/node_modules/playwright").symlink_to(playwright)
    (store / "playwright/node_modules/playwright-core").symlink_to(core)
    assert find(home).playwright == core


@pytest.mark.parametrize(
    "path",
    [
        ".cache/ms-playwright/chromium-1200/chrome-linux64/chrome",
        ".cache/ms-playwright/chromium_headless_shell-1200/chrome-linux/headless_shell",
        "Library/Caches/ms-playwright/chromium-1200/chrome-mac-arm64/A b.app/Contents/MacOS/A b",
        "Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        "bin/google-chrome",
    ],
)
def test_a_browser_is_found_where_it_is_usually_installed(home, path):
    installed = program(home / path)
    assert find(home).browser == installed


def test_all_that_is_missing_is_told_at_once(home):
    program(home / "bin/node", "echo v18.20.0")
    (home / "bin/chromium").unlink()
    (home / CACHE / "axe-core/package.json").write_text("[]")
    told = tools.obstacle(str(home / "project"), ".")
    for remedy in ("Node.js 20 or newer", "init --browser", "REVIEW_LOOP_BROWSER"):
        assert remedy in told


@pytest.mark.heavy
def test_install_fetches_the_pinned_packages_once(m):
    m.stand_in("chromium", "")
    assert "init --browser" in pages.call(m, "obstacle")
    assert pages.call(m, "install", env=m.package_index_env()) is None
    assert pages.call(m, "obstacle") == ""
    installed = sorted(path.name for path in (m.home / CACHE).glob("[a-z]*"))
    assert installed == ["axe-core", "playwright-core"]
    m.stand_in("npm", "exit 1")
    assert pages.call(m, "install") is None


def test_a_failed_install_is_a_refusal_with_npms_words(m):
    m.stand_in("npm", "echo 'no registry' >&2; exit 1")
    assert "could not be installed: no registry" in pages.call(m, "install")
