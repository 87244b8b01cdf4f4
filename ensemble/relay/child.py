"""Running a program so that nothing it started outlives the relay."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event as Flag
from typing import IO

GRACE_SECONDS = 3.0
POLL_SECONDS = 0.05
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


@contextmanager
def catch_interrupts() -> Iterator[Flag]:
    """Turn Ctrl-C, a kill and a hang-up into a flag, so that none cuts the clean-up short."""
    flag = Flag()
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup a hang-up is meant to change nothing.
    numbers += [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    before = {number: signal.signal(number, lambda *_: flag.set()) for number in numbers}
    try:
        yield flag
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def run_child(
    argv: Sequence[str], cwd: str, environ: Mapping[str, str], streams: Sequence[IO[bytes]]
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program on stdin, stdout and stderr; on leaving, end it and all that it started.

    Runtimes give each shell command a session of its own, out of reach of a signal to the group.
    On Linux this process adopts such orphans, so it must start nothing else meanwhile.
    """
    spared = _list_descendants(set())
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    stdin, stdout, stderr = streams
    child = subprocess.Popen(
        argv,
        cwd=cwd,
        env=environ,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
        preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
    )
    try:
        yield child
    finally:
        for number in (signal.SIGTERM, signal.SIGKILL):
            _end_all(child, spared, number)
        _prctl(_PR_SET_CHILD_SUBREAPER, 0)


def _end_all(child: subprocess.Popen[bytes], spared: set[int], number: int) -> None:
    deadline, told = time.monotonic() + GRACE_SECONDS, {child.pid}
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)
    while time.monotonic() < deadline:
        left = _list_descendants(spared) - {child.pid}
        if child.poll() is not None and not left:
            return
        for pid in left:
            with suppress(ProcessLookupError, PermissionError, ChildProcessError):
                if pid not in told:
                    os.kill(pid, number)
                os.waitpid(pid, os.WNOHANG)
        told |= left
        time.sleep(POLL_SECONDS)


def _list_descendants(spared: set[int]) -> set[int]:
    children: dict[int, list[int]] = {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            parent = int((path / "stat").read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(path.name))
    found = [os.getpid()]
    for pid in found:
        found += [one for one in children.pop(pid, ()) if one not in spared]
    return set(found[1:])


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, int(value), 0, 0, 0)
