"""Waking a runtime that cannot watch the journal: one process sleeps beside each session.

It also sees the end of a turn that the runtime does not report. On a shared ledger every session
has one, since its listening is what changes the journal here.
"""

from __future__ import annotations

import gc
import os

from ensemble.core.errors import EnsembleError
from ensemble.hooks.dispatch import respond
from ensemble.hooks.mail import find_waking_mail
from ensemble.hooks.wakes import count_wake
from ensemble.sessions import files
from ensemble.sessions.exchange import update_session
from ensemble.sessions.hook_log import log_failure
from ensemble.sessions.session import WAITING, WORKING
from ensemble.sessions.signals import FAILURE, HookEvent, Origin
from ensemble.sessions.stand_ins import share_live_names
from ensemble.store.lock import Lock
from ensemble.store.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.session import Session
    from ensemble.sessions.signals import Traits

# How soon it notices that its session has ended, or has become idle with mail waiting.
CHECK_SECONDS = 2.0
_DESCRIPTORS_MAX = 1024


def start_waker(project: Project, session: Session, traits: Traits) -> None:
    """Leave a waker behind, unless the session has one or needs none."""
    is_wanted = project.config.wake or project.store.is_shared or session.transcript
    if session.is_headless or session.member or not is_wanted or os.name != "posix":
        return
    path = files.locate_waker_lock(project.folder, session.session_id)
    try:
        with Lock(path, 0):
            pass
    except EnsembleError:
        return
    if os.fork():
        return
    try:
        _detach()
        gc.enable()
        with Lock(path, 0):
            _watch(project.root, session.session_id, traits)
    except Exception as error:
        is_second = isinstance(error, EnsembleError) and error.value == path
        if not is_second and os.path.isdir(project.folder):
            log_failure(project.root, session.runtime, error)
    finally:
        os._exit(0)


def _detach() -> None:
    """The runtime waits for the hook's pipes to close, and may end its process group."""
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)
    os.closerange(3, _DESCRIPTORS_MAX)


def _watch(root: str, session_id: str, traits: Traits) -> None:
    project, nudge, nudged = Project(root, environ={}), traits.nudge, None
    folder, was_shared = project.folder, project.store.is_shared
    with project.store.watch() as watcher:
        while (session := files.find_session(folder, session_id)) and session.is_live:
            # Opened anew each time, so that a change of settings counts.
            project = Project(root, environ={})
            if project.store.is_shared != was_shared:
                # The next stop starts one of the right kind.
                return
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
