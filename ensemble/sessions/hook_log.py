"""When each hook last fired, and what last failed, for `doctor`. Writing never fails a hook."""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.core.text import make_line
from ensemble.core.times import format_time
from ensemble.store import disk
from ensemble.store.discovery import LEDGER_NAME
from ensemble.store.presence import PRESENCE_NAME, mark_time, read_time

FAILURE_CHARS_MAX = 1000
# For the agent, once a failure between the guard and its call has been logged.
UNRECORDED_REMARK = (
    "ensemble checked this call, but did not get to copy the files first, so what it changes "
    "may go unrecorded, and may not be undoable. `ensemble doctor` says why."
)


def _locate(ledger: str, name: str) -> str:
    return os.path.join(ledger, PRESENCE_NAME, "hooks", name)


def mark_fired(ledger: str, runtime: str, event: str, ts: str) -> None:
    """`event` must be one that the runtime's adapter knows: it becomes part of a file's name."""
    mark_time(_locate(ledger, f"{runtime}.{event}"), ts)


def read_fired(ledger: str, runtime: str, event: str) -> str | None:
    return read_time(_locate(ledger, f"{runtime}.{event}"))


def mark_failed(ledger: str, runtime: str, ts: str, problem: str) -> None:
    path = _locate(ledger, f"{runtime}.failed")
    try:
        disk.make_folder(os.path.dirname(path))
        disk.replace_file(path, f"{ts} {make_line(problem[:FAILURE_CHARS_MAX])}".encode())
    except OSError:
        pass


def read_failure(ledger: str, runtime: str) -> tuple[str, str] | None:
    """Give the time and the cause of the last failure."""
    try:
        text = disk.read_bytes(_locate(ledger, f"{runtime}.failed")).decode(errors="replace")
    except OSError:
        return None
    ts, _, problem = text.partition(" ")
    return (ts, problem) if problem else None


def log_failure(root: str | None, name: str, error: BaseException) -> None:
    if root:
        known = isinstance(error, EnsembleError)
        problem = " ".join(str(error).split()) if known else f"{type(error).__name__}: {error}"
        now = format_time(time.time())
        mark_failed(os.path.join(root, LEDGER_NAME), name, now, problem)
