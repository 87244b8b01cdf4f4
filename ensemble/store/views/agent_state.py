"""`agents/NAME/state.json`. People and v1 programs may keep their own keys in it."""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import parse_json
from ensemble.store import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

STATE_NAME = "state.json"


def read_state(ledger: str, name: str) -> dict[str, object] | None:
    """Give what the file holds, or nothing if it is not a JSON object."""
    try:
        text = disk.read_view(os.path.join(ledger, "agents", name, STATE_NAME))
        state = parse_json(text) if text else None
    except (ValueError, OSError):
        return None
    return state if isinstance(state, dict) else None


def compose_state(
    found: Mapping[str, object] | None, since: str, read_at: str | None = None
) -> dict[str, object]:
    cursor = {"lastReadAt": read_at} if read_at else {}
    return {"status": "idle", "task": None, "since": since, **(found or {}), **cursor}
