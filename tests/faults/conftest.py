"""Fault scenarios run against the plugin as Claude Code has installed it, from outside."""

import os

import pytest

from support.answers import BUGGY


@pytest.fixture
def m(m):
    m.install()
    [m.plugin] = (m.home / ".claude/plugins/cache").glob("*/review-loop/*")
    return m


@pytest.fixture
def armed(m):
    """Claude has done the task, and is about to stop."""
    m.start()
    m.write({"shop.py": BUGGY})
    return m


@pytest.fixture
def ordinary_user():
    """A prefix for a command, under which file permissions bind even root."""
    powers = "-dac_override,-dac_read_search"
    return ["setpriv", f"--bounding-set={powers}", f"--inh-caps={powers}"] * (os.geteuid() == 0)
