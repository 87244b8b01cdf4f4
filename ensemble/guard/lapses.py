"""The times when the guard could not do its job, for the model and the person to hear of.

A lapse is one small file, whose name and time say enough if the disk has no room for its text. It
lies in the ledger or, where that cannot be written, in the user's cache.
"""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import Frozen
from ensemble.core.text import make_line, shorten
from ensemble.core.times import format_time
from ensemble.store import disk
from ensemble.store.discovery import LEDGER_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.signals import HookEvent

CHECK, LEASE = "check", "lease"
# A lapse ends when the same step succeeds for that agent, or has not failed again for this long.
LAPSE_SECONDS = 3600
_PREFIX = "lapse."
_REASON_CHARS_MAX = 200
_WARNINGS = {
    CHECK: "ensemble could not check this call in full ({}), so it may hit another agent's files. "
    "Before you change a path, run: ensemble check PATH",
    LEASE: "ensemble could not lease what you edit ({}), so it will not keep other agents off it.",
}


class Lapse(Frozen):
    # Empty if the hook failed before it knew the session's name.
    agent: str
    step: str
    # The last time that it happened.
    ts: str
    reason: str


def _list_places(ledger: str) -> tuple[str, str]:
    """The cache is found by HOME alone, on which a hook and a terminal agree."""
    try:
        status = os.stat(ledger)
        key = f"{status.st_dev}-{status.st_ino}"
    except OSError:
        key = "unknown"
    return ledger, os.path.join(os.path.expanduser("~"), ".cache", "pi-ensemble", "lapses", key)


def note_lapse(ledger: str, agent: str, step: str, error: BaseException) -> str:
    """Leave the record, and give the words for the model."""
    known = error.message if isinstance(error, EnsembleError) else str(error)
    reason = known.replace(" Nothing was changed.", "").rstrip(".") or type(error).__name__
    reason = make_line(shorten(reason, _REASON_CHARS_MAX))
    warning = _WARNINGS[step].format(reason)
    for folder in _list_places(ledger):
        path = os.path.join(folder, f"{_PREFIX}{step}.{agent}")
        try:
            if folder != ledger:
                disk.make_folder(folder)
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, disk.FILE_MODE)
        except OSError:
            continue
        try:
            os.write(descriptor, reason.encode())
        except OSError:
            pass
        finally:
            os.close(descriptor)
        return warning
    return f"{warning}\nNo record of this could be left, so tell the user."


def report_lapse(root: str, event: HookEvent, agent: str, error: BaseException) -> str:
    """Own up to a hook that failed before a tool call. A call that only looks needed no guard."""
    if not (event.paths or event.command):
        return ""
    if not event.paths:
        from ensemble.guard.shell import only_looks

        # The line itself may be what took too long to read.
        if len(event.command) < 1 << 14 and only_looks(
            event.command, is_powershell=event.is_powershell
        ):
            return ""
    return note_lapse(os.path.join(root, LEDGER_NAME), agent, CHECK, error)


def clear_lapse(ledger: str, agent: str, step: str) -> None:
    for folder in _list_places(ledger):
        for name in (agent, ""):
            try:
                os.unlink(os.path.join(folder, f"{_PREFIX}{step}.{name}"))
            except OSError:
                pass


def list_lapses(ledger: str, now: float | None = None) -> list[Lapse]:
    """List the lapses that still stand, one for each agent and step, oldest first."""
    since = (time.time() if now is None else now) - LAPSE_SECONDS
    found = []
    for folder in _list_places(ledger):
        try:
            names = [name for name in os.listdir(folder) if name.startswith(_PREFIX)]
        except OSError:
            continue
        found += [one for name in names if (one := _read_lapse(folder, name, since))]
    found.sort(key=lambda one: one.ts)
    return list({(one.agent, one.step): one for one in found}.values())


def _read_lapse(folder: str, name: str, since: float) -> Lapse | None:
    step, _, agent = name.removeprefix(_PREFIX).partition(".")
    path = os.path.join(folder, name)
    try:
        moment = os.stat(path).st_mtime
        text = disk.read_bytes(path, 4 * _REASON_CHARS_MAX).decode(errors="replace")
    except OSError:
        return None
    if moment < since or step not in _WARNINGS:
        return None
    return Lapse(make_line(agent), step, format_time(moment), make_line(text) or "the disk is full")
