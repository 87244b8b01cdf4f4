"""The table of processes where there is no `/proc`. Importing psutil doubles a command's time."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

import psutil

from ensemble.system.paths import IS_WINDOWS, read_program_name

# A sandbox may also refuse a call in a way that psutil passes on as it is.
FAILURES = (psutil.Error, OSError, OverflowError, ValueError)


def is_readable() -> bool:
    """On Linux, psutil reads `/proc` too, and without it takes every process for ended."""
    return bool(sys.platform != "linux" or read_start(os.getpid()))


def read_start(pid: int) -> str | None:
    """Give a mark of a process's start: None if it has ended, and "" if the system won't say."""
    try:
        process = psutil.Process(pid)
        if IS_WINDOWS:
            # One that has ended can be opened for as long as its parent keeps a handle.
            return f"{process.create_time():.3f}" if psutil.pid_exists(pid) else None
        if process.status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD):
            return None
        # psutil 7.1 and later shift `create_time` when the clock is set. The hash is of the pid
        # and the start as the kernel has it.
        return f"h{hash(process) & 0xFFFF_FFFF_FFFF:x}"
    except (psutil.NoSuchProcess, OverflowError, ValueError):
        return None
    except FAILURES:
        return ""


def list_line(pid: int, count_max: int) -> list[tuple[int, str]]:
    """List the pid and name of a process and of those above it."""
    found: list[tuple[int, str]] = []
    with suppress(*FAILURES):
        process: psutil.Process | None = psutil.Process(pid)
        while process and process.pid and len(found) < count_max:
            found.append((process.pid, _read_name(process)))
            # Windows keeps the pid of a parent that has ended. `parent` knows if it was reused.
            process = process.parent()
    return found or [(pid, "")]


def _read_name(process: psutil.Process) -> str:
    try:
        return read_program_name(process.name())
    except FAILURES:
        # psutil 7.2 cannot get the name under Wine 8.
        return read_program_name("".join(read_arguments(process.pid)[:1]))


def list_children(pid: int) -> Iterator[tuple[int, float]]:
    """Give the pid of each child, and its start in seconds since the epoch."""
    with suppress(*FAILURES):
        for child in psutil.Process(pid).children():
            with suppress(*FAILURES):
                yield child.pid, child.create_time()


def list_all() -> Iterator[tuple[int, int, float]]:
    """Give each process's pid and parent, and its start in seconds since the epoch."""
    with suppress(*FAILURES):
        for process in psutil.process_iter():
            with suppress(*FAILURES):
                yield process.pid, process.ppid(), process.create_time()


def read_arguments(pid: int) -> list[str]:
    try:
        return psutil.Process(pid).cmdline()
    except FAILURES:
        return []


def is_redirected(pid: int) -> bool:
    """psutil lists only a process's regular files, and on Windows without their numbers."""
    if sys.platform == "darwin":
        from ensemble.system.macos import list_pipes

        if {0, 1} & list_pipes(pid):
            return True
    try:
        return not IS_WINDOWS and any(one.fd in (0, 1) for one in psutil.Process(pid).open_files())
    except FAILURES:
        return False


def find_stopped_user(path: str) -> int | None:
    """Find a suspended process that has a file open."""
    with suppress(*FAILURES):
        for pid in psutil.pids():
            with suppress(*FAILURES):
                process = psutil.Process(pid)
                files = process.open_files() if process.status() == psutil.STATUS_STOPPED else []
                if any(os.path.samefile(file.path, path) for file in files):
                    return pid
    return None
