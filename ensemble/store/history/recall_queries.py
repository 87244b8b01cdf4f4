"""Reading the journal backwards, for the listings that take `--since`."""

from __future__ import annotations

from ensemble.store.index.database import load_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ensemble.core.event_types import JournalRecord
    from ensemble.store.snapshot import Snapshot

# Clocks jump and differ between machines, so one older record does not end the look.
_OLDER_RECORDS_MAX = 1000


def iterate_latest(snapshot: Snapshot, since: str | None) -> Iterator[JournalRecord]:
    """Give the journal's records, the newest first. With `since`, only those from then on."""
    rows = snapshot.connection.execute(
        "SELECT action, line FROM events WHERE action IS NOT '-' ORDER BY seq DESC"
    )
    older = 0
    for action, line in rows:
        record = {"malformed": True, "line": line} if action is None else load_json(line)
        if since is None or (isinstance(record.get("ts"), str) and record["ts"] >= since):
            older = 0
            yield record
        elif (older := older + 1) > _OLDER_RECORDS_MAX:
            return
