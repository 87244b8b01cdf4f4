"""A project's journal in the database: the bytes of `audit.jsonl`, one row for each commit."""

from __future__ import annotations

import os
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar
from zlib import crc32

from ensemble.core.errors import EnsembleError
from ensemble.store.postgres import limits
from ensemble.store.postgres.connection import Connection
from ensemble.store.postgres.link import Link
from ensemble.store.postgres.replica import JournalMark, Tail

SCHEMA = """CREATE TABLE ensemble_journal (
    project  text   NOT NULL,
    start    bigint NOT NULL,
    checksum bigint NOT NULL,
    data     bytea  NOT NULL,
    PRIMARY KEY (project, start)
);
CREATE TABLE ensemble_names (
    project text        NOT NULL,
    name    text        NOT NULL,
    replica text        NOT NULL,
    until   timestamptz NOT NULL,
    PRIMARY KEY (project, name)
)"""
_NAMES = """
DELETE FROM ensemble_names
WHERE project = %(project)s AND (replica = %(replica)s OR until < clock_timestamp());
INSERT INTO ensemble_names
SELECT %(project)s, unnest(%(names)s::text[]), %(replica)s,
    clock_timestamp() + make_interval(secs => %(seconds)s)
ON CONFLICT DO NOTHING;
SELECT name FROM ensemble_names WHERE project = %(project)s AND replica != %(replica)s;
COMMIT"""
_HEAD = """
SELECT coalesce(start + octet_length(data), 0), coalesce(checksum, 0),
    extract(epoch FROM clock_timestamp())::float8
FROM (SELECT) AS one LEFT JOIN (
    SELECT * FROM ensemble_journal WHERE project = %(project)s ORDER BY start DESC LIMIT 1
) AS last ON true"""
_PAGE = """
SELECT string_agg(
    substring(data FROM (%(first)s - start + 1)::int FOR %(size)s), '' ORDER BY start
) FROM ensemble_journal
WHERE project = %(project)s AND start < %(first)s::bigint + %(size)s AND start >= (
    SELECT max(start) FROM ensemble_journal WHERE project = %(project)s AND start <= %(first)s
)"""
_INSERT = "INSERT INTO ensemble_journal VALUES (%(project)s, %(start)s, %(checksum)s, %(data)s)"
_BEGIN = """
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL idle_in_transaction_session_timeout = %(frozen_ms)s;
SET LOCAL lock_timeout = %(wait_ms)s;
SELECT set_config('synchronous_commit', 'on', true)
WHERE current_setting('synchronous_commit') = 'off';
"""


def _make_key(text: str) -> int:
    """Give a positive `integer`. Two names with the same key merely share a lock."""
    return crc32(text.encode()) >> 1


def refuse_divergence() -> EnsembleError:
    return EnsembleError(
        "diverged",
        "The database lacks history that it had confirmed to this replica: it may have been "
        "restored to an earlier point.",
        hint="The replica is untouched. Put the missing history back with: ensemble connect",
    )


class Remote:
    """The project, seen through one session. `now` is the database's time at the last answer."""

    def __init__(self, session: Connection, project: str, allow: Callable[[], float]) -> None:
        self.session = session
        self.now = 0.0
        self._project = project
        self._allow = allow
        self._channel = f"ensemble_{_make_key(project):08x}"

    def _run(self, sql: str, moved_bytes: int = 0, **values: object) -> list[Any]:
        seconds = self._allow() * (
            1 + moved_bytes / limits.SLOWEST_BYTES_PER_SECOND / limits.ANSWER_SECONDS
        )
        return self.session.run(sql, {"project": self._project, **values}, seconds)

    def create_tables(self) -> None:
        exists = (
            "SELECT (to_regclass('ensemble_journal'), to_regclass('ensemble_names')) IS NOT NULL"
        )
        if not self._run(exists)[0][0]:
            guarded = SCHEMA.replace("TABLE", "TABLE IF NOT EXISTS")
            self._run(f"SELECT pg_advisory_xact_lock({_make_key(SCHEMA)}); {guarded}")

    def find_head(self) -> JournalMark:
        return self._note_head(self._run(_HEAD))

    def _note_head(self, rows: list[Any]) -> JournalMark:
        offset, checksum, self.now = rows[0]
        return JournalMark(offset, checksum)

    def lock(
        self,
        wait_seconds: float,
        subjects: tuple[str, ...] = ("",),
        frozen_seconds: float = limits.FROZEN_WRITER_SECONDS,
    ) -> JournalMark:
        """Begin a transaction that holds the project, or named parts of it, and give the head.

        It waits in short turns, since one long wait could not be told from a dead connection.
        """
        locks = "".join(
            f"SELECT pg_advisory_xact_lock({_make_key(self._project)}, {key});"
            for key in sorted(map(_make_key, subjects))
        )
        deadline = time.monotonic() + wait_seconds
        while True:
            turn = min(self._allow() * 2 / 3 / len(subjects), deadline - time.monotonic())
            timers = {"frozen_ms": int(frozen_seconds * 1000), "wait_ms": max(int(turn * 1000), 1)}
            try:
                return self._note_head(self._run(_BEGIN + locks + _HEAD, **timers))
            except EnsembleError as error:
                if error.code != "busy" or time.monotonic() >= deadline:
                    raise
            self.roll_back()

    def roll_back(self) -> None:
        if self.session.is_usable and self.session.is_in_transaction:
            self._run("ROLLBACK")

    def read_bytes(self, first: int, end: int) -> bytes:
        is_locked = self.session.is_in_transaction
        page = limits.LOCKED_PAGE_BYTES if is_locked else limits.PAGE_BYTES
        pages = []
        for start in range(first, end, page):
            size = min(page, end - start)
            pages.append((self._run(_PAGE, size, first=start, size=size)[0][0] or b"")[:size])
        return b"".join(pages)

    def fetch(self, start: JournalMark, head: JournalMark) -> Tail:
        """Give what follows `start`, having checked that the history before it is the same."""
        tail = Tail(start, self.read_bytes(start.offset, head.offset))
        if tail.end != head:
            raise refuse_divergence()
        return tail

    def commit(self, tail: Tail) -> None:
        """Insert at the head that `lock` gave, wake the listeners, and commit."""
        mark = tail.start
        for at in range(0, len(tail.data), limits.PAGE_BYTES):
            data = tail.data[at : at + limits.PAGE_BYTES]
            start, mark = mark.offset, mark.advance(data)
            ending = f"; NOTIFY {self._channel}; COMMIT" if mark == tail.end else ""
            self._run(_INSERT + ending, len(data), start=start, checksum=mark.checksum, data=data)

    def holds(self, offset: int, data: bytes) -> bool:
        return self.read_bytes(offset, offset + len(data)) == data

    def share_names(self, replica: str, names: list[str]) -> list[str]:
        """Hold exactly those of `names` that are free or ours, and list the other replicas'."""
        self.lock(self._allow(), ("names",))
        rows = self._run(_NAMES, replica=replica, names=names, seconds=limits.NAME_SECONDS)
        return [name for (name,) in rows]

    def find_backend(self) -> int:
        return int(self._run("SELECT pg_backend_pid()")[0][0])

    def listen(self) -> None:
        self._run(f"LISTEN {self._channel}")


class Database:
    """Lends out sessions, and keeps a few open between calls. Threads may share it."""

    # Once this is set, idle sessions are kept here by URL, and outlive the object that opened them.
    lasting: ClassVar[dict[str, list[Connection]] | None] = None

    def __init__(self, link: Link, deadline: float | None = None) -> None:
        self._link = link
        self._deadline = deadline
        self._idle: list[Connection] = []
        if self.lasting is None:
            weakref.finalize(self, _close_all, self._idle)
        else:
            self._idle = self.lasting.setdefault(link.url, [])

    def _allow(self) -> float:
        """Give the seconds that one answer may take."""
        if self._deadline is None:
            return limits.ANSWER_SECONDS
        left = self._deadline - time.monotonic()
        return max(min(limits.HOOK_ANSWER_SECONDS, left), limits.HOOK_ANSWER_SECONDS / 3)

    def open(self) -> Remote:
        """Start a session that the caller closes."""
        return Remote(Connection(self._link.url, self._allow()), self._link.name, self._allow)

    @contextmanager
    def borrow(self) -> Iterator[Remote]:
        """Lend a session. What it has not committed by the end is rolled back."""
        remote = self._reuse() or self.open()
        try:
            yield remote
        finally:
            with suppress(EnsembleError):
                remote.roll_back()
            if not remote.session.is_usable:
                # Whatever ended this session has most likely ended the idle ones too.
                _close_all(self._idle)
            if remote.session.is_usable and len(self._idle) < limits.IDLE_SESSIONS_MAX:
                self._idle.append(remote.session)
            else:
                remote.session.close()

    def is_pooled_by_transaction(self) -> bool:
        """Such a pooler moves a session between server processes, or lends one to two sessions."""
        with suppress(EnsembleError), self.borrow() as one, self.borrow() as other:
            first, second = ({remote.find_backend() for _ in range(3)} for remote in (one, other))
            return len(first) > 1 or len(second) > 1 or first == second
        return False

    def _reuse(self) -> Remote | None:
        with suppress(IndexError):
            while (session := self._idle.pop()).pid != os.getpid():
                session.close()
            return Remote(session, self._link.name, self._allow)
        return None


def _close_all(sessions: list[Connection]) -> None:
    with suppress(IndexError):
        while True:
            sessions.pop().close()
