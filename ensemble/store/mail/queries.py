"""Questions about events and messages, answered from the index."""

from __future__ import annotations

from ensemble.core.events import is_relay_step
from ensemble.core.frozen import Frozen
from ensemble.core.mail.messages import fold_message
from ensemble.core.mail.tasks import TASK
from ensemble.core.names import Name
from ensemble.core.text import make_encodable
from ensemble.store.index.database import load_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from sqlite3 import Connection
    from typing import Any

    from ensemble.core.event_types import (
        Deed,
        DoneEvent,
        HoldEvent,
        JournalRecord,
        Mention,
        NoteEvent,
        RelayEvent,
        ReleaseEvent,
        RetireEvent,
        SendEvent,
    )
    from ensemble.core.reports import Message

_ID_MATCHES_MAX = 5
_MESSAGES = "SELECT m.id, m.read_at, e.line FROM messages m LEFT JOIN events e USING (seq)"
_STEPS = (
    "SELECT is_step, line FROM mentions JOIN events USING (seq) WHERE id = ? AND is_step > 0 "
    "ORDER BY seq"
)
_IS_MAIL = f"+type IS NOT '{TASK}'"
_BY_ACTION = "SELECT line FROM events WHERE action = ? ORDER BY seq"
_SENDS = "SELECT e.line FROM messages m JOIN events e USING (seq)"
_RETAINED = "SELECT ts FROM messages WHERE retained AND recipient = key ORDER BY seq"
_OPEN_TASKS = (
    f"SELECT recipient FROM messages INDEXED BY open_tasks WHERE type = '{TASK}' "
    "AND status != 'done'"
)
# A task gives its worker no row in `agents`.
_DESKS = f"""
SELECT key, ({_RETAINED} LIMIT 1), ({_RETAINED} DESC LIMIT 1), (
    SELECT line FROM messages INDEXED BY open_to JOIN events USING (seq) WHERE status != 'done'
    AND recipient = key AND status = 'acked' AND type = 'handoff' ORDER BY seq DESC LIMIT 1
), key IN ({_OPEN_TASKS}) FROM (SELECT key FROM agents UNION {_OPEN_TASKS})"""


class Desk(Frozen):
    """What lies with an agent: the times of the mail in its inbox, and the work it has taken."""

    oldest_at: str | None = None
    newest_at: str | None = None
    # Of the last handoff that it has accepted.
    handoff_body: str | None = None
    has_task: bool = False


class MailQueries:
    connection: Connection

    def _load_events(self, sql: str, values: Sequence[object] = ()) -> Iterator[Any]:
        """The caller knows their kind: the fold files only well-formed events under an action."""
        return (load_json(line) for (line,) in self.connection.execute(sql, values))

    def _load_messages(self, clause: str, values: Sequence[object] = ()) -> list[Message]:
        messages = []
        for handle, read_at, line in self.connection.execute(f"{_MESSAGES} {clause}", values):
            message_id = handle[1:] if handle.startswith("@msg_") else handle
            steps = self.connection.execute(_STEPS, (message_id,)).fetchall()
            lines = [step for _, step in steps]
            if line and not any(role == 2 for role, _ in steps):
                lines.insert(0, line)
            message = fold_message(message_id, map(load_json, lines))
            message["readAt"] = read_at
            if message["ackedBy"] and message.get("offered"):
                message["readAt"] = message["ackedBy"][0]["ts"]
            if message["status"] not in ("done", "held") and len(message["events"]) > 1:
                blocker = self.connection.execute(
                    "SELECT 1 FROM messages WHERE type = 'blocker' AND reply_to = ? "
                    "AND +status != 'done'",
                    (handle,),
                ).fetchone()
                if blocker:
                    message["status"] = "blocked"
            messages.append(message)
        return messages

    def find_last_seq(self) -> int:
        return int(
            self.connection.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0]
        )

    def list_records(
        self, limit: int = 0, *, after_seq: int = 0
    ) -> list[tuple[int, JournalRecord]]:
        """List the last journal records with their positions, malformed ones included."""
        rows = self.connection.execute(
            "SELECT seq, action, line FROM events WHERE seq > ? AND action IS NOT '-' "
            "ORDER BY seq DESC LIMIT ?",
            (after_seq, limit or -1),
        ).fetchall()
        return [
            (seq, {"malformed": True, "line": line} if action is None else load_json(line))
            for seq, action, line in reversed(rows)
        ]

    def find_send(self, message_id: str) -> SendEvent | None:
        """Find the event that last sent a message. One that was never delivered has none."""
        sql = f"{_SENDS} WHERE id = ? AND action = 'send'"
        return next(self._load_events(sql, (message_id,)), None)

    def find_hold(self, message_id: str) -> HoldEvent | None:
        sql = f"{_SENDS} WHERE id = ? AND action = 'hold'"
        return next(self._load_events(sql, (message_id,)), None)

    def find_retirement(self, seq: int) -> RetireEvent | None:
        sql = "SELECT line FROM events WHERE seq = ? AND action = 'retire'"
        return next(self._load_events(sql, (seq,)), None)

    def iterate_endings(self) -> Iterator[DoneEvent]:
        return self._load_events(_BY_ACTION, ("done",))

    def iterate_releases(self) -> Iterator[ReleaseEvent]:
        return self._load_events(_BY_ACTION, ("release",))

    def iterate_relay_steps(self) -> Iterator[RelayEvent]:
        # Every action that the fold does not know is filed under the empty one.
        return filter(is_relay_step, self._load_events(_BY_ACTION, ("",)))

    def iterate_deeds(self, agent: str, after_seq: int) -> Iterator[tuple[int, Deed]]:
        """Give what `agent` wrote, claimed and released, with each event's position."""
        key = Name(agent)
        # LIKE ignores case, and spares the parsing of lines that never name the agent.
        rows = self.connection.execute(
            "SELECT seq, line FROM events WHERE seq > ? AND line LIKE ? "
            "AND action IN ('note', 'send', 'ack', 'done', 'claim', 'release') ORDER BY seq",
            (after_seq, f'%"{key}"%'),
        )
        for seq, line in rows:
            event = load_json(line)
            if key == (event.get("from") or event["agent"]):
                yield seq, event

    def iterate_notes(self) -> Iterator[NoteEvent]:
        return self._load_events("SELECT line FROM events WHERE action = 'note' ORDER BY seq")

    def list_recent_notes(self, limit: int) -> list[NoteEvent]:
        """List notes, the newest first."""
        sql = "SELECT line FROM events WHERE action = 'note' ORDER BY seq DESC LIMIT ?"
        return list(self._load_events(sql, (limit,)))

    def iterate_mentions(self, message_id: str) -> Iterator[Mention]:
        """Give the later events that name a message: replies, acks, endings and notes about it."""
        return self._load_events(
            "SELECT line FROM mentions JOIN events USING (seq) WHERE id = ? AND is_step < 2 "
            "ORDER BY seq",
            (message_id,),
        )

    def find_message(self, message_id: str) -> Message | None:
        found = self._load_messages("WHERE id = ?", (message_id,))
        return found[0] if found else None

    def find_positions(self, ids: Iterable[str]) -> dict[str, int]:
        sql = "SELECT seq FROM messages WHERE id = ?"
        return {one: self.connection.execute(sql, (one,)).fetchone()[0] for one in ids}

    def match_ids(self, prefix: str) -> list[str]:
        rows = self.connection.execute(
            "SELECT id FROM messages WHERE id >= ? AND id < ? ORDER BY id LIMIT ?",
            (prefix, prefix + "\x7f", _ID_MATCHES_MAX),
        )
        return [message_id for (message_id,) in rows]

    def find_keyed_send(self, sender: str, key: str) -> SendEvent | HoldEvent | None:
        sql = f"{_SENDS} WHERE sender = ? AND retry_key = ?"
        return next(self._load_events(sql, (sender, key)), None)

    def list_messages(self, limit: int = 0, *, only_open: bool = False) -> list[Message]:
        """List the last messages in journal order, with stand-ins for ids never sent."""
        wanted = "status != 'done'" if only_open else "id LIKE 'msg%'"
        wanted += f" AND {_IS_MAIL}"
        halves = (
            f"SELECT * FROM (SELECT seq FROM messages WHERE {wanted} AND seq {side} LIMIT ?1)"
            for side in ("> 0 ORDER BY seq DESC", "< 0 ORDER BY seq")
        )
        clause = f"WHERE seq IN ({' UNION ALL '.join(halves)}) ORDER BY abs(seq) DESC, seq LIMIT ?1"
        return self._load_messages(clause, (limit or -1,))[::-1]

    def list_open(
        self,
        *,
        recipient: str | None = None,
        sender: str | None = None,
        kind: str | None = None,
        status: str | None = None,
        limit: int = 0,
    ) -> list[Message]:
        """List the last messages that are not done. A blocked one matches its status before.

        A held handoff is not yet its recipient's, so it is left out unless `status` asks for it.
        """
        filters = {"recipient": recipient, "sender": sender, "type": kind, "status": status}
        wanted = {column: value for column, value in filters.items() if value}
        clause = "".join(f" AND {column} = ?" for column in wanted)
        if not kind:
            clause += f" AND {_IS_MAIL}"
        if recipient and not status:
            clause += " AND +status != 'held'"
        return self._load_messages(
            f"WHERE status != 'done' AND sender IS NOT NULL{clause} ORDER BY seq DESC LIMIT ?",
            (*wanted.values(), limit or -1),
        )[::-1]

    def list_mail(self, agent: str, *, only_unread: bool, limit: int = 0) -> list[Message]:
        """List what is in an inbox, oldest first."""
        shelf = "unread" if only_unread else "retained"
        clause = f"WHERE {shelf} AND recipient = ? ORDER BY seq LIMIT ?"
        return self._load_messages(clause, (agent, limit or -1))

    def list_retained_handles(self, agent: str) -> list[str]:
        sql = "SELECT id FROM messages WHERE retained AND recipient = ? ORDER BY seq"
        return [handle for (handle,) in self.connection.execute(sql, (agent,))]

    def list_superseded(self, agent: str) -> list[tuple[str, str]]:
        """Give the id and time of each copy of a handoff that has since been sent afresh."""
        return self.connection.execute(
            "SELECT new.id, old.ts FROM messages old INDEXED BY by_id CROSS JOIN messages new "
            "ON new.id = substr(old.id, 2) WHERE old.id > '@msg_' AND old.id < '@msg`' "
            "AND old.recipient = ? AND old.ts != new.ts",
            (agent,),
        ).fetchall()

    def iterate_sends(
        self, agent: str, *, retained: bool, from_seq: int = 0
    ) -> Iterator[SendEvent]:
        """Give the send events of the mail in an agent's inbox, or of the mail cleared from it."""
        shelf = "retained" if retained else "NOT retained"
        sql = f"{_SENDS} WHERE {shelf} AND recipient = ? AND seq >= ? ORDER BY seq"
        return self._load_events(sql, (agent, from_seq))

    def is_cleared(self, message_id: str, agent: str) -> bool:
        sql = "SELECT max(retained) FROM messages WHERE id IN (?1, '@' || ?1) AND +recipient = ?2"
        return bool(self.connection.execute(sql, (message_id, agent)).fetchone()[0] == 0)

    def find_cleared_send(self, message_id: str) -> SendEvent | None:
        sql = f"{_SENDS} WHERE id IN (?1, '@' || ?1) AND NOT retained"
        return next(self._load_events(sql, (make_encodable(message_id),)), None)

    def find_oldest_unread(self, agent: str) -> str | None:
        """Give the time of that mail."""
        sql = "SELECT ts FROM messages WHERE unread AND recipient = ? ORDER BY seq LIMIT 1"
        row = self.connection.execute(sql, (agent,)).fetchone()
        return str(row[0]) if row else None

    def map_desks(self) -> dict[Name, Desk]:
        """Give each agent's desk, in one query however many there are."""
        return {
            Name(key): Desk(oldest_at, newest_at, line and load_json(line)["body"], has_task)
            for key, oldest_at, newest_at, line, has_task in self.connection.execute(_DESKS)
        }
