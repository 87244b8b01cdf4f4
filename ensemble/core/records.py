"""The shapes that the API returns and `--json` prints. Later versions may add keys."""

from __future__ import annotations

from typing import Any, TypeAlias, TypedDict

Event: TypeAlias = dict[str, Any]
"""A journal event, as in `docs/file-format.md`."""

Report: TypeAlias = dict[str, Any]
"""A JSON object whose keys the producing function documents."""

_Envelope = TypedDict(
    "_Envelope",
    {
        "messageId": str,
        "ts": str,
        "from": str | None,
        "to": str | None,
        "type": str | None,
        "body": str | None,
        "replyTo": str | None,
        "status": str,
        "ackedBy": list[Event],
        "doneBy": str | None,
        "doneAt": str | None,
        "readAt": str | None,
        "events": list[Event],
    },
)


class Message(_Envelope, total=False):
    """A message and what became of it.

    `status` is `open`, `acked`, `blocked`, `done`, or `unknown` for an id that old ledgers
    mention but never sent.
    """

    doneBody: str
    failed: bool
    refs: list[str]
    about: str
    notice: bool
    mirrored: bool
    kind: str


class Inbox(TypedDict):
    agent: str
    clear: bool
    sinceLastRead: bool
    content: str
    messages: list[Message]


class AgentStatus(TypedDict):
    agent: str
    pending: int
    unread: int
    stale: int
    lastReadAt: str | None
    oldestPendingAt: str | None
    newestPendingAt: str | None
    state: Report


class Status(TypedDict):
    root: str
    version: int
    agents: list[AgentStatus]
    worktrees: dict[str, Report]


class TimelineRow(TypedDict):
    ts: str | None
    action: str | None
    summary: str
    record: Event


class Overview(TypedDict):
    root: str
    version: int
    agents: list[AgentStatus]
    pending: list[AgentStatus]
    unread: list[AgentStatus]
    stale: list[AgentStatus]
    claims: list[Report]
    openMessages: list[Message]
    recent: list[TimelineRow]


class StaleAgent(TypedDict):
    agent: str
    lastActiveAt: str | None
    idleDays: int | None
    pending: int
    claims: list[str]


class _Finding(TypedDict):
    name: str
    status: str
    message: str


class Check(_Finding, total=False):
    """One finding of `doctor`. `status` is `pass`, `info`, `warn` or `fail`."""

    details: list[Any]


class Diagnosis(TypedDict):
    root: str
    ok: bool
    summary: dict[str, int]
    checks: list[Check]


class Thread(TypedDict):
    message: Message
    thread: list[Message]
    notes: list[Event]
    claims: list[Report]
    pointers: list[str]


class Wake(TypedDict):
    """Why a wait ended: `done`, `failed`, `attention`, `mail` or `timeout`."""

    outcome: str
    message: Message | None
    mail: list[Message]


class Brief(TypedDict):
    agent: str
    content: str
    delivered: list[str]
    unread: int


class Story(TypedDict):
    requested: list[Report]
    owned: list[Report]
    results: list[Report]
    unresolved: list[Report]
    next: list[Report]
    notes: list[Report]
