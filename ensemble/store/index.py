"""`index.sqlite`: the journal, folded. It can be deleted at any time."""

from __future__ import annotations

import os

# `sqlite3` only adds date adapters to this module, and importing them is slow.
from _sqlite3 import DatabaseError, connect

from ensemble.core.jsontext import parse_json
from ensemble.core.limits import INDEX_WAIT_SECONDS
from ensemble.store import disk
from ensemble.store.journal import Position
from ensemble.store.schema import SCHEMA, SCHEMA_VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection
    from typing import Any

INDEX_NAME = "index.sqlite"


def read_boot_id() -> str:
    try:
        return disk.read_bytes("/proc/sys/kernel/random/boot_id").decode().strip()
    except OSError:
        return ""


def load_json(text: str) -> Any:
    """Parse JSON that the index holds. If that fails, the index is damaged."""
    try:
        return parse_json(text)
    except (ValueError, TypeError) as error:
        raise DatabaseError("malformed text in the index") from error


class Index:
    """An open index, and what it says about its own progress.

    Where the system has a boot id, the index and the views are never synced. A crash of the
    process cannot hurt them, and after a reboot, which may have lost any part, both are rebuilt.
    """

    def __init__(self, connection: Connection, *, create: bool = False) -> None:
        self.connection = connection
        try:
            boot = read_boot_id()
            connection.execute(f"PRAGMA synchronous = {'OFF' if boot else 'NORMAL'}")
            if create:
                connection.executescript(SCHEMA)
                row = (0, 0, b"", "", boot, os.urandom(8).hex(), True, "")
                connection.execute("INSERT INTO progress VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            else:
                connection.execute("BEGIN")
            self._read_progress(boot)
        except BaseException:
            connection.close()
            raise

    def _read_progress(self, boot: str) -> None:
        if self.connection.execute("PRAGMA user_version").fetchone() != (SCHEMA_VERSION,):
            raise DatabaseError("the index has another schema")
        row = list(self.connection.execute("SELECT * FROM progress").fetchone() or ())
        if tuple(map(type, row)) != (int, int, bytes, str, str, str, int, str):
            raise DatabaseError("the index has lost its place")
        if boot and row[4] and row[4] != boot:
            raise DatabaseError("the index is from before a reboot")
        self.position = Position(*row[:4])
        self.generation: str = row[5]
        self.views_dirty: bool = bool(row[6])
        self.claims_view: str = row[7]

    @classmethod
    def open(cls, folder: str) -> Index:
        path = os.path.join(folder, INDEX_NAME)
        if not os.path.isfile(path):
            raise DatabaseError("there is no index")
        return cls(_connect(path))

    @classmethod
    def create(cls, folder: str) -> Index:
        """Replace the index with an empty one. Call it under the ledger's lock."""
        path = os.path.join(folder, INDEX_NAME)
        for suffix in ("", "-journal", "-wal", "-shm"):
            disk.remove_file(path + suffix)
        disk.append_file(path, b"")
        return cls(_connect(path), create=True)

    @classmethod
    def create_scratch(cls) -> Index:
        """Make an empty private index, which SQLite spills to a temporary file as it grows."""
        return cls(_connect(""), create=True)

    def copy_to_scratch(self) -> Index:
        scratch = _connect("")
        self.connection.backup(scratch)
        return Index(scratch)

    def save(self) -> None:
        """Commit what was folded together with the position that it covers."""
        position = self.position
        self.connection.execute(
            "UPDATE progress SET offset = ?, checksum = ?, edge = ?, stamp = ?, views_dirty = ?, "
            "claims_view = ?",
            (
                *(position.offset, position.checksum, position.edge, position.stamp),
                *(self.views_dirty, self.claims_view),
            ),
        )
        self.connection.execute("COMMIT")
        self.connection.execute("BEGIN")

    def __enter__(self) -> Index:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()


def _connect(path: str) -> Connection:
    return connect(path, timeout=INDEX_WAIT_SECONDS, isolation_level=None)
