"""`index.sqlite`: the journal, folded. It can be deleted at any time."""

from __future__ import annotations

import marshal
import os

# `sqlite3` only adds date adapters to this module, and importing them takes 3 ms.
from _sqlite3 import DatabaseError
from zlib import crc32

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import parse_json
from ensemble.core.limits import INDEX_WAIT_SECONDS
from ensemble.store import disk
from ensemble.store.index.connections import Loan, Pool, open_connection
from ensemble.store.index.schema import SCHEMA, SCHEMA_VERSION
from ensemble.store.journal.file import Position
from ensemble.system.files import NEEDS_FULL_SYNC
from ensemble.system.machine import read_boot_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection
    from typing import Any

INDEX_NAME = "index.sqlite"

_FIELDS = "offset, checksum, edge, stamp, generation, views_dirty, claims_view, claims_sum, settled"
_PROGRESS = f"""
CREATE TABLE progress ({_FIELDS}, row_sum, boot);
INSERT INTO progress DEFAULT VALUES;
"""
_SAVE = f"UPDATE progress SET ({_FIELDS}, row_sum, boot) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_CLAIMS = "SELECT claims.*, line FROM claims LEFT JOIN events USING (seq) ORDER BY claims.seq"


def load_json(text: str) -> Any:
    """Parse JSON that the index holds. If that fails, the index is damaged."""
    try:
        return parse_json(text)
    except (ValueError, TypeError) as error:
        raise DatabaseError("malformed text in the index") from error


def may_be_damage(error: Exception) -> bool:
    """A flipped bit can put any value in any cell, and so raise anything in the code above."""
    return not isinstance(error, (EnsembleError, OSError))


def _sum_values(values: tuple[Any, ...] | list[Any]) -> int:
    # Unlike later formats, the second gives equal values equal bytes.
    return crc32(marshal.dumps(values, 2))


class Index:
    """An open index, and what it says about its own progress.

    SQLite syncs it, so it outlasts a power cut. The views are not synced: after a reboot they
    count as dirty. `settled` is the journal's size at the last checkpoint.
    """

    def __init__(self, connection: Connection, *, create: bool = False) -> None:
        self.connection = connection
        self._lent: tuple[Pool, Loan] | None = None
        self.position = Position()
        self.views_dirty, self.claims_view, self.settled = True, "", 0
        self.is_rebooted = self._are_claims_checked = False
        # Once set, the work at hand must not be repeated on a rebuilt index.
        self.has_appended = False
        try:
            self._boot = read_boot_id()
            connection.execute("PRAGMA synchronous = NORMAL")
            if NEEDS_FULL_SYNC:
                connection.execute("PRAGMA fullfsync = ON")
            if create:
                connection.executescript(SCHEMA + _PROGRESS)
                self.generation = os.urandom(8).hex()
                self.seal_claims()
                self.save()
            else:
                connection.execute("BEGIN")
                self._read_progress()
        except BaseException:
            connection.close()
            raise

    def _read_progress(self) -> None:
        if self.connection.execute("PRAGMA user_version").fetchone() != (SCHEMA_VERSION,):
            raise DatabaseError("the index has another schema")
        row = self.connection.execute(f"SELECT {_FIELDS}, row_sum, boot FROM progress").fetchone()
        if not row or _sum_values(row[:-2]) != row[-2]:
            raise DatabaseError("the index has lost its place")
        self.position = Position(*row[:4])
        self.generation, is_dirty, self.claims_view, self._claims_sum, self.settled = row[4:-2]
        # A sandbox may hide the id. The next command outside it sees the reboot.
        self._boot = self._boot or row[-1]
        self.is_rebooted = row[-1] != self._boot
        self.views_dirty = bool(is_dirty) or self.is_rebooted

    @classmethod
    def open(
        cls, folder: str, wait_seconds: float = INDEX_WAIT_SECONDS, pool: Pool | None = None
    ) -> Index:
        pool = pool or Pool()
        loan = pool.lend(os.path.join(folder, INDEX_NAME), wait_seconds)
        index = cls(loan.connection)
        index._lent = pool, loan
        return index

    @classmethod
    def create(cls, folder: str) -> Index:
        """Replace the index with an empty one. Call it under the ledger's lock."""
        path = os.path.join(folder, INDEX_NAME)
        for suffix in ("", "-journal", "-wal", "-shm"):
            disk.remove_file(path + suffix)
        disk.append_file(path, b"")
        return cls(open_connection(path, INDEX_WAIT_SECONDS), create=True)

    @classmethod
    def create_scratch(cls, *, may_spill: bool = True) -> Index:
        """Make an empty private index, which SQLite spills to a temporary file as it grows."""
        return cls(_connect_scratch("" if may_spill else ":memory:"), create=True)

    def copy_to_scratch(self) -> Index:
        scratch = _connect_scratch("")
        self.connection.backup(scratch)
        return Index(scratch)

    def _sum_claims(self) -> int:
        return _sum_values(self.connection.execute(_CLAIMS).fetchall())

    def seal_claims(self) -> None:
        """Accept the claims as they are now, after a fold that began with `check_claims`."""
        self._claims_sum, self._are_claims_checked = self._sum_claims(), True

    def check_claims(self) -> None:
        """SQLite has no checksums, and a claim that damage hides would be granted twice."""
        if not self._are_claims_checked:
            verdict = self.connection.execute("PRAGMA integrity_check(claims)").fetchall()
            if verdict != [("ok",)] or self._sum_claims() != self._claims_sum:
                raise DatabaseError("the claims in the index are damaged")
            self._are_claims_checked = True

    def save(self) -> None:
        """Commit what was folded together with the position that it covers."""
        position = self.position
        row = (
            *(position.offset, position.checksum, position.edge, position.stamp, self.generation),
            *(int(self.views_dirty), self.claims_view, self._claims_sum, self.settled),
        )
        self.connection.execute(_SAVE, (*row, _sum_values(row), self._boot))
        self.connection.commit()
        self.connection.execute("BEGIN")

    def __enter__(self) -> Index:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._lent:
            pool, loan = self._lent
            self._lent = None
            # A refusal says nothing against the connection.
            pool.take_back(loan, is_sound=failure in (None, EnsembleError))
        else:
            self.connection.close()


def _connect_scratch(name: str) -> Connection:
    connection = open_connection(name, INDEX_WAIT_SECONDS)
    # It may be needed because the disk is full.
    connection.execute("PRAGMA journal_mode = MEMORY")
    return connection
