"""One hook call from stdin to its exit code, and the error boundary that keeps it harmless."""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import parse_json
from ensemble.core.limits import LOOK_EXTRA_SECONDS
from ensemble.core.names import ROOT_VARIABLE
from ensemble.core.settings import Settings
from ensemble.hooks.dispatch import respond
from ensemble.runtimes import load_runtime
from ensemble.runtimes.wire import NoChannel
from ensemble.sessions import failures, firings
from ensemble.sessions.files import find_session
from ensemble.sessions.signals import AFTER_TOOL, BEFORE_TOOL, CONTEXT, DENY, Answer
from ensemble.store.checkouts.discovery import LEDGER_NAME, search_root
from ensemble.store.project import Project
from ensemble.system.deadline import OutOfTime, set_time_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from ensemble.core.formats.jsontext import JsonObject
    from ensemble.sessions.exchange import Exchange
    from ensemble.sessions.session import Session
    from ensemble.sessions.signals import HookEvent, Origin, Traits
    from ensemble.store.project import Project

OFF_VARIABLE = "PI_ENSEMBLE_OFF"
# No lock is waited for after the first of these; at the second the call is abandoned.
WAIT_SECONDS_MAX = 1.0
RUN_SECONDS_MAX = 1.7
# Giving up before a tool lets it through, and giving up after one leaves its work uncopied. So
# there a busy machine gets longer.
CHECK_SECONDS_MAX = 3.5
PAYLOAD_BYTES_MAX = 64 * 1024 * 1024
_REREAD_CHARS_MAX = 1 << 14


def is_switched_off(environ: Mapping[str, str]) -> bool:
    return environ.get(OFF_VARIABLE, "").lower() not in ("", "0", "false", "no")


def locate_root(named: str | None, environ: Mapping[str, str], *folders: str) -> str | None:
    """Find the project with a ledger that was named, or else that holds one of `folders`."""
    named = named or environ.get(ROOT_VARIABLE)
    starts = [named] if named else filter(None, folders)
    return next(filter(None, map(search_root, starts)), None)


def serve_commit(named: str | None, environ: Mapping[str, str], tell: Callable[[str], None]) -> int:
    """Answer git's pre-commit hook with an exit code."""
    from ensemble.guard.commit import check_commit

    root = None if is_switched_off(environ) else locate_root(named, environ, ".")
    return check_commit(root, environ, tell) if root else 0


class HookCall:
    """`write` takes the text for stdout and that for stderr, and raises if they are not written.

    `event_name` is for a runtime whose events do not carry their own. `on_served` is told
    the session and the kind of the event.
    """

    def __init__(
        self,
        name: str,
        root: str | None,
        environ: Mapping[str, str],
        write: Callable[[str, str], None],
        event_name: str | None = None,
        on_served: Callable[[Project, Session, Traits, str], None] | None = None,
    ) -> None:
        self._on_served = on_served
        self._event_name = event_name
        self._name = name
        self._named_root = root
        self._environ = environ
        self._write = write
        self._event: HookEvent | None = None
        self._code = 0
        self._is_answered = False
        self._checked: Exchange | None = None

    def run(self) -> int:
        """Whatever goes wrong, the runtime goes on and `doctor` can tell why."""
        try:
            set_time_limit(RUN_SECONDS_MAX, self._report)
            try:
                self._serve(time.monotonic() + WAIT_SECONDS_MAX)
            finally:
                set_time_limit(0)
        except NoChannel:
            pass
        except (Exception, OutOfTime) as error:
            self._report(error)
        return self._code

    def _report(self, error: BaseException) -> None:
        try:
            if root := self._locate_root():
                self._own_up(os.path.join(root, LEDGER_NAME), error)
        except (OSError, ValueError, NoChannel):
            pass

    def _emit(self, answer: Answer) -> None:
        assert self._event is not None
        out, err, code = load_runtime(self._name).write_answer(self._event, answer)
        self._is_answered = True
        self._write_answer(answer, out, err, code)
        self._code = code

    def _note_checked(self, exchange: Exchange) -> None:
        self._checked = exchange

    def _own_up(self, ledger: str, error: BaseException) -> None:
        """A call that goes ahead unchecked or unrecorded must not pass for one that was not."""
        event, checked = self._event, self._checked
        if not (event and event.kind == BEFORE_TOOL and _may_do_harm(event)):
            failures.note_failure(ledger, self._name, error)
        elif checked:
            is_going_ahead = checked.verdict != DENY
            checked.own_up(error, failures.RECORD if is_going_ahead else failures.OTHER)
        else:
            session = find_session(ledger, event.session_id)
            step = failures.OTHER if self._is_answered else failures.CHECK
            agent = session.agent if session else ""
            warning = failures.note_failure(ledger, self._name, error, step, agent)
            if not self._is_answered:
                self._emit(Answer(CONTEXT, warning))
        if checked:
            checked.flush()

    def _locate_root(self) -> str | None:
        event = self._event
        folders = (event.project_folder, event.cwd) if event else (".",)
        return locate_root(self._named_root, self._environ, *folders)

    def _serve(self, deadline: float) -> None:
        data = self._read_input()
        if is_switched_off(self._environ):
            return
        runtime = load_runtime(self._name)
        payload = _parse_payload(data)
        if self._event_name:
            payload["hook_event_name"] = self._event_name
        event = self._event = runtime.read_event(payload, self._environ)
        if event and (event.kind == BEFORE_TOOL or event.may_write):
            set_time_limit(CHECK_SECONDS_MAX, self._report)
            deadline += LOOK_EXTRA_SECONDS * (event.kind == AFTER_TOOL)
        root = self._locate_root() if event else None
        if event is None or root is None:
            return
        self._respond(self._open_project(root, event, deadline), event)

    def _respond(self, project: Project, event: HookEvent) -> None:
        traits = load_runtime(self._name).TRAITS
        firings.mark_fired(project.folder, self._name, event.name, project.stamp_now())
        if not event.session_id:
            raise EnsembleError("bad_event", f"The {event.name} event names no session.")
        if event.kind == BEFORE_TOOL:
            try:
                _ = project.config
            except EnsembleError as error:
                failures.note_failure(project.folder, self._name, error)
                # A denial would be a trap: until the file is corrected, no path can be released.
                project.assume_settings(Settings(guard="warn", mirror=False))
        session = respond(
            project,
            traits,
            event,
            environ=self._environ,
            find_origin=lambda: self._find_origin(event),
            emit=self._emit,
            on_checked=self._note_checked,
        )
        if session and self._on_served:
            self._on_served(project, session, traits, event.kind)

    def _read_input(self) -> bytes:
        return _read_stdin()

    def _open_project(self, root: str, event: HookEvent, deadline: float) -> Project:
        # The session is named by the event, never by variables that an outer runtime left behind.
        return Project(root, cwd=event.cwd, environ={}, deadline=deadline, is_found=True)

    def _find_origin(self, event: HookEvent) -> Origin:
        return load_runtime(self._name).find_origin(event, self._environ)

    def _write_answer(self, answer: Answer, out: str, err: str, code: int) -> None:
        self._write(out, err)


def _may_do_harm(event: HookEvent) -> bool:
    """A call that only looks needed no guard."""
    # The line itself may be what took too long to read.
    if event.paths or not 0 < len(event.command) < _REREAD_CHARS_MAX:
        return event.may_write
    from ensemble.guard.shell import only_looks

    return not only_looks(event.command, is_powershell=event.is_powershell)


def _read_stdin() -> bytes:
    with open(0, "rb", closefd=False) as stdin:
        chunks, size = [], 0
        while size <= PAYLOAD_BYTES_MAX and (chunk := stdin.read1(1 << 16)):
            chunks.append(chunk)
            size += len(chunk)
    return b"".join(chunks)


def _parse_payload(data: bytes) -> JsonObject:
    try:
        payload = parse_json(data.decode("utf-8-sig", "replace"))
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise EnsembleError("bad_event", f"Its input ({len(data):,} bytes) was no JSON object.")
    return payload
