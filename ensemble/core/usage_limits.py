"""Telling a usage limit, which lasts for hours, from a passing error, by the runtime's words.

The words are those of Claude Code 2.1.358, Codex 0.177.3 and Pi 1.10.0, and of their services.
"""

from __future__ import annotations

import re
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_SCANNED_CHARS_MAX = 2000
_LIMIT = re.compile(
    r"usage.?limit|(?:hit|reached) (?:your|today's) [\w' -]{0,40}(?:limit|allowance|cap)\b"
    r"|(?:daily|weekly|monthly|hour) (?:quota|limit)"
    r"|out of (?:extra usage|(?:usage )?credits|budget)"
    r"|insufficient_quota|quota exceeded|exceeded your current quota|credit balance|billing error"
)
_PASSING = re.compile(
    r"not your usage limit|per.?min|fast limit|(?:your|today's) [\w' -]{0,40}rate limit"
    r"|(?:retry|try again) (?:in|after) ~?[\d.]+ ?(?:ms|s|sec|seconds?)\b"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_RESET = r"(?:resets?|try again) "
_AT = re.compile(
    _RESET + r"(?:at |on )?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?"
    r"(?:, (?P<year>\d{4}))?,? (?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap])m(?: \((?P<zone>[\w/+-]{1,40})\))?",
    re.IGNORECASE,
)
_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60}
_SPAN = r"(\d{1,5}) ?([dhm])[a-z]*"
_IN = re.compile(_RESET + rf"(?:in|after) ~?(?P<words>{_SPAN}(?: ?{_SPAN}){{0,2}})", re.IGNORECASE)


class UsageLimit(NamedTuple):
    # When it resets, to the minute, if the error says.
    resets_at: float | None


def read_usage_limit(error: str, now: float) -> UsageLimit | None:
    text = error[:_SCANNED_CHARS_MAX].replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if _PASSING.search(text.lower()) or not _LIMIT.search(text.lower()):
        return None
    if found := _IN.search(text):
        spans = re.findall(_SPAN, found["words"].lower())
        return UsageLimit(now + sum(int(count) * _UNIT_SECONDS[unit] for count, unit in spans))
    try:
        return UsageLimit(_place_time(found, now) if (found := _AT.search(text)) else None)
    except (ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
        return UsageLimit(None)


def _place_time(found: re.Match[str], now: float) -> float:
    """Give the next such time. Without a zone it is the machine's, as the runtime runs here."""
    zone: tzinfo | None = ZoneInfo(found["zone"]) if found["zone"] else None
    hour = int(found["hour"]) % 12 + 12 * (found["half"].lower() == "p")
    moment = datetime.fromtimestamp(now, zone).replace(
        hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0
    )
    if found["month"]:
        month = _MONTHS.index(found["month"].lower()) + 1
        year = int(found["year"] or moment.year + (month < moment.month))
        moment = moment.replace(year=year, month=month, day=int(found["day"]))
    # A time is given to the minute, and the limit lasts into that minute.
    elif moment.timestamp() + 60 <= now:
        moment += timedelta(days=1)
    return moment.timestamp()
