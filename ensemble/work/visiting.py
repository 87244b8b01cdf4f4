"""A hook's visit to one tree: the look that it takes, and what it does when it can have none."""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import LOOK_EXTRA_SECONDS
from ensemble.core.text import make_line, shorten
from ensemble.sessions import failures
from ensemble.sessions.notices import Notice
from ensemble.sessions.signals import AFTER_TOOL, BEFORE_TOOL
from ensemble.store import disk
from ensemble.system.deadline import OutOfTime
from ensemble.work.holds import release_holds, take_holds
from ensemble.work.looking import Look, open_call
from ensemble.work.nests import is_gone
from ensemble.work.picture import save_call
from ensemble.work.rules.authors import SAW_ALL, SAW_NOTHING
from ensemble.work.scan import Scanning
from ensemble.work.sightings import leave_sightings, list_waiting, sight_files
from ensemble.work.trees import locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.sessions.exchange import Exchange
    from ensemble.work.rules.authors import OpenCall
    from ensemble.work.sightings import Sighting
    from ensemble.work.trees import Tree

# For longer than this, an edit does not queue for the checkout.
QUEUE_SECONDS_MAX = 0.2
# Sightings that no look has taken in for this long are a failure.
OVERDUE_SECONDS = 60
# After so many scans in a row that ran out of time, none is tried for a while.
_SLOW_SCANS_MAX = 3
_SLOW_PAUSE_SECONDS = 300
_DELAYS = ("busy", "git_slow")


def visit(
    exchange: Exchange,
    tree: Tree,
    paths: Sequence[str],
    *,
    opening: OpenCall | None = None,
    ending: Sequence[OpenCall] = (),
    is_wide: bool = False,
) -> list[ChangeEvent]:
    """Look at a tree, and open or end calls in it. A failure is owned up to, and stops nothing."""
    project, calls = exchange.project, [*ending, *filter(None, [opening])]
    is_wide = is_wide or not all(one.is_edit for one in calls)
    paths = [*dict.fromkeys([*paths, *(path for one in calls for path in one.paths)])]
    # The edit whose hook this is.
    edit = calls[-1] if exchange.event.paths and calls and calls[-1].is_edit else None
    try:
        if edit:
            return _visit_for_edit(exchange, tree, paths, edit, opening, ending, is_wide)
        # After a call, the hook's own deadline allows for it. The guard's must not.
        extra_seconds = LOOK_EXTRA_SECONDS * (exchange.event.kind == BEFORE_TOOL)
        look = Look(project, tree, paths, is_wide, extra_seconds)
        _ask_git(exchange, tree, look, is_wide)
        events = look.record(opening=opening, ending=ending)
    except (OSError, EnsembleError) as error:
        if is_wide or not _is_delay(exchange, tree, error):
            exchange.own_up(error, failures.RECORD)
        if opening and isinstance(error, EnsembleError):
            open_call(project, opening, SAW_NOTHING)
        return []
    finally:
        for call in ending:
            if call.is_edit and call.key != (opening and opening.key):
                release_holds(project, tree, call)
    _report(exchange, look, is_after=exchange.event.kind == AFTER_TOOL)
    return events


def _visit_for_edit(
    exchange: Exchange,
    tree: Tree,
    paths: Sequence[str],
    edit: OpenCall,
    opening: OpenCall | None,
    ending: Sequence[OpenCall],
    is_wide: bool,
) -> list[ChangeEvent]:
    """The files are read first, so that they can be left for a later look if this one fails."""
    project = exchange.project
    waited_seconds = take_holds(project, tree, edit) if opening else 0
    sightings = sight_files(tree, edit.key, edit.paths, is_after=not opening)
    look = Look(project, tree, paths, is_wide, waited_seconds)
    if opening and not ending and look.is_needless(sightings):
        open_call(project, opening, SAW_ALL)
        return []
    try:
        _ask_git(exchange, tree, look, is_wide)
        if look.problem and look.problem.code in _DELAYS and not is_wide:
            raise look.problem
        events = look.record(opening=opening, ending=ending, wait_seconds_max=QUEUE_SECONDS_MAX)
    except (EnsembleError, OutOfTime) as error:
        _leave(exchange, edit, sightings)
        if isinstance(error, OutOfTime):
            raise
        if not _is_delay(exchange, tree, error):
            exchange.own_up(error, failures.RECORD)
        return []
    _report(exchange, look, is_after=not opening)
    return events


def _leave(exchange: Exchange, edit: OpenCall, sightings: Sequence[Sighting]) -> None:
    project = exchange.project
    if exchange.event.kind != AFTER_TOOL:
        open_call(project, edit, SAW_NOTHING)
    elif not edit.began_ns:
        save_call(project, edit)
    leave_sightings(project, sightings)


def _is_delay(exchange: Exchange, tree: Tree, error: BaseException) -> bool:
    """Tell whether the machine is only busy, so that a later look will do what this one did not."""
    if not (isinstance(error, EnsembleError) and error.code in _DELAYS):
        return False
    oldest = list_waiting(exchange.project, tree)[:1]
    return all(
        time.time() - int(one.partition(".")[0], 16) / 1e9 < OVERDUE_SECONDS for one in oldest
    )


def _ask_git(exchange: Exchange, tree: Tree, look: Look, is_wide: bool) -> None:
    if not (is_wide and tree.top) or is_gone(tree):
        look.ask_git(None)
        return
    location = locate_work(exchange.project, "trees", f"{tree.key}.slow")
    try:
        status = os.stat(location)
        is_recent = time.time() - status.st_mtime < _SLOW_PAUSE_SECONDS
        is_paused = status.st_size >= _SLOW_SCANS_MAX and is_recent
    except OSError:
        is_paused = False
    if is_paused:
        look.ask_git(None)
        return
    scanning = Scanning(tree, exchange.project.environ)
    if exchange.event.kind == AFTER_TOOL:
        # While git runs, import what only a change will need.
        import ensemble.work.batches
        import ensemble.work.journalling  # noqa: F401
    look.ask_git(scanning)
    if look.problem and look.problem.code == "git_slow":
        disk.make_folder(os.path.dirname(location))
        disk.append_file(location, b".")
    else:
        disk.remove_file(location)


def _report(exchange: Exchange, look: Look, *, is_after: bool) -> None:
    is_blind = look.problem is not None and look.problem.code == "git_failed"
    if failure := look.failure or (look.problem if is_blind else None):
        exchange.own_up(failure, failures.RECORD)
        return
    failures.end_risk(exchange.project.folder, failures.RECORD, exchange.agent)
    if look.problem and is_after:
        exchange.own_up(look.problem)
        reason = shorten(make_line(look.problem.message), 200)
        text = (
            f"ensemble could not look at every file: {reason} Claimed and uncommitted files are "
            "still covered; changes to others may go unrecorded."
        )
        exchange.tell(Notice(text, ("partial",)))
