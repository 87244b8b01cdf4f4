"""Telling agents of changes to their work, and of moves of the branch under them."""

from __future__ import annotations

import os

from ensemble.core.formats.times import format_time
from ensemble.sessions.notices import Notice
from ensemble.store.changes.queries import list_news, match_changes
from ensemble.work.trees import find_tree, name_replica

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.sessions.exchange import Exchange
    from ensemble.store.snapshot import Snapshot

_LINES_MAX = 6


def list_work_notices(exchange: Exchange) -> list[Notice]:
    """Say what has become of the agent's work since the session began, and what it still lacks."""
    if not exchange.project.config.track:
        return []
    told, project = exchange.told, exchange.project

    def gather(snapshot: Snapshot) -> list[ChangeEvent]:
        ids = list_news(snapshot, exchange.agent, exchange.session.started_at)
        return [match_changes(snapshot, one)[0] for one in ids if f"change:{one}" not in told]

    news = project.store.read(gather)
    if not news:
        return []
    from ensemble.work.rules import wording

    keys = tuple(f"change:{change['changeId']}" for change in news)
    oldest = format_time(project.store.clock() - project.config.track_keep)
    standing = [one for one in news if one["ts"] > oldest]
    # What it has lost is named first, and so is never what there is no room for.
    standing.sort(key=lambda change: not wording.is_loss(change, exchange.agent))
    lines = [line for change in standing for line in wording.word_hits(change, exchange.agent)]
    moves = [change for change in news if _is_moved_under(exchange, change)]
    if len(lines) > _LINES_MAX:
        lines[_LINES_MAX:] = [f"…and {len(lines) - _LINES_MAX} more: see `ensemble changes`."]
    lines += [wording.word_move(change) for change in moves[-1:]]
    if not lines:
        exchange.mark_told(keys)
    is_urgent = bool(standing) and wording.is_loss(standing[0], exchange.agent)
    return [Notice("\n".join(lines), keys, is_urgent)]


def _is_moved_under(exchange: Exchange, change: ChangeEvent) -> bool:
    if not change.get("move") or change["ts"] < exchange.session.started_at:
        return False
    if [name.lower() for name in change["agents"]] == [exchange.agent.lower()]:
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
        exchange.tell(*(line for change in own for line in word_hits(change, exchange.agent)))
    if own and len(exchange.project.workspace.list_folders("")) > 1:
        from ensemble.work.worktrees import remark_on_branches

        remark_on_branches(exchange, own[-1])
