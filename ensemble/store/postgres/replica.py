"""Keeping `audit.jsonl` a byte-for-byte copy of the start of the shared journal."""

from __future__ import annotations

import os
from zlib import crc32

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.store import disk
from ensemble.store.journal.file import Journal, measure_stamp

CURSOR_NAME = "replica.json"
STRAYS_NAME = "unshared"


class JournalMark:
    """A length of journal, and the CRC-32 of all of it."""

    __slots__ = ("checksum", "offset")

    def __init__(self, offset: int = 0, checksum: int = 0) -> None:
        self.offset = offset
        self.checksum = checksum

    def advance(self, data: bytes) -> JournalMark:
        return JournalMark(self.offset + len(data), crc32(data, self.checksum))

    def __eq__(self, other: object) -> bool:
        is_mark = isinstance(other, JournalMark)
        return is_mark and all(getattr(self, one) == getattr(other, one) for one in self.__slots__)


class Tail:
    """Bytes of the shared journal, and where in it they stand."""

    def __init__(self, start: JournalMark, data: bytes) -> None:
        self.start = start
        self.data = data
        self.end = start.advance(data)

    def slice_after(self, mark: JournalMark) -> bytes | None:
        """Give what follows `mark`, or None if that is no point on this tail."""
        skipped = mark.offset - self.start.offset
        if skipped < 0 or self.start.advance(self.data[:skipped]) != mark:
            return None
        return self.data[skipped:]


class Replica:
    """The cursor says how much of the file the database has confirmed. Write under the lock."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._journal = Journal(folder)
        self._cursor = os.path.join(folder, CURSOR_NAME)

    def read_cursor(self) -> tuple[JournalMark, bool]:
        """Give the confirmed part, and whether the file is known to be exactly that."""
        try:
            offset, checksum, stamp = parse_json(disk.read_view(self._cursor))
            if type(offset) is type(checksum) is int and 0 <= offset < 2**62:
                return JournalMark(offset, checksum), stamp == self._journal.stamp()
        except (OSError, ValueError, TypeError):
            pass
        return JournalMark(), False

    def save_cursor(self, mark: JournalMark) -> None:
        stamp = self._journal.stamp()
        # A v1 program takes no lock. If one has just written, the next pull sorts that out.
        if measure_stamp(stamp) == mark.offset:
            disk.replace_file(
                self._cursor, format_json([mark.offset, mark.checksum, stamp]).encode()
            )

    def forget_cursor(self) -> None:
        disk.remove_file(self._cursor)

    def append(self, cursor: JournalMark, data: bytes) -> None:
        disk.append_file(self._journal.path, data)
        self._journal.sync()
        self.save_cursor(cursor.advance(data))

    def starts_with(self, mark: JournalMark) -> bool:
        return JournalMark().advance(disk.read_bytes(self._journal.path, mark.offset)) == mark

    def mend(self, tail: Tail) -> None:
        """Make the file end with `tail`, first setting aside the lines that it alone has."""
        disk.append_file(self._journal.path, b"")
        with open(self._journal.path, "rb") as file:
            kept, extra = file.read(tail.start.offset), file.read()
            if tail.data.startswith(extra):
                self.append(tail.start.advance(extra), tail.data[len(extra) :])
                return
            self._keep_strays(extra, tail)
            if os.name != "posix":
                file.close()
            self.replace(kept + tail.data)
            if not file.closed:
                # What a v1 program appended meanwhile went to the file that was replaced.
                self._keep_strays(file.read(), tail)

    def replace(self, data: bytes) -> None:
        disk.replace_file(self._journal.path, data, durable=True)
        disk.sync_folder(self._folder)
        self.save_cursor(JournalMark().advance(data))

    def _keep_strays(self, extra: bytes, tail: Tail) -> None:
        shared = {b"", *(line.strip() for line in tail.data.split(b"\n"))}
        lines = extra.removeprefix(b"\xef\xbb\xbf").split(b"\n")
        data = b"".join(line + b"\n" for line in lines if line.strip() not in shared)
        if data:
            folder = os.path.join(self._folder, STRAYS_NAME)
            disk.make_folder(folder)
            disk.replace_file(os.path.join(folder, f"{crc32(data):08x}.jsonl"), data, durable=True)
            disk.sync_folder(folder)
            disk.sync_folder(self._folder)

    def list_strays(self) -> list[str]:
        folder = os.path.join(self._folder, STRAYS_NAME)
        try:
            return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
        except OSError:
            return []
