"""When each agent was last seen. This is disposable, so it stays out of the journal."""

from __future__ import annotations

import os

from ensemble.store import disk

PRESENCE_NAME = "presence"
WAITING_SUFFIX = ".waiting"
_TIME_BYTES = len("2000-01-01T00:00:00.000Z")


def _locate(ledger: str, agent: str) -> str:
    return os.path.join(ledger, PRESENCE_NAME, f"{agent.lower()}.seen")


def mark_seen(ledger: str, agent: str, ts: str) -> None:
    """Note that `agent` is around. Failing to is no reason to fail a command."""
    mark_time(_locate(ledger, agent), ts)


def read_seen(ledger: str, agent: str) -> str | None:
    return read_time(_locate(ledger, agent))


def list_places(ledger: str) -> list[str]:
    """List the files of those who wait for claims. There are hardly ever any."""
    folder = os.path.join(ledger, PRESENCE_NAME)
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    return [os.path.join(folder, name) for name in names if name.endswith(WAITING_SUFFIX)]


def mark_time(path: str, ts: str) -> None:
    try:
        disk.make_folder(os.path.dirname(path))
        # Every time has one length, so overwriting in place leaves no moment without one.
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | disk.BINARY, disk.FILE_MODE)
        try:
            os.write(descriptor, ts.encode())
        finally:
            os.close(descriptor)
    except OSError:
        pass


def read_time(path: str) -> str | None:
    try:
        text = disk.read_bytes(path, _TIME_BYTES).decode("ascii")
    except (OSError, UnicodeDecodeError):
        return None
    return text if len(text) == _TIME_BYTES and text.endswith("Z") and text.isprintable() else None
