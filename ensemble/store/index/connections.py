"""Connections to the index, which a long-lived process may keep from one read to the next."""

from __future__ import annotations

from _sqlite3 import DatabaseError, connect

from ensemble.store import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

# By thread, file and wait: the file's stamp when it was opened, and an idle connection to it.
_idle: dict[tuple[int, str, float], tuple[str, Connection]] = {}
_keepers: set[int] = set()


def _name_thread() -> int:
    # An everyday command keeps no connection, and is spared this import.
    from threading import get_ident

    return get_ident()


def keep_connections() -> None:
    """Reuse this thread's connections. Opening one, and parsing the schema, is most of a read."""
    _keepers.add(_name_thread())


def open_connection(path: str, wait_seconds: float) -> Connection:
    return connect(path, timeout=wait_seconds, isolation_level=None)


class Loan:
    """A connection to an existing file. One is reused only while that file is as it was."""

    def __init__(self, path: str, wait_seconds: float) -> None:
        thread = _name_thread() if _keepers else 0
        self._key = (thread, path, wait_seconds)
        self._stamp = disk.stamp_file(path) if thread in _keepers else ""
        stamp, idle = _idle.pop(self._key, ("", None))
        if idle and stamp != self._stamp:
            idle.close()
            idle = None
        self.connection: Connection = idle or open_connection(path, wait_seconds)

    def end(self, *, is_sound: bool) -> None:
        """Drop what is not committed."""
        if self._stamp and is_sound and self._key not in _idle:
            try:
                self.connection.rollback()
                _idle[self._key] = self._stamp, self.connection
                return
            except DatabaseError:
                pass
        self.connection.close()
