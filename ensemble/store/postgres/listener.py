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
    from collections.abc import Callable

    from ensemble.store.postgres.channel import Channel
    from ensemble.store.postgres.connection import Connection
    from ensemble.store.postgres.database import Remote
    from ensemble.store.postgres.replica import Tail


class Listener(Watcher):
    """A thread pulls on each NOTIFY, and the change to the replica wakes the sleeper.

    It also pulls after each LISTEN, which covers whatever happened while it was not connected,
    and at each heartbeat, which is how a silently dead connection shows.
    """

    def __init__(
        self,
        folder: str,
        channel: Channel,
        is_linked: Callable[[], bool],
        pull: Callable[[Remote], Tail],
    ) -> None:
        super().__init__(folder)
        self._channel = channel
        self._is_linked = is_linked
        self._pull = pull
        self._stopped = threading.Event()
        self._session: Connection | None = None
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
        while not self._stopped.is_set() and self._is_linked():
            try:
                self._listen()
            except EnsembleError as error:
                if error.code in OUTAGES and not self._stopped.is_set():
                    self._channel.note_outage(error)
            self._session = None
            self._stopped.wait(limits.RECONNECT_SECONDS)

    def _listen(self) -> None:
        remote, head = self._channel.database.open(), None
        with closing(remote.session) as self._session:
            remote.listen()
            while not self._stopped.is_set() and self._is_linked():
                was_out = self._channel.contact.outage
                unwritten = self._pull(remote)
                if was_out or (unwritten.data and unwritten.end != head):
                    self.stir()
                head = unwritten.end
                remote.session.await_notice(limits.HEARTBEAT_SECONDS)
