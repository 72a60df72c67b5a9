"""A scripted reviewer that holds its answer until the test lets it go."""

import threading

from .answers import answer
from .machine import wait_until


class Gate:
    def __init__(self, step=None):
        self._step, self._open, self.waiting = step or answer(), threading.Event(), []

    def __call__(self, request):
        self.waiting.append(request)
        self._open.wait(60)
        return self._step

    def reached(self, count=1):
        wait_until(lambda: len(self.waiting) >= count)

    def open(self):
        self._open.set()
