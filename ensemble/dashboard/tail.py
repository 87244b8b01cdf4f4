"""Following the journal, event by event."""

from __future__ import annotations

from collections.abc import Iterator

from ensemble.core.event_types import JournalRecord
from ensemble.core.events import is_routine, is_task_step, summarise
from ensemble.core.text import shorten
from ensemble.dashboard.glance import REFRESH_SECONDS
from ensemble.store.history import glance_queries
from ensemble.store.mail.tasks import read_words
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.store.watcher import Watcher

TAIL_EVENTS = 10
_BATCH_EVENTS = 500


def follow_events(project: Project, *, routine: bool) -> Iterator[list[JournalRecord]]:
    """Give the last few events, then each new one once. A quiet spell gives an empty batch."""

    def read_start(snapshot: Snapshot) -> tuple[int, list[tuple[int, JournalRecord]]]:
        rows = glance_queries.list_last_events(snapshot, TAIL_EVENTS, routine=routine)
        return snapshot.find_last_seq(), rows

    def read_on(snapshot: Snapshot) -> tuple[int, list[tuple[int, JournalRecord]]]:
        if snapshot.find_last_seq() < position:
            # The journal was replaced by a shorter one.
            return read_start(snapshot)
        rows = glance_queries.list_next_events(snapshot, position, _BATCH_EVENTS)
        return rows[-1][0] if rows else position, rows

    with project.store.watch() as watcher:
        position, rows = project.store.read(read_start)
        while True:
            yield [event for _, event in rows if routine or not is_routine(event)]
            while len(rows) < _BATCH_EVENTS and not watcher.sleep(REFRESH_SECONDS):
                yield []
            position, rows = project.store.read(read_on)


def tell_event(project: Project, event: JournalRecord) -> str:
    """Describe an event in one line. What a task was asked to do is not in its event."""
    is_beginning = is_task_step(event) and event.get("since")
    words = read_words(project.folder, str(event["messageId"])) if is_beginning else ""
    return summarise(event) + f" — {shorten(words)}" * bool(words)


def watch_journal(project: Project) -> Watcher:
    """Give what a live view sleeps on between two glances."""
    return project.store.watch()
