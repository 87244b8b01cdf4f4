"""Whose call this is. One server may outlive a session, or serve several, so ask each time."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.names import HUMAN, check_name
from ensemble.runtimes import RUNTIME_NAMES, SESSION_VARIABLES, SHELL_MARKS
from ensemble.sessions.files import find_ancestor_session, find_session
from ensemble.sessions.identity import AGENT_VARIABLE
from ensemble.sessions.session import Session

_THREAD_KEYS = ("threadId", "ai.opencode/sessionID")
# In a Codex subagent, this is the parent's thread.
_PARENT_KEY = "sessionId"
_CLAUDE_VARIABLE = "CLAUDE_CODE_SESSION_ID"


class Caller(NamedTuple):
    """A `member` is a teammate or subagent: it acts under its lead's name, but reads no mail."""

    agent: str
    member: bool = False


def check_agent(name: str) -> str:
    if check_name(name) == HUMAN:
        raise EnsembleError(
            "bad_name",
            f"An MCP client is a model, so it cannot act as {HUMAN}.",
            hint="Give it a name of its own: ensemble mcp --agent NAME",
            value=name,
        )
    return name


def drop_session_ids(environ: Mapping[str, str]) -> dict[str, str]:
    """An id that the server inherited may be stale by now, or that of an outer session."""
    dropped = (*SESSION_VARIABLES, *SHELL_MARKS)
    return {key: one for key, one in environ.items() if key not in dropped}


def find_caller(
    ledger: str, named: str | None, environ: Mapping[str, str], client: str, meta: Mapping[str, Any]
) -> Caller:
    """`client` is the name that the client gave itself, and `meta` the call's `_meta`."""
    # A runtime's client has the runtime's name as the first word of its own.
    word = re.split(r"[^a-z]", client.lower())[0]
    runtime = word if word in RUNTIME_NAMES else None
    session = _find_in_sessions(ledger, runtime, environ, meta)
    given = environ.get(AGENT_VARIABLE)
    # The hooks have weighed the variable that a session started with: it may be renamed since.
    if session and session.given == given:
        given = None
    for name in (named, given, session and session.agent):
        if name and name != HUMAN:
            return Caller(check_name(name), bool(session and session.member))
    # Not the runtime's usual name: a session with hooks may hold that, and its mail.
    return Caller(f"{runtime}-mcp" if runtime else "mcp")


def _find_in_sessions(
    ledger: str, runtime: str | None, environ: Mapping[str, str], meta: Mapping[str, Any]
) -> Session | None:
    thread = next((meta[key] for key in _THREAD_KEYS if isinstance(meta.get(key), str)), None)
    if thread is not None:
        # One process serves many sessions here, so being its child says nothing.
        if session := find_session(ledger, thread):
            return session
        parent = find_session(ledger, str(meta.get(_PARENT_KEY, thread)))
        return replace(parent, member=True) if parent else None
    session = find_ancestor_session(ledger, runtime)
    if not session and runtime in (None, "claude") and environ.get(_CLAUDE_VARIABLE):
        # A last resort, since `/clear` changes the id and keeps the server.
        session = find_session(ledger, environ[_CLAUDE_VARIABLE])
    return session
