"""The times when a hook could not do its job, for the model, the person and `doctor` to hear of.

A failure is one small file, whose name and time say enough if the disk has no room for its text. It
lies in the ledger or, where that cannot be written, in the user's cache.
"""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time
from ensemble.core.frozen import Frozen
from ensemble.core.text import make_line, shorten
from ensemble.store import disk

# The steps whose failure puts work at risk. `OTHER` is for `doctor` alone.
CHECK, RECORD, OTHER = "check", "record", "other"
# A risk ends when the same step succeeds for that agent, or has not failed again for this long.
RISK_SECONDS = 3600
REASON_CHARS_MAX = 1000
_PREFIX = "failure."
_TOLD_CHARS_MAX = 200
_WARNINGS = {
    CHECK: "ensemble could not check this call in full ({}), so it may hit another agent's files. "
    "Before you change a path, run: ensemble check PATH",
    RECORD: "ensemble could not copy the files for this call ({}), so what it changes may go "
    "unrecorded, and may not be undoable.",
    OTHER: "ensemble failed ({}).",
}


class Failure(Frozen):
    """The last time that a step failed."""

    step: str
    runtime: str
    # Empty if the hook failed before it knew the session's name.
    agent: str
    ts: str
    reason: str


def _list_places(ledger: str) -> tuple[str, str]:
    """The cache is found by HOME alone, on which a hook and a terminal agree."""
    try:
        status = os.stat(ledger)
        key = f"{status.st_dev}-{status.st_ino}"
    except OSError:
        key = "unknown"
    return ledger, os.path.join(os.path.expanduser("~"), ".cache", "pi-ensemble", "failures", key)


def note_failure(
    ledger: str, runtime: str, error: BaseException, step: str = OTHER, agent: str = ""
) -> str:
    """Leave the record, and give the words for the model. This never fails."""
    if isinstance(error, EnsembleError):
        gist, reason = error.message, str(error)
    else:
        gist = reason = f"{type(error).__name__}: {error}"
    gist = gist.replace(" Nothing was changed.", "").rstrip(".")
    warning = _WARNINGS[step].format(make_line(shorten(gist, _TOLD_CHARS_MAX)))
    for folder in _list_places(ledger):
        path = os.path.join(folder, f"{_PREFIX}{step}.{runtime}.{agent}".rstrip("."))
        try:
            if folder != ledger:
                disk.make_folder(folder)
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, disk.FILE_MODE)
        except OSError:
            continue
        try:
            os.write(descriptor, make_line(shorten(reason, REASON_CHARS_MAX)).encode())
        except OSError:
            pass
        finally:
            os.close(descriptor)
        return warning
    return f"{warning}\nNo record of this could be left, so tell the user."


def _list_files(ledger: str) -> list[tuple[str, str, str, str]]:
    """Give each record's path, step, runtime and agent."""
    found = []
    for folder in _list_places(ledger):
        try:
            names = [name for name in os.listdir(folder) if name.startswith(_PREFIX)]
        except OSError:
            continue
        for name in names:
            step, runtime, agent, *_ = *name.removeprefix(_PREFIX).split(".", 2), "", ""
            if step in _WARNINGS:
                found.append((os.path.join(folder, name), step, runtime, agent))
    return found


def end_risk(ledger: str, step: str, agent: str) -> None:
    """The step has succeeded. `doctor` can still tell that it once failed."""
    for path, failed, runtime, whose in _list_files(ledger):
        if failed == step and whose in (agent, ""):
            try:
                os.replace(path, os.path.join(os.path.dirname(path), f"{_PREFIX}{OTHER}.{runtime}"))
            except OSError:
                continue


def list_failures(ledger: str) -> list[Failure]:
    """List the failures, oldest first."""
    found = []
    for path, step, runtime, agent in _list_files(ledger):
        try:
            ts = format_time(os.stat(path).st_mtime)
            text = disk.read_bytes(path, 4 * REASON_CHARS_MAX).decode(errors="replace")
        except OSError:
            continue
        reason = make_line(text) or "the disk is full"
        found.append(Failure(step, runtime, make_line(agent), ts, reason))
    return sorted(found, key=lambda one: one.ts)


def list_risks(ledger: str, now: float | None = None) -> list[Failure]:
    """List the failures that still put work at risk, one for each agent and step."""
    since = format_time((time.time() if now is None else now) - RISK_SECONDS)
    standing = (one for one in list_failures(ledger) if one.step != OTHER and one.ts >= since)
    return list({(one.agent, one.step): one for one in standing}.values())
