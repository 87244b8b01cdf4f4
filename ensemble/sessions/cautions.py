"""Whether a session has been told in full how to take mail from the person."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.sessions.exchange import update_session
from ensemble.sessions.files import list_sessions
from ensemble.sessions.session import Memo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.reports import Message
    from ensemble.sessions.session import Session
    from ensemble.store.project import Project


class CautionMemo(Memo):
    # Every start sets it afresh, since a compaction takes the words out of the model's context.
    is_cautioned: bool = False


def find_reader(project: Project, agent: str) -> Session | None:
    live = (one for one in list_sessions(project.folder) if one.holds_name)
    return next((one for one in live if one.agent == agent), None)


def is_cautioned(session: Session | None) -> bool:
    """Without a session nothing tells of a compaction, so the caution is always said whole."""
    return session is not None and session.recall(CautionMemo).is_cautioned


def note_cautioned(project: Project, session: Session | None, shown: Sequence[Message]) -> None:
    """Call it once mail has been shown outside a hook. If that fails, it is said again."""
    if session and not is_cautioned(session) and any("person" in one for one in shown):
        try:
            update_session(project, session, lambda one: one.remember(CautionMemo(True)))
        except (OSError, EnsembleError):
            return
