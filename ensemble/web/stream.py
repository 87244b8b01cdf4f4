"""Live updates, as server-sent events.

Each one is a whole glance, so a page that lost its connection is up to date with the first that
it gets afterwards.
"""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress

from ensemble.core.errors import EnsembleError
from ensemble.dashboard.glance import REFRESH_SECONDS, take_glance
from ensemble.dashboard.tail import watch_journal
from ensemble.ledger import Project
from ensemble.web.dressing import dress_need
from ensemble.web.wire import digest_root, encode, report_error

# The page calls three missed heartbeats silence.
HEARTBEAT_SECONDS = 1.5
# A burst of events becomes a few redraws.
_REST_SECONDS = 0.03


class Pulse:
    """One watcher of the ledger, which wakes every open stream."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._stopped = threading.Event()
        self._listeners: set[Callable[[], object]] = set()

    def __enter__(self) -> Pulse:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._stopped.set()
        self._wake_all()

    def _wake_all(self) -> None:
        for wake in self._listeners.copy():
            # The listener's loop may have closed a moment ago.
            with suppress(RuntimeError):
                wake()

    def _watch(self) -> None:
        while not self._stopped.is_set():
            # The streams report a ledger that cannot be read; here it is enough to try again.
            with suppress(EnsembleError, OSError), watch_journal(self._project) as watcher:
                self._wake_all()
                while watcher.sleep(None, self._stopped):
                    self._wake_all()
            self._stopped.wait(REFRESH_SECONDS)

    async def stream(self, *, routine: bool) -> AsyncIterator[str]:
        loop, woken = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            loop.call_soon_threadsafe(woken.set)

        self._listeners.add(wake)
        try:
            sent, sent_at = None, 0.0
            while not self._stopped.is_set():
                woken.clear()
                name, content = await asyncio.to_thread(self._look, routine)
                timeless = {**content, "now": None}
                if timeless != sent:
                    sent, sent_at = timeless, time.monotonic()
                    yield f"event: {name}\ndata: {encode(content)}\n\n"
                elif time.monotonic() - sent_at > HEARTBEAT_SECONDS:
                    sent_at = time.monotonic()
                    yield "event: heartbeat\ndata: {}\n\n"
                await asyncio.sleep(_REST_SECONDS)
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(woken.wait(), REFRESH_SECONDS)
        finally:
            self._listeners.discard(wake)

    def _look(self, routine: bool) -> tuple[str, Mapping[str, object]]:
        try:
            glance = take_glance(self._project, routine=routine)
            needs = [dress_need(self._project, need) for need in glance["needs"]]
        except EnsembleError as error:
            return "problem", report_error(error)
        return "glance", {**glance, "needs": needs, "scope": digest_root(self._project.root)}
