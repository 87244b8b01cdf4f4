"""Sleeping until another machine commits."""

from __future__ import annotations

import threading
from contextlib import closing
from typing import TYPE_CHECKING

from ensemble.core.errors import EnsembleError
from ensemble.store.postgres import limits
from ensemble.store.postgres.link import OUTAGES
from ensemble.store.watcher import Watcher

if TYPE_CHECKING:
    from ensemble.store.postgres.connection import Session
    from ensemble.store.postgres.store import SharedStore


class Listener(Watcher):
    """A thread pulls on each NOTIFY, and the change to the replica wakes the sleeper.

    It also pulls after each LISTEN, which covers whatever happened while it was not connected,
    and at each heartbeat, which is how a silently dead connection shows.
    """

    def __init__(self, store: SharedStore) -> None:
        super().__init__(store.folder)
        self._store = store
        self._stopped = threading.Event()
        self._session: Session | None = None
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> Listener:
        super().__enter__()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        if self._session:
            self._session.cut()
            self._thread.join(limits.REPLICA_WAIT_SECONDS)
        super().__exit__()

    def _follow(self) -> None:
        while not self._stopped.is_set() and self._store.follower.is_linked():
            try:
                self._listen()
            except EnsembleError as error:
                if error.code in OUTAGES and not self._stopped.is_set():
                    self._store.channel.note_outage(error)
            self._session = None
            self._stopped.wait(limits.RECONNECT_SECONDS)

    def _listen(self) -> None:
        remote, head = self._store.channel.database.open(), None
        with closing(remote.session) as self._session:
            remote.listen()
            while not self._stopped.is_set() and self._store.follower.is_linked():
                was_out = self._store.channel.contact.outage
                unwritten = self._store.pull(remote)
                if was_out or (unwritten.data and unwritten.end != head):
                    self.stir()
                head = unwritten.end
                remote.session.await_notice(limits.HEARTBEAT_SECONDS)
