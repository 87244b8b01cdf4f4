"""An agent's folder: `inbox.md`, `inbox.read.md` and `state.json`."""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json
from ensemble.core.formats.times import format_time, parse_time
from ensemble.core.mail.blocks import render_inbox_title, render_view_block
from ensemble.store import disk
from ensemble.store.rescue import rescue_file
from ensemble.store.views import block_files
from ensemble.store.views.agent_state import STATE_NAME, compose_state, read_state
from ensemble.store.views.block_pieces import archive_blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.agents import Agent
    from ensemble.core.event_types import RetireEvent, SendEvent
    from ensemble.store.snapshot import Snapshot


class Mailbox:
    def __init__(self, ledger: str, name: str) -> None:
        self.name = name
        self.title = render_inbox_title(name)
        self.folder = os.path.join(ledger, "agents", name)
        self.inbox = os.path.join(self.folder, "inbox.md")
        self.archive = os.path.join(self.folder, "inbox.read.md")
        self.state = os.path.join(self.folder, STATE_NAME)
        self._ledger = ledger

    def create(self, since: str) -> None:
        if not os.path.exists(self.state):
            disk.make_folder(self.folder)
            self._write_state(compose_state(None, since))
        if not os.path.exists(self.inbox):
            disk.append_file(self.inbox, b"", title=self.title.encode())

    def deliver(self, sends: list[SendEvent]) -> None:
        self.create(sends[0]["ts"])
        block_files.append_text(self.inbox, self.title, "".join(map(render_view_block, sends)))

    def update_state(self, agent: Agent, snapshot: Snapshot) -> None:
        found = read_state(self._ledger, self.name)
        if found is None:
            rescue_file(self._ledger, self.state)
        read_at = agent.last_read_at and self._find_v1_cursor(agent, agent.last_read_at, snapshot)
        state = compose_state(found, agent.since, read_at)
        if state != found:
            self._write_state(state)

    def _find_v1_cursor(self, agent: Agent, read_at: str, snapshot: Snapshot) -> str:
        """A v1 program takes everything up to this time as read, so stop before unread mail."""
        oldest = snapshot.find_oldest_unread(agent.name)
        moment = parse_time(oldest) if oldest and oldest <= read_at else None
        return read_at if moment is None else format_time(moment - 0.001)

    def _write_state(self, state: dict[str, object]) -> None:
        disk.replace_file(self.state, (format_json(state, indent=True) + "\n").encode())

    def sweep(self, snapshot: Snapshot, ts: str) -> None:
        """Move everything but the mail that is still retained to the archive."""
        retained = set(snapshot.list_retained_handles(self.name))
        superseded = set(snapshot.list_superseded(self.name))
        archive_blocks(self.inbox, self.title, self.archive, retained, ts, superseded)

    def sweep_if_stale(self, agent: Agent, snapshot: Snapshot, offset: int = 0) -> bool:
        """Archive mail that was cleared, or retired with an earlier life, and is still here.

        It is looked for from the byte `offset` on. Tell whether there was any.
        """
        identities = (identity for identity, _ in block_files.iterate_blocks(self.inbox, offset))
        is_stale = any(snapshot.is_cleared(identity, self.name) for identity in identities)
        if is_stale:
            self.sweep(snapshot, agent.last_read_at or agent.since)
        return is_stale

    def move_to_retired(self, event: RetireEvent) -> None:
        name = os.path.basename((event.get("archivedTo") or "").replace("\\", "/"))
        target = os.path.join(os.path.dirname(self.folder), ".retired", name)
        is_usable = name.lower().startswith(self.name.lower() + ".") and name.isprintable()
        if is_usable and os.path.isdir(self.folder) and not os.path.exists(target):
            disk.make_folder(os.path.dirname(target))
            os.rename(self.folder, target)

    def repair(self, agent: Agent, snapshot: Snapshot, from_seq: int) -> None:
        """Bring the folder up to date with the events from `from_seq` on, whoever wrote them."""
        self.create(agent.since)
        self.update_state(agent, snapshot)
        if agent.last_read_at or from_seq <= agent.first_seq:
            self.sweep_if_stale(agent, snapshot)
        if agent.last_read_at:
            start = max(from_seq, agent.first_seq)
            if next(snapshot.iterate_sends(self.name, retained=False, from_seq=start), None):
                cleared = snapshot.iterate_sends(self.name, retained=False, from_seq=start)
                block_files.add_missing_blocks(self.archive, "", cleared)
        retained = snapshot.iterate_sends(self.name, retained=True, from_seq=from_seq)
        block_files.add_missing_blocks(self.inbox, self.title, retained)
