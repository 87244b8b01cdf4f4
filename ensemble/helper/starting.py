"""What a plain hook does to leave a helper behind. This is on the hot path."""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.sessions.files import locate_helper_lock
from ensemble.sessions.signals import AFTER_TOOL, PROMPT, START, STOP
from ensemble.store.lock import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.session import Session
    from ensemble.sessions.signals import Traits
    from ensemble.store.project import Project

# In mid-turn a lost helper is replaced, but one that cannot start must not cost every call a try.
RESTART_SECONDS = 30


def needs_watching(project: Project, session: Session, traits: Traits) -> bool:
    """Tell whether something has to look out for the session between its hooks."""
    if session.is_headless or session.member:
        return False
    is_nudged = traits.nudge is not None and project.config.wake
    return is_nudged or bool(session.transcript) or project.store.is_shared


def start_helper(
    project: Project, session: Session, traits: Traits, kind: str, socket: str | None
) -> None:
    """Start a helper after an event of this kind, unless the session has one or needs none.

    `socket` is where the hook's client looks for it, if the hook was run by one.
    """
    if kind not in (START, PROMPT, STOP) and not (kind == AFTER_TOOL and socket):
        return
    if not ((socket and project.config.helper) or needs_watching(project, session, traits)):
        return
    path = locate_helper_lock(project.folder, session.session_id)
    try:
        with Lock(path, 0):
            is_recent = 0 <= time.time() - os.stat(path).st_mtime < RESTART_SECONDS
            if kind == AFTER_TOOL and is_recent:
                return
            os.utime(path)
    except (OSError, EnsembleError):
        return
    from ensemble.system.children import start_detached

    words = spell_helper(project.root, session, socket)
    start_detached(words, cwd=project.root, environ=os.environ)


def spell_helper(root: str, session: Session, socket: str | None) -> list[str]:
    from ensemble.system.program import find_program

    flags = [f"--root={root}", f"--stay={session.session_id}"]
    flags += [f"--socket={socket}"] if socket else []
    return [*find_program(), "hook", session.runtime, *flags]
