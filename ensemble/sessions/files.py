"""Which runtime sessions use this ledger, and under which names.

One small file each. They are disposable, so they stay out of the journal: a session whose file
is lost gets a name again at its next hook.
"""

from __future__ import annotations

import os
import time

from ensemble.core.jsontext import format_json, parse_json
from ensemble.core.names import is_name
from ensemble.core.times import format_time
from ensemble.sessions import processes
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.store.presence import locate_sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.records import Report

WORKING, IDLE, GONE = "working", "idle", "gone"
# Where its process cannot be seen, a session counts as live for this long after its last hook.
SILENCE_SECONDS_MAX = 30 * 60
_SUFFIX = ".json"
_ID_BYTES_MAX = 100
_RECORD_BYTES_MAX = 256 * 1024


class Session:
    """`state` is `working`, `idle` or `gone`, and `seen_at` the time of its last hook.

    `process` is a stamp from `processes.stamp_process`, or empty. A `member` is a teammate with a
    session of its own, acting under its lead's name. `memory` is for the hooks' own use.
    `is_unseen`: it counts as gone only for being quiet, as its process cannot be seen from here.
    """

    __slots__ = (
        "agent",
        "is_unseen",
        "member",
        "memory",
        "process",
        "runtime",
        "seen_at",
        "session_id",
        "state",
    )

    def __init__(
        self,
        agent: str,
        runtime: str,
        session_id: str,
        state: str = IDLE,
        seen_at: str = "",
        process: str = "",
        member: bool = False,
        memory: Report | None = None,
    ) -> None:
        self.agent = agent
        self.runtime = runtime
        self.session_id = session_id
        self.state = state
        self.seen_at = seen_at
        self.process = process
        self.member = member
        self.memory = memory or {}
        self.is_unseen = False

    @property
    def is_live(self) -> bool:
        return self.state != GONE

    @property
    def holds_name(self) -> bool:
        return self.is_live and not self.member

    @property
    def covers(self) -> list[str]:
        """The names whose mail it takes while no live session has them."""
        return list(self.memory.get("covers", ()))

    @property
    def started_at(self) -> str:
        return str(self.memory.get("startedAt", ""))

    @property
    def is_headless(self) -> bool:
        """A one-shot run, which ends with its turn."""
        return bool(self.memory.get("headless"))

    def to_report(self) -> Report:
        return {
            "agent": self.agent,
            "runtime": self.runtime,
            "sessionId": self.session_id,
            "state": self.state,
            "seenAt": self.seen_at,
        }


def _locate(ledger: str, session_id: str) -> str:
    # An id comes from outside, so it never appears in a path as it is.
    name = session_id.encode("utf-8", "replace")[-_ID_BYTES_MAX:].hex()
    return os.path.join(locate_sessions(ledger), name + _SUFFIX)


def _is_usable(key: str, value: object) -> bool:
    """A memory of the wrong shape would fail every later hook of its session."""
    if key in ("covers", "members", "teammates", "reminded"):
        return isinstance(value, list) and all(isinstance(one, str) for one in value)
    if key == "tasks":
        return isinstance(value, dict) and all(isinstance(one, str) for one in value.values())
    return isinstance(value, {"wakes": int, "run": str, "given": str}.get(key, object))


def _load(path: str) -> Session | None:
    try:
        record = parse_json(disk.read_bytes(path, _RECORD_BYTES_MAX).decode() or "null")
        texts = [record[key] for key in ("agent", "runtime", "sessionId", "state", "seenAt")]
        agent, runtime, session_id, state, seen_at = map(str, texts)
        process, member = str(record["process"]), bool(record["member"])
        memory = {key: one for key, one in dict(record["memory"]).items() if _is_usable(key, one)}
    except (OSError, ValueError, KeyError, TypeError):
        return None
    session = Session(agent, runtime, session_id, state, seen_at, process, member, memory)
    return session if is_name(agent) else None


def _judge(session: Session, now: float | None) -> Session:
    """Mark a session as gone if its process is, or if it cannot be seen and has long been quiet."""
    if session.is_live:
        running = processes.is_running(session.process)
        if running is None:
            moment = time.time() if now is None else now
            running = session.seen_at > format_time(moment - SILENCE_SECONDS_MAX)
            session.is_unseen = bool(session.process) and not running
        if not running:
            session.state = GONE
    return session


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
    extra = {"process": session.process, "member": session.member, "memory": session.memory}
    disk.make_folder(locate_sessions(ledger))
    data = format_json({**session.to_report(), **extra}).encode()
    disk.replace_file(_locate(ledger, session.session_id), data)


def forget_session(ledger: str, session_id: str) -> None:
    disk.remove_file(_locate(ledger, session_id))
    disk.remove_file(locate_waker_lock(ledger, session_id))


def locate_waker_lock(ledger: str, session_id: str) -> str:
    return _locate(ledger, session_id).removesuffix(_SUFFIX) + ".waker"
