"""The cap on wakes, which ends a conversation of agents that leads nowhere."""

from __future__ import annotations

from ensemble.core.frozen import replace
from ensemble.core.names import HUMAN, Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.reports import Message
    from ensemble.sessions.session import Session
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot

_MESSAGES_CONSIDERED_MAX = 200


def count_wake(session: Session, now: str) -> Session:
    """A session at the cap is woken only where it has earned a new count."""
    if session.is_capped or not session.wakes:
        return replace(session, wakes=1, wakes_since=now)
    return replace(session, wakes=session.wakes + 1)


def reset_wakes(session: Session) -> Session:
    return replace(session, wakes=0, wakes_since="")


def is_from_person(message: Message) -> bool:
    return bool(message.get("person")) or message["from"] == HUMAN


def may_wake(project: Project, session: Session, readers: Sequence[str]) -> bool:
    return not session.is_capped or project.store.read(
        lambda snapshot: has_earned_wakes(snapshot, session, readers)
    )


def has_earned_wakes(snapshot: Snapshot, session: Session, readers: Sequence[str]) -> bool:
    """It has mail from the person, or a handoff was finished since its count began."""
    unread = (
        message
        for reader in readers
        for message in snapshot.list_mail(reader, only_unread=True, limit=_MESSAGES_CONSIDERED_MAX)
    )
    return any(map(is_from_person, unread)) or _has_finished(snapshot, readers, session.wakes_since)


def _has_finished(snapshot: Snapshot, readers: Sequence[str], since: str) -> bool:
    """Answered questions do not count: agents can put those to each other for ever."""
    names = {Name(name) for name in readers}
    recent = snapshot.list_messages(_MESSAGES_CONSIDERED_MAX)
    answered = [one["replyTo"] or one.get("about") for one in recent if one["ts"] >= since]
    return any(
        one["type"] == "handoff"
        and one["status"] == "done"
        and not one.get("failed")
        and str(one["doneAt"]) >= since
        and not names.isdisjoint((Name(str(one["from"])), Name(str(one["to"]))))
        for one in (*recent, *map(snapshot.find_message, filter(None, answered)))
        if one
    )
