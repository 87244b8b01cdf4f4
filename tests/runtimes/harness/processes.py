"""Find and end the processes that a test started, daemons included (Linux)."""

from __future__ import annotations

import ctypes
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
END_SECONDS_MAX = 10


def adopt_orphans() -> None:
    """Make this process the parent of descendants that detach, so that none gets out of sight."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphaned processes")


def descendants(spared: frozenset[int] = frozenset(), *, of: int = 0) -> list[int]:
    """This process's or another's descendants, without `spared` and theirs."""
    children: dict[int, list[int]] = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            parent = Path("/proc", entry, "stat").read_bytes().rpartition(b")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(entry))
    found = [of or os.getpid()]
    for pid in found:
        found.extend(child for child in children.get(pid, []) if child not in spared)
    return found[1:]


def end_descendants(spared: frozenset[int]) -> None:
    deadline = time.monotonic() + END_SECONDS_MAX
    while left := descendants(spared):
        assert time.monotonic() < deadline, f"processes {left} did not end"
        for pid in left:
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, os.WNOHANG)
        time.sleep(0.02)
