"""Whether what was read of the past may read differently now."""

from __future__ import annotations

from ensemble.store.snapshot import Snapshot

_REDACTS = "(action = '' AND json_extract(line, '$.action') = 'redact')"
_REVISES = (
    f"({_REDACTS} OR action = 'task' "
    "OR (action IN ('send', 'hold') AND json_extract(line, '$.formerly') IS NOT NULL) "
    "OR (action = 'change' AND coalesce(json_extract(line, '$.undoes'), "
    "json_extract(line, '$.commits')) IS NOT NULL))"
)


def has_revision(snapshot: Snapshot, after: int, *, only_redactions: bool) -> bool:
    """Tell whether a later event redacts, reopens, undoes or commits something earlier."""
    sql = f"SELECT 1 FROM events WHERE seq > ? AND {_REDACTS if only_redactions else _REVISES}"
    return snapshot.connection.execute(f"{sql} LIMIT 1", (after,)).fetchone() is not None
