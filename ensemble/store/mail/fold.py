"""The fold's work on the rows of messages. They agree with what `core.mail.messages` folds."""

from __future__ import annotations

from ensemble.core.mail.messages import TERMINAL, list_workers, make_handle
from ensemble.core.mail.tasks import OVER, TASK
from ensemble.core.names import HUMAN
from ensemble.core.text import make_encodable
from ensemble.store.index.schema import NOBODY
from ensemble.store.mail.queries import MailQueries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from ensemble.core.event_types import AckEvent, DoneEvent, HoldEvent, SendEvent, TaskEvent

_ABOUT, _STEP, _OWN = range(3)
# The word of a worker from whom the handoff was taken counts for nothing. `?2` is the speaker.
_HAS_SAY = "(former IS NULL OR NOT instr(former, ' ' || ?2 || ' ') OR ?2 IN (sender, recipient))"
_MARK_DUE = """
UPDATE messages AS held SET is_due = NOT EXISTS (
    SELECT 1 FROM dependencies d INDEXED BY by_dependent JOIN messages m ON m.id = d.dependency
    WHERE d.id = held.id AND (+m.status != 'done' OR m.ending IS NOT NULL)
) WHERE id IN (SELECT id FROM dependencies WHERE dependency = ?1 OR id = ?1)
"""


class MessageRows(MailQueries):
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._run = connection.execute
        self._has_holds = bool(self._run("SELECT 1 FROM dependencies LIMIT 1").fetchone())

    def add(self, seq: int, event: SendEvent | HoldEvent) -> bool:
        """Give the message its row. An id is used again only to deliver or move its handoff."""
        handle, former = make_handle(event), None
        sql = "SELECT seq, sender, status FROM messages WHERE id = ?"
        known = self._run(sql, (handle,)).fetchone() if event.get("messageId") else None
        if known and known[1]:
            if known[2] != "held" and not event.get("formerly"):
                return False
            former = self._set_aside(known[0], handle)
            self.link(seq, handle, _OWN)
        elif known:
            self._run("DELETE FROM messages WHERE seq = ?", known[:1])
        is_held, is_offer = event["action"] == "hold", bool(event.get("offered"))
        is_over = event["type"] in TERMINAL or not event.get("messageId")
        is_in_inbox = not (is_held or is_offer)
        self._run(
            "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?, 0)",
            (
                *(seq, handle, event["ts"], event["from"].lower()),
                *(NOBODY if is_offer else event["to"].lower(), event["type"]),
                "done" if is_over else "held" if is_held else "open",
                *(event.get("replyTo"), make_encodable(event.get("key") or "") or None),
                *(is_in_inbox, is_in_inbox or None, former),
            ),
        )
        if is_held and not is_over:
            self._has_holds = True
            for awaited in event.get("after") or ():
                self._run("INSERT OR IGNORE INTO dependencies VALUES (?, ?)", (handle, awaited))
        if self._has_holds and (known or is_held):
            self._run(_MARK_DUE, (handle,))
        return True

    def add_task_step(self, seq: int, event: TaskEvent) -> bool:
        """Give a typed task its row, or bring that up to date. Tell whether this has ended it."""
        handle, is_over = event["messageId"], event["state"] in OVER
        if not self._run("SELECT 1 FROM messages WHERE id = ?", (handle,)).fetchone():
            self._run(
                "INSERT INTO messages (seq, id, ts, sender, type, unread) "
                "VALUES (?, ?, ?, ?, ?, 0)",
                (seq, handle, event["ts"], HUMAN.lower(), TASK),
            )
        if not self._run(
            "UPDATE messages SET recipient = ?, status = ?, ending = NULL "
            "WHERE id = ? AND +type = ? AND ending IS NOT 'cancelled'",
            (event["agent"].lower(), "done" if is_over else "acked", handle, TASK),
        ).rowcount:
            return False
        self.link(seq, handle, _OWN)
        if self._has_holds:
            self._run(_MARK_DUE, (handle,))
        return is_over

    def _set_aside(self, seq: int, handle: str) -> str | None:
        """Make way for the handoff's next row, and give the `former` of that."""
        message = self.find_message(handle)
        assert message is not None
        names = [*message.get("formerWorkers", ()), *list_workers(message)]
        self.link(seq, handle, _OWN)
        self._run("DELETE FROM dependencies WHERE id = ?", (handle,))
        self._run("DELETE FROM messages WHERE seq = ? AND retained IS NULL", (seq,))
        self._run(
            "UPDATE messages SET id = '@' || id, status = 'done', retry_key = NULL WHERE seq = ?",
            (seq,),
        )
        return f" {' '.join(names).lower()} " if names else None

    def link(self, seq: int, message_id: str, role: int = _ABOUT) -> None:
        self._run("INSERT OR IGNORE INTO mentions VALUES (?, ?, ?)", (message_id, role, seq))

    def mention(self, seq: int, message_id: str, ts: str) -> None:
        """Link the event to a message, making a stand-in for one that was never sent."""
        self.link(seq, message_id, _STEP)
        if not self._run("SELECT 1 FROM messages WHERE id = ?", (message_id,)).fetchone():
            # A reply has a row of its own at this position, so a stand-in takes the negative.
            self._run(
                "INSERT INTO messages (seq, id, ts, status) VALUES (?, ?, ?, 'unknown')",
                (-seq, message_id, ts),
            )

    def acknowledge(self, event: AckEvent) -> None:
        self._run(
            "UPDATE messages SET status = 'acked', "
            f"recipient = CASE recipient WHEN '{NOBODY}' THEN ?2 ELSE recipient END "
            "WHERE id = ?1 AND +status NOT IN ('done', 'held') "
            f"AND ({_HAS_SAY} OR recipient = '{NOBODY}')",
            (event["messageId"], event["from"]),
        )

    def close(self, message_id: str, event: SendEvent | DoneEvent) -> bool:
        """End the message, unless this event has no say in it. A cancellation is final."""
        ending = (
            "cancelled" if event.get("cancelled") else "failed" if event.get("failed") else None
        )
        is_closed = self._run(
            "UPDATE messages SET status = 'done', is_due = 0, ending = CASE "
            "WHEN ending = 'cancelled' OR (?4 AND status = 'done') THEN ending ELSE ?3 END "
            f"WHERE id = ?1 AND (?3 = 'cancelled' OR {_HAS_SAY})",
            (message_id, event["from"].lower(), ending, event["action"] == "send"),
        ).rowcount
        if is_closed and self._has_holds:
            self._run("DELETE FROM dependencies WHERE id = ?", (message_id,))
            self._run(_MARK_DUE, (message_id,))
        return is_closed > 0
