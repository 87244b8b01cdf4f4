"""Telling agents of changes to their work, and of moves of the branch under them."""

from __future__ import annotations

import os

from ensemble.core.changes.steps import REMOVED
from ensemble.core.names import Name
from ensemble.core.text import make_encodable
from ensemble.sessions.notices import Notice
from ensemble.store.changes.queries import list_news, list_still_gone, match_changes
from ensemble.store.changes.undoings import list_undone
from ensemble.work.trees import find_tree, name_replica

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent, Hit
    from ensemble.sessions.exchange import Exchange
    from ensemble.store.snapshot import Snapshot

_LINES_MAX = 6


def list_work_notices(exchange: Exchange) -> list[Notice]:
    """Say what has become of the agent's work since the session began, and what it still lacks."""
    if not exchange.project.config.track:
        return []
    told, project, agent = exchange.told, exchange.project, exchange.agent

    def gather(snapshot: Snapshot) -> list[tuple[ChangeEvent, list[Hit]]]:
        ids = list_news(snapshot, agent, exchange.session.started_at)
        found = (match_changes(snapshot, one)[0] for one in ids if f"change:{one}" not in told)
        return [(change, _list_standing(snapshot, change)) for change in found]

    news = project.store.read(gather)
    if not news:
        return []
    from ensemble.work.rules import wording

    def is_loss(hits: Sequence[Hit]) -> bool:
        return any(hit["kind"] == REMOVED and agent == hit["agent"] for hit in hits)

    keys = tuple(f"change:{change['changeId']}" for change, _ in news)
    # What it has lost is named first, and so is never what there is no room for.
    standing = sorted(news, key=lambda one: not is_loss(one[1]))
    lines = [line for change, hits in standing for line in wording.word_hits(change, hits, agent)]
    moves = [change for change, _ in news if _is_moved_under(exchange, change)]
    if len(lines) > _LINES_MAX:
        lines[_LINES_MAX:] = [f"…and {len(lines) - _LINES_MAX} more: see `ensemble changes`."]
    lines += [wording.word_move(change) for change in moves[-1:]]
    if not lines:
        exchange.mark_told(keys)
    # An edit that built on its lines is no reason to keep a turn going.
    is_urgent = any(is_loss(hits) and not change.get("edit") for change, hits in news)
    return [Notice("\n".join(lines), keys, is_urgent)]


def _list_standing(snapshot: Snapshot, change: ChangeEvent) -> list[Hit]:
    """Leave out the files in which the lines are back, or whose change is undone."""
    gone, undone = (ask(snapshot, change["changeId"]) for ask in (list_still_gone, list_undone))
    hits: list[Hit] = []
    for hit in change.get("hits") or ():
        paths = [
            path
            for path in hit["paths"]
            if make_encodable(path) not in undone
            and (hit["kind"] != REMOVED or (Name(hit["agent"]).key, make_encodable(path)) in gone)
        ]
        hits += [{**hit, "paths": paths}] if paths else []
    return hits


def _is_moved_under(exchange: Exchange, change: ChangeEvent) -> bool:
    if not change.get("move") or change["ts"] < exchange.session.started_at:
        return False
    if change["agents"] == [exchange.agent]:
        return False
    project, event = exchange.project, exchange.event
    folders = filter(None, (event.cwd, event.project_folder))
    found = next(filter(None, (find_tree(project, os.path.realpath(one)) for one in folders)), None)
    here = (found[0].checkout, name_replica(project)) if found else None
    return here == (change["checkout"], change.get("replica"))


def remark_on_own(exchange: Exchange, changes: Sequence[ChangeEvent]) -> None:
    """Say what only the caller can be told, about the changes that its call has just made."""
    own = [change for change in changes if change["agents"] == [exchange.agent]]
    if exchange.is_member and any(change.get("hits") for change in own):
        from ensemble.work.rules.wording import word_hits

        # The lead hears of it too, at its own next hook.
        exchange.tell(
            *(
                line
                for change in own
                for line in word_hits(change, change.get("hits") or (), exchange.agent)
            )
        )
    if own and len(exchange.project.workspace.list_folders("")) > 1:
        from ensemble.work.worktrees import remark_on_branches

        remark_on_branches(exchange, own[-1])
