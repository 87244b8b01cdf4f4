"""Syncing, replacing and locking files. Every command imports it, so it is one module."""

from __future__ import annotations

import errno
import os
import sys
import time

from ensemble.system.paths import IS_WINDOWS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

BINARY = getattr(os, "O_BINARY", 0)
# There, `fsync` leaves the data in the drive's cache.
NEEDS_FULL_SYNC = sys.platform == "darwin"
_F_FULLFSYNC = 51
# How long Windows is given for another process to close a file.
SHARING_SECONDS = 1.0
_LOCK_MODE = 0o600
# A lock that is not free after this long is worth a look at its holder.
_GLANCE_SECONDS = 0.1


def sync_descriptor(descriptor: int) -> None:
    """Return only when the file would outlast a power cut."""
    if NEEDS_FULL_SYNC:
        import fcntl

        try:
            fcntl.fcntl(descriptor, _F_FULLFSYNC)
            return
        except OSError as error:
            # Some network and FUSE file systems lack it. Any other failure is a failed write.
            if error.errno not in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL):
                raise
    os.fsync(descriptor)


def sync_folder(path: str) -> None:
    """Make a new file's name durable. Windows cannot open a folder, and has no need to."""
    if not IS_WINDOWS:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            sync_descriptor(descriptor)
        finally:
            os.close(descriptor)


def outwait_others(step: Callable[[], T]) -> T:
    """Windows refuses to replace or remove an open file, and to open one that is being replaced."""
    if IS_WINDOWS:
        deadline = time.monotonic() + SHARING_SECONDS
        while time.monotonic() < deadline:
            try:
                return step()
            except PermissionError:
                time.sleep(0.002)
    return step()


def swap_in(scratch: str | os.PathLike[str], path: str | os.PathLike[str]) -> None:
    outwait_others(lambda: os.replace(scratch, path))


def read_change_ns(status: os.stat_result) -> int:
    """Give the time of a file's last change. On Windows, `st_ctime` is that of its creation."""
    return max(status.st_ctime_ns, status.st_mtime_ns) if IS_WINDOWS else status.st_ctime_ns


def read_permissions(status: os.stat_result) -> int:
    """Windows keeps only whether a file is read-only, and makes up the rest from its name."""
    return status.st_mode & (0o644 if IS_WINDOWS else 0o777)


def acquire_lock(
    path: str, wait_seconds: float, is_worth_waiting: Callable[[], bool]
) -> Callable[[], None] | None:
    """Take a lock that the system frees when its holder dies. Give what releases it, if granted."""
    if IS_WINDOWS:
        return acquire_with_filelock(path, wait_seconds)
    return acquire_with_flock(path, wait_seconds, is_worth_waiting)


def acquire_with_flock(
    path: str, wait_seconds: float, is_worth_waiting: Callable[[], bool] = lambda: True
) -> Callable[[], None] | None:
    import fcntl

    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, _LOCK_MODE)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        if not _wait_in_line(descriptor, wait_seconds, is_worth_waiting):
            os.close(descriptor)
            return None
    except OSError:
        os.close(descriptor)
        raise
    return lambda: os.close(descriptor)


def _wait_in_line(
    descriptor: int, wait_seconds: float, is_worth_waiting: Callable[[], bool]
) -> bool:
    """Block in the kernel, which wakes a waiter at once, where polling would let some starve.

    `flock` has no timeout, so a thread waits on a duplicate of the descriptor. If we give up
    first, the thread closes the last copy, which frees the lock the moment it is granted.
    """
    import fcntl
    import threading

    if wait_seconds <= 0:
        return False
    finished, granted = threading.Lock(), []

    def wait(duplicate: int) -> None:
        try:
            fcntl.flock(duplicate, fcntl.LOCK_EX)
            granted.append(True)
        except OSError:
            pass
        finally:
            os.close(duplicate)
            finished.release()

    finished.acquire()
    threading.Thread(target=wait, args=(os.dup(descriptor),), daemon=True).start()
    try:
        rest = max(wait_seconds - _GLANCE_SECONDS, 0)
        has_finished = finished.acquire(timeout=wait_seconds - rest) or (
            is_worth_waiting() and finished.acquire(timeout=rest)
        )
        return has_finished and bool(granted)
    except BaseException:
        os.close(descriptor)
        raise


def acquire_with_filelock(path: str, wait_seconds: float) -> Callable[[], None] | None:
    from filelock import FileLock, Timeout

    lock = FileLock(path, poll_interval=0.005, fallback_to_soft=False, preserve_lock_file=True)
    try:
        lock.acquire(timeout=wait_seconds)
    except Timeout:
        return None
    return lock.release
