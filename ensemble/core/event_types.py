"""A type for each kind of journal event, as in `docs/reference/file-format.md`.

An optional field may be null in a journal that another program wrote, and then counts as absent.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypeAlias, TypedDict

from ensemble.core.claims.entries import AreaJson, ClaimEntry

JournalRecord: TypeAlias = Mapping[str, object]
"""Any line of the journal. `events.is_well_formed` tells whether it is an `Event`."""

Authored = TypedDict("Authored", {"from": str})
_Purpose = TypedDict("_Purpose", {"for": str | None}, total=False)


class Stamped(TypedDict):
    ts: str


class InitEvent(Stamped):
    action: Literal["init"]
    actor: str
    root: str


class PostMarks(TypedDict, total=False):
    """What mail and notes may say of themselves."""

    refs: list[str] | None
    about: str | None
    mirrored: bool | None
    kind: str | None
    source: str | None
    person: bool | None


class Aside(Authored):
    body: str
    person: bool


class SendMarks(PostMarks, total=False):
    replyTo: str | None
    keepsOpen: bool | None
    key: str | None
    notice: bool | None
    # What a plan knew about the handoff. `planning.handoffs.read_task` checks it.
    task: object
    after: list[str] | None
    # The paths that its worker gets once it is delivered or taken.
    give: list[AreaJson] | None
    # The paths that a handoff was sent with, and where its sender works.
    given: list[str] | None
    checkout: str | None
    branch: str | None
    offered: bool | None
    everyone: list[str] | None
    late: bool | None
    # On a result: the files, branch and commits that were recorded for its handoff.
    work: list[str] | None
    # Who reassigned it, and from whom.
    by: str | None
    formerly: str | None
    # What those who reassigned it said, where it had no worker yet to be told.
    asides: list[Aside] | None
    # The cause, where ensemble wrote it and its sender did nothing just then.
    via: str | None


class _Mail(Stamped, Authored, SendMarks):
    to: str
    type: str
    body: str
    messageId: str


class SendEvent(_Mail):
    """Only the oldest ledgers lack `messageId`: `messages.make_handle` allows for them.

    A handoff that is reassigned is sent again under its id, and the last event counts.
    """

    action: Literal["send"]


class HoldEvent(_Mail):
    """A handoff that is in no inbox yet. A `send` with its id delivers it."""

    action: Literal["hold"]


class _NoteMarks(PostMarks, total=False):
    type: str


class NoteEvent(Stamped, Authored, _NoteMarks):
    action: Literal["note"]
    body: str


class _Remark(TypedDict, total=False):
    body: str | None
    person: bool | None


class AckEvent(Stamped, Authored, _Remark):
    action: Literal["ack"]
    messageId: str


class Outcome(_Remark, total=False):
    failed: bool | None
    cancelled: bool | None
    mirrored: bool | None
    kind: str | None
    refs: list[str] | None


class DoneEvent(Stamped, Authored, Outcome):
    action: Literal["done"]
    messageId: str


class ClaimTerms(_Purpose, total=False):
    force: bool
    reason: str | None
    shared: bool | None
    auto: bool | None
    ttlSeconds: float | None
    expiresAt: str | None
    since: str | None
    via: str | None
    by: str | None
    checkout: str | None
    branch: str | None
    previous: ClaimEntry | None


class _ClaimArea(TypedDict, total=False):
    area: AreaJson
    resource: str | None


class ClaimSubject(_ClaimArea):
    """What an event is about: `path` for v1 programs, which write no `area`."""

    path: str


class ClaimEvent(Stamped, ClaimSubject, ClaimTerms):
    action: Literal["claim", "claim_update"]
    agent: str


class ReleaseEvent(Stamped, ClaimSubject, ClaimTerms):
    action: Literal["release"]
    agent: str


class _Reading(TypedDict, total=False):
    sinceLastRead: bool
    messageIds: list[str] | None
    via: str | None


class ReadEvent(Stamped, _Reading):
    action: Literal["inbox_read", "inbox_clear"]
    agent: str


class _Retirement(TypedDict, total=False):
    by: str | None
    reason: str | None
    pendingMessages: int
    releasedClaims: list[str]
    archivedTo: str | None


class RetireEvent(Stamped, _Retirement):
    action: Literal["retire"]
    agent: str


class LegFacts(TypedDict, total=False):
    """What one event adds to the record of a relay's run."""

    runtime: str
    cwd: str
    replica: str | None
    expiresAt: str
    resumes: str | None
    audit: bool | None
    fix: str | None
    prompt: str
    lineage: dict[str, str]
    log: str
    sessionId: str | None
    pid: int
    model: str | None
    version: str | None
    costUsd: float | None
    changed: list[str]


class RelayEvent(Stamped, LegFacts):
    """It changes no state, so it is no `Event`: the fold skips it as it does unknown actions."""

    action: Literal["relay"]
    agent: str
    about: str
    leg: int
    state: str


class _TaskFacts(TypedDict, total=False):
    # The agent's last word.
    body: str | None
    # On its first event: the time of its prompt and, on a shared ledger, whose machine it is on.
    since: str | None
    replica: str | None
    branch: str | None
    checkout: str | None


class TaskEvent(Stamped, _TaskFacts):
    """A step of a typed task. It never holds the person's words."""

    action: Literal["task"]
    agent: str
    messageId: str
    state: str


Post: TypeAlias = SendEvent | NoteEvent
Mention: TypeAlias = SendEvent | NoteEvent | AckEvent | DoneEvent
Deed: TypeAlias = Mention | ClaimEvent | ReleaseEvent
Event: TypeAlias = (
    Mention | HoldEvent | InitEvent | ClaimEvent | ReleaseEvent | ReadEvent | RetireEvent
)
