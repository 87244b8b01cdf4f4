"""Waking a runtime that cannot watch the journal, and seeing a turn end that it does not report.

On a shared ledger every session is watched, since the listening is what changes the journal here.
"""

from __future__ import annotations

import os

from ensemble.hooks.dispatch import respond
from ensemble.hooks.mail import find_waking_mail
from ensemble.hooks.wakes import count_wake
from ensemble.sessions import files
from ensemble.sessions.exchange import update_session
from ensemble.sessions.session import WAITING, WORKING, Session
from ensemble.sessions.signals import FAILURE, HookEvent, Origin, Traits
from ensemble.sessions.stand_ins import share_live_names
from ensemble.store.project import Project

# How soon it notices that its session has ended, or has become idle with mail waiting.
CHECK_SECONDS = 2.0


def watch_session(root: str, session_id: str, traits: Traits) -> bool:
    """Give False once the session has ended, and True once its ledger was shared or unshared."""
    project, nudge, nudged = Project(root, environ={}), traits.nudge, None
    folder, was_shared = project.folder, project.store.is_shared
    with project.store.watch() as watcher:
        while (session := files.find_session(folder, session_id)) and session.is_live:
            # Opened anew each time, so that a change of settings counts.
            project = Project(root, environ={})
            if project.store.is_shared != was_shared:
                return True
            project.store.rely_on_watcher()
            share_live_names(project)
            session = _note_failure(project, session, traits)
            mail = nudge and find_waking_mail(project, session)
            # One nudge serves a burst: the next is due only once the session has stirred.
            if nudge and mail and nudged != session.seen_at:
                nudged = session.seen_at
                nudge(_count_nudge(project, session))
            watcher.sleep(CHECK_SECONDS)
    if os.path.isdir(folder):
        share_live_names(project)
    return False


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
