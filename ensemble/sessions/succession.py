"""Passing a name on where a runtime never says that a conversation was left."""

from __future__ import annotations

from ensemble.sessions.session import IDLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.sessions.session import Session
    from ensemble.store.project import Project


def find_predecessor(
    project: Project, session: Session, others: Sequence[Session]
) -> Session | None:
    """Find an idle conversation of the same process that loses nothing by giving up its name.

    Otherwise each new chat would get a new number, and mail would go to the first one for ever.
    """
    idle = [
        one
        for one in others
        if (one.runtime, one.process, one.state) == (session.runtime, session.process, IDLE)
        and not (one.member or one.is_headless)
    ]
    idle.sort(key=lambda one: (len(one.agent), one.agent))
    return next((one for one in idle if not _has_work(project, one.agent)), None)


def _has_work(project: Project, agent: str) -> bool:
    """It holds a path, waits for an answer, or has accepted a request."""
    return project.store.read(
        lambda snapshot: bool(
            snapshot.list_claims(project.stamp_now(), agent=agent)
            or snapshot.list_open(sender=agent, limit=1)
            or snapshot.list_open(recipient=agent, status="acked", limit=1)
        )
    )
