"""Steps for a scripted Claude."""

from .answers import BUGGY
from .machine import RUNNER
from .model import Say, bash


def edit(machine, content):
    """The test makes the edit while Claude takes a harmless step, so no mode asks for approval."""

    def step(_):
        machine.write({"shop.py": content})
        return bash("pwd")

    return step


def work_and_review(machine):
    return [edit(machine, BUGGY), Say("Added a mean."), bash(RUNNER)]
