import os

import pytest
from hypothesis import HealthCheck, settings

from support.in_process import InProcessMachine
from support.machine import OLDEST_PYTHON, Machine

# A distribution's Python is optimised, and starts the product a third faster than a local build.
IS_OLDEST_WANTED = os.environ.get("OLDEST_PYTHON") or not os.path.exists("/usr/bin/python3")
QUICK_PYTHON = OLDEST_PYTHON if IS_OLDEST_WANTED else "/usr/bin/python3"

pytest_plugins = ["support.fault_table"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    swept = set()
    for item in items:
        if item.get_closest_marker("sweep"):
            if item.function in swept:
                item.add_marker("heavy")
            swept.add(item.function)


@pytest.fixture
def m():
    """A machine on which the product runs under a real Python 3.9."""
    machine = Machine(OLDEST_PYTHON)
    yield machine
    machine.close()


@pytest.fixture
def quick(request):
    """For logic that does not depend on which program reviews, unless the test is marked."""
    is_outside = request.node.get_closest_marker("outside") or os.environ.get("OLDEST_PYTHON")
    machine = (Machine if is_outside else InProcessMachine)(QUICK_PYTHON)
    if not request.node.get_closest_marker("codex"):
        machine.without_codex()
    yield machine
    machine.close()


@pytest.fixture
def installed(m):
    m.install()
    return m
