"""Whether the mail that was just sent has anybody to read it."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.names import Name
from ensemble.sessions.endings import is_outlived
from ensemble.sessions.files import list_sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import HoldEvent, SendEvent
    from ensemble.sessions.session import Session
    from ensemble.store.project import Project


def explain_silence(project: Project, event: SendEvent | HoldEvent) -> str:
    """Say why the recipient will not read this mail for now, or nothing. It is already sent."""
    name = Name(event["to"])
    sessions = [
        one
        for one in list_sessions(project.folder, project.store.clock())
        if not one.member and (name == one.agent or name in one.covers)
    ]
    # From a sandbox no process can be seen, and a session that is merely idle looks gone.
    if name == event["from"] or any(one.is_live or one.is_unseen for one in sessions):
        return ""
    try:
        if not sessions or _has_another_reader(project, name, sessions[-1]):
            return ""
    except EnsembleError:
        return ""
    fate = "was killed" if sessions[-1].is_killed else "has ended"
    text = f"The session of {name} {fate}, so this waits in its inbox until it is started again."
    if event["type"] == "handoff":
        text += f" To give it to another agent: ensemble reassign {event['messageId']} AGENT"
    return text


def _has_another_reader(project: Project, name: Name, ended: Session) -> bool:
    """The name may have gone on without hooks, or on another machine."""
    from ensemble.sessions.stand_ins import share_live_names

    seen_at = project.store.read(lambda snapshot: snapshot.find_last_seen(name))
    return is_outlived(ended, seen_at) or name in share_live_names(project)
