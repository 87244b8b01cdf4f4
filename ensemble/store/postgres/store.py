"""The same transaction over a database: lock the project, pull, decide, commit, write locally."""

from __future__ import annotations

import os
import time
from contextlib import ExitStack

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import LOCK_WAIT_SECONDS
from ensemble.store import disk
from ensemble.store.postgres import doubts, limits
from ensemble.store.postgres.channel import Channel
from ensemble.store.postgres.following import Follower, fold_unwritten
from ensemble.store.postgres.link import OUTAGES, Link
from ensemble.store.postgres.names import share_names
from ensemble.store.postgres.replica import Tail
from ensemble.store.presence import PRESENCE_NAME
from ensemble.store.transaction import LOCK_NAME, Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, TypeVar

    from ensemble.store.checkouts.workspace import Workspace
    from ensemble.store.index.database import Index
    from ensemble.store.postgres.database import Remote
    from ensemble.store.snapshot import StoreDraft
    from ensemble.store.watcher import Watcher

    T = TypeVar("T")

_RECENT_SECONDS = 1.0
_PULL_LOCK_NAME = "pull.lock"


class SharedStore(Store):
    """A replica. `clock` is the database's; the one passed in stands for this machine's."""

    is_shared = True
    # How far behind the database `read` may be.
    lag_seconds = 0.0

    def __init__(self, workspace: Workspace, **options: Any) -> None:
        super().__init__(workspace, **options)
        self.channel = Channel(self.folder, self.clock, self.deadline)
        self.follower = Follower(self)
        self.clock = self._tell_time
        self._has_said_stale = False
        self._strays_told: list[str] = []

    @property
    def is_stale(self) -> bool:
        return self.channel.contact.outage is not None

    def _read_latest(self, work: Callable[[Index], T]) -> T:
        """Pull, then answer. With the database out of reach, answer from the replica and say so."""
        unwritten = self._refresh()
        try:
            return self._query(unwritten, work)
        except EnsembleError as error:
            if error.code != "busy" or not unwritten:
                raise
            self._say_stale(error)
        return self._read_index(work)

    def write(self, decide: Callable[[StoreDraft], T]) -> T:
        if not self.follower.is_linked():
            return super().write(decide)
        try:
            # A read-only replica refuses, as a read-only ledger does, before anything is sent.
            lock_path = os.path.join(self.folder, LOCK_NAME)
            os.close(os.open(lock_path, os.O_RDWR | os.O_CREAT, disk.FILE_MODE))
            result, remarks = self.channel.use(lambda remote: self._transact_on(remote, decide))
        except OSError as error:
            raise disk.explain_failure(error, self.folder) from error
        except EnsembleError as error:
            if error.code not in OUTAGES or error.code == "missing_extra":
                raise
            message = f"{error.message} Nothing was changed."
            raise EnsembleError(error.code, message, hint=error.hint) from None
        for remark in remarks:
            self.remark(remark)
        return result

    def estimate_time(self) -> float:
        return self.channel.tell_time()

    def refresh_replica(self) -> None:
        if self.channel.is_fresh(_RECENT_SECONDS):
            return
        try:
            # Loading the driver costs several hooks' time, so one process does it for all.
            with self.lock(0, os.path.join(PRESENCE_NAME, _PULL_LOCK_NAME)):
                self._refresh()
        except (OSError, EnsembleError):
            pass

    def watch(self) -> Watcher:
        from ensemble.store.postgres.listener import Listener

        return Listener(self.folder, self.channel, self.follower.is_linked, self.pull)

    def rely_on_watcher(self) -> None:
        # A listener keeps the replica current, and the driver is slow to load.
        self.lag_seconds = limits.LAG_SECONDS

    def keep_connections(self) -> None:
        from ensemble.store.postgres.database import Database

        super().keep_connections()
        Database.lasting = {}

    def reserve_mail(self, readers: Sequence[str], wait_seconds: float) -> Callable[[], None]:
        subjects = tuple({f"mail:{reader.lower()}" for reader in readers})
        self.lag_seconds = 0
        with ExitStack() as stack:
            try:
                if subjects and not self.is_stale:
                    remote = stack.enter_context(self.channel.database.borrow())
                    remote.lock(self._bound(wait_seconds), subjects, limits.FROZEN_READER_SECONDS)
            except EnsembleError as error:
                if error.code not in OUTAGES:
                    raise
            return stack.pop_all().close

    def share_names(self, names: Iterable[str], *, fresh: bool = False) -> set[str]:
        return share_names(self.channel, self.folder, names, fresh=fresh)

    def verify(self) -> Link:
        """Compare the whole replica with the database, mending it where it differs."""
        self.channel.use(lambda remote: self.pull(remote, distrust=True))
        return Link.load(self.folder)

    def pull(self, remote: Remote, *, lock: bool = False, distrust: bool = False) -> Tail:
        """Catch up, and give what is still missing locally: a tail that ends at the head."""
        # Read first, or a neighbour's pull could put the cursor past the head.
        cursor = self.follower.replica.read_cursor()[0]
        head = remote.lock(self._bound(LOCK_WAIT_SECONDS)) if lock else remote.find_head()
        skew = self.channel.measure_skew(remote)
        if lock:
            cursor = self.follower.replica.read_cursor()[0]
        unwritten = self.follower.take(remote, remote.fetch(cursor, head), distrust=distrust)
        self.channel.note_success(skew, is_copied=not (unwritten and unwritten.data))
        self._has_said_stale = False
        return unwritten or Tail(head, b"")

    def _tell_time(self) -> float:
        if not self.channel.has_tried and self.deadline is None:
            self._refresh()
        return self.channel.tell_time()

    def _bound(self, wait_seconds: float) -> float:
        left = wait_seconds if self.deadline is None else self.deadline - time.monotonic()
        return max(min(wait_seconds, left), 0)

    def _refresh(self) -> Tail | None:
        if self.channel.is_fresh(self.lag_seconds):
            return None
        try:
            return self.channel.use(self.pull) if self.follower.is_linked() else None
        except EnsembleError as error:
            if error.code not in OUTAGES:
                raise
            self._say_stale(error)
            return None

    def _say_stale(self, error: EnsembleError) -> None:
        if not self._has_said_stale:
            self._has_said_stale = True
            self.remark(f"This answer is from the local replica, and may be stale. {error}")

    def _tell_strays(self) -> None:
        strays = self.follower.replica.list_strays()
        if strays and strays != self._strays_told:
            self.remark(
                "Lines written straight into this replica never reached the shared ledger, and do "
                f"not count. Redo them with ensemble, then delete: {' '.join(strays)}"
            )
        self._strays_told = strays

    def _query(self, unwritten: Tail | None, work: Callable[[Index], T]) -> T:
        self._tell_strays()
        if not (unwritten and unwritten.data):
            return self._read_index(work)

        def catch_up(index: Index) -> None:
            self._fold_checked(index, self.journal.stamp())
            fold_unwritten(self, index, unwritten)

        return self._use_scratch(work, catch_up)

    def _transact_on(
        self, remote: Remote, decide: Callable[[StoreDraft], T]
    ) -> tuple[T, list[str]]:
        if not self.channel.is_fresh(_RECENT_SECONDS):
            # A long pull or a rebuild of the index must not happen under everyone's lock.
            self.pull(remote)
            self._read_index(lambda _: None)
        unwritten = self.pull(remote, lock=True)
        result, draft = self._query(unwritten, lambda index: self.run_rule(index, decide))
        if not draft.events:
            return result, draft.remarks
        if doubts.recall_repeat(remote, self.folder, draft):
            return result, ["The earlier, unconfirmed try had counted, so nothing was added."]
        data = "".join(line + "\n" for line in self.format_draft(draft)).encode()
        self._commit(remote, Tail(unwritten.end, data))
        try:
            self.follower.take(remote, Tail(unwritten.start, unwritten.data + data))
        except EnsembleError:
            # It is committed, and the next pull brings it here.
            pass
        return result, draft.remarks

    def _commit(self, remote: Remote, tail: Tail) -> None:
        try:
            remote.commit(tail)
        except EnsembleError as error:
            if error.code != "unreachable":
                raise
            remote.session.close()
            wait_seconds = self._bound(2 * limits.FROZEN_WRITER_SECONDS)
            try:
                has_counted = doubts.settle(self.channel.database, tail, self.folder, wait_seconds)
            except EnsembleError:
                self.channel.note_outage(error)
                raise
            if not has_counted:
                raise
