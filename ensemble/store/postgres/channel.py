"""Reaching the database: when to try, when to try again, and what time it is there."""

from __future__ import annotations

import time

from ensemble.core.errors import EnsembleError
from ensemble.store.postgres import limits
from ensemble.store.postgres.link import OUTAGES, Contact, Link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from ensemble.store.postgres.database import Database, Remote

    T = TypeVar("T")

_CONTACT_SAVE_SECONDS = 0.5


class Channel:
    """With a `deadline` it serves a hook, which takes a recent outage on trust."""

    def __init__(self, folder: str, clock: Callable[[], float], deadline: float | None) -> None:
        self.contact = Contact.load(folder)
        self.has_tried = False
        self._folder = folder
        self._local_clock = clock
        self._deadline = deadline
        self._database: Database | None = None
        self._saved = Contact()
        self._paused_until = 0.0

    def tell_time(self) -> float:
        return self._local_clock() + self.contact.skew

    def is_fresh(self, seconds: float) -> bool:
        return not self.contact.outage and self.contact.is_within(seconds, self._local_clock())

    @property
    def database(self) -> Database:
        if self._database is None:
            # It loads the driver, which most hooks never need.
            from ensemble.store.postgres.database import Database

            self._database = Database(Link.load(self._folder), self._deadline)
        return self._database

    def use(self, work: Callable[[Remote], T]) -> T:
        """Run `work` on a session, and again on a new one if that breaks under it."""
        self.has_tried = True
        if self.contact.outage and self._is_paused():
            known = self.contact.outage
            raise EnsembleError(known.code, known.message, hint=known.hint)
        try:
            return self._retry(work)
        except EnsembleError as error:
            if error.code in OUTAGES:
                self.note_outage(error)
            raise

    def _retry(self, work: Callable[[Remote], T]) -> T:
        attempts_left = limits.WRITE_ATTEMPTS_MAX
        database = self.database
        from ensemble.store.postgres.connection import SILENCE

        while True:
            attempts_left -= 1
            was_open = False
            try:
                with database.borrow() as remote:
                    was_open = True
                    return work(remote)
            except EnsembleError as error:
                if error.value == SILENCE:
                    self._paused_until = time.monotonic() + limits.RETRY_PAUSE_SECONDS
                    raise
                if error.code != "unreachable" or not (was_open and attempts_left):
                    raise

    def _is_paused(self) -> bool:
        if self._deadline is None:
            return time.monotonic() < self._paused_until
        return self.contact.is_within(limits.HOOK_PAUSE_SECONDS, self._local_clock())

    def measure_skew(self, remote: Remote) -> float:
        """Call it straight after an answer that carried the time."""
        return remote.now - self._local_clock()

    def note_success(self, skew: float, *, is_copied: bool) -> None:
        """The replica counts as fresh only if what was pulled could be copied into it."""
        now, had_failed = self._local_clock(), self.contact.outage
        self.contact = Contact(now if is_copied else 0, skew)
        if had_failed or not self._saved.is_within(_CONTACT_SAVE_SECONDS, now):
            self._saved = self.contact
            self.contact.save(self._folder)

    def note_outage(self, error: EnsembleError) -> None:
        outage = EnsembleError(error.code, error.message, hint=error.hint)
        self.contact = Contact(self._local_clock(), self.contact.skew, outage)
        # Hooks go by their own failures: a command's may be that of its sandbox or environment.
        if self._deadline is not None:
            self.contact.save(self._folder)
