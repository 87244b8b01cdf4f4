"""Questions about held and offered handoffs, and about the person."""

from __future__ import annotations

from ensemble.core.mail.messages import OFFER_KIND, STOP_KIND, STUCK_KIND
from ensemble.core.names import HUMAN, Name
from ensemble.store.index.database import load_json
from ensemble.store.index.schema import NOBODY
from ensemble.store.mail.queries import MailQueries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import ReleaseEvent
    from ensemble.core.reports import Message

# The invitations to the offer `m`, since it was last offered.
_INVITATIONS = (
    "mentions n CROSS JOIN messages i ON i.seq = n.seq CROSS JOIN events v ON v.seq = n.seq "
    "WHERE n.id = m.id AND n.is_step = 0 AND n.seq > m.seq "
    f"AND json_extract(v.line, '$.kind') = '{OFFER_KIND}'"
)


class SteeringQueries(MailQueries):
    def _exists(self, source: str, *values: object) -> bool:
        row = self.connection.execute(f"SELECT 1 FROM {source} LIMIT 1", values).fetchone()
        return row is not None

    def is_person(self, name: str) -> bool:
        return name == HUMAN or self._exists("agents WHERE key = ? AND is_person", name)

    def list_people(self) -> list[Name]:
        """Give the person's names: `human`, and each login that they wrote under."""
        sql = "SELECT key FROM agents WHERE is_person AND NOT retired AND key != ?"
        return [HUMAN, *(Name(key) for (key,) in self.connection.execute(sql, (HUMAN,)))]

    def is_retired(self, name: str) -> bool:
        return self._exists("agents WHERE key = ? AND retired", name)

    def list_alarms(self, agent: str, limit: int) -> list[Message]:
        """List the unread notices that its work was taken away, or that a handoff is stuck."""
        return self._load_messages(
            "WHERE unread AND recipient = ? AND type = 'note' "
            "AND json_extract(line, '$.kind') IN (?, ?) ORDER BY seq LIMIT ?",
            (agent, STOP_KIND, STUCK_KIND, limit),
        )

    def has_changes_for(self, handoff_id: str, after_seq: int = 0) -> bool:
        return self._exists("changes WHERE about = ? AND seq > ?", handoff_id, after_seq)

    def has_holds(self) -> bool:
        return self._exists("dependencies")

    def has_due_holds(self) -> bool:
        """Tell whether a held handoff can go out: the Node tool has ended what it waited for."""
        return self._exists("messages INDEXED BY due WHERE is_due")

    def list_due_holds(self) -> list[Message]:
        return self._load_messages("WHERE is_due ORDER BY seq")

    def list_dependents(self, message_id: str) -> list[Message]:
        """List the handoffs that are held for this message."""
        clause = "WHERE id IN (SELECT id FROM dependencies WHERE dependency = ?) ORDER BY +seq"
        return self._load_messages(clause, (message_id,))

    def list_stuck_holds(self, limit: int = 0) -> list[tuple[Message, Message]]:
        """Pair each held handoff that cannot go out with what failed or was cancelled before it."""
        rows = self.connection.execute(
            "SELECT d.id, min(dependency) FROM dependencies d CROSS JOIN messages m "
            "ON m.id = dependency WHERE m.ending IS NOT NULL GROUP BY d.id ORDER BY min(m.seq) "
            "LIMIT ?",
            (limit or -1,),
        ).fetchall()
        pairs = (tuple(map(self.find_message, row)) for row in rows)
        return [(held, awaited) for held, awaited in pairs if held and awaited]

    def list_offers(self, limit: int = 0, *, new_to: str | None = None) -> list[Message]:
        """List the offers that nobody has taken, oldest first.

        `new_to` leaves out those that an agent made, was invited to or was taken off. The person
        gets none, and nor does an agent that is at work on a handoff.
        """
        if new_to and self.is_person(new_to):
            return []
        clause = f"WHERE status != 'done' AND recipient = '{NOBODY}' AND status = 'open'"
        if new_to:
            clause += (
                " AND sender != ?2 AND NOT instr(coalesce(former, ''), ' ' || lower(?2) || ' ')"
                f" AND NOT EXISTS (SELECT 1 FROM {_INVITATIONS} AND i.recipient = ?2)"
                " AND NOT EXISTS (SELECT 1 FROM messages w WHERE w.status != 'done'"
                " AND w.recipient = ?2 AND w.status = 'acked' AND w.type = 'handoff')"
            )
        values = (limit or -1, new_to) if new_to else (limit or -1,)
        return self._load_messages(f"{clause} ORDER BY +seq LIMIT ?1", values)

    def list_invitations(self, message_id: str) -> list[Message]:
        sql = f"SELECT i.id FROM messages m CROSS JOIN {_INVITATIONS} AND m.id = ?"
        ids = [one for (one,) in self.connection.execute(sql, (message_id,))]
        return list(filter(None, map(self.find_message, ids)))

    def list_freed_by(self, message_id: str) -> list[ReleaseEvent]:
        """List the releases that the handoff's end brought about. They follow it in the journal."""
        endings = self.connection.execute(
            "SELECT n.seq FROM messages m CROSS JOIN mentions n USING (id) CROSS JOIN events e "
            "ON e.seq = n.seq WHERE id = ? AND n.seq > m.seq AND action = 'done'",
            (message_id,),
        ).fetchall()
        freed: list[ReleaseEvent] = []
        for (seq,) in endings:
            sql = "SELECT action, line FROM events WHERE seq > ? ORDER BY seq"
            for action, line in self.connection.execute(sql, (seq,)):
                if action != "release":
                    break
                release = load_json(line)
                if release.get("area") and (release.get("previous") or {}).get("for") == message_id:
                    freed.append(release)
        return freed
