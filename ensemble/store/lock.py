"""An exclusive lock that the system frees when its holder dies. Lock files are never removed."""

from __future__ import annotations

import _thread
import os

from ensemble.core.errors import EnsembleError
from ensemble.store.disk import FILE_MODE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Lock:
    """A context manager. Raises `OSError` if the file cannot be opened for writing."""

    def __init__(self, path: str, wait_seconds: float) -> None:
        self._path = path
        self._wait_seconds = wait_seconds

    def __enter__(self) -> None:
        acquire = acquire_with_flock if os.name == "posix" else acquire_with_filelock
        release = acquire(self._path, self._wait_seconds)
        if release is None:
            raise EnsembleError(
                "busy",
                f"Another process has held {self._path} for {self._wait_seconds:g} seconds.",
                hint="Run the command again. If it stays busy, find the stopped process with: "
                f"fuser {self._path}",
                value=self._path,
            )
        self._release = release

    def __exit__(self, *_: object) -> None:
        self._release()


def acquire_with_flock(path: str, wait_seconds: float) -> Callable[[], None] | None:
    import fcntl

    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, FILE_MODE)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        if not _wait_in_line(descriptor, wait_seconds):
            os.close(descriptor)
            return None
    except OSError:
        os.close(descriptor)
        raise
    return lambda: os.close(descriptor)


def _wait_in_line(descriptor: int, wait_seconds: float) -> bool:
    """Block in the kernel, which wakes a waiter at once, where polling would let some starve.

    `flock` has no timeout, so a thread waits on a duplicate of the descriptor. If we give up
    first, the thread closes the last copy, which frees the lock the moment it is granted.
    """
    import fcntl

    if wait_seconds <= 0:
        return False
    finished, granted = _thread.allocate_lock(), []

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
    _thread.start_new_thread(wait, (os.dup(descriptor),))
    try:
        return finished.acquire(timeout=wait_seconds) and bool(granted)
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
