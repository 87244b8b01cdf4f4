"""One connection, on which nothing waits longer than it was told to."""

from __future__ import annotations

import os
import socket
import threading
from collections.abc import Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from ensemble.core.errors import EnsembleError
from ensemble.core.text import make_line
from ensemble.store.postgres.limits import ANSWER_SECONDS
from ensemble.system.hints import ADD_EXTRAS

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise EnsembleError("missing_extra", f"A shared ledger needs psycopg. {ADD_EXTRAS}") from None

SILENCE = "no answer in time"
_LOCK_NOT_AVAILABLE, _UNDEFINED_TABLE = "55P03", "42P01"
_DEFAULTS = {
    "connect_timeout": str(round(ANSWER_SECONDS)),
    "fallback_application_name": "ensemble",
}


def parse_url(url: str) -> Mapping[str, Any]:
    try:
        return conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        # The driver's message quotes the text, which may hold a password.
        raise EnsembleError(
            "bad_link",
            "That is not a PostgreSQL URL.",
            hint="Write it like: ensemble connect postgresql://USER@HOST:5432/DATABASE",
        ) from None


def _refuse_unreachable(cause: object) -> EnsembleError:
    reason = make_line(str(cause).strip().partition("\n")[0]).rstrip(".")
    is_login = "password" in reason
    return EnsembleError(
        "unreachable",
        f"The shared ledger's database is out of reach ({reason}).",
        hint="Put the password in ~/.pgpass or PGPASSWORD, then run the command again."
        if is_login
        else "Check the server and the URL (in a sandbox, allow network access), then run the "
        "command again.",
        value=reason,
    )


def _open(url: str, seconds: float) -> psycopg.Connection[Any]:
    """Connect on a thread: the driver's own timeout is coarse, and leaves out name look-ups."""
    options: dict[str, Any] = {**_DEFAULTS, **parse_url(url), "client_encoding": "utf8"}
    results: SimpleQueue[psycopg.Connection[Any] | Exception] = SimpleQueue()

    def attempt() -> None:
        try:
            # Each request is then one message, so the server's idle timer covers all of it.
            factory = psycopg.ClientCursor
            results.put(psycopg.connect(autocommit=True, cursor_factory=factory, **options))
        except (psycopg.Error, OSError, ValueError) as error:
            results.put(error)

    threading.Thread(target=attempt, daemon=True).start()
    try:
        result = results.get(timeout=seconds)
    except Empty:
        raise _refuse_unreachable(SILENCE) from None
    if isinstance(result, Exception):
        raise _refuse_unreachable(result)
    return result


class Connection:
    """Every failure is an `EnsembleError`. After `unreachable`, the session is of no more use."""

    def __init__(self, url: str, seconds: float) -> None:
        self._connection = _open(url, seconds)
        self._socket = socket.socket(fileno=socket.dup(self._connection.fileno()))
        self._is_cut = False
        self.pid = os.getpid()

    @property
    def is_usable(self) -> bool:
        return not (self._is_cut or self._connection.closed)

    @property
    def is_in_transaction(self) -> bool:
        return self._connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE

    def run(self, sql: str, values: Mapping[str, object], seconds: float) -> list[Any]:
        """Send statements in one round trip, and give the rows of the last that has any."""
        timer = threading.Timer(seconds, self.cut)
        timer.daemon = True
        timer.start()
        try:
            cursor = self._connection.execute(sql, values, prepare=False)
            rows: list[Any] = []
            while True:
                rows = cursor.fetchall() if cursor.description else rows
                if not cursor.nextset():
                    return rows
        except psycopg.Error as error:
            raise self._explain(error) from None
        finally:
            timer.cancel()

    def await_notice(self, seconds: float) -> None:
        try:
            for _ in self._connection.notifies(timeout=seconds, stop_after=1):
                pass
        except psycopg.Error as error:
            raise self._explain(error) from None

    def cut(self) -> None:
        """Make whatever waits on this session fail at once. Any thread may call it."""
        self._is_cut = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()
        # After a fork the connection is the parent's, and closing it would say goodbye for both.
        if self.pid == os.getpid():
            self._connection.close()

    def _explain(self, error: psycopg.Error) -> EnsembleError:
        if not self.is_usable or not error.sqlstate:
            cause = SILENCE if self._is_cut else error
            self._is_cut = True
            return _refuse_unreachable(cause)
        if error.sqlstate == _LOCK_NOT_AVAILABLE:
            return EnsembleError(
                "busy",
                "Another client is holding the shared ledger's lock.",
                hint="Run the command again. If it stays busy, find the holder in pg_locks.",
            )
        return EnsembleError(
            "database_refused",
            f"The database refused: {make_line(error.diag.message_primary or error.sqlstate)}.",
            hint="Put the tables and this replica's history back with: ensemble connect"
            if error.sqlstate == _UNDEFINED_TABLE
            else "On a primary server, the role needs SELECT and INSERT on ensemble_journal, those "
            "and DELETE on ensemble_names, and CREATE on the schema until the two exist.",
        )
