"""Steps for a scripted Claude that ships with the very commands that the loop gives it."""

import re

from .model import Say, bash


def _as_asked(pattern):
    def step(request):
        command = re.findall(pattern, request.text)[-1]
        return bash(command.replace("TITLE", "'Add a mean'"))

    return step


def _add(request):
    named = re.findall(r"committed already: (.*)", request.text)[-1]
    return bash("git add " + named.replace(",", ""))


def _verdict(request):
    return Say(re.findall(r"end with this verdict:\n(.*)", request.text)[-1])


def ship(new_branch=""):
    script = [bash(f"git switch -c {new_branch}")] if new_branch else []
    script += [_add, bash("git commit -m 'Add a mean'")]
    return [*script, _as_asked(r"git push -u .*"), _as_asked(r"gh (?:pr create|api) .*"), _verdict]
