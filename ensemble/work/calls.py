"""What a hook does before and after a tool call that can write, and when a turn ends.

Every hook loads this module, so all that only a look needs is imported when one is due.
"""

from __future__ import annotations

import os
import time

from ensemble.core.frozen import replace
from ensemble.sessions import signals
from ensemble.work.callers import is_edit, name_call, name_caller
from ensemble.work.trees import PRUNED_NAME, find_tree, group_paths, is_nameable, locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.sessions.exchange import Exchange
    from ensemble.work.reach import Reach
    from ensemble.work.trees import Tree

PRUNE_SECONDS = 3600


def begin_call(exchange: Exchange, reach: Reach) -> None:
    """Keep what the call could destroy, and note that it is under way."""
    if exchange.is_answered:
        # `undo` goes by the record of a call that was put to the user.
        reach = replace(reach, is_harmless=False)
    trees = _list_trees(exchange, reach)
    if not trees:
        return
    from ensemble.work.lifetimes import begin_in
    from ensemble.work.nests import list_nests

    for tree, paths in trees.items():
        begin_in(exchange, tree, paths, reach)
    for nest in () if is_edit(exchange) else list_nests(exchange.project, [*trees]):
        if nest not in trees:
            begin_in(exchange, nest, [], reach)


def end_call(exchange: Exchange, reach: Reach) -> list[ChangeEvent]:
    """Record what the call changed, and give the events that were written."""
    if not exchange.project.config.track:
        return []
    trees, events = _list_trees(exchange, reach), []
    # A pattern may match other files than it did before the call, and a folder may be gone.
    for tree in _list_open_trees(exchange, name_call(exchange), besides=[*trees]):
        trees.setdefault(tree, [])
    for tree, paths in trees.items():
        from ensemble.work.lifetimes import end_in

        events += end_in(exchange, tree, paths, reach)
    if events:
        from ensemble.work.news import remark_on_own

        remark_on_own(exchange, events)
        _prune_if_due(exchange, only_if_full=True)
    return events


def close_calls(exchange: Exchange) -> None:
    """Record the calls of a turn that got no event after them, and what changed beside the calls.

    Such a call was interrupted or denied, unless its command is still running.
    """
    project = exchange.project
    if not project.config.track:
        _prune_if_due(exchange, only_if_full=False)
        return
    trees: dict[Tree, list[str]] = {
        tree: [] for tree in _list_open_trees(exchange, name_caller(exchange))
    }
    is_turning = exchange.event.kind in (signals.PROMPT, signals.STOP)
    if is_turning and os.path.isdir(locate_work(project, "trees")):
        from ensemble.work.drift import list_drifted
        from ensemble.work.nests import list_nests

        homes = _list_homes(exchange, ())
        homes += list_nests(project, homes)
        trees |= {tree: paths for tree in homes if (paths := list_drifted(project, tree))}
    for tree, paths in trees.items():
        from ensemble.work.lifetimes import close_in

        close_in(exchange, tree, paths)
    _prune_if_due(exchange, only_if_full=False)


def _list_trees(exchange: Exchange, reach: Reach) -> dict[Tree, list[str]]:
    project, event = exchange.project, exchange.event
    if not project.config.track or (reach.is_harmless and not event.paths):
        return {}
    named = [*(os.path.join(event.cwd, path) for path in event.paths), *reach.paths]
    trees = group_paths(project, named)
    if not is_edit(exchange):
        for tree in _list_homes(exchange, reach.folders):
            trees.setdefault(tree, [])
    return trees


def _list_homes(exchange: Exchange, folders: Sequence[str]) -> list[Tree]:
    """List the trees in which the session is, or a command of its runs."""
    project, event = exchange.project, exchange.event
    folders = [one for one in (event.cwd, *folders) if is_nameable(one)]
    found = [find_tree(project, os.path.realpath(folder)) for folder in folders]
    if not (found and found[0]):
        found.append(find_tree(project, os.path.realpath(event.project_folder or project.root)))
    return [*dict.fromkeys(tree for tree, _ in filter(None, found))]


def _list_open_trees(exchange: Exchange, start: str, besides: Sequence[Tree] = ()) -> list[Tree]:
    project, folder = exchange.project, locate_work(exchange.project, "calls")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    keys = tuple(tree.key for tree in besides)
    if not any(one.startswith(start) and not one.endswith(keys) for one in names):
        return []
    from ensemble.work.nests import list_nests
    from ensemble.work.picture import forget_call, load_calls

    trees = []
    for call in load_calls(project, start=start):
        around = [tree for tree, _ in filter(None, [find_tree(project, call.location)])]
        # The call may have deleted the repository that it was open in.
        around += list_nests(project, around)
        found = [one for one in around if call.key.endswith(one.key)]
        trees += found[:1]
        if not (found or call.key.endswith(keys)):
            forget_call(project, call.key)
    return trees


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
