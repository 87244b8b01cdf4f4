"""Claims as JSON: in events, in `worktrees.json` and in reports."""

from __future__ import annotations

from typing import TypedDict


class AreaJson(TypedDict, total=False):
    """A `resource`, or else a `path` with its terms."""

    path: str
    tree: bool
    checkout: str
    literal: bool
    ignoreCase: bool
    resource: str


_Purpose = TypedDict("_Purpose", {"for": str}, total=False)


class _Terms(_Purpose, total=False):
    previous: ClaimEntry
    reason: str
    shared: bool
    auto: bool
    expiresAt: str
    resource: str
    checkout: str
    holders: list[ClaimEntry]


class ClaimEntry(_Terms):
    """A value of `worktrees.json`. `holders` lists all who share its path."""

    agent: str
    since: str


class PlacedClaim(ClaimEntry):
    path: str


class ClaimReport(PlacedClaim):
    """`path` is absolute, and `label` is the short form for people."""

    label: str


class HolderFacts(TypedDict, total=False):
    # The state of the holder's session, if it has one here, and its branch, if that is another.
    holderState: str
    holderBranch: str
    # Those who wait for it, in the order in which they are served.
    queue: list[str]


class Conflict(ClaimReport, HolderFacts):
    """A claim that blocks the area `requested`."""

    requested: str
    lastSeenAt: str | None
