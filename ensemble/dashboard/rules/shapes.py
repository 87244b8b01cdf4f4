"""The shapes of a glance, which `watch` draws and the page is sent."""

from __future__ import annotations

from typing import TypedDict

from ensemble.needs.rules.shapes import Counts, ListedClaim, Need, Outline, RosterEntry


class WorkOutline(Outline):
    typed: bool


class AgentCard(RosterEntry):
    """`task` is its open task or handoff or, with none, its last typed task."""

    handoff: Outline | None
    task: WorkOutline | None
    branch: str | None
    checkout: str | None
    claimed: list[str]
    claimedCount: int
    uncommitted: list[str]
    uncommittedCount: int


class BranchConflict(TypedDict):
    branches: list[str]
    paths: list[str]


class Standing(TypedDict):
    now: float
    counts: Counts
    agents: list[AgentCard]
    personUnread: int
    conflicts: list[BranchConflict]
    needs: list[Need]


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
