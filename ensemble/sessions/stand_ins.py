"""Whose mail a session takes besides its own.

`codex-2` stands in for `codex`, and a renamed session for its former name, while no live session
has that name. Of several that could, the oldest does.
"""

from __future__ import annotations

from ensemble.core.names import Name
from ensemble.sessions import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.sessions.session import Session
    from ensemble.store.project import Project


def list_covered_in_hook(project: Project, session: Session, *, is_local: bool) -> list[Name]:
    live = [one for one in files.list_sessions(project.folder) if one.is_live]
    return _list_covered(session, live, set() if is_local else share_live_names(project))


def list_covered_in_command(project: Project, agent: str) -> list[Name]:
    """Name the other inboxes that a command of `agent` reads.

    A command may run in a sandbox, from which a session that is merely idle looks dead. So here
    only one that is known to have ended gives up its mail.
    """
    everyone = files.list_sessions(project.folder)
    own = [one for one in everyone if one.holds_name and one.agent == agent]
    if not (own and own[-1].covers):
        return []
    present = [one for one in everyone if one.is_live or one.is_unseen]
    return _list_covered(own[-1], present, share_live_names(project))


def list_held_names(everyone: Iterable[Session]) -> set[str]:
    """Give the names that a new session must leave alone."""
    return {one.agent for one in everyone if one.holds_name}


def share_live_names(project: Project) -> set[str]:
    """Keep the names of this machine's sessions, and give those of the others'."""
    if not project.store.is_shared:
        return set()
    everyone = files.list_sessions(project.folder)
    return project.store.share_names(one.agent for one in everyone if one.holds_name)


def _list_covered(session: Session, present: list[Session], elsewhere: set[str]) -> list[Name]:
    held = {one.agent for one in present if not one.member} | elsewhere

    def is_oldest(name: str) -> bool:
        able = [one for one in present if name in one.covers]
        oldest = min(able, key=lambda one: one.started_at, default=session)
        return oldest.session_id == session.session_id

    return [name for name in session.covers if name not in held and is_oldest(name)]
