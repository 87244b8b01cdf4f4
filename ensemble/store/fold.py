"""Applying journal events to the index. A rebuild and a catch-up are this same fold.

It records what happened and never judges it: old ledgers hold things that are refused today.
"""

from __future__ import annotations

from ensemble.core.agents import Agent, read_agent
from ensemble.core.claims.areas import OUTSIDE, RESOURCE, Area
from ensemble.core.events import (
    CHANGE_ACTIONS,
    find_actor,
    find_former_holder,
    is_known_action,
    is_task_step,
    is_well_formed,
)
from ensemble.core.formats.jsontext import format_json
from ensemble.core.frozen import replace
from ensemble.core.mail.messages import closes_parent
from ensemble.core.names import Name
from ensemble.core.text import make_encodable
from ensemble.store.changes.guesses import note_guess, settle_guesses
from ensemble.store.journal.file import CUT_SHORT
from ensemble.store.mail.fold import MessageRows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from sqlite3 import Connection
    from typing import Any

    from ensemble.core.event_types import (
        AckEvent,
        ClaimEvent,
        ClaimSubject,
        DoneEvent,
        Event,
        HoldEvent,
        InitEvent,
        JournalRecord,
        NoteEvent,
        ReadEvent,
        ReleaseEvent,
        RetireEvent,
        SendEvent,
    )
    from ensemble.store.checkouts.workspace import Workspace

_MALFORMED_CHARS_KEPT = 65_536
_V1_AREAS_KEPT = 4096


class Changes:
    """Which views a fold has touched. Agents are given by key."""

    def __init__(self, first_seq: int) -> None:
        self.first_seq = first_seq
        self.count = 0
        self.agents: set[str] = set()
        self.notes = False
        self.claims = False


class Fold:
    def __init__(self, connection: Connection, workspace: Workspace) -> None:
        self._run = connection.execute
        self._workspace = workspace
        self._messages = MessageRows(connection)
        self._agents: dict[str, Agent] = {}
        self._v1_areas: dict[str, Area] = {}
        self._seq: int = self._run("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0]
        self.changes = Changes(self._seq + 1)

    def apply(self, line: str, event: JournalRecord | None) -> None:
        self._seq += 1
        self.changes.count += 1
        if event is None:
            action, line = None, line[:_MALFORMED_CHARS_KEPT]
        elif event is CUT_SHORT:
            action = "-"
        elif is_well_formed(event):
            action = str(event["action"])
            actor = find_actor(event)
            if actor:
                agent = self._touch(actor, event)
                is_person = agent.is_person or bool(event.get("person") and "by" not in event)
                self._keep(replace(agent, acted_at=event["ts"], is_person=is_person))
            _APPLY[action](self, event)
        elif event.get("action") in CHANGE_ACTIONS:
            action = self._change(event)
        elif is_task_step(event):
            action = event["action"]
            if self._messages.add_task_step(self._seq, event):
                self._lapse_claims(event["messageId"])
        else:
            action = "!" if is_known_action(event) else ""
        self._run("INSERT INTO events VALUES (?, ?, ?)", (self._seq, action, line))

    def finish(self) -> Changes:
        for key, one in self._agents.items():
            self._run(
                "INSERT OR REPLACE INTO agents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(key, one.name, one.since, one.first_seq, one.listed, one.retired),
                    *(one.acted_at, one.last_read_at, one.pending, one.unread, one.is_person),
                ),
            )
        return self.changes

    def _touch(self, name: str, event: Event) -> Agent:
        key = name.lower()
        agent = self._agents.get(key)
        if agent is None:
            row = self._run("SELECT * FROM agents WHERE key = ?", (key,)).fetchone()
            agent = read_agent(row) if row else None
        if agent is None or agent.retired:
            agent = Agent(agent.name if agent else Name(name), event["ts"], self._seq)
        self._agents[key] = agent
        return agent

    def _list(self, name: str, event: Event) -> Agent:
        agent = self._touch(name, event)
        self.changes.agents.add(name.lower())
        return agent if agent.listed else self._keep(replace(agent, listed=True))

    def _keep(self, agent: Agent) -> Agent:
        self._agents[agent.name.lower()] = agent
        return agent

    def _init(self, event: InitEvent) -> None:
        self._list(event["actor"], event)
        self._learn_root(event.get("root") or "")

    def _change(self, event: JournalRecord) -> str:
        from ensemble.core.changes.steps import is_change_record
        from ensemble.store.changes.fold import fold_change

        if not is_change_record(event):
            return ""
        fold_change(self._run, self._seq, event)
        if event["action"] == "change":
            note_guess(self._run, self._seq, event)
        return event["action"]

    def _note(self, event: NoteEvent) -> None:
        self.changes.notes = True
        if about := event.get("about"):
            self._messages.link(self._seq, about)

    def _send(self, event: SendEvent | HoldEvent) -> None:
        if not self._messages.add(self._seq, event):
            return
        if event["action"] == "send" and not event.get("offered"):
            to = self._list(event["to"], event)
            self._keep(replace(to, pending=to.pending + 1, unread=to.unread + 1))
        if event["action"] == "hold" or event.get("formerly"):
            return
        if about := event.get("about"):
            self._messages.link(self._seq, about)
        if parent := event.get("replyTo"):
            self._messages.mention(self._seq, parent, event["ts"])
            if closes_parent(event):
                self._close(parent, event)

    def _ack(self, event: AckEvent) -> None:
        self._messages.mention(self._seq, event["messageId"], event["ts"])
        self._messages.acknowledge(event)

    def _done(self, event: DoneEvent) -> None:
        self._messages.mention(self._seq, event["messageId"], event["ts"])
        self._close(event["messageId"], event)

    def _close(self, message_id: str, event: SendEvent | DoneEvent) -> None:
        if self._messages.close(message_id, event):
            self._lapse_claims(message_id)
            sql = "SELECT 1 FROM messages WHERE id = ? AND +recipient = ? AND +type = 'handoff'"
            if self._run(sql, (message_id, event["from"].lower())).fetchone():
                settle_guesses(self._run, message_id)

    def _lapse_claims(self, message_id: str) -> None:
        """A v1 program, or a task's last step, ends a handoff without releasing its claims."""
        sql = "UPDATE claims SET expires_at = '0' WHERE handoff = ?"
        self.changes.claims |= self._run(sql, (message_id,)).rowcount > 0

    def _read(self, event: ReadEvent) -> None:
        agent = self._list(event["agent"], event)
        pending, unread = agent.pending, agent.unread
        key, handles = agent.name.lower(), event.get("messageIds")
        scopes = (
            [("", ())]
            if handles is None
            else [("INDEXED BY by_id", (make_encodable(handle),)) for handle in handles]
        )
        for index, extra in scopes:
            which = "recipient = ? AND id = ?" if extra else "recipient = ?"
            unread -= self._run(
                f"UPDATE messages {index} SET unread = 0, read_at = ? WHERE unread AND {which}",
                (event["ts"], key, *extra),
            ).rowcount
            if event["action"] == "inbox_clear":
                pending -= self._run(
                    f"UPDATE messages {index} SET retained = 0 WHERE retained AND {which}",
                    (key, *extra),
                ).rowcount
        self._keep(replace(agent, last_read_at=event["ts"], pending=pending, unread=unread))

    def _retire(self, event: RetireEvent) -> None:
        agent = self._list(event["agent"], event)
        self._keep(
            replace(agent, listed=False, retired=True, pending=0, unread=0, first_seq=self._seq)
        )
        key = (agent.name.lower(),)
        self._run(
            "UPDATE messages SET unread = 0, retained = 0 WHERE retained AND recipient = ?", key
        )

    def _claim(self, event: ClaimEvent) -> None:
        area, holder = self._read_area(event), event["agent"].lower()
        self._touch(event["agent"], event)
        self._drop_claims(event, area, holder)
        self._run(
            "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(self._seq, area.key, holder, area.anchor, area.needle),
                *(make_encodable(event["path"]), event.get("expiresAt"), event.get("for")),
                format_json(area.to_json()),
            ),
        )

    def _release(self, event: ReleaseEvent) -> None:
        area = self._read_area(event)
        self._drop_claims(event, area, None)
        checkout = event.get("checkout")
        if event.get("area") and checkout and area.checkout not in (OUTSIDE, RESOURCE):
            self._run(
                "INSERT OR REPLACE INTO releases VALUES (?, ?, ?, ?)",
                (area.anchor, area.path, make_encodable(checkout), self._seq),
            )

    def _drop_claims(
        self, event: ClaimEvent | ReleaseEvent, area: Area, holder: str | None
    ) -> None:
        self.changes.claims = True
        previous = make_encodable(find_former_holder(event))
        self._run(
            "DELETE FROM claims INDEXED BY by_anchor "
            "WHERE anchor = ? AND needle = ? AND key = ? AND holder IN (?, ?)",
            (area.anchor, area.needle, area.key, holder, previous.lower()),
        )
        if not event.get("area"):
            # To a v1 program a path is one slot, whoever is in it.
            self._run("DELETE FROM claims WHERE path = ?", (make_encodable(event["path"]),))

    def _read_area(self, event: ClaimSubject) -> Area:
        if event.get("area"):
            return Area.from_json(event["area"])
        path = make_encodable(event["path"])
        if path not in self._v1_areas:
            if len(self._v1_areas) >= _V1_AREAS_KEPT:
                self._v1_areas.clear()
            roots = [root for (root,) in self._run("SELECT path FROM roots")]
            self._v1_areas[path] = self._workspace.read_v1_path(path, roots)
        return self._v1_areas[path]

    def _learn_root(self, root: str) -> None:
        self._v1_areas.clear()
        self._run("INSERT OR IGNORE INTO roots VALUES (?)", (make_encodable(root),))


_APPLY: dict[str, Callable[[Fold, Any], None]] = {
    "init": Fold._init,
    "note": Fold._note,
    "send": Fold._send,
    "hold": Fold._send,
    "ack": Fold._ack,
    "done": Fold._done,
    "inbox_read": Fold._read,
    "inbox_clear": Fold._read,
    "retire": Fold._retire,
    "claim": Fold._claim,
    "claim_update": Fold._claim,
    "release": Fold._release,
}
