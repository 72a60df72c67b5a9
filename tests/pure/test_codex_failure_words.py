"""Messages that Codex composes from a subscription's response headers, or prints as it starts."""

import pytest

from review_loop.reviewers.codex_events import failure
from review_loop.system.processes import Finished

LOG = "2026-01-01T00:00:00Z  INFO codex_exec: SessionConfiguredEvent { reasoning_effort: None }\n"


@pytest.mark.parametrize(
    ("message", "stderr", "cause"),
    [
        ("Your workspace is out of credits. Add credits to continue.", "", "quota"),
        ("You hit your spend cap set in your workspace.", "", "quota"),
        ("This request has been flagged for possible biological risk.", "", "refused"),
        ("", "Error: invalid value for `x`: `Y` is not in the allowed set [Z]", "policy"),
        ("", LOG + "thread 'main' panicked", "crashed"),
    ],
)
def test_the_cause_is_told_from_the_words(message, stderr, cause):
    assert failure(Finished(1, "", stderr, 0), message).cause == cause
