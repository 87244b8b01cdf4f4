"""The dashboard's questions to the index. Each stops after a fixed number of rows."""

from __future__ import annotations

from itertools import islice

from ensemble.core.claims.areas import Area
from ensemble.core.claims.claim import Claim
from ensemble.core.events import RECEIPTS, is_relay_step, is_routine
from ensemble.core.limits import COUNT_MAX
from ensemble.core.mail.messages import GONE_KIND, NEWS_KIND
from ensemble.store.index.database import load_json
from ensemble.store.index.schema import NOBODY
from ensemble.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ensemble.core.event_types import JournalRecord, RelayEvent
    from ensemble.core.reports import Message

    # The fields of `needs.rules.stalls.OpenRequest`.
    OpenRow = tuple[int, str, str, str, str, str, str, str, str, tuple[str, ...], bool]

RECENT_EVENTS_MAX = 5000

_PRESSING_MAX = 20
_FOLLOW_UPS_MAX = 3

_RECENT_START = f"(SELECT max(seq) FROM events) - {RECENT_EVENTS_MAX}"
_RECENT = f"seq > {_RECENT_START}"
_IS_REQUEST = "type IN ('handoff', 'question', 'blocker')"
_IS_NOTICE = "(SELECT json_extract(line, '$.notice') IS 1 FROM events WHERE seq = messages.seq)"
# The last ack since the request reached its recipient. A worker's goes before the asker's.
_ACKS = (
    "SELECT json_extract(line, '$.ts'), lower(json_extract(line, '$.from')) AS name "
    "FROM mentions CROSS JOIN events USING (seq) WHERE id = ? AND is_step = 1 AND seq > ? "
    "AND action = 'ack' ORDER BY name IN (?, 'human'), seq DESC LIMIT 1"
)
_LIVE_CLAIMS = "(expires_at IS NULL OR +expires_at > ?)"


def _count(snapshot: Snapshot, source: str, *values: object) -> int:
    sql = f"SELECT count(*) FROM (SELECT 1 FROM {source} LIMIT {COUNT_MAX + 1})"
    return int(snapshot.connection.execute(sql, values).fetchone()[0])


# The blocker that tells a requester of a gone worker only repeats its handoff's own need. In older
# ledgers it has no kind, and is known by its words.
_IS_NO_ECHO = (
    "(type != 'blocker' OR NOT EXISTS (SELECT 1 FROM events WHERE seq = messages.seq AND ("
    f"json_extract(line, '$.kind') = '{GONE_KIND}' OR json_extract(line, '$.mirrored') "
    "AND json_extract(line, '$.body') LIKE 'The session of % has ended with your handoff %')))"
)


def count_handoffs(snapshot: Snapshot) -> int:
    return _count(snapshot, "messages INDEXED BY open WHERE status != 'done' AND type = 'handoff'")


def _select_for_each(
    snapshot: Snapshot, sql: str, names: Sequence[str], limit: int
) -> list[tuple[str, str]]:
    """Run a query for each name, and give the last rows of all without their leading `seq`."""
    run, sql = snapshot.connection.execute, f"{sql} ORDER BY seq DESC LIMIT {limit}"
    rows = sorted((row for name in names for row in run(sql, (name,))), reverse=True)
    return [row[1:] for row in rows[:limit]]


def list_requests(snapshot: Snapshot, names: Sequence[str], limit: int) -> list[tuple[str, str]]:
    """Give the id and type of the requests that these names have to answer, newest first."""
    sql = (
        "SELECT seq, id, type FROM messages INDEXED BY open_to WHERE status != 'done' "
        f"AND recipient = ? AND status IN ('open', 'acked') AND {_IS_REQUEST} AND {_IS_NO_ECHO}"
    )
    return _select_for_each(snapshot, sql, names, limit)


def list_answers(snapshot: Snapshot, names: Sequence[str], limit: int) -> list[tuple[str, str]]:
    """Give the id and parent of unread results, and of notes that ended a request, newest first."""
    sql = (
        "SELECT seq, id, reply_to FROM messages m INDEXED BY unread WHERE unread "
        "AND recipient = ?1 AND (type = 'result' OR (type = 'note' AND m.sender != ?1 AND EXISTS ("
        "SELECT 1 FROM messages p WHERE p.id = m.reply_to AND p.sender = ?1 AND +p.status = 'done' "
        "AND (SELECT json_extract(line, '$.kind') FROM events WHERE seq = m.seq) "
        f"IS NOT '{NEWS_KIND}')))"
    )
    return _select_for_each(snapshot, sql, names, limit)


def list_follow_ups(snapshot: Snapshot, request: Message) -> list[Message]:
    """List the last notes that a request's sender added to it, or wrote to its reader since."""
    rows = snapshot.connection.execute(
        "SELECT id FROM messages WHERE seq IN (SELECT seq FROM mentions WHERE id = :id UNION "
        "SELECT * FROM (SELECT seq FROM messages INDEXED BY unread WHERE unread "
        "AND recipient = lower(:to) AND reply_to IS NULL ORDER BY seq DESC LIMIT :most)) "
        "AND seq > (SELECT seq FROM messages WHERE id = :id) AND +sender = lower(:from) "
        f"AND type = 'note' AND NOT {_IS_NOTICE} ORDER BY seq DESC LIMIT {_FOLLOW_UPS_MAX}",
        {
            "id": request["messageId"],
            "from": request["from"],
            "to": request["to"],
            "most": _PRESSING_MAX,
        },
    ).fetchall()
    return [message for (handle,) in rows[::-1] if (message := snapshot.find_message(handle))]


def list_open_rows(snapshot: Snapshot, limit: int) -> list[OpenRow]:
    """List the last open requests, newest first, without reading their bodies."""
    run = snapshot.connection.execute
    found = run(
        "SELECT seq, id, type, sender, recipient, ts, coalesce(read_at, ''), status FROM messages "
        f"INDEXED BY open WHERE status != 'done' AND {_IS_REQUEST} AND {_IS_NO_ECHO} "
        "ORDER BY seq DESC LIMIT ?",
        (limit,),
    ).fetchall()
    rows: list[OpenRow] = []
    for seq, message_id, kind, sender, recipient, ts, read_at, status in found:
        acked_at = acked_by = ""
        if status == "acked":
            acks = run(_ACKS, (message_id, seq, sender)).fetchone()
            acked_at, acked_by = acks or ("", "")
        sql = "SELECT dependency FROM dependencies WHERE id = ?"
        after = tuple(one for (one,) in run(sql, (message_id,))) if status == "held" else ()
        head = seq, message_id, kind, sender, recipient, ts
        rows.append((*head, read_at, acked_at, acked_by, after, recipient == NOBODY))
    return rows


def list_pressing_mail(snapshot: Snapshot, recipient: str, only_replies: bool) -> list[Message]:
    """List an agent's oldest unread mail, without what surely asks nothing of it."""
    others = "" if only_replies else f"OR status != 'done' OR type = 'result' OR {_IS_NOTICE}"
    rows = snapshot.connection.execute(
        "SELECT id FROM messages INDEXED BY unread WHERE unread AND recipient = ? "
        f"AND type != 'ack' AND (reply_to IS NOT NULL {others}) ORDER BY seq LIMIT ?",
        (recipient, _PRESSING_MAX),
    ).fetchall()
    return [message for (handle,) in rows if (message := snapshot.find_message(handle))]


def find_waiting_mail(snapshot: Snapshot, recipient: str) -> tuple[Message | None, int]:
    """Give the last unread message, and the count, without notices and closed requests."""
    source = (
        "messages INDEXED BY unread WHERE unread AND recipient = ? "
        f"AND (status != 'done' OR NOT ({_IS_REQUEST} OR {_IS_NOTICE}))"
    )
    sql, key = f"SELECT id FROM {source} ORDER BY seq DESC LIMIT 1", recipient
    row = snapshot.connection.execute(sql, (key,)).fetchone()
    return (snapshot.find_message(row[0]), _count(snapshot, source, key)) if row else (None, 0)


def list_failures(snapshot: Snapshot) -> list[Message]:
    """List the messages that stand as failed, newest first. A cancelled one has not failed."""
    rows = snapshot.connection.execute(
        "SELECT json_extract(line, '$.messageId') FROM events INDEXED BY failures "
        "WHERE action = 'done' AND instr(line, '\"failed\"') "
        "AND NOT instr(line, '\"cancelled\":true') ORDER BY seq DESC LIMIT ?",
        (COUNT_MAX + 1,),
    )
    found = map(snapshot.find_message, dict.fromkeys(one for (one,) in rows))
    return [one for one in found if one and one.get("failed") and not one.get("cancelled")]


def list_relay_steps(snapshot: Snapshot, after_seq: int) -> list[RelayEvent]:
    """List the relays' steps among the recent events after a position, oldest first."""
    rows = snapshot.connection.execute(
        f"SELECT line FROM events WHERE seq > max(?, {_RECENT_START}) AND action = '' ORDER BY seq",
        (after_seq,),
    )
    return [*filter(is_relay_step, (load_json(line) for (line,) in rows))]


def list_changed_checkouts(snapshot: Snapshot) -> list[str]:
    """Name the checkouts of the last changes, on any machine."""
    rows = snapshot.connection.execute(
        "SELECT DISTINCT place FROM (SELECT place FROM changes ORDER BY seq DESC LIMIT ?)",
        (RECENT_EVENTS_MAX,),
    )
    is_shared = snapshot.is_shared()
    names = ((place.rpartition("@")[0] if is_shared else "") or place for (place,) in rows)
    return [*dict.fromkeys(names)]


def count_claims(snapshot: Snapshot, now: str) -> int:
    return _count(snapshot, f"claims WHERE {_LIVE_CLAIMS}", now)


def count_held(snapshot: Snapshot, now: str, holder: str) -> int:
    return _count(snapshot, f"claims WHERE {_LIVE_CLAIMS} AND holder = ?", now, holder)


def list_last_claims(
    snapshot: Snapshot, now: str, limit: int, holder: str | None = None
) -> list[Claim]:
    held = {" AND holder = ?": holder} if holder else {}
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
    return [*islice(iterate_recent_events(snapshot, routine=routine), limit)][::-1]


def iterate_recent_events(
    snapshot: Snapshot, *, routine: bool
) -> Iterator[tuple[int, JournalRecord]]:
    skipped = ("-",) if routine else ("-", *RECEIPTS)
    rows = snapshot.connection.execute(
        f"SELECT seq, action, line FROM events WHERE {_RECENT} "
        f"AND coalesce(action, '') NOT IN ({', '.join('?' * len(skipped))}) ORDER BY seq DESC",
        skipped,
    )
    for seq, action, line in rows:
        event = _read_event(action, line)
        if routine or not is_routine(event):
            yield seq, event


def list_next_events(
    snapshot: Snapshot, after_seq: int, limit: int
) -> list[tuple[int, JournalRecord]]:
    rows = snapshot.connection.execute(
        "SELECT seq, action, line FROM events WHERE seq > ? AND action IS NOT '-' "
        "ORDER BY seq LIMIT ?",
        (after_seq, limit),
    )
    return [(seq, _read_event(action, line)) for seq, action, line in rows]
