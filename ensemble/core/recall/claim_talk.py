"""Telling talk about who holds or releases a file from a result."""

import re

from ensemble.core.reports import Message

_TALK_CHARS_MAX = 400
_HOLDING = re.compile(
    r"(?i)\b(?:releas(?:e|ed|ing)|claim(?:s|ed|ing)?|unlock(?:ed)?|holds?|holding|yours|free now)\b"
)
# "Released v1.2" is a result, and "Released src/app.py" is not.
_OF_A_FILE = re.compile(
    r"(?i)\bmy claims?\b|\b(?:is|are|all) yours\b|\b(?:releas\w+|claim\w*) `?[\w./-]{1,200}"
    r"(?:/|\.[a-z]{1,5})(?![\w.-]*\d)"
)


def is_claim_talk(message: Message, parent: Message | None) -> bool:
    """What is said of a handoff is never that, whatever its words."""
    body = message["body"] or ""
    if len(body) > _TALK_CHARS_MAX or message.get("refs"):
        return False
    if parent is None:
        return bool(_OF_A_FILE.search(body))
    asked = (parent["body"] or "")[:_TALK_CHARS_MAX]
    return parent["type"] != "handoff" and bool(_HOLDING.search(f"{asked} {body}"))
