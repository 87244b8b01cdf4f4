"""The shapes that the API returns and `--json` prints. Later versions may add keys."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypedDict

from ensemble.core.claims.entries import ClaimEntry, ClaimReport, PlacedClaim
from ensemble.core.event_types import Authored, JournalRecord, NoteEvent, Stamped


class _StepDetails(TypedDict, total=False):
    body: str
    replyTo: str
    messageId: str | None
    type: str
    to: str
    late: bool


class Acknowledgement(Stamped, Authored, _StepDetails):
    """Who acked a message, and when."""


class Step(Acknowledgement):
    """What happened to a message: `hold`, `send`, `reassign`, `reply`, `ack`, `done`, `cancel`."""

    action: str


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
        "ackedBy": list[Acknowledgement],
        "doneBy": str | None,
        "doneAt": str | None,
        "readAt": str | None,
        "events": list[Step],
    },
)


class Typed(TypedDict):
    """What is known of a task that the person typed. `since` is the time of its prompt."""

    state: str
    since: str
    changedAt: str
    lastWord: str | None
    branch: str | None
    checkout: str | None
    replica: str | None


class Message(_Envelope, total=False):
    """A message and what became of it.

    `status` is `held`, `open`, `acked`, `blocked`, `done`, or `unknown` for an id that old
    ledgers mention but never sent. One that is `cancelled` is `failed` too. `to`, `ts`, `readAt`
    and `ackedBy` are those of its present worker.
    """

    doneBody: str
    failed: bool
    refs: list[str]
    about: str
    notice: bool
    mirrored: bool
    kind: str
    cancelled: bool
    after: list[str]
    offered: bool
    formerWorkers: list[str]
    everyone: list[str]
    late: bool
    person: bool
    work: list[str]
    # Where a handoff's sender works, and the paths that it was sent with.
    checkout: str
    branch: str
    given: list[str]
    typed: Typed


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
    # What its `state.json` holds, where people may keep keys of their own.
    state: Mapping[str, object]


class Status(TypedDict):
    root: str
    version: int
    agents: list[AgentStatus]
    worktrees: dict[str, ClaimEntry]


class TimelineRow(TypedDict):
    ts: object
    action: object
    summary: str
    record: JournalRecord


class Overview(TypedDict):
    root: str
    version: int
    agents: list[AgentStatus]
    pending: list[AgentStatus]
    unread: list[AgentStatus]
    stale: list[AgentStatus]
    claims: list[PlacedClaim]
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

    details: list[object]


class Diagnosis(TypedDict):
    root: str
    ok: bool
    summary: dict[str, int]
    checks: list[Check]


class Thread(TypedDict):
    message: Message
    thread: list[Message]
    notes: list[NoteEvent]
    claims: list[ClaimReport]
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


class _EntryMarks(TypedDict, total=False):
    failed: bool
    mirrored: bool
    kind: str
    # Of a request.
    type: str | None
    status: str
    state: str
    # Of a result.
    pointers: list[str]


class StoryEntry(Stamped, Authored, _EntryMarks):
    messageId: str | None
    to: str | None
    body: str
    about: str | None


class NextStep(TypedDict):
    agent: str
    action: str
    messageId: str
    body: str | None
    paths: list[str]
    command: str


class Story(TypedDict):
    requested: list[StoryEntry]
    owned: list[ClaimReport]
    results: list[StoryEntry]
    unresolved: list[StoryEntry]
    next: list[NextStep]
    notes: list[StoryEntry]


class Joining(TypedDict):
    """What `connect` did."""

    url: str
    name: str
    pushed: int
    pulled: int
    archivedTo: str | None


class Leaving(TypedDict):
    wasConnected: bool
    url: str | None
    name: str | None
