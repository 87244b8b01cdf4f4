"""Telling agents of changes to their work, and of moves of the branch under them."""

from __future__ import annotations

import os

from ensemble.core.times import format_time
from ensemble.store import disk
from ensemble.store.changes import find_undoing, list_news
from ensemble.work.trees import find_tree, locate_work, name_replica

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.change_types import ChangeEvent
    from ensemble.sessions.exchange import Exchange
    from ensemble.store.snapshot import Snapshot

_LINES_MAX = 6


def _locate_mark(exchange: Exchange) -> str:
    return locate_work(exchange.project, "told", exchange.agent.lower())


def tell_news(exchange: Exchange, *, only_losses: bool = False) -> str:
    """Add what the agent has not heard to the remarks. Give a mark for `confirm_news`, if any.

    With `only_losses`, nothing is said unless some of its lines were removed.
    """
    if exchange.is_member or not exchange.project.config.track:
        return ""
    place, _, generation = disk.read_bytes(_locate_mark(exchange)).partition(b" ")
    after_seq = int(place) if place.isdigit() and generation == _name_journal(exchange) else 0

    def gather(snapshot: Snapshot) -> list[tuple[int, ChangeEvent, bool]]:
        return [
            (seq, change, find_undoing(snapshot, change["changeId"]) is not None)
            for seq, change in list_news(snapshot, exchange.agent, after_seq)
        ]

    news = exchange.project.store.read(gather)
    if not news:
        return ""
    from ensemble.work.rules import wording

    oldest = format_time(exchange.project.store.clock() - exchange.project.config.track_keep)
    standing = [one for _, one, is_undone in news if not is_undone and one["ts"] > oldest]
    if only_losses and not any(wording.is_loss(change, exchange.agent) for change in standing):
        return ""
    # What it has lost is named first, and so is never what there is no room for.
    standing.sort(key=lambda change: not wording.is_loss(change, exchange.agent))
    lines = [line for change in standing for line in wording.word_hits(change, exchange.agent)]
    moves = [change for _, change, _ in news if _is_moved_under(exchange, change)]
    if len(lines) > _LINES_MAX:
        lines[_LINES_MAX:] = [f"…and {len(lines) - _LINES_MAX} more: see `ensemble changes`."]
    lines += [wording.word_move(change) for change in moves[-1:]]
    mark = str(news[-1][0])
    if not lines:
        confirm_news(exchange, mark)
        return ""
    exchange.remarks.append("\n".join(lines))
    return mark


def confirm_news(exchange: Exchange, mark: str) -> None:
    """Note that the news up to `mark` has been written out."""
    try:
        disk.make_folder(locate_work(exchange.project, "told"))
        disk.replace_file(
            _locate_mark(exchange), b"%s %s" % (mark.encode(), _name_journal(exchange))
        )
    except OSError:
        # It will hear the same again, which is better than not at all.
        pass


def _name_journal(exchange: Exchange) -> bytes:
    """Positions in the journal hold only until it is shared, or stops being shared."""
    return b"shared" if exchange.project.store.is_shared else b"local"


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
        exchange.remarks += [line for change in own for line in word_hits(change, exchange.agent)]
    if own and len(exchange.project.workspace.list_folders("")) > 1:
        from ensemble.work.worktrees import remark_on_branches

        remark_on_branches(exchange, own[-1])
