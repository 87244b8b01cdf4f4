"""Running a program so that nothing it started outlives its run."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from threading import Event as Flag
from typing import IO

import psutil

from ensemble.system.launching import resolve_command
from ensemble.system.psutil_table import FAILURES

GRACE_SECONDS = 3.0
POLL_SECONDS = 0.05
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
CAN_ADOPT = sys.platform == "linux"
_MARK_VARIABLE = "PI_ENSEMBLE_RUN"


@contextmanager
def catch_interrupts() -> Iterator[Flag]:
    """Turn Ctrl-C, a kill and a hang-up into a flag, so that none cuts the clean-up short."""
    flag = Flag()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform == "win32":
        numbers.append(signal.SIGBREAK)
    elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        # Under nohup a hang-up is meant to change nothing.
        numbers.append(signal.SIGHUP)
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
    On Linux this process adopts such orphans, so it must start nothing else meanwhile. On macOS
    they are known by a variable that they inherit, and on Windows by their job.
    """
    if sys.platform == "win32":
        from ensemble.system.windows_job import run_in_job

        with run_in_job(resolve_command(argv, environ), cwd, environ, streams) as child:
            yield child
        return
    family = _Family()
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    try:
        stdin, stdout, stderr = streams
        child = subprocess.Popen(
            argv,
            cwd=cwd,
            env={**environ, _MARK_VARIABLE: family.mark},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            preexec_fn=(lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)) if CAN_ADOPT else None,
        )
        try:
            yield child
        finally:
            for number in (signal.SIGTERM, signal.SIGKILL):
                _end_all(child, family, number)
    finally:
        _prctl(_PR_SET_CHILD_SUBREAPER, 0)


class _Family:
    """The processes that come from this one from now on. One that was seen once stays known."""

    def __init__(self) -> None:
        self.mark = os.urandom(8).hex()
        self._spared = set(_list_below(None))
        self._known: set[psutil.Process] = set()

    def list_living(self) -> set[psutil.Process]:
        for child in set(_list_below(None)) - self._spared:
            self._known |= {child, *_list_below(child, recursive=True)}
        for pid in () if CAN_ADOPT else psutil.pids():
            with suppress(*FAILURES):
                process = psutil.Process(pid)
                if process.environ().get(_MARK_VARIABLE) == self.mark:
                    self._known |= {process, *_list_below(process, recursive=True)}
        return set(filter(_is_left, self._known))


def _list_below(process: psutil.Process | None, *, recursive: bool = False) -> list[psutil.Process]:
    try:
        return (process or psutil.Process()).children(recursive)
    except FAILURES:
        return []


def _is_left(process: psutil.Process) -> bool:
    """One that has ended counts only if it is for this process to reap."""
    try:
        is_ended = process.status() == psutil.STATUS_ZOMBIE
        return process.is_running() and (not is_ended or process.ppid() == os.getpid())
    except FAILURES:
        return False


def _end_all(child: subprocess.Popen[bytes], family: _Family, number: int) -> None:
    deadline, told = time.monotonic() + GRACE_SECONDS, {child.pid}
    # Once their parent has ended, nothing may show whose they were.
    family.list_living()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)
    while time.monotonic() < deadline:
        has_ended = child.poll() is not None
        left = [one for one in family.list_living() if one.pid != child.pid]
        if has_ended and not left:
            return
        for process in left:
            with suppress(*FAILURES):
                if process.pid not in told:
                    process.send_signal(number)
                os.waitpid(process.pid, os.WNOHANG)
        told |= {process.pid for process in left}
        time.sleep(POLL_SECONDS)


def _prctl(option: int, value: int) -> None:
    if CAN_ADOPT:
        ctypes.CDLL(None).prctl(option, int(value), 0, 0, 0)
