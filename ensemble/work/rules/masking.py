"""A file's lines as they may be shown: without the secrets that can be recognised."""

import re
from collections.abc import Sequence

from ensemble.core.secrets import REDACTED, list_secret_spans

_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/=]{32,}")


def mask_lines(lines: Sequence[str]) -> list[str]:
    """Give as many lines, each with its end. Only the whole file shows what lies inside a key."""
    text, done = "".join(lines), 0
    parts: list[str] = []
    for start, end in list_secret_spans(text):
        if end > done:
            parts += (text[done:start], _mask_span(text[max(start, done) : end]))
            done = end
    masked = "".join([*parts, text[done:]]).split("\n")
    return [new + "\n" * old.endswith("\n") for old, new in zip(lines, masked, strict=False)]


def _mask_span(secret: str) -> str:
    # Code that only mentions the start of a key would otherwise vanish from there on.
    if secret.startswith("-----BEGIN") and "-----END" not in secret:
        return _KEY_MATERIAL.sub(REDACTED, secret)
    return re.sub(r"[^\r\n]+", REDACTED, secret)
