"""Completing the views from the last checkpoint on: after a reboot, a rebuild or a failed write."""

from __future__ import annotations

import os
import time
from zlib import crc32

from ensemble.core.mail.blocks import BOARD_TITLE
from ensemble.store import disk
from ensemble.store.fold import Changes
from ensemble.store.index.database import load_json
from ensemble.store.journal.checkpoint import ShelfMark, ViewMark, load_checkpoint, save_checkpoint
from ensemble.store.views import block_files
from ensemble.store.views.mailboxes import Mailbox
from ensemble.store.views.writing import Views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.agents import Agent
    from ensemble.store.index.database import Index
    from ensemble.store.snapshot import Snapshot

# The blackboard's key among those of the agents.
_BOARD = ""
_EDGE_BYTES = 256
# In a longer history, one view read from its start would outlast a hook.
HURRIED_EVENTS_MAX = 500_000


def settle_views(index: Index, snapshot: Snapshot, deadline: float | None, *, is_due: bool) -> None:
    """Complete dirty views. Write a checkpoint if one `is_due`, or to keep what was completed."""
    ledger, shelves = snapshot.workspace.ledger, _Shelves(snapshot)
    was_dirty = index.views_dirty
    left = shelves.recover(load_checkpoint(ledger).shelves, deadline) if was_dirty else []
    index.views_dirty = bool(left)
    if is_due or (was_dirty and index.settled):
        save_checkpoint(ledger, index, shelves.mark(besides=left))


class _Shelves:
    """The Markdown views, by who owns them. Use it under the ledger's lock."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._views = Views(snapshot)
        self._seq = snapshot.find_last_seq()
        self._owners: dict[str, Agent | None] = {_BOARD: None}
        self._owners |= {one.name: one for one in snapshot.list_journalled_agents()}

    def recover(self, marks: dict[str, ShelfMark], deadline: float | None) -> list[str]:
        """Add what is missing since `marks`. Give the keys of those for which there is no time."""
        left: list[str] = []
        has_read_whole = False
        for key, agent in self._owners.items():
            mark, paths = marks.get(key), self._list_paths(agent)
            # An inbox is rewritten whenever it is cleared. The other views only grow.
            if mark and paths and _still_holds(paths[-1], mark.views[-1]):
                if agent:
                    self._recover_mail(agent, mark)
                else:
                    self._recover_board(mark)
            elif paths and deadline is not None and self._is_late(deadline, has_read_whole):
                left.append(key)
            else:
                changes = Changes(0)
                changes.agents, changes.notes = {key}, agent is None
                self._views.repair(changes)
                has_read_whole |= bool(paths)
        return left

    def _is_late(self, deadline: float, has_read_whole: bool) -> bool:
        return self._seq > HURRIED_EVENTS_MAX or (has_read_whole and time.monotonic() > deadline)

    def mark(self, besides: list[str]) -> dict[str, ShelfMark]:
        """Sync the views, which must be whole, and say where each ends."""
        sql = "SELECT min(seq) FROM messages INDEXED BY retained WHERE retained AND recipient = ?"
        marks = {}
        for key, agent in self._owners.items():
            if key not in besides and (paths := self._list_paths(agent)):
                oldest = self._snapshot.connection.execute(sql, (key,)).fetchone()[0]
                pending, views = agent.pending if agent else 0, tuple(map(_sync_view, paths))
                marks[key] = ShelfMark(self._seq, pending, oldest or self._seq + 1, views)
        return marks

    def _open_mailbox(self, agent: Agent) -> Mailbox:
        return Mailbox(self._snapshot.workspace.ledger, agent.name)

    def _list_paths(self, agent: Agent | None) -> tuple[str, ...]:
        if agent is None:
            return (self._views.board,)
        mailbox = self._open_mailbox(agent)
        return (mailbox.inbox, mailbox.archive) if agent.listed else ()

    def _recover_board(self, mark: ShelfMark) -> None:
        rows = self._snapshot.connection.execute(
            "SELECT line FROM events WHERE action = 'note' AND seq > ? ORDER BY seq", (mark.seq,)
        )
        notes = (load_json(line) for (line,) in rows)
        block_files.add_missing_blocks(self._views.board, BOARD_TITLE, notes, mark.views[0].size)

    def _recover_mail(self, agent: Agent, mark: ShelfMark) -> None:
        snapshot, box = self._snapshot, self._open_mailbox(agent)
        box.create(agent.since)
        box.update_state(agent, snapshot)
        (arrived,) = snapshot.connection.execute(
            "SELECT count(*) FROM messages WHERE seq > ? AND +recipient = ?",
            (mark.seq, agent.name),
        ).fetchone()
        has_only_grown = agent.pending == mark.pending + arrived and agent.first_seq <= mark.seq
        seq, start = mark.seq + 1, mark.views[0].size
        if not (has_only_grown and _still_holds(box.inbox, mark.views[0])):
            seq = start = 0
        # A power cut can bring back the inbox from before it was cleared, which starts alike.
        if box.sweep_if_stale(agent, snapshot, start):
            seq = start = 0
        if not has_only_grown:
            oldest = max(mark.oldest, agent.first_seq)
            cleared = snapshot.iterate_sends(box.name, retained=False, from_seq=oldest)
            block_files.add_missing_blocks(box.archive, "", cleared, mark.views[1].size)
        retained = snapshot.iterate_sends(box.name, retained=True, from_seq=seq)
        block_files.add_missing_blocks(box.inbox, box.title, retained, start)


def _sum_edge(path: str, size: int) -> int:
    with open(path, "rb") as file:
        file.seek(max(size - _EDGE_BYTES, 0))
        return crc32(file.read(min(size, _EDGE_BYTES)))


def _still_holds(path: str, mark: ViewMark) -> bool:
    return not mark.size or (os.path.isfile(path) and _sum_edge(path, mark.size) == mark.edge_sum)


def _sync_view(path: str) -> ViewMark:
    if not os.path.isfile(path):
        return ViewMark(0, 0)
    disk.sync_file(path)
    size = os.path.getsize(path)
    return ViewMark(size, _sum_edge(path, size))
