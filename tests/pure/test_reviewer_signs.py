"""The causes of failures, from the words of programs and providers."""

import pytest

from review_loop.core.vocabulary import Cause, Program
from review_loop.reviewers import driver
from review_loop.reviewers.interface import Driver
from review_loop.reviewers.signs import cause_of

MESSAGES = {
    Cause.QUOTA: [
        "API Error: 400 You're out of extra usage. Add more at claude.ai/settings/usage",
        "You're out of usage credits. Run /usage-credits to keep using it",
        "You've hit your weekly limit. Try again in 503 seconds",
        "exceeded retry limit, last status: 429 Too Many Requests",
        "Usage credits required",
        "You can't use your Claude subscription for this request",
        "You're out of usage",
        "402 Payment Required",
        "Credit balance is too low",
    ],
    Cause.UNREACHABLE: [
        "unexpected status 407 Proxy Authentication Required",
        "Failed to authenticate. API Error: 407",
        "tunneling socket could not be established, statusCode=407",
        "API Error: Connection refused — a firewall or proxy may be blocking it (ECONNREFUSED)",
        "Could not connect to local model provider at http://127.0.0.1:503/v1.",
        "APIError: Cannot connect to API: ECONNREFUSED",
        "stream disconnected before completion: error sending request for url",
    ],
    Cause.OUTAGE: [
        "unexpected status 502 Bad Gateway: upstream connection refused",
        "API Error: 503 The authentication service is down",
        "Selected model is at capacity. Please try a different model.",
        "retried 5 times (total retry wait time: 5.00 seconds) Last error: 500 no",
        "API Error: API returned an empty or malformed response (HTTP 200)",
        "Failed to finalize chat-completions stream: missing finish_reason for choice 0",
    ],
    Cause.LOGGED_OUT: [
        "Not logged in · Please run /login",
        "unexpected status 401 Unauthorized: no, url: http://127.0.0.1:407/v1, request id: 503",
        "Error: No authentication information found.",
        "Error: Classic Personal Access Tokens (ghp_) are not supported by Copilot.",
        "HTTP 401: bad",
    ],
    Cause.TOO_LONG: [
        "400 This model's maximum context length is 8192 tokens, and you sent 407 more",
        "Request exceeds the model's prompt budget after reserving output (87416 tokens)",
        "The provider rejected the prompt as too long",
        "ContextOverflowError: too much",
    ],
    Cause.BAD_EFFORT: [
        'Error: Model "auto" does not support reasoning effort configuration',
        'Error: Reasoning effort "minimal" is not supported for model "gpt-5.4".',
        "Unsupported parameter: 'reasoning.effort' is not supported with this model.",
        '400 "llama3" does not support thinking',
    ],
    Cause.REFUSED: ["API Error: safeguards flagged this message"],
    Cause.CRASHED: ["exit 1", "panic at line 503", "error: 40712 is no port"],
}


@pytest.mark.parametrize("cause", MESSAGES)
def test_the_cause_of_each_message(cause):
    assert {text: cause_of(text) for text in MESSAGES[cause]} == dict.fromkeys(
        MESSAGES[cause], cause
    )


@pytest.mark.parametrize("program", list(Program))
def test_each_program_has_a_whole_driver(program):
    wanted = {name for name in vars(Driver) if not name.startswith("_")}
    assert "ask" in wanted and wanted <= set(vars(driver(program)))
