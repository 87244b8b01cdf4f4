"""The shapes of a need, of an agent in the roster, and of the counts."""

from __future__ import annotations

from typing import TypedDict

from ensemble.core.claims.entries import ClaimEntry

_Route = TypedDict("_Route", {"from": str | None, "to": str | None})
_MaybeRoute = TypedDict("_MaybeRoute", {"from": str | None, "to": str | None}, total=False)


class Outline(_Route):
    messageId: str
    ts: str
    state: str
    text: str


class ListedClaim(ClaimEntry):
    seq: int
    label: str


class _NeedDetails(_MaybeRoute, total=False):
    messageId: str
    state: str
    reason: str
    claims: list[ListedClaim]
    # The message's own type, where the need is about one.
    type: str | None
    # Why a request is `stalled`: `gone`, `stopped`, `silent` or `circle`. Why one is `held`:
    # its dependency has `failed` or was `cancelled`.
    # An `error` has the cause `limit` if it is a usage limit, which may say when it resets.
    cause: str
    resetsAt: str
    # The failed or cancelled handoff for which a `held` one waits.
    dependency: str
    changeId: str
    # What the asker has written since, which may correct the request.
    followUps: list[Outline]


class Need(_NeedDetails):
    """It reads as a sentence: `agent`, `says`, then the `reason` or else the `text`.

    `id` stays the same while the need lasts. `advice` says what to do, and `command` does it, where
    a command can. A word in capitals, or `'...'`, is for the person to fill in.
    """

    id: str
    advice: str
    command: str | None
    kind: str
    agent: str | None
    says: str
    ts: str | None
    text: str


class RosterEntry(TypedDict):
    name: str
    runtime: str | None
    state: str
    lastSeenAt: str | None
    unread: int
    firstSeq: int


class Counts(TypedDict):
    needs: int
    agents: int
    working: int
    handoffs: int
    claims: int
