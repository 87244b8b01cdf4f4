"""One relay at a time for each handoff, and finding those that died."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack

from ensemble.core.doctor_checks import make_check
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import RelayEvent
from ensemble.core.reports import Check
from ensemble.planning.handoffs import group_legs
from ensemble.planning.rules.capsule import digest
from ensemble.planning.rules.legs import is_running_elsewhere, is_unfinished, refuse_busy
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.system.machine import name_machine

FOLDER_NAME = "relay"


def name_replica(project: Project) -> str | None:
    """Tell this checkout of a shared ledger from the others. A local ledger needs no name."""
    place = [name_machine(), project.folder]
    return digest(place)[:16] if project.unchecked_store.is_shared else None


def take_turn(project: Project, message_id: str, stack: ExitStack) -> str:
    """Hold the handoff's lock until `stack` closes, and give the folder for its logs."""
    folder = os.path.join(project.folder, FOLDER_NAME)
    try:
        disk.make_folder(folder)
        stack.enter_context(_make_lock(project, message_id))
    except OSError as error:
        raise disk.explain_failure(error, project.folder) from error
    except EnsembleError:
        raise refuse_busy(message_id) from None
    return folder


def check_relays(project: Project) -> Iterator[Check]:
    """Tell `doctor` of open handoffs whose relay was killed: nothing else will ever end them."""

    def list_unfinished(snapshot: Snapshot) -> list[RelayEvent]:
        return [
            legs[-1]
            for message_id, legs in group_legs(snapshot).items()
            if is_unfinished(legs[-1])
            and (message := snapshot.find_message(message_id))
            and message["status"] != "done"
        ]

    for leg in project.unchecked_store.read(list_unfinished):
        if not _is_running(project, leg):
            again = f"ensemble relay {leg['about']} --to {leg.get('runtime') or 'RUNTIME'}"
            message = f"the relay of {leg['about']} died without an outcome; run it again: {again}"
            yield make_check(
                "relay", "warn", message + " --audit --record" * bool(leg.get("audit"))
            )


def _is_running(project: Project, leg: RelayEvent) -> bool:
    if is_running_elsewhere(leg, name_replica(project), project.stamp_now()):
        return True
    try:
        with _make_lock(project, leg["about"]):
            return False
    except FileNotFoundError:
        return False
    except (EnsembleError, OSError):
        # The lock is held, or a read-only ledger does not let us find out.
        return True


def _make_lock(project: Project, message_id: str) -> Lock:
    return Lock(os.path.join(project.folder, FOLDER_NAME, f"{message_id}.lock"), 0)
