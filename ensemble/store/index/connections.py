"""Connections to the index. Opening one, and parsing the schema, is most of a short call."""

from __future__ import annotations

import os
from _sqlite3 import DatabaseError, connect
from stat import S_ISREG

from ensemble.system.paths import IS_WINDOWS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection


def open_connection(path: str, wait_seconds: float) -> Connection:
    return connect(path, timeout=wait_seconds, isolation_level=None, check_same_thread=False)


class Loan:
    """A connection, with the process and the file for which it is good."""

    def __init__(self, path: str, wait_seconds: float, identity: tuple[int, ...]) -> None:
        self.connection = open_connection(path, wait_seconds)
        self.wait_seconds = wait_seconds
        self.identity = identity


class Pool:
    """Keeps one idle connection for the next call. Threads may share it."""

    def __init__(self) -> None:
        self._idle: list[Loan] = []

    def __del__(self) -> None:
        for loan in self._idle:
            loan.connection.close()

    def lend(self, path: str, wait_seconds: float) -> Loan:
        identity = _identify(path)
        try:
            loan = self._idle.pop()
        except IndexError:
            return Loan(path, wait_seconds, identity)
        if loan.identity != identity:
            loan.connection.close()
            return Loan(path, wait_seconds, identity)
        if loan.wait_seconds != wait_seconds:
            loan.connection.execute(f"PRAGMA busy_timeout = {int(wait_seconds * 1000)}")
            loan.wait_seconds = wait_seconds
        return loan

    def take_back(self, loan: Loan, *, is_sound: bool) -> None:
        """Drop what is not committed. On Windows, nobody could replace a file that stayed open."""
        if is_sound and not (self._idle or IS_WINDOWS):
            try:
                loan.connection.rollback()
                # Its cached pages would outlast a copy that is written over the file.
                loan.connection.execute("PRAGMA shrink_memory")
                self._idle.append(loan)
                return
            except DatabaseError:
                pass
        loan.connection.close()


def _identify(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        status = None
    if not (status and S_ISREG(status.st_mode)):
        raise DatabaseError("there is no index")
    return os.getpid(), status.st_dev, status.st_ino, status.st_mode
