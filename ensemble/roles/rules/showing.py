"""A role file's words, made fit to show."""

from __future__ import annotations

import re

from ensemble.roles.rules.limits import QUOTE_CHARS_MAX

_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def escape_controls(text: str) -> str:
    """Spell out the characters that drive a terminal or that YAML, TOML or UTF-8 cannot hold."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shorten(value: object) -> str:
    """Fit a value on one short line, for quoting in a message."""
    line = " ".join(str(value).split())
    return line if len(line) <= QUOTE_CHARS_MAX else line[: QUOTE_CHARS_MAX - 1] + "…"
