"""The page's questions about the past. Each reads a bounded stretch of the journal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ensemble.core.event_types import JournalRecord, NoteEvent
from ensemble.core.text import make_encodable
from ensemble.store.index.database import load_json
from ensemble.store.snapshot import Snapshot

# The Node tool may end a handoff with its reply alone.
_ENDINGS = (
    "FROM events e CROSS JOIN messages m ON m.id = "
    "json_extract(line, CASE action WHEN 'send' THEN '$.replyTo' ELSE '$.messageId' END) "
    "WHERE e.seq >= ? AND e.seq < ? AND +m.type IN ('handoff', 'task') AND +m.status = 'done'"
)


def iterate_before(
    snapshot: Snapshot, before: int, skipped: Sequence[str]
) -> Iterator[tuple[int, JournalRecord | None]]:
    """Give the records before a position, newest first. One of a `skipped` action is None."""
    rows = snapshot.connection.execute(
        "SELECT seq, action, line FROM events WHERE seq < ? ORDER BY seq DESC", (before,)
    )
    for seq, action, line in rows:
        if action == "-" or action in skipped:
            yield seq, None
        else:
            yield seq, {"malformed": True, "line": line} if action is None else load_json(line)


def iterate_closings(snapshot: Snapshot, start: int, before: int) -> Iterator[tuple[int, str, str]]:
    """Give the position, time and handoff of each event that may have ended one, newest first."""
    return snapshot.connection.execute(
        f"SELECT e.seq, json_extract(line, '$.ts'), m.id {_ENDINGS} "
        "AND action IN ('done', 'send', 'task') ORDER BY e.seq DESC",
        (start, before),
    )


def count_finished(snapshot: Snapshot, start: int, before: int) -> int:
    sql = f"SELECT count(DISTINCT m.id) {_ENDINGS} AND action IN ('done', 'task')"
    return int(snapshot.connection.execute(sql, (start, before)).fetchone()[0])


def list_notes_at(snapshot: Snapshot, ts: str) -> list[NoteEvent]:
    """A note has no id, so its time stands in. This reads every note: ask only on demand."""
    rows = snapshot.connection.execute(
        "SELECT line FROM events INDEXED BY notes WHERE action = 'note' AND instr(line, ?1) "
        "AND json_extract(line, '$.ts') = ?1 ORDER BY seq",
        (make_encodable(ts),),
    )
    return [load_json(line) for (line,) in rows]
