"""Bringing the replica, its index and its views up to the database's head."""

from __future__ import annotations

import os

from ensemble.core.changes.steps import is_change_record
from ensemble.core.errors import EnsembleError
from ensemble.core.events import is_relay_step, is_well_formed
from ensemble.store import disk
from ensemble.store.fold import Fold
from ensemble.store.journal.file import split_line
from ensemble.store.postgres import limits
from ensemble.store.postgres.replica import JournalMark, Replica, Tail
from ensemble.store.snapshot import LINK_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.draft import Drafted
    from ensemble.store.index.database import Index
    from ensemble.store.postgres.database import Remote
    from ensemble.store.transaction import Store


class Follower:
    """The local lock is held only to write files, so a slow network holds up nobody here."""

    def __init__(self, store: Store) -> None:
        self.replica = Replica(store.folder)
        self._store = store
        self._link_path = os.path.join(store.folder, LINK_NAME)
        self._link_stamp = disk.stamp_file(self._link_path)

    def is_linked(self) -> bool:
        return os.path.exists(self._link_path)

    def take(self, remote: Remote, tail: Tail, *, distrust: bool = False) -> Tail | None:
        """Write `tail` to the replica. Give it back if the replica is read-only, full or busy."""
        cursor, is_clean = self.replica.read_cursor()
        if is_clean and cursor == tail.end and not distrust:
            return None
        try:
            with self._store.lock(limits.REPLICA_WAIT_SECONDS):
                if disk.stamp_file(self._link_path) != self._link_stamp:
                    # `connect` or `disconnect` ran meanwhile: the journal is no longer ours.
                    return tail
                self._write(remote, tail, distrust)
        except OSError:
            return tail
        except EnsembleError as error:
            if error.code != "busy":
                raise
            return tail
        return None

    def _write(self, remote: Remote, tail: Tail, distrust: bool) -> None:
        cursor, is_clean = self.replica.read_cursor()
        is_clean = is_clean and not distrust
        if is_clean and cursor.offset >= tail.end.offset:
            return
        data = tail.slice_after(cursor) if is_clean else None
        if data is not None:
            self._store.use_index(lambda index: self._append(index, cursor, data))
            return
        # A writer was killed, or something else changed the file. What lies past the cursor may
        # be newer than `tail`, so only a head found under this lock can tell what is stray.
        head = remote.find_head()
        tail = remote.fetch(cursor, head)
        self.replica.mend(
            tail if self.replica.starts_with(cursor) else remote.fetch(JournalMark(), head)
        )

    def _append(self, index: Index, cursor: JournalMark, data: bytes) -> None:
        if self.replica.read_cursor()[0] == cursor:
            self.replica.append(cursor, data)
            if len(data) <= limits.PAGE_BYTES:
                self._store.absorb(index, _list_sound_events(data))


def _list_sound_events(data: bytes) -> list[Drafted]:
    """List what the views can be extended with. If any is left out, they are repaired instead."""
    events = (event for line in data.split(b"\n") for _, event in split_line(line))
    return [
        event
        for event in events
        if event and (is_well_formed(event) or is_relay_step(event) or is_change_record(event))
    ]


def fold_unwritten(store: Store, index: Index, tail: Tail) -> None:
    """Add to a private index what the replica could not take."""
    position = JournalMark(index.position.offset, index.position.checksum)
    data = tail.slice_after(position)
    if data is None:
        raise EnsembleError(
            "busy",
            f"The replica in {store.folder} differs from the shared ledger, and cannot be "
            "written just now.",
            hint="Run the command again. If it stays so, run outside any sandbox: ensemble doctor",
        )
    fold = Fold(index.connection, store.workspace)
    for raw in data.split(b"\n"):
        for line, event in split_line(raw):
            fold.apply(line, event)
    fold.finish()
