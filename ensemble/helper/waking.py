"""Waking a runtime that cannot watch the journal, and seeing a turn end that it does not report.

On a shared ledger every session is watched, since the listening is what changes the journal here.
"""

from __future__ import annotations

import os
import time

from ensemble.core.formats.times import format_time
from ensemble.hooks.dispatch import respond
from ensemble.hooks.mail import find_waking_mail
from ensemble.hooks.wakes import count_wake
from ensemble.sessions import files
from ensemble.sessions.exchange import update_session
from ensemble.sessions.session import IDLE, WAITING, WORKING, Session
from ensemble.sessions.signals import FAILURE, HookEvent, Origin, Traits
from ensemble.sessions.stand_ins import share_live_names
from ensemble.store.project import Project
from ensemble.system.processes import is_running

# How soon it notices that its session has ended, or has become idle with mail waiting.
CHECK_SECONDS = 2.0
# Codex 0.177.3 reports a session's end 60 s after its window was quit.
LINGER_SECONDS = 75.0
_HOOK_SECONDS = 3.0


def watch_session(root: str, session_id: str, traits: Traits) -> bool:
    """Give False once the session has ended, and True once its ledger was shared or unshared."""
    project, nudge, nudged = Project(root, environ={}), traits.nudge, None
    folder, was_shared = project.folder, project.store.is_shared
    windows = _Windows(traits)
    with project.store.watch() as watcher:
        while (session := files.find_session(folder, session_id)) and session.is_live:
            # Opened anew each time, so that a change of settings counts.
            project = Project(root, environ={})
            if project.store.is_shared != was_shared:
                return True
            project.store.rely_on_watcher()
            share_live_names(project)
            session = _note_failure(project, session, traits)
            is_ready = not (windows.may_have_closed(session) or _is_in_hook(project, session))
            mail = nudge and is_ready and find_waking_mail(project, session)
            # One nudge serves a burst: the next is due only once the session has stirred.
            if nudge and mail and nudged != session.seen_at:
                # It may have stirred since it was read above, and this nudge serves that too.
                session = _count_nudge(project, session)
                nudged = session.seen_at
                nudge(session)
            watcher.sleep(CHECK_SECONDS)
    if os.path.isdir(folder):
        share_live_names(project)
    return False


class _Windows:
    """Sees that the person may have quit a session which lives on in a server.

    Nothing says which window shows which session. So once any of them has closed, the session is
    left alone for as long as its runtime takes to report an end.
    """

    def __init__(self, traits: Traits) -> None:
        self._list = traits.list_windows
        self._open: set[str] = set()
        self._listed_in = ""
        self._quiet_until = 0.0

    def may_have_closed(self, session: Session) -> bool:
        closed = {stamp for stamp in self._open if is_running(stamp) is False}
        self._open -= closed
        is_missing = False
        if self._list and session.since != self._listed_in:
            found = self._list(session)
            is_missing = found is not None and not (found or self._listed_in)
            self._open, self._listed_in = self._open | (found or set()), session.since
        now = time.monotonic()
        # The runtime's own time starts at the end of the turn.
        if closed or is_missing or (now < self._quiet_until and session.state == WORKING):
            self._quiet_until = now + LINGER_SECONDS
        return now < self._quiet_until


def _is_in_hook(project: Project, session: Session) -> bool:
    """A session is idle during the hooks of a start and a stop, which deliver the mail anyway."""
    is_fresh = session.since > format_time(project.store.clock() - _HOOK_SECONDS)
    return session.state == IDLE and session.since > session.turn_ended_at and is_fresh


def _count_nudge(project: Project, session: Session) -> Session:
    return update_session(project, session, lambda one: count_wake(one, project.stamp_now()))


def _note_failure(project: Project, session: Session, traits: Traits) -> Session:
    reason = (
        session.state in (WORKING, WAITING) and traits.find_failure and traits.find_failure(session)
    )
    if not reason:
        return session
    event = HookEvent(FAILURE, "", session.session_id, session.folder, {}, reason=reason)
    answered = respond(
        project, traits, event, environ={}, find_origin=lambda: Origin(None), emit=lambda _: None
    )
    return answered or session
