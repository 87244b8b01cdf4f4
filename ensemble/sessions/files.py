"""Which runtime sessions use this ledger, and under which names.

One small file each. They are disposable, so they stay out of the journal: a session whose file
is lost gets a name again at its next hook.
"""

from __future__ import annotations

import os
import time

from ensemble.core.frozen import replace
from ensemble.core.jsontext import format_json, parse_json
from ensemble.core.names import is_name
from ensemble.core.times import format_time
from ensemble.sessions import processes
from ensemble.sessions.session import GONE, IDLE, STATES, WORKING, Session, fit_shape
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.store.presence import locate_sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ensemble.sessions.session import State

# Where its process cannot be seen, a session counts as live for this long after its last hook.
SILENCE_SECONDS_MAX = 30 * 60
_SUFFIX = ".json"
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
    "wakes": "wakes",
    "wakes_since": "wakesSince",
}


def _locate(ledger: str, session_id: str) -> str:
    # An id comes from outside, so it never appears in a path as it is.
    name = session_id.encode("utf-8", "replace")[-_ID_BYTES_MAX:].hex()
    return os.path.join(locate_sessions(ledger), name + _SUFFIX)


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
    running = session.is_live and processes.is_running(session.process)
    if running is None:
        moment = time.time() if now is None else now
        if session.seen_at <= format_time(moment - SILENCE_SECONDS_MAX):
            return replace(session, state=GONE, is_unseen=bool(session.process))
    return replace(session, state=GONE) if running is False else session


def list_sessions(ledger: str, now: float | None = None) -> list[Session]:
    """List every session on this machine, the most recently seen last."""
    folder = locate_sessions(ledger)
    try:
        names = [name for name in os.listdir(folder) if name.endswith(_SUFFIX)]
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
        if (one.runtime, one.state) == (runtime, WORKING)
        and processes.is_running(one.process) is None
    ]
    return unseen[0] if len(unseen) == 1 else None


def lock_sessions(ledger: str, wait_seconds: float) -> Lock:
    """Hold this from reading a session to saving it, and while choosing a name."""
    disk.make_folder(locate_sessions(ledger))
    return Lock(os.path.join(locate_sessions(ledger), "lock"), wait_seconds)


def save_session(ledger: str, session: Session) -> None:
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
    disk.make_folder(locate_sessions(ledger))
    disk.replace_file(_locate(ledger, session.session_id), format_json(record).encode())


def forget_session(ledger: str, session_id: str) -> None:
    disk.remove_file(_locate(ledger, session_id))
    disk.remove_file(locate_waker_lock(ledger, session_id))


def locate_waker_lock(ledger: str, session_id: str) -> str:
    return _locate(ledger, session_id).removesuffix(_SUFFIX) + ".waker"
