"""Who is waiting for which claims, so that a deadlock can be refused."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ensemble.core.claims.areas import Area
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.store.presence import PRESENCE_NAME

_SUFFIX = ".waiting"


@contextmanager
def reserve_place(ledger: str) -> Iterator[str]:
    """Hold a file that shows, by its lock, that this waiter is alive."""
    folder = os.path.join(ledger, PRESENCE_NAME)
    disk.make_folder(folder)
    path = os.path.join(folder, os.urandom(8).hex() + _SUFFIX)
    try:
        with Lock(path, 1):
            yield path
    finally:
        disk.remove_file(path)


def announce_wait(place: str, agent: str, areas: Sequence[Area], shared: bool) -> None:
    """Say what we wait for. Call it under the ledger's lock, so that two waiters see each other."""
    if not os.path.getsize(place):
        wanted = [agent.lower(), shared, [area.to_json() for area in areas]]
        disk.append_file(place, format_json(wanted).encode())


def list_waiters(ledger: str) -> Iterator[tuple[str, bool, list[Area]]]:
    """Give each live waiter's name, whether it wants to share, and its areas."""
    folder = os.path.join(ledger, PRESENCE_NAME)
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        try:
            agent, shared, areas = parse_json(
                disk.read_view(path) if name.endswith(_SUFFIX) else ""
            )
        except ValueError:
            continue
        try:
            with Lock(path, 0):
                disk.remove_file(path)
        except EnsembleError:
            yield agent, shared, [Area.from_json(area) for area in areas]
