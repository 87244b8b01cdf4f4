"""An exclusive lock that the system frees when its holder dies. Lock files are never removed."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.system.files import acquire_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.system.lock_holder import LockHolder


class Lock:
    """A context manager. Raises `OSError` if the file cannot be opened for writing.

    Unless `is_patient`, it does not wait for a holder that is suspended.
    """

    def __init__(self, path: str, wait_seconds: float, *, is_patient: bool = True) -> None:
        self._path = path
        self._wait_seconds = wait_seconds
        self._is_patient = is_patient

    def __enter__(self) -> None:
        release = acquire_lock(self._path, self._wait_seconds, self._is_worth_waiting)
        if release is None:
            raise self._refuse()
        self._release = release

    def __exit__(self, *_: object) -> None:
        self._release()

    def find_holder(self) -> LockHolder | None:
        from ensemble.system.lock_holder import find_holder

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
