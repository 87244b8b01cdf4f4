"""What every hook does about dropped commits. `drops` is loaded only once there may be one."""

from __future__ import annotations

from ensemble.work.drop_memo import has_drops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.sessions.exchange import Exchange
    from ensemble.sessions.notices import Notice
    from ensemble.store.project import Project


def watch_commits(project: Project, top: str, changes: Sequence[ChangeEvent]) -> None:
    for change in changes:
        if top and (change.get("move") or change.get("commits")):
            from ensemble.work.drops import note_drops

            note_drops(project, top, change)


def list_drop_notices(exchange: Exchange) -> list[Notice]:
    if not has_drops(exchange.project):
        return []
    from ensemble.work.drops import word_drops

    return word_drops(exchange)
