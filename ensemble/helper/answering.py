"""Serving one hook call in the helper, where that gives the answer that a process would."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json
from ensemble.helper.wire import Client, HookRequest
from ensemble.runtimes.serve import HookCall
from ensemble.runtimes.wire import read_text
from ensemble.sessions.session import Session
from ensemble.sessions.signals import END, START, Answer, HookEvent, Origin
from ensemble.store.project import Project
from ensemble.system.program import find_program

# What git, libpq and this program take from the process itself. The helper never adopts a
# client's values, or a sandboxed program could have it run anything.
_PROCESS_VARIABLES = ("PATH", "HOME", "USER", "XDG_CONFIG_HOME")
_PROCESS_PREFIXES = ("GIT_", "PG")


class Declined(BaseException):
    """The plain hook serves this call. Not an `Exception`, which would count as a failure."""


def read_process_variables(environ: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in environ.items()
        if name in _PROCESS_VARIABLES or name.startswith(_PROCESS_PREFIXES)
    }


def is_own_hook(words: list[str], runtime: str) -> bool:
    """Tell whether the client would otherwise run this very installation."""
    program, *rest = find_program()
    found = shutil.which(words[0]) or ""
    is_same = found == program or (
        not rest and os.path.realpath(found) == os.path.realpath(program)
    )
    return is_same and words[1:] == [*rest, "hook", runtime]


class HelpedCall(HookCall):
    """Raises `Declined` before it has changed anything."""

    def __init__(self, client: Client, request: HookRequest, root: str, session: Session) -> None:
        super().__init__(session.runtime, None, request.environ, lambda out, err: None)
        self._client = client
        self._request = request
        self._own_root = root
        self._session_id = session.session_id
        # The time limit can strike anywhere, and leave a lock held or a git running.
        self.was_cut_short = False

    def _read_input(self) -> bytes:
        return self._request.event

    def _open_project(self, root: str, event: HookEvent, deadline: float) -> Project:
        is_own = (root, event.session_id) == (self._own_root, self._session_id)
        # A session's start looks at the processes above the hook, and its end ends the helper.
        if not is_own or event.kind in (START, END):
            raise Declined
        project = super()._open_project(root, event, deadline)
        try:
            if project.config.helper:
                return project
        except EnsembleError:
            pass
        raise Declined

    def _locate_root(self) -> str | None:
        # A relative folder would be taken from the helper's own.
        if self._event and not os.path.isabs(read_text(self._event.payload, "cwd")):
            raise Declined
        return super()._locate_root()

    def _find_origin(self, event: HookEvent) -> Origin:
        raise Declined

    def _write_answer(self, answer: Answer, out: str, err: str, code: int) -> None:
        self._client.answer(out, err, code, format_json(answer.shown) if answer.shown else "")

    def _report(self, error: BaseException) -> None:
        self.was_cut_short = not isinstance(error, Exception)
        # A client that has left was either interrupted, or has had the plain hook serve it.
        if self._event is None or self._client.has_left:
            raise Declined
        super()._report(error)
