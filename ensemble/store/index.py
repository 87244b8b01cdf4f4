"""`index.sqlite`: the journal, folded. It can be deleted at any time."""

from __future__ import annotations

import os

# `sqlite3` only adds date adapters to this module, and importing them is slow.
from _sqlite3 import DatabaseError, connect

from ensemble.core.jsontext import parse_json
from ensemble.core.limits import INDEX_WAIT_SECONDS
from ensemble.store import disk
from ensemble.store.journal import Position

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection
    from typing import Any

INDEX_NAME = "index.sqlite"
SCHEMA_VERSION = 1

# `events.action` is NULL for a malformed line, '' for an event that is kept but not understood,
# '!' for a known one with unusable fields, and '-' for one whose transaction was cut short.
# A mention is a step where it bears on the message's state, and not where it is only `about` it.
_SCHEMA = f"""
BEGIN;
CREATE TABLE progress (offset, checksum, edge, stamp, boot, generation, views_dirty, claims_view);
CREATE TABLE roots (path TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE events (seq INTEGER PRIMARY KEY, action TEXT, line TEXT NOT NULL);
CREATE INDEX notes ON events (seq) WHERE action = 'note';
CREATE INDEX failures ON events (seq) WHERE action = 'done' AND instr(line, '"failed"');
CREATE TABLE agents (
    key TEXT PRIMARY KEY, name, since, first_seq, listed, retired, acted_at, last_read_at,
    pending, unread
) WITHOUT ROWID;
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT, ts, sender, recipient, type, status, reply_to, retry_key,
    unread, retained, read_at
);
CREATE INDEX by_id ON messages (id);
CREATE INDEX by_retry_key ON messages (sender, retry_key) WHERE retry_key IS NOT NULL;
CREATE INDEX open ON messages (seq) WHERE status != 'done';
CREATE INDEX open_to ON messages (recipient, status) WHERE status != 'done';
CREATE INDEX blockers ON messages (reply_to) WHERE type = 'blocker';
CREATE INDEX unread ON messages (recipient) WHERE unread;
CREATE INDEX retained ON messages (recipient) WHERE retained;
CREATE TABLE mentions (id TEXT, is_step, seq INTEGER, PRIMARY KEY (id, is_step, seq)) WITHOUT ROWID;
CREATE TABLE claims (
    seq INTEGER PRIMARY KEY, key, holder, anchor, needle, path, expires_at, handoff, area
);
CREATE INDEX by_anchor ON claims (anchor, needle);
CREATE INDEX by_holder ON claims (holder);
CREATE INDEX by_path ON claims (path);
CREATE INDEX by_handoff ON claims (handoff) WHERE handoff IS NOT NULL;
CREATE INDEX by_expiry ON claims (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE releases (anchor, path, checkout, seq, PRIMARY KEY (anchor, path)) WITHOUT ROWID;
PRAGMA user_version = {SCHEMA_VERSION};
"""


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
                connection.executescript(_SCHEMA)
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
