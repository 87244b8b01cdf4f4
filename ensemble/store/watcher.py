"""Sleeping until the journal changes."""

from __future__ import annotations

import os
import threading
import time

from watchdog.events import (
    FileCreatedEvent,
    FileModifiedEvent,
    FileMovedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer

from ensemble.core.limits import POLL_SECONDS
from ensemble.store.journal.file import JOURNAL_NAME, Journal


class Watcher(FileSystemEventHandler):
    """Enter it before the first look at the ledger, and no later change is missed.

    File events wake it at once. Where they do not arrive (network and VM mounts, a spent
    inotify limit), it notices by polling.
    """

    def __init__(self, folder: str) -> None:
        self._folder = os.path.realpath(folder)
        self._journal = Journal(folder)
        self._woken = threading.Event()
        self._is_stirred = False
        self._observer = Observer()

    def __enter__(self) -> Watcher:
        kinds: list[type[FileSystemEvent]] = [FileModifiedEvent, FileCreatedEvent, FileMovedEvent]
        try:
            self._observer.schedule(self, self._folder, event_filter=kinds)
            self._observer.start()
        except OSError:
            pass
        self._stamp = self._journal.stamp()
        return self

    def __exit__(self, *_: object) -> None:
        # Closing an inotify descriptor takes the kernel some 20 ms; nobody need wait for that.
        threading.Thread(target=self._observer.stop, daemon=True).start()

    def on_any_event(self, event: FileSystemEvent) -> None:
        if os.fsdecode(event.dest_path or event.src_path).endswith(JOURNAL_NAME):
            self._woken.set()

    def stir(self) -> None:
        """End the next sleep, for a change that the journal file does not show."""
        self._is_stirred = True
        self._woken.set()

    def sleep(self, seconds: float | None, cancel: threading.Event | None = None) -> bool:
        """Return True once the journal has changed; False after `seconds`, or when cancelled."""
        deadline = None if seconds is None else time.monotonic() + seconds
        while not (cancel and cancel.is_set()):
            self._woken.clear()
            stamp = self._journal.stamp()
            if stamp != self._stamp or self._is_stirred:
                self._stamp, self._is_stirred = stamp, False
                return True
            left = POLL_SECONDS if deadline is None else deadline - time.monotonic()
            if left <= 0:
                break
            self._woken.wait(min(left, POLL_SECONDS))
        return False
