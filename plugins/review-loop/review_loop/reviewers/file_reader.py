"""What the reviewers share that have no shell, and only read files.

Such a program takes instructions and settings from the folder in which it starts. So it starts in
an empty one, and is given leave to read the project from there.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from ..core.answers import Failure
from ..core.settings import Reviewer
from ..core.vocabulary import Cause
from ..git import Git
from ..text import say, section
from .interface import Request, Response, schema_section


def empty_project(private: str) -> str:
    """It is a repository, or the program would look for one in the folders above."""
    folder = os.path.join(private, "empty")
    Git(private)("init", "--quiet", "--template=", folder)
    return folder


def prompt(request: Request) -> str:
    tools = section("file-tools", folder=request.folder)
    return request.prompt(request.folder) + tools + schema_section()


def ask_any_model(ask_once: Callable[[Request], Response], request: Request) -> Response:
    """Many models take no effort or no images, and fail when they are given one."""
    while True:
        response = ask_once(request)
        plainer = response.failure and _without_what_was_refused(request, response.failure)
        if not plainer:
            return response
        request = plainer


def _without_what_was_refused(request: Request, failure: Failure) -> Request | None:
    # A review always names an effort. One that is not the usual was chosen, and is not dropped.
    if failure.cause is Cause.BAD_EFFORT and request.reviewer.effort == Reviewer().effort:
        request.tell(say("effort-dropped"))
        return request._replace(reviewer=request.reviewer._replace(effort=""))
    if request.images and re.search(r"(?i)image|\bvision|multimodal", failure.detail):
        request.tell(say("images-dropped"))
        return request._replace(images=())
    return None
