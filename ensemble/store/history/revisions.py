"""Whether what was read of the past may read differently now."""

from __future__ import annotations

from ensemble.store.snapshot import Snapshot


def has_revision(snapshot: Snapshot, after: int) -> bool:
    """Tell whether a later event redacts, reopens, undoes or commits something earlier."""
    row = snapshot.connection.execute(
        "SELECT 1 FROM events WHERE seq > ? AND (action = 'task' "
        "OR (action = '' AND json_extract(line, '$.action') = 'redact') "
        "OR (action IN ('send', 'hold') AND json_extract(line, '$.formerly') IS NOT NULL) "
        "OR (action = 'change' AND coalesce(json_extract(line, '$.undoes'), "
        "json_extract(line, '$.commits')) IS NOT NULL)) LIMIT 1",
        (after,),
    )
    return row.fetchone() is not None
