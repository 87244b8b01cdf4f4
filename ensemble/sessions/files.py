"""Which runtime sessions use this ledger, and under which names. Each has one small file."""

from __future__ import annotations

import os
import time

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.formats.times import format_time
from ensemble.core.frozen import replace
from ensemble.core.names import Name, is_name
from ensemble.sessions import locate_sessions
from ensemble.sessions.session import GONE, IDLE, STATES, WAITING, WORKING, Session, fit_shape
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.system import processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ensemble.sessions.session import State

# Where its process cannot be seen, a session counts as live for this long after its last hook.
SILENCE_SECONDS_MAX = 30 * 60
_SUFFIX = ".json"
LOCK_SUFFIX = ".helper"
_ID_BYTES_MAX = 100
_RECORD_BYTES_MAX = 256 * 1024
_REQUIRED = ("agent", "runtime", "session_id")
# A kill is final, and is saved: a hook that outlives its session must not make it a plain end.
_JUDGED = ("is_unseen",)
_OPTIONAL = tuple(one for one in Session.FIELDS if one not in (*_REQUIRED, *_JUDGED, "saved"))
# By the file's bytes. A helper reads the same few records at every call.
_parsed: dict[bytes, Session | None] = {}
_PARSED_MAX = 32


def _locate(ledger: str, session_id: str, suffix: str = _SUFFIX) -> str:
    # An id comes from outside, so it never appears in a path as it is.
    name = session_id.encode("utf-8", "replace")[-_ID_BYTES_MAX:].hex()
    return os.path.join(locate_sessions(ledger), name + suffix)


def _load(path: str) -> Session | None:
    try:
        data = disk.read_bytes(path, _RECORD_BYTES_MAX)
    except OSError:
        return None
    if len(_parsed) > _PARSED_MAX:
        _parsed.clear()
    return _parsed.get(data) or _parsed.setdefault(data, _parse(data))


def _parse(data: bytes) -> Session | None:
    try:
        record = parse_json(data.decode() or "null")
        agent, runtime, session_id = (str(record[key]) for key in _REQUIRED)
        saved = dict(record["saved"])
    except (ValueError, KeyError, TypeError):
        return None
    own: dict[str, Any] = {
        field: fit_shape(record.get(field), getattr(Session, field)) for field in _OPTIONAL
    }
    own["covers"] = tuple(map(Name, own["covers"]))
    session = Session(Name(agent), runtime, session_id, saved=saved, **own)
    return session if is_name(agent) and session.state in STATES else None


def _judge(session: Session, now: float | None) -> Session:
    """A session is gone if its process is, or if that cannot be seen and it has long been quiet."""
    if not session.is_live:
        return session
    running = processes.is_running(session.process)
    if running is False:
        return replace(session, state=GONE, since=session.seen_at, reason="", is_killed=True)
    if running is None:
        moment = time.time() if now is None else now
        if session.seen_at <= format_time(moment - SILENCE_SECONDS_MAX):
            is_unseen = bool(session.process)
            return replace(session, state=GONE, since=session.seen_at, is_unseen=is_unseen)
    # No event says that a command was allowed, and it may run for an hour.
    if session.state == WAITING and all(
        processes.has_started(session.process, one.program, one.ticks)
        for one in session.list_questions()
    ):
        state: State = IDLE if session.is_between_turns else WORKING
        return replace(session, state=state, reason="", questions=())
    return session


def list_sessions(ledger: str, now: float | None = None) -> list[Session]:
    """List every session on this machine, the most recently seen last."""
    folder = locate_sessions(ledger)
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(_SUFFIX))
    except OSError:
        return []
    loaded = (_load(os.path.join(folder, name)) for name in names)
    return sorted((_judge(one, now) for one in loaded if one), key=lambda one: one.seen_at)


def find_session(ledger: str, session_id: str, now: float | None = None) -> Session | None:
    """Find a session by its runtime's id for it. It may be gone."""
    session = _load(_locate(ledger, session_id))
    return _judge(session, now) if session and session.session_id == session_id else None


def find_ancestor_session(ledger: str, runtime: str | None = None) -> Session | None:
    """Find the live session whose process started this one, such as an MCP server's.

    Where one process serves several sessions, this gives the one most recently seen.
    """
    live = {
        session.process: session
        for session in list_sessions(ledger)
        if session.is_live and runtime in (None, session.runtime)
    }
    stamps = (processes.stamp_process(pid) for pid, _ in processes.list_ancestors())
    return next((live[stamp] for stamp in stamps if stamp in live), None) if live else None


def find_shell_session(ledger: str, runtime: str) -> Session | None:
    """Find the session behind a shell that has no session id.

    Where processes cannot be seen, as from a sandbox, it is the only one that is at work.
    """
    if session := find_ancestor_session(ledger, runtime):
        return session
    unseen = [
        one
        for one in list_sessions(ledger)
        if one.runtime == runtime
        and one.state in (WORKING, WAITING)
        and processes.is_running(one.process) is None
    ]
    return unseen[0] if len(unseen) == 1 else None


def lock_sessions(ledger: str, wait_seconds: float) -> Lock:
    """Hold this from reading a session to saving it, and while choosing a name."""
    disk.make_folder(locate_sessions(ledger))
    return Lock(os.path.join(locate_sessions(ledger), "lock"), wait_seconds)


def save_session(ledger: str, session: Session) -> None:
    record = {field: getattr(session, field) for field in (*_REQUIRED, *_OPTIONAL)}
    text = format_json({**record, "saved": session.saved or {}})
    disk.make_folder(locate_sessions(ledger))
    disk.replace_file(_locate(ledger, session.session_id), text.encode())


def forget_session(ledger: str, session_id: str) -> None:
    """Only tidying: a file that belongs to another user stays."""
    for suffix in (_SUFFIX, LOCK_SUFFIX):
        try:
            os.unlink(_locate(ledger, session_id, suffix))
        except OSError:
            continue


def locate_helper_lock(ledger: str, session_id: str) -> str:
    return _locate(ledger, session_id, LOCK_SUFFIX)
