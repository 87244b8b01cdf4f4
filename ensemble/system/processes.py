"""Telling whether a process still runs, and which ones started this one.

Linux answers from `/proc`. Elsewhere psutil does, imported by the first question that needs it.
"""

from __future__ import annotations

import os
import sys
import time

from ensemble.system.paths import IS_WINDOWS, read_program_name

_ANCESTORS_MAX = 64
_LAUNCHERS = ("sh", "bash", "dash", "zsh", "ksh", "fish", "ash", "env", "timeout")
# On Windows, pip's `ensemble.exe` and a virtual environment's `python.exe` start the real Python.
_WINDOWS_LAUNCHERS = ("cmd", "powershell", "pwsh", "ensemble", "py")
_TICKS_PER_SECOND = 100


def _read_status(pid: int) -> tuple[str, int, str] | None:
    """Give the name, parent and start time of a running process, where `/proc` has them."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            head, _, tail = file.read().rpartition(b")")
        fields = tail.split()
        if fields[0] in (b"Z", b"X"):
            return None
        return os.fsdecode(head.partition(b"(")[2]), int(fields[1]), fields[19].decode()
    except (OSError, IndexError, ValueError):
        return None


def _read_namespace() -> str:
    """Name the range in which `/proc`'s pids mean something: a sandbox or container has its own.

    Without `/proc` it is empty.
    """
    try:
        return os.readlink("/proc/self/ns/pid") if sys.platform == "linux" else ""
    except OSError:
        return ""


def _read_host() -> str:
    return "" if IS_WINDOWS else os.uname().nodename


def stamp_process(pid: int) -> str:
    """Give `pid/start/space`, which a later process with the same pid does not share."""
    if space := _read_namespace():
        status = _read_status(pid)
        return f"{pid}/{status[2] if status else ''}/{space}"
    from ensemble.system import psutil_table

    if not psutil_table.is_readable():
        return f"{pid}//{_read_host()}"
    return f"{pid}/{psutil_table.read_start(pid) or ''}/{sys.platform}"


def is_running(stamp: str) -> bool | None:
    """Tell whether the stamped process runs, or `None` where that cannot be known from here."""
    pid, _, rest = stamp.partition("/")
    start, _, space = rest.partition("/")
    if not (pid.isascii() and pid.isdigit() and space):
        return None
    if namespace := _read_namespace():
        if space != namespace:
            return None
        if start:
            status = _read_status(int(pid))
            return status is not None and status[2] == start
    elif space == sys.platform:
        from ensemble.system import psutil_table

        now = psutil_table.read_start(int(pid)) if psutil_table.is_readable() else ""
        return None if now == "" else now is not None and start in ("", now)
    elif space != _read_host():
        return None
    try:
        os.kill(int(pid), 0)
    except (ProcessLookupError, OverflowError):
        return False
    except OSError:
        return None
    return True


def read_ticks() -> int:
    """Give the time on the clock by which the start of a process is stamped."""
    if _read_namespace():
        return int(time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK"))
    return int(time.time() * _TICKS_PER_SECOND)


def _list_children(parent: int, ticks: int) -> list[int]:
    """List those begun after `ticks`. One that is younger than a second may be a status line's."""
    if not _read_namespace():
        from ensemble.system.psutil_table import list_children

        first, last = ticks / _TICKS_PER_SECOND, time.time() - 1
        return [pid for pid, start in list_children(parent) if first <= start <= last]
    latest = read_ticks() - os.sysconf("SC_CLK_TCK")
    return [
        pid
        for pid in map(int, filter(str.isdecimal, os.listdir("/proc")))
        if (status := _read_status(pid))
        and status[1] == parent
        and ticks <= int(status[2]) <= latest
    ]


def map_parents() -> dict[int, tuple[int, int]]:
    """Give each running process's parent, and its start on the clock of `read_ticks`."""
    if not _read_namespace():
        from ensemble.system.psutil_table import list_all

        return {pid: (parent, int(start * _TICKS_PER_SECOND)) for pid, parent, start in list_all()}
    pids = map(int, filter(str.isdecimal, os.listdir("/proc")))
    return {pid: (one[1], int(one[2])) for pid in pids if (one := _read_status(pid))}


def has_started(stamp: str, program: str, ticks: int) -> bool:
    """Tell whether a child that the stamped process began after `ticks` runs `program`."""
    if not (program and ticks and is_running(stamp)):
        return False
    for pid in _list_children(int(stamp.partition("/")[0]), ticks):
        line = " ".join(read_arguments(pid))
        # The hooks are its children too.
        bare = line.replace("'", "").replace('"', "").replace(".exe ", " ")
        if program in line and "ensemble hook " not in bare:
            return True
    return False


def find_parent() -> int:
    """Give the process at which `list_ancestors` and `find_caller` start."""
    return os.getppid()


def list_ancestors() -> list[tuple[int, str]]:
    """List the pid and name of each process above this one, the parent first."""
    pid = find_parent()
    if not _read_namespace():
        from ensemble.system.psutil_table import list_line

        return list_line(pid, _ANCESTORS_MAX)
    found: list[tuple[int, str]] = []
    while pid > 0 and len(found) < _ANCESTORS_MAX:
        status = _read_status(pid)
        found.append((pid, status[0] if status else ""))
        pid = status[1] if status else 0
    return found


def find_caller() -> int | None:
    """Find the program that ran this one, looking past the shell that it used."""
    return next(
        (pid for pid, name in list_ancestors() if name and not _is_launcher(pid, name)), None
    )


def _is_launcher(pid: int, name: str) -> bool:
    if IS_WINDOWS and name.startswith("python"):
        words = [word for word in read_arguments(pid)[1:] if word[:1] != "-"]
        return bool(words) and read_program_name(words[0]) == "ensemble"
    return name in _LAUNCHERS or (IS_WINDOWS and name in _WINDOWS_LAUNCHERS)


def read_arguments(pid: int) -> list[str]:
    """Give a process's command line, or nothing where the system does not show it."""
    if not _read_namespace():
        from ensemble.system import psutil_table

        return psutil_table.read_arguments(pid)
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
    if not _read_namespace():
        from ensemble.system import psutil_table

        return psutil_table.is_redirected(pid)
    try:
        ends = [os.readlink(f"/proc/{pid}/fd/{descriptor}") for descriptor in (0, 1)]
    except OSError:
        return False
    return not all(end.startswith(("/dev/pts/", "/dev/tty", "/dev/console")) for end in ends)
