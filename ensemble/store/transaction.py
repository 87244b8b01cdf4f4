"""The one write path: lock, catch up, decide, append and fsync, update index and views, unlock."""

from __future__ import annotations

import os
import time
from _sqlite3 import DatabaseError, OperationalError

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import INDEX_WAIT_SECONDS, LOCK_WAIT_SECONDS, READ_LOCK_WAIT_SECONDS
from ensemble.store import disk
from ensemble.store.index.connections import Pool
from ensemble.store.index.database import INDEX_NAME, Index, may_be_damage
from ensemble.store.journal.file import Journal, format_transaction, measure_stamp
from ensemble.store.lock import Lock
from ensemble.store.snapshot import LINK_NAME, Snapshot, StoreDraft

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import TypeVar

    from ensemble.core.draft import Drafted
    from ensemble.store.checkouts.workspace import Workspace
    from ensemble.store.fold import Changes
    from ensemble.store.watcher import Watcher
    from ensemble.system.lock_holder import LockHolder

    T = TypeVar("T")

LOCK_NAME = "lock"
_PROGRESS_BYTES = 256 * 1024
CHECKPOINT_STEP_BYTES = 256 * 1024
# Long enough for a commit to end. A suspended writer would keep the index locked for good.
_COMMIT_WAIT_SECONDS = 0.05


def make_random_token() -> str:
    return os.urandom(8).hex()


def _ignore(*_: object) -> None:
    pass


class Store:
    """A local ledger. Threads may share one.

    `query` and `decide` may run more than once, if the index turns out to be damaged.
    `deadline` is a `time.monotonic()` value after which no call waits or goes on rebuilding.
    """

    is_shared = False
    _lasting_pool: Pool | None = None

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
        self._pool = Store._lasting_pool or Pool()

    @property
    def is_stale(self) -> bool:
        """The last try to reach a shared ledger failed, so a write would most likely fail too."""
        return False

    def read(self, query: Callable[[Snapshot], T]) -> T:
        """Answer from the index. The lock is taken only if the index is behind the journal."""

        def work(index: Index) -> tuple[T, bool]:
            snapshot = Snapshot(index, self.workspace)
            return query(snapshot), snapshot.has_due_holds()

        answer, has_due_holds = self._read_latest(work)
        return self._read_latest(work)[0] if has_due_holds and self._deliver_due() else answer

    def _deliver_due(self) -> bool:
        """The Node tool ends a handoff without delivering those that were held for it."""
        if self.is_stale:
            return False
        try:
            # A read does not queue for this: whoever holds the lock may be delivering them.
            with self.lock(0):
                pass
            self.write(lambda _: None)
        except (OSError, EnsembleError):
            return False
        return True

    def _read_latest(self, work: Callable[[Index], T]) -> T:
        return self._read_index(work)

    def _read_index(self, work: Callable[[Index], T]) -> T:
        try:
            with self._open_index() as index:
                is_current = index.position.stamp == self.journal.stamp()
                if is_current and not index.is_rebooted:
                    return work(index)
        except Exception as error:
            if not may_be_damage(error):
                raise
            is_current = False
        try:
            # After a reboot only the views are in doubt, which is no reason to wait.
            with self.lock(0 if is_current else READ_LOCK_WAIT_SECONDS):
                return self.use_index(work)
        except OSError:
            pass
        except EnsembleError as error:
            if error.code != "busy":
                raise
        return self._read_aside(work)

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

    def preview_claims(self, decide: Callable[[StoreDraft], T]) -> T:
        """Preview a rule about claims, with no write, lock, database or rebuild.

        Where the index is behind or damaged, the draft's state holds nothing but the live claims
        and the handoffs that they are for.
        """

        def work(index: Index) -> T:
            snapshot, now = Snapshot(index, self.workspace), self.estimate_time()
            return decide(StoreDraft(snapshot, self.workspace, now, self.make_token))

        try:
            with self._open_index(_COMMIT_WAIT_SECONDS) as index:
                if index.position.stamp == self.journal.stamp():
                    index.check_claims()
                    return work(index)
        except Exception as error:
            if not may_be_damage(error):
                raise
        from ensemble.store.claim_scan import recall_claims

        with recall_claims(self.workspace) as index:
            return work(index)

    def estimate_time(self) -> float:
        """Tell the ledger's time without asking a database."""
        return self.clock()

    def refresh_replica(self) -> None:
        """Fetch what other machines wrote, unless another process is at it or has just done so."""

    def watch(self) -> Watcher:
        from ensemble.store.watcher import Watcher

        return Watcher(self.folder)

    def rely_on_watcher(self) -> None:
        """Say that a `watch` runs on this machine, so that reads need not ask other machines."""

    def keep_connections(self) -> None:
        """Let all later stores of this process use the same connections."""
        Store._lasting_pool = self._pool

    def start_draft(self, snapshot: Snapshot) -> StoreDraft:
        return StoreDraft(snapshot, self.workspace, self.clock(), self.make_token)

    def lock(self, wait_seconds: float = LOCK_WAIT_SECONDS, name: str = LOCK_NAME) -> Lock:
        if self.deadline is not None:
            wait_seconds = max(min(wait_seconds, self.deadline - time.monotonic()), 0)
        is_patient = self.deadline is None and wait_seconds >= LOCK_WAIT_SECONDS
        return Lock(os.path.join(self.folder, name), wait_seconds, is_patient=is_patient)

    def find_stopped_holder(self) -> LockHolder | None:
        """Find the suspended process that keeps everyone from writing, if there is one."""
        holder = self.lock().find_holder()
        return holder if holder and holder.is_stopped else None

    def reserve_mail(self, readers: Sequence[str], wait_seconds: float) -> Callable[[], None]:
        """Keep other machines from these readers' mail, until the returned function is called."""
        return _ignore

    def share_names(self, names: Iterable[str], *, fresh: bool = False) -> set[str]:
        """Say which names this machine's sessions hold or want, and give other machines' names.

        Those are in lower case, and one that is among them was not granted. Unless `fresh`, a
        recent answer to the same question will do.
        """
        return set()

    def run_rule(self, index: Index, decide: Callable[[StoreDraft], T]) -> tuple[T, StoreDraft]:
        """The deciding step of a write. Nobody else may commit until its events are."""
        index.check_claims()
        draft = self.start_draft(Snapshot(index, self.workspace))
        if draft.state.list_lapsed(draft.ts):
            from ensemble.core.claims.releasing import record_lapses

            record_lapses(draft)
        result = decide(draft)
        if draft.state.has_due_holds():
            from ensemble.core.mail.held_handoffs import deliver_due

            deliver_due(draft)
        return result, draft

    def format_draft(self, draft: StoreDraft) -> list[str]:
        return format_transaction(draft.events, self.make_token()[-8:])

    def use_index(self, work: Callable[[Index], T], *, rebuild: bool = False) -> T:
        """Under the lock, run `work` on an index that covers the whole journal."""
        for is_fresh in (True,) if rebuild else (False, True):
            index = None
            try:
                with self._create_index() if is_fresh else self._open_index() as index:
                    self._catch_up(index)
                    return work(index)
            except DatabaseError as error:
                # A new index would fare no better, and building it takes long.
                if "is locked" in str(error) or "is full" in str(error):
                    break
            except (IsADirectoryError, PermissionError) as error:
                if INDEX_NAME not in str(error.filename):
                    raise
            except Exception as error:
                if is_fresh or not may_be_damage(error) or (index and index.has_appended):
                    raise
        return self._use_scratch(work, self._catch_up)

    def _open_index(self, wait_seconds: float = INDEX_WAIT_SECONDS) -> Index:
        return Index.open(self.folder, wait_seconds, self._pool)

    def _create_index(self) -> Index:
        from ensemble.store.journal.checkpoint import drop_foreign_checkpoint

        # A replica's history is the database's, and what it sheds is kept in `unshared/`.
        is_local = not os.path.exists(os.path.join(self.folder, LINK_NAME))
        if is_local and os.path.isfile(os.path.join(self.folder, INDEX_NAME)):
            from ensemble.store.index.lost_events import set_index_aside

            set_index_aside(self.folder)
        drop_foreign_checkpoint(self.folder)
        return Index.create(self.folder)

    def absorb(self, index: Index, appended: Sequence[Drafted]) -> None:
        """Update index and views after an append of ours. What fails, the next command repairs."""
        try:
            changes = self._fold(index, self.journal.stamp(), None)
            self._update_views(index, changes, appended if changes.count == len(appended) else None)
            index.save()
        except Exception:
            # The events count, so nothing may fail the command. The next one meets any damage.
            pass

    def _transact(self, index: Index, decide: Callable[[StoreDraft], T]) -> tuple[T, list[str]]:
        result, draft = self.run_rule(index, decide)
        if draft.events:
            lines, index.has_appended = self.format_draft(draft), True
            self.journal.append(lines)
            self.absorb(index, draft.events)
        return result, draft.remarks

    def _catch_up(self, index: Index) -> None:
        stamp = self.journal.stamp()
        if stamp != index.position.stamp or index.views_dirty:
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

        index.check_claims()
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
                    index.seal_claims()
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
        changes = fold.finish()
        if changes.claims:
            index.seal_claims()
        return changes

    def _update_views(
        self, index: Index, changes: Changes, appended: Sequence[Drafted] | None
    ) -> None:
        from ensemble.store.views.writing import Views

        snapshot = Snapshot(index, self.workspace)
        views, was_dirty, index.views_dirty = Views(snapshot), index.views_dirty, True
        is_due = index.position.offset - index.settled >= CHECKPOINT_STEP_BYTES
        try:
            if was_dirty or changes.claims or disk.stamp_file(views.claims) != index.claims_view:
                index.claims_view = views.write_claims(index.claims_view)
            if not was_dirty and appended is None:
                views.repair(changes)
            elif not was_dirty and appended:
                views.extend(appended)
            index.views_dirty = was_dirty
            if was_dirty or is_due:
                from ensemble.store.views.recovery import settle_views

                settle_views(index, snapshot, self.deadline, is_due=is_due)
        except OSError:
            pass

    def _read_aside(self, work: Callable[[Index], T]) -> T:
        """Answer without writing to the ledger: it is read-only, or its lock is stuck."""
        try:
            return self._use_scratch(
                work, lambda index: self._fold_checked(index, self.journal.stamp()), is_plain=True
            )
        except OSError as error:
            raise disk.explain_failure(error, self.folder) from error

    def _use_scratch(
        self,
        work: Callable[[Index], T],
        catch_up: Callable[[Index], object],
        *,
        is_plain: bool = False,
    ) -> T:
        """Work on a private index. A read that `is_plain` needs no copy of a current one."""
        copy = None
        try:
            with self._open_index() as shared:
                if is_plain and shared.position.stamp == self.journal.stamp():
                    return work(shared)
                copy = shared.copy_to_scratch()
            with copy:
                catch_up(copy)
                return work(copy)
        except Exception as error:
            if not may_be_damage(error) or (copy and copy.has_appended):
                raise
        try:
            with Index.create_scratch() as index:
                catch_up(index)
                return work(index)
        except OperationalError as error:
            raise OSError(0, f"no index can be built ({error})") from error
