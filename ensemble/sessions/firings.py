"""When each hook last fired, for `doctor`. Writing never fails a hook."""

from __future__ import annotations

import os

from ensemble.store.presence import PRESENCE_NAME, mark_time, read_time


def _locate(ledger: str, name: str) -> str:
    return os.path.join(ledger, PRESENCE_NAME, "hooks", name)


def mark_fired(ledger: str, runtime: str, event: str, ts: str) -> None:
    """`event` must be one that the runtime's adapter knows: it becomes part of a file's name."""
    mark_time(_locate(ledger, f"{runtime}.{event}"), ts)


def read_fired(ledger: str, runtime: str, event: str) -> str | None:
    return read_time(_locate(ledger, f"{runtime}.{event}"))
