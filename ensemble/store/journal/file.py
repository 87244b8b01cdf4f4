"""`audit.jsonl`: appending to it durably, and reading it whatever a crash left behind."""

from __future__ import annotations

import os
from zlib import crc32

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.limits import JOURNAL_LINE_BYTES_MAX
from ensemble.store import disk
from ensemble.system.files import sync_descriptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import BinaryIO, TypeAlias

    from ensemble.core.draft import Drafted
    from ensemble.core.event_types import JournalRecord

    Entry: TypeAlias = tuple[str, JournalRecord | None]

JOURNAL_NAME = "audit.jsonl"
# Stands for an event whose transaction was cut short.
CUT_SHORT: JournalRecord = {}

_EVENT_START = '{"ts":"'
_EDGE_BYTES = 256
_CHUNK_BYTES = 1024 * 1024


class Position:
    """How far the journal has been read, with enough to recognise it again."""

    __slots__ = ("checksum", "edge", "offset", "stamp")

    def __init__(
        self, offset: int = 0, checksum: int = 0, edge: bytes = b"", stamp: str = ""
    ) -> None:
        self.offset = offset
        self.checksum = checksum
        self.edge = edge
        self.stamp = stamp

    def advance(self, data: bytes) -> None:
        self.offset += len(data)
        self.checksum = crc32(data, self.checksum)
        self.edge = (self.edge + data[-_EDGE_BYTES:])[-_EDGE_BYTES:]


def format_transaction(events: Sequence[Drafted], token: str) -> list[str]:
    """Give the lines of one command, marking them as a group if there are several."""
    if len(events) > 1:
        for number, event in enumerate(events, 1):
            # Any kind of event may carry the mark, and only this module reads it.
            event["tx"] = {"id": token, "n": number, "of": len(events)}  # type: ignore[typeddict-unknown-key]
    return [format_json(event) for event in events]


def measure_stamp(stamp: str) -> int:
    return int(stamp.split(":")[1])


class Journal:
    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, JOURNAL_NAME)

    def stamp(self) -> str:
        return disk.stamp_file(self.path)

    def append(self, lines: list[str]) -> None:
        """Append and fsync, under the ledger's lock. On failure the journal is as it was."""
        data = "".join(line + "\n" for line in lines).encode()
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | disk.BINARY
        descriptor = os.open(self.path, flags, disk.FILE_MODE)
        try:
            size = os.fstat(descriptor).st_size
            if _ends_torn(descriptor, size):
                data = b"\n" + data
            try:
                disk.write_all(descriptor, data)
                sync_descriptor(descriptor)
                if not size:
                    disk.sync_folder(os.path.dirname(self.path))
            except OSError as error:
                _take_back(descriptor, size, data, error)
                raise
        finally:
            os.close(descriptor)

    def sync(self) -> None:
        """Make durable what a killed writer or a v1 program appended, before building on it."""
        disk.sync_file(self.path)

    def continues(self, position: Position, stamp: str) -> bool:
        """Tell whether the journal, now at `stamp`, still starts with what was read of it."""
        if not position.offset or stamp == position.stamp:
            return True
        if measure_stamp(stamp) < position.offset:
            return False
        same_file = stamp.split(":")[0] == position.stamp.split(":")[0]
        with open(self.path, "rb") as file:
            if same_file and measure_stamp(stamp) > measure_stamp(position.stamp):
                file.seek(position.offset - len(position.edge))
                return file.read(len(position.edge)) == position.edge
            return _sum_prefix(file, position.offset) == position.checksum

    def scan(self, position: Position, end: int) -> Iterator[list[Entry]]:
        """Yield the entries up to byte `end`, a transaction at a time, advancing `position`.

        An entry is a line with its event, `None` if it is malformed, or `CUT_SHORT`. An
        unfinished end is left unread: its writer may still be at work.
        """
        if end <= position.offset:
            return
        with open(self.path, "rb") as file:
            file.seek(position.offset)
            yield from _scan_file(file, position, end)


def _ends_torn(descriptor: int, size: int) -> bool:
    if not size:
        return False
    os.lseek(descriptor, size - 1, os.SEEK_SET)
    return os.read(descriptor, 1) != b"\n"


def _take_back(descriptor: int, size: int, data: bytes, cause: OSError) -> None:
    """Cut off a failed append, unless a v1 program, which takes no lock, has written since."""
    try:
        os.lseek(descriptor, size, os.SEEK_SET)
        written = os.read(descriptor, len(data) + 1)
        if data.startswith(written):
            os.ftruncate(descriptor, size)
            _sync_cut(descriptor)
            return
    except OSError:
        pass
    raise EnsembleError(
        "unconfirmed",
        f"Writing the journal failed ({cause.strerror}), and the write could not be taken back.",
        hint="See whether it counted before you try again: ensemble timeline --limit 5",
    ) from cause


def _sync_cut(descriptor: int) -> None:
    """Keep a power cut from bringing a refused event back, if the disk still takes a sync."""
    try:
        sync_descriptor(descriptor)
    except OSError:
        pass


def _sum_prefix(file: BinaryIO, size: int) -> int:
    checksum = 0
    while size and (chunk := file.read(min(size, _CHUNK_BYTES))):
        checksum, size = crc32(chunk, checksum), size - len(chunk)
    return checksum


def _scan_file(file: BinaryIO, position: Position, end: int) -> Iterator[list[Entry]]:
    left = end - position.offset
    ready: list[Entry] = []
    group: list[Entry] = []
    group_id = None
    unread: list[bytes] = []
    while left > 0 and (raw := file.readline(min(left, JOURNAL_LINE_BYTES_MAX))):
        left -= len(raw)
        entries = split_line(raw)
        if not left and not raw.endswith(b"\n") and not (entries and entries[-1][1]):
            if not any(event for _, event in entries):
                break
            # What is whole counts now. Left for later, it would count behind the next decision.
            raw = raw[: raw.rfind(entries[-1][0][: len(_EVENT_START)].encode())]
            entries = entries[:-1]
        unread.append(raw)
        for line, event in entries:
            mark = read_mark(event)
            if group and (mark is None or mark[:2] != (group_id, len(group) + 1)):
                ready += [(text, CUT_SHORT) for text, _ in group]
                group = []
            if mark is None:
                ready.append((line, event))
            elif mark[1] != len(group) + 1:
                ready.append((line, CUT_SHORT))
            else:
                group_id = mark[0]
                group.append((line, event))
                if mark[1] >= mark[2]:
                    ready += group
                    group = []
        if not group:
            position.advance(b"".join(unread))
            yield ready
            ready, unread = [], []


def read_mark(event: JournalRecord | None) -> tuple[object, int, int] | None:
    mark = event.get("tx") if event else None
    if isinstance(mark, dict) and type(mark.get("n")) is type(mark.get("of")) is int:
        return mark.get("id"), mark["n"], mark["of"]
    return None


def split_line(raw: bytes) -> list[Entry]:
    """Read one physical line. A v1 program appends straight after a torn line, so part them."""
    line = raw.decode("utf-8", "replace").strip("\ufeff \t\r\n")
    if not line:
        return []
    event = _parse_event(line)
    if event:
        return [(line, event)]
    # Inside a JSON string the quotes of this mark would be escaped, so no body can forge it.
    first, *rest = line.split(_EVENT_START)
    pieces = filter(None, [first, *(_EVENT_START + piece for piece in rest)])
    return [entry for piece in pieces for entry in _split_piece(piece)]


def _split_piece(piece: str) -> list[Entry]:
    """Part an event from a successor that was torn before its mark was whole."""
    cut = piece.rfind("}{", -len(_EVENT_START)) + 1
    event = _parse_event(piece[:cut]) if cut and _EVENT_START.startswith(piece[cut:]) else None
    return [(piece[:cut], event), (piece[cut:], None)] if event else [(piece, _parse_event(piece))]


def _parse_event(line: str) -> JournalRecord | None:
    try:
        event = parse_json(line)
    except ValueError:
        return None
    return event if event and isinstance(event, dict) else None
