"""Handing mail to its reader: select, write out, and only then journal what was shown."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import LOCK_WAIT_SECONDS
from ensemble.store import disk
from ensemble.store.presence import PRESENCE_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import TypeVar

    from ensemble.core.draft import Draft
    from ensemble.core.reports import Message
    from ensemble.store.snapshot import Snapshot
    from ensemble.store.transaction import Store

    T = TypeVar("T")


def hand_over(
    store: Store,
    readers: Sequence[str],
    select: Callable[[Snapshot], tuple[T, Mapping[str, list[str]]]],
    deliver: Callable[[T], None] | None,
    *,
    clear: bool = False,
    since_last_read: bool = True,
    wait_seconds: float = LOCK_WAIT_SECONDS,
    on_selected: Callable[[Mapping[str, list[str]]], None] = lambda shown: None,
) -> T:
    """Run `select`, which gives a result and the ids that it shows of each reader's mail.

    The ids are marked as read once `deliver` has returned. All this happens under a lock for
    those readers alone: writers are not held up, and nothing is delivered twice.

    A hook that cannot journal its ids leaves them in a note, which keeps `list_unread` from
    giving that mail on every later call. The next hand-over journals them.
    """

    def record(draft: Draft) -> None:
        for name, ids in owed.items():
            draft.add_read(name, ids)
        for name, ids in shown.items():
            draft.add_read(name, ids, clear=clear, since_last_read=since_last_read)

    releases: list[Callable[[], None]] = []
    try:
        for name in sorted({reader.lower() for reader in readers}):
            lock = store.lock(wait_seconds, os.path.join(PRESENCE_NAME, f"{name}.reader"))
            try:
                disk.make_folder(os.path.join(store.folder, PRESENCE_NAME))
                lock.__enter__()
            except OSError:
                # A read-only ledger can still be read.
                break
            releases.append(lock.__exit__)
        result, shown = store.read(select)
        if shown and store.is_shared:
            # Another machine may be handing over the same mail: wait for it, and look again.
            releases.append(store.reserve_mail(readers, wait_seconds))
            result, shown = store.read(select)
        on_selected(shown)
        if deliver:
            deliver(result)
        names = {name.lower() for name in (*readers, *shown)}
        owed = {name: ids for name in sorted(names) if (ids := _recall_shown(store.folder, name))}
        try:
            if store.deadline is not None:
                note_shown(store.folder, shown)
            if shown or owed:
                store.write(record)
                _forget_shown(store.folder, names)
        except EnsembleError as error:
            store.remark(f"This mail could not be marked as read, so it will show again. {error}")
        return result
    finally:
        for release in reversed(releases):
            release()


def _locate_note(folder: str, reader: str) -> str:
    return os.path.join(folder, PRESENCE_NAME, f"{reader.lower()}.shown")


def _recall_shown(folder: str, reader: str) -> list[str]:
    try:
        return disk.read_bytes(_locate_note(folder, reader)).decode("ascii", "ignore").split()
    except OSError:
        return []


def note_shown(folder: str, shown: Mapping[str, list[str]]) -> None:
    """Keep this mail from being shown again. The next hand-over marks it as read."""
    try:
        for name, ids in shown.items():
            disk.append_file(
                _locate_note(folder, name), "".join(f"\n{one}" for one in ids).encode()
            )
    except OSError:
        pass


def _forget_shown(folder: str, readers: Iterable[str]) -> None:
    try:
        for name in readers:
            disk.remove_file(_locate_note(folder, name))
    except OSError:
        pass


def group_by_reader(messages: Iterable[Message]) -> dict[str, list[str]]:
    """Give the ids of the unread ones among `messages`, by recipient."""
    shown: dict[str, list[str]] = {}
    for message in messages:
        if not message["readAt"]:
            shown.setdefault(str(message["to"]).lower(), []).append(message["messageId"])
    return shown


def list_unread(snapshot: Snapshot, readers: Sequence[str], limit: int = 0) -> list[Message]:
    """List the mail that is still to be shown: at most `limit` messages for each reader."""
    unread: list[Message] = []
    for reader in readers:
        shown = set(_recall_shown(snapshot.workspace.ledger, reader))
        mail = snapshot.list_mail(reader, only_unread=True, limit=limit and limit + len(shown))
        unread += [one for one in mail if one["messageId"] not in shown][: limit or None]
    return unread
