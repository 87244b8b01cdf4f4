"""`checkpoint`: the live claims and the state of the views at one point of the journal.

It spares a pass over the history to the guard when the index is of no use, and to the repair
of the views after a reboot. It can be deleted at any time.
"""

from __future__ import annotations

import os
from zlib import crc32

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.frozen import Frozen
from ensemble.store import disk
from ensemble.store.journal.file import Journal, Position

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import JournalRecord
    from ensemble.store.index.database import Index

CHECKPOINT_NAME = "checkpoint"
_FORMAT = 1


class ViewMark(Frozen):
    """The file was whole, and on disk, at this size and with this sum of its last bytes."""

    size: int
    edge_sum: int


class ShelfMark(Frozen):
    """The blackboard, or an agent's inbox and archive, after the event at `seq`.

    The inbox then held `pending` messages, the oldest at position `oldest`.
    """

    seq: int
    pending: int
    oldest: int
    views: tuple[ViewMark, ...]


class StoreCheckpoint(Frozen):
    """`claims` are events that grant the live claims afresh, `roots` those of `init` events."""

    position: Position
    roots: list[str]
    claims: list[JournalRecord]
    shelves: dict[str, ShelfMark]


def load_checkpoint(folder: str) -> StoreCheckpoint:
    """One that is missing, damaged or of another journal gives way to the journal's start."""
    try:
        head, _, body = disk.read_bytes(os.path.join(folder, CHECKPOINT_NAME)).partition(b"\n")
        if head == _make_head(body):
            (offset, checksum, edge, stamp), roots, claims, shelves = parse_json(body.decode())
            position, journal = (
                Position(offset, checksum, bytes.fromhex(edge), stamp),
                Journal(folder),
            )
            if journal.continues(position, journal.stamp()):
                marks = {
                    key: ShelfMark(seq, pending, oldest, tuple(ViewMark(*view) for view in views))
                    for key, (seq, pending, oldest, views) in shelves.items()
                }
                return StoreCheckpoint(position, roots, claims, marks)
    except OSError:
        pass
    return StoreCheckpoint(Position(), [], [], {})


def save_checkpoint(folder: str, index: Index, shelves: dict[str, ShelfMark]) -> None:
    """Call it under the ledger's lock, with an index that covers the whole journal."""
    index.check_claims()
    run, position = index.connection.execute, index.position
    rows = run("SELECT line, area, expires_at FROM claims JOIN events USING (seq) ORDER BY seq")
    content = (
        (position.offset, position.checksum, position.edge.hex(), position.stamp),
        [root for (root,) in run("SELECT path FROM roots")],
        [
            {**parse_json(line), "area": parse_json(area), "expiresAt": expires_at}
            for line, area, expires_at in rows
        ],
        {
            key: (one.seq, one.pending, one.oldest, [(v.size, v.edge_sum) for v in one.views])
            for key, one in shelves.items()
        },
    )
    body = format_json(content).encode()
    path = os.path.join(folder, CHECKPOINT_NAME)
    disk.replace_file(path, _make_head(body) + b"\n" + body, durable=True)
    index.settled = position.offset


def drop_foreign_checkpoint(folder: str) -> None:
    """It may quote a line that the journal no longer has."""
    if not load_checkpoint(folder).position.offset:
        disk.remove_file(os.path.join(folder, CHECKPOINT_NAME))


def _make_head(body: bytes) -> bytes:
    return f"{_FORMAT} {crc32(body):08x}".encode()
