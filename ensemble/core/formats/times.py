"""Timestamps and durations. Timestamps sort as text, so leases compare without parsing."""

from __future__ import annotations

from time import gmtime

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import DURATION_SECONDS_MAX

DAY_SECONDS = 86_400
_UNITS = {"d": DAY_SECONDS, "h": 3600, "m": 60, "s": 1}


def format_time(seconds: float) -> str:
    """Write Unix time as ISO 8601 in UTC, with milliseconds."""
    whole, millis = divmod(round(seconds * 1000), 1000)
    year, month, day, hour, minute, second = gmtime(whole)[:6]
    return f"{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millis:03}Z"


def parse_time(text: str | None) -> float | None:
    """Read an ISO 8601 date or time (UTC unless it says otherwise) as Unix time."""
    if not text:
        return None
    # `datetime` loads a pure-Python copy of itself first, which costs each refusal 2 ms.
    from _datetime import datetime, timezone  # type: ignore[import-not-found]

    try:
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return float(moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp())
    except (ValueError, OverflowError):
        return None


def parse_duration(text: str) -> float:
    """Read `90s`, `10m`, `2h`, `7d` or a bare number as seconds."""
    word = text.strip().lower()
    number, unit = (word[:-1], word[-1]) if word[-1:] in _UNITS else (word, "s")
    if number.isascii() and number.replace(".", "", 1).isdigit():
        seconds = float(number) * _UNITS[unit]
        if seconds <= DURATION_SECONDS_MAX:
            return seconds
    raise EnsembleError(
        "bad_duration",
        f"Not a duration of at most ten years: {text!r}.",
        hint="Write it like 90s, 10m, 2h or 7d.",
        value=text,
    )


def parse_since(text: str, now: float) -> str:
    """Read a duration back from `now`, or an ISO date or time, as a timestamp."""
    moment = parse_time(text) if "-" in text else None
    try:
        return format_time(now - parse_duration(text) if moment is None else moment)
    except EnsembleError as error:
        hint = "Give how long ago, such as 90m, 8h or 7d, or a date, such as 2026-01-31."
        raise EnsembleError(error.code, error.message, hint=hint, value=text) from None


def format_duration(seconds: float) -> str:
    """Round down to the largest unit: `45s`, `3m`, `2h`, `7d`."""
    unit = next((unit for unit, size in _UNITS.items() if seconds >= size), "s")
    return f"{int(max(seconds, 0) // _UNITS[unit])}{unit}"


def format_age(ts: str | None, now: float) -> str:
    then = parse_time(ts)
    return "never" if then is None else f"{format_duration(now - then)} ago"
