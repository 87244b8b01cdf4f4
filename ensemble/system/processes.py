"""Telling whether a process still runs, and which ones started this one."""

from __future__ import annotations

import os
import sys
import time

_ANCESTORS_MAX = 64
_LAUNCHERS = ("sh", "bash", "dash", "zsh", "ksh", "fish", "ash", "env", "timeout")


def _read_status(pid: int) -> tuple[str, int, str] | None:
    """Give the name, parent and start time of a running process, where `/proc` has them."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            head, _, tail = file.read().rpartition(b")")
        fields = tail.split()
        if fields[0] in (b"Z", b"X"):
            return None
        return os.fsdecode(head.partition(b"(")[2]), int(fields[1]), fields[19].decode()
    except (OSError, IndexError, ValueError):
        return None


def _find_space() -> str:
    """Name the range in which pids mean something: a sandbox or a container has its own."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return os.uname().nodename if os.name == "posix" else ""


def stamp_process(pid: int) -> str:
    """Give `pid/start/space`, which a later process with the same pid does not share."""
    status = _read_status(pid)
    return f"{pid}/{status[2] if status else ''}/{_find_space()}"


def is_running(stamp: str) -> bool | None:
    """Tell whether the stamped process runs, or `None` where that cannot be known from here."""
    pid, _, rest = stamp.partition("/")
    start, _, space = rest.partition("/")
    if not (pid.isascii() and pid.isdigit() and space) or space != _find_space():
        return None
    if start:
        status = _read_status(int(pid))
        return status is not None and status[2] == start
    try:
        os.kill(int(pid), 0)
    except (ProcessLookupError, OverflowError):
        return False
    except OSError:
        return None
    return True


def read_ticks() -> int:
    """Give the time on the clock by which Linux stamps the start of a process."""
    if sys.platform != "linux":
        return 0
    return int(time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK"))


def has_started(stamp: str, program: str, ticks: int) -> bool:
    """Tell whether a child that the stamped process began after `ticks` runs `program`."""
    if not (program and ticks and is_running(stamp)):
        return False
    # One that is younger than a second may be a status line's, or the like.
    parent, latest = int(stamp.partition("/")[0]), read_ticks() - os.sysconf("SC_CLK_TCK")
    for pid in (int(name) for name in os.listdir("/proc") if name.isdecimal()):
        status = _read_status(pid)
        if status and status[1] == parent and ticks <= int(status[2]) <= latest:
            line = " ".join(read_arguments(pid))
            # The hooks are its children too.
            if program in line and "ensemble hook " not in line:
                return True
    return False


def find_parent() -> int:
    """Give the process at which `list_ancestors` and `find_caller` start."""
    return os.getppid()


def list_ancestors() -> list[tuple[int, str]]:
    """List the pid and name of each process above this one, the parent first."""
    found: list[tuple[int, str]] = []
    pid = find_parent()
    while pid > 0 and len(found) < _ANCESTORS_MAX:
        status = _read_status(pid)
        found.append((pid, status[0] if status else ""))
        pid = status[1] if status else 0
    return found


def find_caller() -> int | None:
    """Find the program that ran this one, looking past the shell that it used."""
    return next((pid for pid, name in list_ancestors() if name and name not in _LAUNCHERS), None)


def read_arguments(pid: int) -> list[str]:
    """Give a process's command line, or nothing where the system does not show it."""
    try:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            return os.fsdecode(file.read()).split("\0")
    except OSError:
        return []


def is_program(arguments: list[str], name: str) -> bool:
    """Tell whether a command line runs `name`, by itself or through an interpreter."""
    return any(name in word for word in [one for one in arguments if one[:1] != "-"][:2])


def is_redirected(pid: int) -> bool:
    """Tell whether a process's input or output is known to be no terminal."""
    try:
        ends = [os.readlink(f"/proc/{pid}/fd/{descriptor}") for descriptor in (0, 1)]
    except OSError:
        return False
    return not all(end.startswith(("/dev/pts/", "/dev/tty", "/dev/console")) for end in ends)
