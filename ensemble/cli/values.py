"""Turning a command line's text into values."""

from __future__ import annotations

import sys

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.encoding import decode_text
from ensemble.core.limits import BODY_BYTES_MAX
from ensemble.core.text import refuse_large_body

# UTF-32 with CRLF line ends takes up to eight bytes for each one that is stored.
_RAW_BYTES_MAX = 8 * BODY_BYTES_MAX + 4


def parse_number(text: str, flag: str) -> float:
    if text.isascii() and text.removeprefix("-").replace(".", "", 1).isdigit() and len(text) < 19:
        return float(text)
    raise EnsembleError(
        "bad_number", f"{flag} needs a number, not {text!r}.", hint=f"Try: {flag} 10", value=text
    )


def parse_limit(text: str) -> int:
    return int(parse_number(text, "--limit"))


def require(value: str | None, what: str, usage: str) -> str:
    if value is None:
        raise EnsembleError("missing_argument", f"{what} is required.", hint=f"Usage: {usage}")
    return value


def read_body(loose: list[str], file: str | None, given: str | None = None) -> str:
    """Take the body from the loose words, from `--body`, or from `--file`."""
    if file is None:
        return " ".join([given, *loose] if given else loose)
    if loose or given:
        raise EnsembleError(
            "two_bodies",
            "A body was given both as text and with --file.",
            hint="Use one of the two.",
        )
    try:
        data = _read_bounded(file)
    except (OSError, ValueError) as error:
        raise EnsembleError(
            "bad_file",
            f"Cannot read {file}: {getattr(error, 'strerror', error)}.",
            hint="Check the path, or pipe the text in with --file -",
            value=file,
        ) from None
    return decode_text(data, "stdin" if file == "-" else file)


def _read_bounded(file: str) -> bytes:
    """Stop reading as soon as the text is certain to be too large: a stream may never end."""
    if file == "-" and sys.stdin is None:
        raise ValueError("stdin is closed")
    with open(0 if file == "-" else file, "rb", closefd=file != "-") as stream:
        data = stream.read(_RAW_BYTES_MAX + 1)
    if len(data) > _RAW_BYTES_MAX:
        raise refuse_large_body()
    return data
