"""Whether the mail that was just sent has anybody to read it."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN, Name
from ensemble.sessions.endings import is_outlived
from ensemble.sessions.files import list_sessions
from ensemble.sessions.limits import find_limit, is_limited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import HoldEvent, SendEvent
    from ensemble.sessions.session import Session
    from ensemble.store.project import Project


def explain_silence(project: Project, event: SendEvent | HoldEvent) -> str:
    """Say why the recipient will not read this mail for now, or nothing. It is already sent."""
    name, now = Name(event["to"]), project.store.clock()
    sessions = [
        one
        for one in list_sessions(project.folder, now)
        if not one.member and (name == one.agent or name in one.covers)
    ]
    if name == event["from"] or not sessions:
        return ""
    # From a sandbox no process can be seen, and a session that is merely idle looks gone.
    if present := [one for one in sessions if one.is_live or one.is_unseen]:
        limit = find_limit(present[-1]) if is_limited(present[-1], now) else None
        if limit is None or event.get("person") or event["from"] == HUMAN:
            return ""
        text = f"{name} {limit.describe(now)}, so this waits in its inbox."
    elif _has_another_reader(project, name, sessions[-1]):
        return ""
    else:
        fate = "was killed" if sessions[-1].is_killed else "has ended"
        text = f"The session of {name} {fate}, so this waits in its inbox until it starts again."
    if event["type"] == "handoff":
        text += f" To give it to another agent: ensemble reassign {event['messageId']} AGENT"
    return text


def _has_another_reader(project: Project, name: Name, ended: Session) -> bool:
    """The name may have gone on without hooks, or on another machine."""
    from ensemble.sessions.stand_ins import share_live_names

    try:
        seen_at = project.store.read(lambda snapshot: snapshot.find_last_seen(name))
        return is_outlived(ended, seen_at) or name in share_live_names(project)
    except EnsembleError:
        return True
