"""What `redact` takes out of a message, and how that is found again in its copies."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from ensemble.core.event_types import Stamped
from ensemble.core.mail.blocks import defuse, is_header
from ensemble.core.secrets import REDACTED, list_secret_spans
from ensemble.core.text import make_harmless

# Shorter text would be found all over the ledger, so it is sought with the words around it.
_SOUGHT_CHARS_MIN = 8
_KEY_LINE_CHARS_MIN = 16
# The fields that say who owns and owes what. Changing one would change the ledger's state.
_FIXED_FIELDS = frozenset(
    [
        "ts",
        "action",
        "type",
        "kind",
        "from",
        "to",
        "by",
        "agent",
        "agents",
        "actor",
        "messageId",
        "messageIds",
        "replyTo",
        "about",
        "for",
        "after",
        "changeId",
        "tx",
        "path",
        "area",
        "resource",
        "root",
        "checkout",
        "branch",
        "via",
        "since",
        "expiresAt",
        "archivedTo",
        "releasedClaims",
        "state",
        "status",
        "files",
        "runtime",
        "sessionId",
        "seenAt",
        "process",
        "id",
    ]
)


class RedactEvent(Stamped):
    """The record that is left. It changes no state, and never holds the text."""

    action: Literal["redact"]
    agent: str
    # The message's id, or the note's time.
    subject: str
    # How many different texts were removed.
    count: int


def _find_spans(text: str, wanted: str | None) -> list[tuple[int, int]]:
    if wanted is None:
        return list_secret_spans(text)
    return [match.span() for match in re.finditer(re.escape(wanted), text)]


def _list_forms(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Give the spellings that a copy may have: in a view, in a summary, in a runtime's log."""
    for spell in (
        str,
        lambda text: make_harmless(defuse(text)),
        lambda text: " ".join(text.split()),
        lambda text: json.dumps(text)[1:-1],
        lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    ):
        yield spell(old), spell(new)
    # A quotation marks each line, which breaks a key of several lines apart.
    for line in map(str.strip, old.split("\n")):
        if len(line) >= _KEY_LINE_CHARS_MIN and not line.startswith("-----") and new == REDACTED:
            yield line, REDACTED


class Redaction:
    """Replaces `wanted`, or else the recognised secrets, as found in `texts`."""

    def __init__(self, texts: Iterable[str], wanted: str | None) -> None:
        found: dict[str, str] = {}
        for text in texts:
            for start, end in _find_spans(text, wanted):
                margin = max(_SOUGHT_CHARS_MIN - (end - start), 0)
                before, after = text[max(start - margin, 0) : start], text[end : end + margin]
                found[before + text[start:end] + after] = before + REDACTED + after
        self.count = len(found)
        self._replacements = {
            old: new for pair in found.items() for old, new in _list_forms(*pair) if old.strip()
        }
        longest_first = sorted(self._replacements, key=lambda text: -len(text))
        self._pattern = re.compile("|".join(map(re.escape, longest_first)))

    def clean_text(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._replacements[match[0]], text)

    def clean_view(self, text: str) -> str:
        """Leave the headers of blocks, by which a view is matched with the journal."""
        parts = re.split(r"(?m)^(## \d{4}-.*)$", text)
        return "".join(one if is_header(one) else self.clean_text(one) for one in parts)

    def clean_value(self, value: object) -> object:
        """Clean the free text in parsed JSON."""
        if isinstance(value, str):
            return self.clean_text(value)
        if isinstance(value, list):
            return [self.clean_value(one) for one in value]
        if isinstance(value, dict):
            return {
                key: one if key in _FIXED_FIELDS else self.clean_value(one)
                for key, one in value.items()
            }
        return value
