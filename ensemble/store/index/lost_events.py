"""Noticing that the journal went backwards, as when git checks out an older one.

The index of the former journal is then the only record of what was confirmed. It is set aside,
which takes no time, and `doctor` compares the two at leisure.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from sqlite3 import DatabaseError

from ensemble.core.event_types import JournalRecord
from ensemble.store import disk
from ensemble.store.index.database import INDEX_NAME, Index, load_json
from ensemble.store.journal.file import Journal, Position, measure_stamp
from ensemble.store.rescue import RESCUED_NAME

REPLACED_NAME = "replaced"
_INDEXES_KEPT = 3
# What tells one event from another, and survives both an edit of its text and a redaction.
_IDENTITY = ("ts", "action", "messageId", "agent", "from")


def set_index_aside(folder: str) -> None:
    """Keep the index if it is of another journal. Call it under the ledger's lock."""
    journal = Journal(folder)
    try:
        with Index.open(folder) as index:
            if journal.continues(index.position, journal.stamp()):
                return
    except (DatabaseError, ValueError):
        return
    with suppress(OSError):
        target = os.path.join(folder, REPLACED_NAME, index.generation)
        disk.make_folder(target)
        os.rename(os.path.join(folder, INDEX_NAME), os.path.join(target, INDEX_NAME))
        for oldest in _list_former(folder)[:-_INDEXES_KEPT]:
            _discard(oldest)


def _list_former(folder: str) -> list[Path]:
    paths = Path(folder, REPLACED_NAME).glob(f"*/{INDEX_NAME}")
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns)


def _discard(path: Path) -> None:
    path.unlink()
    with suppress(OSError):
        path.parent.rmdir()


def _identify(event: JournalRecord) -> int:
    return hash(repr([event.get(field) for field in _IDENTITY]))


def iterate_lost(folder: str) -> Iterator[str]:
    """Give each line that an earlier journal had, and the present one lacks."""
    former, journal = _list_former(folder), Journal(folder)
    if not former:
        return
    entries = journal.scan(Position(), measure_stamp(journal.stamp()))
    known = Counter(_identify(event) for batch in entries for _, event in batch if event)
    for path in former:
        met: Counter[int] = Counter()
        with suppress(DatabaseError, ValueError), Index.open(str(path.parent)) as index:
            sql = "SELECT line FROM events WHERE action != '-' ORDER BY seq"
            for (line,) in index.connection.execute(sql):
                key = _identify(load_json(line))
                met[key] += 1
                if met[key] > known[key]:
                    known[key] += 1
                    yield line


def rescue_lost(folder: str) -> None:
    """Write the lost lines to a file that `cat` can read, and forget the former journals."""
    former = _list_former(folder)
    if next(iterate_lost(folder), None):
        name = f"lost-events.{former[-1].parent.name}.jsonl"
        disk.make_folder(os.path.join(folder, RESCUED_NAME))
        lines = (line.encode() + b"\n" for line in iterate_lost(folder))
        disk.replace_file(os.path.join(folder, RESCUED_NAME, name), lines, durable=True)
    for path in former:
        _discard(path)
