"""JSON between the server and the page."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Mapping

from ensemble.core.errors import EnsembleError
from ensemble.core.text import make_harmless
from ensemble.web.wording import word_hint

Fields = Mapping[str, object]
# SQLite's integers end not far above this.
_NUMBER_DIGITS_MAX = 15


def encode(value: object) -> str:
    """Write one line of JSON, with control codes and direction overrides spelled out."""
    return json.dumps(_defuse(value), separators=(",", ":"))


def _defuse(value: object) -> object:
    if isinstance(value, str):
        return make_harmless(value)
    if isinstance(value, dict):
        return {key: _defuse(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_defuse(item) for item in value]
    return value


def digest_root(root: str) -> int:
    """Give a number for a project, under which the browser keeps its drafts."""
    return zlib.crc32(os.fsencode(root))


def report_error(error: EnsembleError) -> dict[str, object]:
    now = error.value if error.code == "changed_meanwhile" else None
    return {"code": error.code, "message": error.message, "hint": word_hint(error), "now": now}


def refuse_request(problem: str) -> EnsembleError:
    return EnsembleError("bad_request", problem, hint="Reload the page and try again.")


def refuse_stale(news: str) -> EnsembleError:
    hint = "Close this, and look at it as it is now."
    return EnsembleError("stale", f"Nothing was done: {news} meanwhile.", hint=hint)


def decode(data: bytes) -> Fields:
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise refuse_request("The request is not a JSON object.")
    return fields


def read_text(fields: Fields, name: str, default: str | None = None) -> str:
    value = fields.get(name, default)
    if not isinstance(value, str):
        raise refuse_request(f"The request needs text for {name}.")
    return value


def read_number(query: Mapping[str, str], name: str) -> int | None:
    text = query.get(name)
    if text and not (text.isascii() and text.isdigit() and len(text) <= _NUMBER_DIGITS_MAX):
        raise refuse_request(f"The request needs a number for {name}.")
    return int(text) if text else None
