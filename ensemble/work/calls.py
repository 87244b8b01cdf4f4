"""What a hook does before and after a tool call that can write, and when a turn ends."""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.text import make_line, shorten
from ensemble.sessions import failures
from ensemble.sessions.notices import Notice
from ensemble.store import disk
from ensemble.store.mail.tasks import find_current_work
from ensemble.work.trees import (
    PRUNED_NAME,
    digest_text,
    find_tree,
    group_paths,
    is_nameable,
    locate_work,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.sessions.exchange import Exchange
    from ensemble.work.reach import Reach
    from ensemble.work.rules.authors import OpenCall
    from ensemble.work.scan import Scanning
    from ensemble.work.trees import Tree

# Calls that run side by side begin together. An older one of the same caller was never ended.
PARALLEL_SECONDS = 5
PRUNE_SECONDS = 3600
# After so many scans in a row that ran out of time, none is tried for a while.
_SLOW_SCANS_MAX = 3
_SLOW_PAUSE_SECONDS = 300
_ASKED_CHARS_KEPT = 2000


def begin_call(exchange: Exchange, reach: Reach) -> None:
    """Keep what the call could destroy, and note that it is under way."""
    if exchange.is_answered:
        # `undo` goes by the record of a call that was put to the user.
        reach = replace(reach, is_harmless=False)
    for tree, paths in _list_trees(exchange, reach).items():
        _visit(exchange, tree, paths, is_opening=True)


def end_call(exchange: Exchange, reach: Reach) -> list[ChangeEvent]:
    """Record what the call changed, and give the events that were written."""
    if not exchange.project.config.track:
        return []
    # A pattern may match other files than it did before the call, and a folder may be gone.
    trees = {**_list_open_trees(exchange, _name_call(exchange)), **_list_trees(exchange, reach)}
    events = [
        event
        for tree, paths in trees.items()
        for event in _visit(exchange, tree, paths, is_opening=False)
    ]
    if events:
        from ensemble.work.news import remark_on_own

        remark_on_own(exchange, events)
        _prune_if_due(exchange, only_if_full=True)
    return events


def close_calls(exchange: Exchange) -> None:
    """Record the calls of a turn that got no event after them: they were interrupted or denied."""
    if not exchange.project.config.track:
        return
    for tree in _list_open_trees(exchange, _name_caller(exchange)):
        _visit(exchange, tree, [], is_opening=False, is_closing=True)
    _prune_if_due(exchange, only_if_full=False)


def _name_caller(exchange: Exchange) -> str:
    return digest_text(f"{exchange.event.session_id}:{exchange.event.member_id}")


def _name_call(exchange: Exchange) -> str:
    event = exchange.event
    return f"{_name_caller(exchange)}.{digest_text(event.call_id or event.fingerprint)}"


def _is_edit(exchange: Exchange) -> bool:
    return not (exchange.event.command or exchange.event.is_opaque)


def _list_trees(exchange: Exchange, reach: Reach) -> dict[Tree, list[str]]:
    project, event = exchange.project, exchange.event
    if not project.config.track or (reach.is_harmless and not event.paths):
        return {}
    named = [*(os.path.join(event.cwd, path) for path in event.paths), *reach.paths]
    trees = group_paths(project, named)
    if not _is_edit(exchange):
        folders = [one for one in (event.cwd, *reach.folders) if is_nameable(one)]
        found = [find_tree(project, os.path.realpath(folder)) for folder in folders]
        if not (found and found[0]):
            found.append(find_tree(project, os.path.realpath(event.project_folder or project.root)))
        for tree, _ in filter(None, found):
            trees.setdefault(tree, [])
    return trees


def _list_open_trees(exchange: Exchange, start: str) -> dict[Tree, list[str]]:
    project, folder = exchange.project, locate_work(exchange.project, "calls")
    if not (os.path.isdir(folder) and any(one.startswith(start) for one in os.listdir(folder))):
        return {}
    from ensemble.work.picture import forget_call, load_calls

    trees: dict[Tree, list[str]] = {}
    for call in load_calls(project, start=start):
        found = find_tree(project, call.location)
        if found and call.key.endswith(found[0].key):
            trees[found[0]] = []
        else:
            forget_call(project, call.key)
    return trees


def _start_scan(exchange: Exchange, tree: Tree) -> Scanning | None:
    from ensemble.work.scan import Scanning

    try:
        status = os.stat(locate_work(exchange.project, "trees", f"{tree.key}.slow"))
        is_recent = time.time() - status.st_mtime < _SLOW_PAUSE_SECONDS
        if status.st_size >= _SLOW_SCANS_MAX and is_recent:
            return None
    except OSError:
        pass
    return Scanning(tree, exchange.project.environ) if tree.top else None


def _visit(
    exchange: Exchange,
    tree: Tree,
    paths: Sequence[str],
    *,
    is_opening: bool,
    is_closing: bool = False,
) -> list[ChangeEvent]:
    project = exchange.project
    is_wide = not is_closing and not _is_edit(exchange)
    # Git goes first, and runs while the rest is imported, even what only a change will need.
    scanning = _start_scan(exchange, tree) if is_wide else None
    from ensemble.work.looking import Look
    from ensemble.work.picture import load_calls, save_call

    call = None if is_closing else _describe_call(exchange, tree, paths)
    ending = load_calls(project, start=_name_caller(exchange), end=tree.key)
    if call and is_opening:
        early = call.started - PARALLEL_SECONDS
        parent = digest_text(exchange.event.parent_call_id)
        ending = [
            one
            for one in ending
            if (one.started < early and parent not in one.key) or one.key == call.key
        ]
    if call and not is_opening:
        ending = [one for one in ending if one.key == call.key] or [call]
    else:
        ending = [one.abandon(project.store.clock()) for one in ending]
    if not is_wide and not all(one.is_edit for one in ending):
        is_wide, scanning = True, _start_scan(exchange, tree)
    paths = [*dict.fromkeys([*paths, *(path for one in ending for path in one.paths)])]
    look = Look(project, tree, paths, is_wide)
    try:
        opening = _add_handoff(exchange, call) if call and is_opening else None
        if scanning and ending:
            import ensemble.work.batches
            import ensemble.work.journalling
            import ensemble.work.news  # noqa: F401
        look.ask_git(scanning)
        if scanning:
            _count_delay(exchange, tree, look.problem)
        events = look.record(opening=opening, ending=ending)
    except (OSError, EnsembleError) as error:
        exchange.own_up(error, failures.RECORD)
        if call and is_opening and isinstance(error, EnsembleError):
            save_call(project, call)
        return []
    failures.end_risk(project.folder, failures.RECORD, exchange.agent)
    if look.problem and call and not is_opening:
        _tell_problem(exchange, look.problem)
    return events


def _describe_call(exchange: Exchange, tree: Tree, paths: Sequence[str]) -> OpenCall:
    from ensemble.work.rules.authors import OpenCall

    command = exchange.event.command
    return OpenCall(
        f"{_name_call(exchange)}.{tree.key}",
        exchange.event.session_id,
        exchange.list_readers(),
        exchange.project.store.clock(),
        tree.start,
        paths,
        is_edit=_is_edit(exchange),
        runs_git="git" in command.replace(";", " ").replace("&", " ").replace("(", " ").split(),
        asked=command[:_ASKED_CHARS_KEPT] if exchange.is_answered else "",
    )


def _add_handoff(exchange: Exchange, call: OpenCall) -> OpenCall:
    """Asked before the call, which may itself send the result that closes the handoff."""
    if call.is_edit:
        return call
    # Nothing before a call waits for a shared ledger's database.
    store = exchange.project.open_local_store()
    try:
        about = store.read(lambda snapshot: find_current_work(snapshot, exchange.agent))
    except EnsembleError:
        # An index that is being rebuilt must not keep the files from being kept.
        return call
    return replace(call, about=about or "")


def _count_delay(exchange: Exchange, tree: Tree, problem: EnsembleError | None) -> None:
    location = locate_work(exchange.project, "trees", f"{tree.key}.slow")
    if problem and problem.code == "git_slow":
        disk.make_folder(os.path.dirname(location))
        disk.append_file(location, b".")
    else:
        disk.remove_file(location)


def _tell_problem(exchange: Exchange, problem: EnsembleError) -> None:
    exchange.own_up(problem)
    text = (
        f"ensemble could not look at every file: {shorten(make_line(problem.message), 200)} "
        "Claimed and uncommitted files are still covered; changes to others may go unrecorded."
    )
    exchange.tell(Notice(text, ("partial",)))


def _prune_if_due(exchange: Exchange, *, only_if_full: bool) -> None:
    project = exchange.project
    try:
        age = time.time() - os.stat(locate_work(project, PRUNED_NAME)).st_mtime
        if only_if_full or age < PRUNE_SECONDS:
            return
    except OSError:
        if not os.path.isdir(locate_work(project, "contents")):
            return
    from ensemble.work.pruning import prune

    prune(project)
