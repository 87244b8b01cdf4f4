"""Who is waiting for which claims, and since when. This is disposable, and of one machine."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ensemble.core.claims.areas import Area
from ensemble.core.claims.turns import Waiter
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.names import check_name
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.store.presence import PRESENCE_NAME, WAITING_SUFFIX, list_places


def _make_path(ledger: str) -> str:
    folder = os.path.join(ledger, PRESENCE_NAME)
    disk.make_folder(folder)
    return os.path.join(folder, os.urandom(8).hex() + WAITING_SUFFIX)


def _encode(waiter: Waiter) -> bytes:
    areas = [area.to_json() for area in waiter.areas]
    fields = [waiter.agent, waiter.shared, areas, waiter.ticket, waiter.since, waiter.kept_until]
    return format_json(fields).encode()


@contextmanager
def reserve_place(ledger: str) -> Iterator[str]:
    """Hold a file that shows, by its lock, that this waiter is alive."""
    path = _make_path(ledger)
    try:
        with Lock(path, 1):
            yield path
    finally:
        disk.remove_file(path)


def announce_wait(place: str, waiter: Waiter) -> None:
    """Say what we wait for. Call it under the ledger's lock, so that two waiters see each other."""
    disk.append_file(place, _encode(waiter))


def keep_place(ledger: str, waiter: Waiter) -> None:
    """Leave a place that needs no process, and lasts until the waiter's `kept_until`."""
    disk.replace_file(_make_path(ledger), _encode(waiter))


def give_up_places(ledger: str, now: str, is_done: Callable[[Waiter], bool]) -> None:
    """Remove kept places. A live waiter removes its own."""
    for path, waiter in _iterate(ledger, now):
        if waiter.kept_until and is_done(waiter):
            with suppress(OSError):
                disk.remove_file(path)


def list_waiters(ledger: str, now: str) -> list[Waiter]:
    """List those who wait or have a place kept, in the order in which they are served."""
    waiters = (waiter for _, waiter in _iterate(ledger, now))
    return sorted(waiters, key=lambda one: (one.ticket, one.kept_until))


def _iterate(ledger: str, now: str) -> Iterator[tuple[str, Waiter]]:
    for path in list_places(ledger):
        try:
            agent, shared, areas, ticket, since, until = parse_json(disk.read_view(path))
            wanted = tuple(map(Area.from_json, areas))
            waiter = Waiter(check_name(agent), shared, wanted, int(ticket), str(since), str(until))
        except (OSError, ValueError, TypeError, AttributeError, EnsembleError):
            continue
        if waiter.kept_until > now or (not waiter.kept_until and _is_locked(path)):
            yield path, waiter
        else:
            with suppress(OSError):
                disk.remove_file(path)


def _is_locked(path: str) -> bool:
    try:
        with Lock(path, 0):
            return False
    except EnsembleError:
        return True
    except OSError:
        return False
