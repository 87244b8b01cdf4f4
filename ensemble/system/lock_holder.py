"""Which process holds a lock. macOS shows only one that is suspended, and Windows none."""

from __future__ import annotations

import os

from ensemble.core.frozen import Frozen
from ensemble.core.text import make_encodable, make_line, shorten
from ensemble.system.paths import IS_WINDOWS
from ensemble.system.processes import read_arguments


class LockHolder(Frozen):
    pid: int
    command: str
    is_stopped: bool

    def describe(self) -> str:
        return f"{'suspended ' * self.is_stopped}process {self.pid} ({self.command})"

    def advise(self) -> str:
        ending = f"end it, which loses nothing confirmed: kill -KILL {self.pid}"
        if self.is_stopped:
            return f"Let it go on: kill -CONT {self.pid}. Or {ending}"
        return f"If it hangs, {ending}"


def find_holder(path: str) -> LockHolder | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    try:
        # A holder's row is `1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE …`; a waiter's has `->`.
        with open("/proc/locks", encoding="ascii") as table:
            rows = [line.split() for line in table]
    except OSError:
        return None if IS_WINDOWS else _find_suspended(path)
    for row in rows:
        if row[1] == "FLOCK" and row[5].endswith(f":{status.st_ino}") and _has_open(row[4], status):
            return _read_process(row[4])
    return None


def _has_open(pid: str, status: os.stat_result) -> bool:
    """On btrfs and overlays the device in that table is not the one that `stat` gives."""
    try:
        descriptors = list(os.scandir(f"/proc/{pid}/fd"))
    except OSError as error:
        return isinstance(error, PermissionError)
    for descriptor in descriptors:
        try:
            if os.path.samestat(descriptor.stat(), status):
                return True
        except OSError:
            continue
    return False


def _read_process(pid: str) -> LockHolder | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            state = file.read().rpartition(b") ")[2][:1]
    except OSError:
        return None
    return _describe(int(pid), state in (b"T", b"t"))


def _find_suspended(path: str) -> LockHolder | None:
    """Only Linux tells a holder from a waiter, so this may be one that was stopped in line."""
    from ensemble.system.psutil_table import find_stopped_user

    pid = find_stopped_user(path)
    return _describe(pid, True) if pid else None


def _describe(pid: int, is_stopped: bool) -> LockHolder:
    words = read_arguments(pid)
    command = " ".join([*map(os.path.basename, words[:2]), *words[2:]]).strip()
    return LockHolder(pid, make_line(shorten(make_encodable(command))), is_stopped)
