"""The shapes of a glance, which `watch` draws and the page is sent."""

from __future__ import annotations

from typing import TypedDict

from ensemble.core.claim_records import ClaimEntry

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
    cause: str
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


class AgentCard(RosterEntry):
    handoff: Outline | None


class _Objects(TypedDict, total=False):
    to: str
    path: str
    former: str
    messageId: str | None
    changeId: str
    about: str
    text: str
    # Where one command took several events: the first one's position, the first of the `paths`,
    # and how many there are besides `path`.
    start: int
    paths: list[str]
    others: int


class FeedSentence(_Objects):
    """An event in words: `actor`, `verb`, then `to` or `path`, and a `text`."""

    kind: str
    actor: str | None
    verb: str


class FeedEntry(FeedSentence):
    seq: int
    ts: str | None


class ClaimRow(TypedDict):
    name: str
    path: str
    depth: int
    claims: list[ListedClaim]


class Bar(TypedDict):
    """`start` is -1 if it began before the first column, and `end` is None while it lasts."""

    agent: str
    path: str
    start: int
    end: int | None


class Lane(TypedDict):
    agent: str
    rows: list[list[Bar]]
    omitted: int


class Lanes(TypedDict):
    """`steps` has the `seq` of one feed entry for each column."""

    steps: list[int]
    lanes: list[Lane]


class Counts(TypedDict):
    needs: int
    agents: int
    working: int
    handoffs: int
    claims: int


class Glance(TypedDict):
    project: str
    now: float
    # The position of the journal's last event.
    head: int
    counts: Counts
    # The names of the person, in lower case.
    people: list[str]
    needs: list[Need]
    agents: list[AgentCard]
    handoffs: list[Outline]
    claims: list[ClaimRow]
    feed: list[FeedEntry]
    timeline: Lanes
