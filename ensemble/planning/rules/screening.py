"""What must never reach a worker's brief."""

from __future__ import annotations

import re

from ensemble.core.secrets import find_secret

LOG_LINES_MAX = 20

_TURN = r"^[ \t>#*\[]{{0,8}}(?:{})[*\]]{{0,2}}:"
_ASKER = re.compile(_TURN.format("user|human"), re.IGNORECASE | re.MULTILINE)
_ANSWERER = re.compile(_TURN.format("assistant|ai|claude|codex"), re.IGNORECASE | re.MULTILINE)
_STORED_TURN = re.compile(r'"(?:role|type)": ?"(user|assistant)"')
_LOG_LINE = re.compile(r"^\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d", re.MULTILINE)
_SESSION_ID = re.compile(
    r"(?:(?:session|thread)[ _-]?id|--resume)\W{1,4}[0-9a-f]{8}(?:-[0-9a-f]{4}){3}", re.IGNORECASE
)


def find_unfit(text: str) -> str | None:
    """Name what makes `text` unfit for a capsule, without repeating it."""
    if kind := find_secret(text):
        return f"a secret ({kind})"
    if (_ASKER.search(text) and _ANSWERER.search(text)) or len({*_STORED_TURN.findall(text)}) > 1:
        return "a chat transcript"
    if len(_LOG_LINE.findall(text)) > LOG_LINES_MAX:
        return "a raw log"
    return "a session id" if _SESSION_ID.search(text) else None
