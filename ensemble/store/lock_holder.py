"""Which process holds a lock. Only Linux tells, and only of processes that this one can see."""

from __future__ import annotations

import os

from ensemble.core.frozen import Frozen
from ensemble.core.text import make_line, shorten
from ensemble.store import disk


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
        # A holder's row is `1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE …`; a waiter's has `->`.
        rows = [line.split() for line in disk.read_bytes("/proc/locks").decode().splitlines()]
    except OSError:
        return None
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
        state = disk.read_bytes(f"/proc/{pid}/stat").rpartition(b") ")[2][:1]
        words = disk.read_bytes(f"/proc/{pid}/cmdline").decode(errors="replace").split("\0")
    except OSError:
        return None
    command = " ".join([*map(os.path.basename, words[:2]), *words[2:]]).strip()
    return LockHolder(int(pid), make_line(shorten(command)), state in (b"T", b"t"))
