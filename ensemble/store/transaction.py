"""The one write path: lock, catch up, decide, append and fsync, update index and views, unlock."""

from __future__ import annotations

import os
import time
from _sqlite3 import DatabaseError, OperationalError

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import LOCK_WAIT_SECONDS, READ_LOCK_WAIT_SECONDS
from ensemble.store import disk
from ensemble.store.index import INDEX_NAME, Index
from ensemble.store.journal import Journal, format_transaction, measure_stamp
from ensemble.store.lock import Lock
from ensemble.store.snapshot import Snapshot, StoreDraft

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import TypeVar

    from ensemble.core.event_types import Event, RelayEvent
    from ensemble.store.fold import Changes
    from ensemble.store.watcher import Watcher
    from ensemble.store.workspace import Workspace

    T = TypeVar("T")

LOCK_NAME = "lock"
# Where this file exists, the ledger is a replica of one in a database.
LINK_NAME = "shared.json"
_PROGRESS_BYTES = 256 * 1024
# A caller with a deadline leaves the repair of a longer ledger's views to the next command.
_HURRIED_REPAIR_BYTES_MAX = 4 * 1024 * 1024


def make_random_token() -> str:
    return os.urandom(8).hex()


def _ignore(*_: object) -> None:
    pass


class Store:
    """A local ledger. Each call opens what it needs, so threads may share one.

    `query` and `decide` may run more than once, if the index turns out to be damaged.
    `deadline` is a `time.monotonic()` value after which no call waits or goes on rebuilding.
    """

    is_shared = False

    def __init__(
        self,
        workspace: Workspace,
        *,
        clock: Callable[[], float] | None = None,
        make_token: Callable[[], str] | None = None,
        on_remark: Callable[[str], None] | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        deadline: float | None = None,
    ) -> None:
        self.workspace = workspace
        self.folder = workspace.ledger
        self.journal = Journal(self.folder)
        self.clock = clock or time.time
        self.make_token = make_token or make_random_token
        self.remark = on_remark or _ignore
        self._on_progress = on_progress or _ignore
        self.deadline = deadline

    @property
    def is_stale(self) -> bool:
        """The last try to reach a shared ledger failed, so a write would most likely fail too."""
        return False

    def read(self, query: Callable[[Snapshot], T]) -> T:
        """Answer from the index. The lock is taken only if the index is behind the journal."""
        try:
            with Index.open(self.folder) as index:
                if index.position.stamp == self.journal.stamp():
                    return query(Snapshot(index, self.workspace))
        except DatabaseError:
            pass
        try:
            with self.lock(READ_LOCK_WAIT_SECONDS):
                return self.use_index(lambda index: query(Snapshot(index, self.workspace)))
        except OSError:
            pass
        except EnsembleError as error:
            if error.code != "busy":
                raise
        return self._read_aside(query)

    def write(self, decide: Callable[[StoreDraft], T]) -> T:
        """Commit the events that `decide` adds to its draft: all of them, or none."""
        try:
            with self.lock():
                result, remarks = self.use_index(lambda index: self._transact(index, decide))
        except OSError as error:
            raise disk.explain_failure(error, self.folder) from error
        for remark in remarks:
            self.remark(remark)
        return result

    def preview(self, decide: Callable[[StoreDraft], T]) -> T:
        """Run a rule without the lock, and drop any events that it adds."""
        return self.read(lambda snapshot: decide(self.start_draft(snapshot)))

    def watch(self) -> Watcher:
        from ensemble.store.watcher import Watcher

        return Watcher(self.folder)

    def rely_on_watcher(self) -> None:
        """Say that a `watch` runs on this machine, so that reads need not ask other machines."""

    def start_draft(self, snapshot: Snapshot) -> StoreDraft:
        return StoreDraft(snapshot, self.workspace, self.clock(), self.make_token)

    def lock(self, wait_seconds: float = LOCK_WAIT_SECONDS, name: str = LOCK_NAME) -> Lock:
        if self.deadline is not None:
            wait_seconds = max(min(wait_seconds, self.deadline - time.monotonic()), 0)
        return Lock(os.path.join(self.folder, name), wait_seconds)

    def reserve_mail(self, readers: Sequence[str], wait_seconds: float) -> Callable[[], None]:
        """Keep other machines from these readers' mail, until the returned function is called."""
        return _ignore

    def share_names(self, names: Iterable[str], *, fresh: bool = False) -> set[str]:
        """Say which names this machine's sessions hold or want, and give other machines' names.

        Those are in lower case, and one that is among them was not granted. Unless `fresh`, a
        recent answer to the same question will do.
        """
        return set()

    def run_rule(
        self, snapshot: Snapshot, decide: Callable[[StoreDraft], T]
    ) -> tuple[T, StoreDraft]:
        """The deciding step of a write. Nobody else may commit until its events are."""
        draft = self.start_draft(snapshot)
        if draft.state.list_lapsed(draft.ts):
            from ensemble.core.releasing import record_lapses

            record_lapses(draft)
        return decide(draft), draft

    def format_draft(self, draft: StoreDraft) -> list[str]:
        return format_transaction(draft.events, self.make_token()[-8:])

    def use_index(self, work: Callable[[Index], T], *, rebuild: bool = False) -> T:
        """Under the lock, run `work` on an index that covers the whole journal."""
        for open_index in (Index.create,) if rebuild else (Index.open, Index.create):
            try:
                with open_index(self.folder) as index:
                    self._catch_up(index)
                    return work(index)
            except DatabaseError as error:
                if isinstance(error, OperationalError) and "locked" in str(error):
                    break
            except (IsADirectoryError, PermissionError) as error:
                if INDEX_NAME not in str(error.filename):
                    raise
        return self._use_scratch(work, self._catch_up)

    def absorb(self, index: Index, appended: Sequence[Event | RelayEvent]) -> None:
        """Update index and views after an append of ours. What fails, the next command repairs."""
        try:
            changes = self._fold(index, self.journal.stamp(), None)
            self._update_views(index, changes, appended if changes.count == len(appended) else None)
            index.save()
        except (OSError, DatabaseError):
            pass

    def _transact(self, index: Index, decide: Callable[[StoreDraft], T]) -> tuple[T, list[str]]:
        result, draft = self.run_rule(Snapshot(index, self.workspace), decide)
        if draft.events:
            self.journal.append(self.format_draft(draft))
            self.absorb(index, draft.events)
        return result, draft.remarks

    def _catch_up(self, index: Index) -> None:
        stamp = self.journal.stamp()
        if stamp != index.position.stamp or index.views_dirty:
            if not index.position.offset and self.journal.is_wide():
                from ensemble.store.rescue import choose_rescue_path

                self.journal.convert_to_utf8(choose_rescue_path(self.folder, self.journal.path))
                stamp = self.journal.stamp()
            changes = self._fold_checked(index, stamp)
            if changes.count:
                self.journal.sync()
            self._update_views(index, changes, None)
            index.save()

    def _fold_checked(self, index: Index, stamp: str) -> Changes:
        if not self.journal.continues(index.position, stamp):
            raise DatabaseError("the index is of another journal")
        return self._fold(index, stamp, self.deadline)

    def _fold(self, index: Index, stamp: str, deadline: float | None) -> Changes:
        from ensemble.store.fold import Fold

        position, end = index.position, measure_stamp(stamp)
        fold, start = Fold(index.connection, self.workspace), position.offset
        reported = start
        for entries in self.journal.scan(position, end):
            for line, event in entries:
                fold.apply(line, event)
            if position.offset - reported >= _PROGRESS_BYTES:
                reported = position.offset
                self._on_progress(reported - start, end - start)
                if deadline is not None and time.monotonic() > deadline:
                    fold.finish()
                    position.stamp, index.views_dirty = "", True
                    index.save()
                    raise EnsembleError(
                        "rebuilding",
                        "The index is still being rebuilt.",
                        hint="Finish it with: ensemble status",
                    )
        if reported != start:
            self._on_progress(end - start, end - start)
        position.stamp = stamp
        return fold.finish()

    def _update_views(
        self, index: Index, changes: Changes, appended: Sequence[Event | RelayEvent] | None
    ) -> None:
        from ensemble.store.views import Views

        is_long = index.position.offset > _HURRIED_REPAIR_BYTES_MAX
        if index.views_dirty and is_long and self.deadline is not None:
            return
        views = Views(Snapshot(index, self.workspace))
        was_dirty, index.views_dirty = index.views_dirty, True
        try:
            if was_dirty or appended is None:
                views.repair(None if was_dirty else changes)
            else:
                views.extend(appended)
            if was_dirty or changes.claims or disk.stamp_file(views.claims) != index.claims_view:
                index.claims_view = views.write_claims(index.claims_view)
            index.views_dirty = False
        except OSError:
            pass

    def _read_aside(self, query: Callable[[Snapshot], T]) -> T:
        """Answer without writing to the ledger: it is read-only, or its lock is stuck."""
        try:
            return self._use_scratch(
                lambda index: query(Snapshot(index, self.workspace)),
                lambda index: self._fold_checked(index, self.journal.stamp()),
            )
        except OSError as error:
            raise disk.explain_failure(error, self.folder) from error

    def _use_scratch(self, work: Callable[[Index], T], catch_up: Callable[[Index], object]) -> T:
        try:
            with Index.open(self.folder) as shared:
                copy = shared.copy_to_scratch()
            with copy:
                catch_up(copy)
                return work(copy)
        except DatabaseError:
            pass
        try:
            with Index.create_scratch() as index:
                catch_up(index)
                return work(index)
        except OperationalError as error:
            raise OSError(0, f"no index can be built ({error})") from error
