"""The dashboard's questions to the index. Each stops after a fixed number of rows."""

from __future__ import annotations

from ensemble.core.areas import Area
from ensemble.core.claims import Claim
from ensemble.core.events import RECEIPTS, is_routine
from ensemble.core.limits import COUNT_MAX
from ensemble.store.index import load_json
from ensemble.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import JournalRecord
    from ensemble.core.records import Message

RECENT_EVENTS_MAX = 5000

_RECENT = f"seq > (SELECT max(seq) FROM events) - {RECENT_EVENTS_MAX}"
_OPEN_TO = "messages INDEXED BY open_to WHERE status != 'done' AND recipient = ?"
_LIVE_CLAIMS = "(expires_at IS NULL OR +expires_at > ?)"


def _count(snapshot: Snapshot, source: str, *values: object) -> int:
    sql = f"SELECT count(*) FROM (SELECT 1 FROM {source} LIMIT {COUNT_MAX + 1})"
    return int(snapshot.connection.execute(sql, values).fetchone()[0])


def _select_last(
    snapshot: Snapshot, source: str, limit: int, *values: object
) -> tuple[list[tuple[int, str]], int]:
    """Give the position and id of the last messages in `source`, and how many it has."""
    sql = f"SELECT seq, id FROM {source} ORDER BY seq DESC LIMIT {limit}"
    rows = snapshot.connection.execute(sql, values).fetchall()
    return rows, len(rows) if len(rows) < limit else _count(snapshot, source, *values)


def _load_last(snapshot: Snapshot, rows: list[tuple[int, str]], limit: int) -> list[Message]:
    found = (snapshot.find_message(handle) for _, handle in sorted(rows, reverse=True)[:limit])
    return [message for message in found if message]


def count_handoffs(snapshot: Snapshot) -> int:
    return _count(snapshot, "messages INDEXED BY open WHERE status != 'done' AND type = 'handoff'")


def list_requests(
    snapshot: Snapshot, recipient: str, kind: str, limit: int
) -> tuple[list[Message], int]:
    """List the open messages of one type for an agent, newest first, and count them all."""
    rows, count = _select_last(snapshot, f"{_OPEN_TO} AND type = ?", limit, recipient, kind)
    return _load_last(snapshot, rows, limit), count


def list_unacked(
    snapshot: Snapshot, recipients: list[str], before: str, limit: int
) -> tuple[list[Message], int]:
    """List these agents' handoffs that were sent before a time and are not acked."""
    source = f"{_OPEN_TO} AND status = 'open' AND type = 'handoff' AND ts <= ?"
    rows, total = [], 0
    for name in recipients:
        own, count = _select_last(snapshot, source, limit, name.lower(), before)
        rows += own
        total += count
    return _load_last(snapshot, rows, limit), total


def find_waiting_mail(snapshot: Snapshot, recipient: str) -> tuple[list[Message], int]:
    """Give the last unread message, and the count, without requests that were since closed."""
    source = (
        "messages INDEXED BY unread WHERE unread AND recipient = ? "
        "AND (status != 'done' OR type NOT IN ('handoff', 'question', 'blocker'))"
    )
    rows, count = _select_last(snapshot, source, 1, recipient.lower())
    return _load_last(snapshot, rows, 1), count


def list_failures(snapshot: Snapshot) -> list[Message]:
    """List the messages that were ended as failed, newest first."""
    rows = snapshot.connection.execute(
        "SELECT line FROM events INDEXED BY failures WHERE action = 'done' "
        "AND instr(line, '\"failed\"') ORDER BY seq DESC LIMIT ?",
        (COUNT_MAX + 1,),
    )
    ids = dict.fromkeys(load_json(line)["messageId"] for (line,) in rows)
    return [message for message in map(snapshot.find_message, ids) if message]


def count_claims(snapshot: Snapshot, now: str) -> int:
    return _count(snapshot, f"claims WHERE {_LIVE_CLAIMS}", now)


def count_held(snapshot: Snapshot, now: str, holder: str) -> int:
    return _count(snapshot, f"claims WHERE {_LIVE_CLAIMS} AND holder = ?", now, holder.lower())


def list_last_claims(
    snapshot: Snapshot, now: str, limit: int, holder: str | None = None
) -> list[Claim]:
    held = {" AND holder = ?": holder.lower()} if holder else {}
    rows = snapshot.connection.execute(
        "SELECT seq, line, area, expires_at FROM claims CROSS JOIN events USING (seq) "
        f"WHERE {_LIVE_CLAIMS}{''.join(held)} ORDER BY claims.seq DESC LIMIT {limit}",
        (now, *held.values()),
    ).fetchall()
    return [
        Claim(seq, load_json(line), Area.from_json(load_json(area)), expires_at)
        for seq, line, area, expires_at in reversed(rows)
    ]


def _read_event(action: str | None, line: str) -> JournalRecord:
    return {"malformed": True, "line": line} if action is None else load_json(line)


def list_last_events(
    snapshot: Snapshot, limit: int, *, routine: bool
) -> list[tuple[int, JournalRecord]]:
    """List the last events with their positions, oldest first. `routine` keeps routine ones."""
    skipped = ("-",) if routine else ("-", *RECEIPTS)
    rows = snapshot.connection.execute(
        f"SELECT seq, action, line FROM events WHERE {_RECENT} "
        f"AND coalesce(action, '') NOT IN ({', '.join('?' * len(skipped))}) ORDER BY seq DESC",
        skipped,
    )
    events = []
    for seq, action, line in rows:
        event = _read_event(action, line)
        if routine or not is_routine(event):
            events.append((seq, event))
            if len(events) == limit:
                break
    rows.close()
    return events[::-1]


def list_next_events(
    snapshot: Snapshot, after_seq: int, limit: int
) -> list[tuple[int, JournalRecord]]:
    rows = snapshot.connection.execute(
        "SELECT seq, action, line FROM events WHERE seq > ? AND action IS NOT '-' "
        "ORDER BY seq LIMIT ?",
        (after_seq, limit),
    )
    return [(seq, _read_event(action, line)) for seq, action, line in rows]
