"""A job object: Windows ends every process in it at once, at the latest when this one dies."""

from __future__ import annotations

import ctypes
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import wintypes
from typing import IO

import psutil

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_KILL_ON_JOB_CLOSE = 0x2000
_ACCOUNTING, _EXTENDED_LIMITS = 1, 9
_SET_QUOTA_AND_TERMINATE = 0x101
_END_SECONDS_MAX = 3.0
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_sets", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
    )


class _Limits(ctypes.Structure):
    _fields_ = (
        ("basic", _BasicLimits),
        ("io", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _Accounting(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 4),
        *((name, wintypes.DWORD) for name in ("faults", "started", "active", "terminated")),
    )


def _check(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


@contextmanager
def _closing(result: int | None) -> Iterator[wintypes.HANDLE]:
    handle = wintypes.HANDLE(_check(result))
    try:
        yield handle
    finally:
        _kernel.CloseHandle(handle)


def _count_active(job: wintypes.HANDLE) -> int:
    counts = _Accounting()
    size = ctypes.sizeof(counts)
    _kernel.QueryInformationJobObject(job, _ACCOUNTING, ctypes.byref(counts), size, None)
    return int(counts.active)


@contextmanager
def run_in_job(
    argv: Sequence[str], cwd: str, environ: Mapping[str, str], streams: Sequence[IO[bytes]]
) -> Iterator[subprocess.Popen[bytes]]:
    with _closing(_kernel.CreateJobObjectW(None, None)) as job:
        limits = _Limits(_BasicLimits(flags=_KILL_ON_JOB_CLOSE))
        size = ctypes.sizeof(limits)
        _check(_kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), size))
        stdin, stdout, stderr = streams
        # Suspended, so that it can start nothing before it is in the job.
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
        child = subprocess.Popen(
            argv,
            cwd=cwd,
            env=environ,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            creationflags=flags,
        )
        try:
            with _closing(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, child.pid)) as one:
                _check(_kernel.AssignProcessToJobObject(job, one))
            psutil.Process(child.pid).resume()
            yield child
        finally:
            _kernel.TerminateJobObject(job, 1)
            child.kill()
            child.wait()
            deadline = time.monotonic() + _END_SECONDS_MAX
            while _count_active(job) and time.monotonic() < deadline:
                time.sleep(0.02)
