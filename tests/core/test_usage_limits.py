"""Which errors are usage limits, and when those reset."""

import time

import pytest

from ensemble.core.formats.times import format_time, parse_time
from ensemble.core.usage_limits import read_usage_limit

NOW = parse_time("2026-12-30T12:00:00.000Z")


@pytest.mark.parametrize(
    ("error", "reset"),
    [
        ("rate limit: You've hit your limit · resets 3pm (Asia/Tokyo)", "2026-12-31T06:00"),
        ("rate limit: You've hit your session limit · resets 12:30pm (UTC)", "2026-12-30T12:30"),
        ("You've hit your weekly limit · resets Jan 2, 12am (UTC)", "2027-01-02T00:00"),
        ("You've hit your limit · resets Jan 2 at 9am (Europe/Paris)", "2027-01-02T08:00"),
        (
            "You have hit your ChatGPT usage limit (plus plan). Try again in ~95 min.",
            "2026-12-30T13:35",
        ),
        ("You've hit your usage limit. Try again in 2 days 3 hours 5 minutes.", "2027-01-01T15:05"),
        ("You've hit your limit · resets 3pm (Nowhere/Land)", None),
        ("You've hit your limit · resets Feb 31, 3pm (UTC)", None),
        ("You're out of extra usage", None),
        ("billing error: Credit balance is too low", None),
        ("Quota exceeded. Check your plan and billing details.", None),
        ("Your workspace is out of credits. Add credits to continue.", None),
        ("You hit your spend cap set in your workspace.", None),
    ],
)
def test_a_usage_limit_is_known_with_its_reset(error, reset):
    resets_at = read_usage_limit(error, NOW).resets_at
    assert (resets_at and format_time(resets_at)[:16]) == reset


def test_a_time_with_no_zone_is_the_machines():
    error = "You\u2019ve hit your usage limit. Try again at Jan 3rd, 2027 3:05 PM."
    assert time.localtime(read_usage_limit(error, NOW).resets_at)[:5] == (2027, 1, 3, 15, 5)


@pytest.mark.parametrize(
    "error",
    [
        "rate limit: API Error: Server is temporarily limiting requests (not your usage limit)",
        "rate limit: API Error: Request rejected (429) · Too many requests",
        "exceeded retry limit, last status: 429 Too Many Requests",
        "429 This request would exceed your organization's rate limit of 30,000 tokens per minute",
        "Rate limit reached for gpt-5.5 on tokens per min. Please try again in 1.2s.",
        "You exceeded your current quota. Please retry in 21.5s.",
        "You have hit your rate limit",
        "overloaded",
        "",
    ],
)
def test_a_passing_error_is_no_usage_limit(error):
    assert read_usage_limit(error, NOW) is None
