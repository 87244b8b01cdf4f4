"""An exclusive lock that the system frees when its holder dies. Lock files are never removed."""

from __future__ import annotations

import _thread
import os

from ensemble.core.errors import EnsembleError
from ensemble.store.disk import FILE_MODE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ensemble.store.lock_holder import LockHolder

# A lock that is not free after this long is worth a look at its holder.
_GLANCE_SECONDS = 0.1


class Lock:
    """A context manager. Raises `OSError` if the file cannot be opened for writing.

    Unless `is_patient`, it does not wait for a holder that is suspended.
    """

    def __init__(self, path: str, wait_seconds: float, *, is_patient: bool = True) -> None:
        self._path = path
        self._wait_seconds = wait_seconds
        self._is_patient = is_patient

    def __enter__(self) -> None:
        if os.name == "posix":
            release = acquire_with_flock(self._path, self._wait_seconds, self._is_worth_waiting)
        else:
            release = acquire_with_filelock(self._path, self._wait_seconds)
        if release is None:
            raise self._refuse()
        self._release = release

    def __exit__(self, *_: object) -> None:
        self._release()

    def find_holder(self) -> LockHolder | None:
        from ensemble.store.lock_holder import find_holder

        return find_holder(self._path)

    def _is_worth_waiting(self) -> bool:
        return self._is_patient or not ((holder := self.find_holder()) and holder.is_stopped)

    def _refuse(self) -> EnsembleError:
        holder = self.find_holder()
        if holder and holder.is_stopped:
            message, hint = f"The {holder.describe()} holds {self._path}.", holder.advise()
        else:
            message = f"Another process has held {self._path} for {self._wait_seconds:g} seconds."
            hint = "Run the command again. If it stays busy, find the process with: ensemble doctor"
        return EnsembleError("busy", message, hint=hint, value=self._path)


def acquire_with_flock(
    path: str, wait_seconds: float, is_worth_waiting: Callable[[], bool] = lambda: True
) -> Callable[[], None] | None:
    import fcntl

    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, FILE_MODE)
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
