"""Which runtime sessions use this ledger, and under which names.

Each has a small file in `presence/`, which is disposable. Its name is not: a second file in
`names/` is written when that changes, and serves whenever the first is lost or cannot be written.
"""

from __future__ import annotations

import os
import time

from ensemble.core.frozen import replace
from ensemble.core.jsontext import format_json, parse_json
from ensemble.core.names import is_name
from ensemble.core.times import format_time
from ensemble.sessions import locate_names
from ensemble.sessions.session import GONE, IDLE, STATES, WAITING, WORKING, Session, fit_shape
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.store.presence import locate_sessions
from ensemble.system import processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ensemble.sessions.session import State

# Where its process cannot be seen, a session counts as live for this long after its last hook.
SILENCE_SECONDS_MAX = 30 * 60
_SUFFIX = ".json"
# The process that an earlier version leaves beside a session takes the same lock.
LOCK_SUFFIX = ".waker"
_ID_BYTES_MAX = 100
_RECORD_BYTES_MAX = 256 * 1024
# The fields of a session that its file keeps under `memory`, beside the memos, with their keys.
_MEMORY_KEYS = {
    "started_at": "startedAt",
    "is_headless": "headless",
    "covers": "covers",
    "given": "given",
    "role": "role",
    "is_handing_over": "handingOver",
    "members": "members",
    "since": "since",
    "reason": "reason",
    "questions": "questions",
    "is_between_turns": "betweenTurns",
    "last_words": "lastWords",
    "is_interrupted": "interrupted",
    "has_helpers": "helpers",
    "turn_ended_at": "turnEndedAt",
    "folder": "folder",
    "lost_name": "lostName",
    "transcript": "transcript",
    "is_displaced": "displaced",
    "wakes": "wakes",
    "wakes_since": "wakesSince",
}


def _name_file(session_id: str) -> str:
    # An id comes from outside, so it never appears in a path as it is.
    return session_id.encode("utf-8", "replace")[-_ID_BYTES_MAX:].hex() + _SUFFIX


def _locate_copies(ledger: str, name: str) -> tuple[str, str]:
    return os.path.join(locate_sessions(ledger), name), os.path.join(locate_names(ledger), name)


def _load_latest(ledger: str, name: str) -> Session | None:
    copies = sorted(_locate_copies(ledger, name), key=_read_mtime, reverse=True)
    return next(filter(None, map(_load, copies)), None)


def _read_mtime(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def _list_files(folder: str) -> set[str]:
    try:
        return {name for name in os.listdir(folder) if name.endswith(_SUFFIX)}
    except OSError:
        return set()


def _load(path: str) -> Session | None:
    try:
        record = parse_json(disk.read_bytes(path, _RECORD_BYTES_MAX).decode() or "null")
        texts = [record[key] for key in ("agent", "runtime", "sessionId", "seenAt", "process")]
        agent, runtime, session_id, seen_at, process = map(str, texts)
        state: State = next((one for one in STATES if one == record["state"]), IDLE)
        member, saved = bool(record["member"]), dict(record["memory"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    own: dict[str, Any] = {
        field: fit_shape(saved.pop(key, None), getattr(Session, field))
        for field, key in _MEMORY_KEYS.items()
    }
    session = Session(
        agent, runtime, session_id, state, seen_at, process, member, saved=saved, **own
    )
    return session if is_name(agent) else None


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
    names = _list_files(locate_sessions(ledger)) | _list_files(locate_names(ledger))
    loaded = (_load_latest(ledger, name) for name in sorted(names))
    return sorted((_judge(one, now) for one in loaded if one), key=lambda one: one.seen_at)


def find_session(ledger: str, session_id: str, now: float | None = None) -> Session | None:
    """Find a session by its runtime's id for it. It may be gone."""
    session = _load_latest(ledger, _name_file(session_id))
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
    disk.make_folder(locate_names(ledger))
    return Lock(os.path.join(locate_names(ledger), "lock"), wait_seconds)


def save_session(ledger: str, session: Session) -> None:
    usual, lasting = _locate_copies(ledger, _name_file(session.session_id))
    kept = _load(lasting)
    if kept is None or _identify(kept) != _identify(session):
        # What is soon out of date is left out. As idle it can be woken, until a hook knows better.
        state: State = IDLE if session.is_live else GONE
        bare = replace(session, state=state, reason="", questions=(), last_words="", saved=None)
        _write(lasting, replace(bare, wakes=0, turn_ended_at=""))
    try:
        _write(usual, session)
    except OSError:
        _write(lasting, session)


def _identify(session: Session) -> tuple[object, ...]:
    who = (session.agent, session.process, session.covers, session.given, session.role)
    return (*who, session.member, session.is_live, session.is_displaced)


def _write(path: str, session: Session) -> None:
    own = {key: getattr(session, field) for field, key in _MEMORY_KEYS.items()}
    record = {
        "agent": session.agent,
        "runtime": session.runtime,
        "sessionId": session.session_id,
        "state": session.state,
        "seenAt": session.seen_at,
        "process": session.process,
        "member": session.member,
        "memory": {**(session.saved or {}), **own},
    }
    disk.make_folder(os.path.dirname(path))
    disk.replace_file(path, format_json(record).encode())


def forget_session(ledger: str, session_id: str) -> None:
    """Only tidying: a file that belongs to another user stays."""
    copies = _locate_copies(ledger, _name_file(session_id))
    for path in (*copies, locate_helper_lock(ledger, session_id)):
        try:
            os.unlink(path)
        except OSError:
            continue


def locate_helper_lock(ledger: str, session_id: str) -> str:
    name = _name_file(session_id).removesuffix(_SUFFIX) + LOCK_SUFFIX
    return os.path.join(locate_names(ledger), name)
