"""The helper's life: from taking its session's lock until that session has ended."""

from __future__ import annotations

import gc
import os
import select
import threading
import time
from contextlib import closing, suppress
from importlib import import_module

import ensemble
from ensemble.core.errors import EnsembleError
from ensemble.helper.answering import Declined, HelpedCall, is_own_hook, read_process_variables
from ensemble.helper.starting import needs_watching, spell_helper
from ensemble.helper.waking import CHECK_SECONDS, watch_session
from ensemble.helper.wire import Door, HookRequest
from ensemble.hooks.absence import report_killed_workers
from ensemble.runtimes import load_runtime
from ensemble.sessions import files
from ensemble.sessions.failures import note_failure
from ensemble.sessions.session import Session
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.store.project import Project

# One that only answers hooks leaves after this long without any, unless its session has a
# handoff. The next prompt starts another.
IDLE_SECONDS_MAX = 30 * 60
# A hook holds the lock for a moment, to see whether it is free.
_LOCK_WAIT_SECONDS = 1.0
# Loaded before the first call, which would otherwise wait for them.
_EVERYDAY_MODULES = (
    "hooks.turns",
    "guard.check",
    "guard.noting",
    "guard.shell.reader",
    "work.lifetimes",
    "work.journalling",
)


def stay_with_session(root: str, runtime: str, session_id: str, socket: str | None) -> None:
    """Return once the session has ended, or at once if it has a helper."""
    folder = ""
    try:
        project = Project(root, environ={})
        folder = project.folder
        lock_path = files.locate_helper_lock(folder, session_id)
        with Lock(lock_path, _LOCK_WAIT_SECONDS):
            session = files.find_session(folder, session_id)
            if not (session and _Helper(project, session, socket).run()):
                _report_kill(root, folder, session_id)
                return
        # Windows would start a second process and end this one, which comes to the same.
        words = spell_helper(root, session, socket)
        os.execv(words[0], words)
    except Exception as error:
        is_second = isinstance(error, EnsembleError) and str(error.value).endswith(
            files.LOCK_SUFFIX
        )
        if not is_second and os.path.isdir(folder):
            note_failure(folder, runtime, error)


def _report_kill(root: str, folder: str, session_id: str) -> None:
    """The helper outlives a session that is killed, and so can say what that could not."""
    session = files.find_session(folder, session_id)
    if session and session.is_killed:
        report_killed_workers(Project(root, environ={}))


class _Helper:
    """Calls are served by the main thread, since only it can be given a time limit."""

    def __init__(self, project: Project, session: Session, socket: str | None) -> None:
        self._root, self._folder = project.root, project.folder
        self._session = session
        self._traits = load_runtime(session.runtime).TRAITS
        self._door = Door(socket) if socket else None
        self._is_watching = needs_watching(project, session, self._traits)
        self._is_shared = project.store.is_shared
        self._code_stamp = _stamp_code()
        self._variables = read_process_variables(os.environ)
        self._own_words: list[str] = []
        self._must_renew = False
        if socket:
            project.store.keep_connections()

    def run(self) -> bool:
        """Tell whether a fresh helper has to take over."""
        if self._door is None:
            return self._is_watching and self._watch()
        # The watcher closes its end of this pipe as it ends.
        ended, running = os.pipe()
        if self._is_watching:
            threading.Thread(target=self._watch_beside, args=(running,), daemon=True).start()
        for name in _EVERYDAY_MODULES:
            import_module(f"ensemble.{name}")
        gc.freeze()
        with closing(self._door):
            self._serve(self._door, ended)
        return self._must_renew

    def _watch(self) -> bool:
        return watch_session(self._root, self._session.session_id, self._traits)

    def _watch_beside(self, running: int) -> None:
        try:
            self._must_renew |= self._watch()
        except Exception as error:
            if os.path.isdir(self._folder):
                note_failure(self._folder, self._session.runtime, error)
        finally:
            os.close(running)

    def _serve(self, door: Door, ended: int) -> None:
        door.keep_open()
        door.sweep()
        called_at = checked_at = time.monotonic()
        while not self._must_renew:
            listening = [door.socket.fileno()] if door.socket else []
            ready = select.select([ended, *listening], [], [], CHECK_SECONDS)[0]
            if ended in ready:
                return
            if ready:
                with suppress(OSError, Declined):
                    self._answer(door)
                called_at = time.monotonic()
            if not ready or called_at - checked_at > CHECK_SECONDS:
                checked_at = time.monotonic()
                if not self._is_watching and not self._is_wanted(checked_at - called_at):
                    return
            door.keep_open()

    def _is_wanted(self, idle_seconds: float) -> bool:
        session = files.find_session(self._folder, self._session.session_id)
        if not (session and session.is_live):
            return False
        project = Project(self._root, environ={})
        try:
            if idle_seconds > IDLE_SECONDS_MAX and not project.store.read(
                lambda state: state.list_open(recipient=session.agent, kind="handoff", limit=1)
            ):
                return False
            self._must_renew |= project.store.is_shared != self._is_shared
            self._must_renew |= needs_watching(project, session, self._traits)
            return project.config.helper
        except EnsembleError:
            return False

    def _answer(self, door: Door) -> None:
        with closing(door.accept()) as client:
            # After an upgrade, the modules that it has yet to load would not fit the others.
            if _stamp_code() != self._code_stamp:
                self._must_renew = True
                return
            request = client.take_request()
            if not self._is_alike(request):
                return
            call = HelpedCall(client, request, self._root, self._session)
            try:
                call.run()
            finally:
                self._must_renew |= call.was_cut_short
            client.finish()

    def _is_alike(self, request: HookRequest) -> bool:
        """Tell whether the plain hook would be this program, in surroundings like these."""
        if read_process_variables(request.environ) != self._variables:
            return False
        if request.words != self._own_words and is_own_hook(request.words, self._session.runtime):
            self._own_words = request.words
        return request.words == self._own_words


def _stamp_code() -> str:
    return disk.stamp_file(ensemble.__file__)
