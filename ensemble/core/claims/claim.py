"""A live claim, and how claims are reported."""

from __future__ import annotations

from ensemble.core.claims.areas import EVERY_CHECKOUT, MAIN_CHECKOUT, OUTSIDE, RESOURCE
from ensemble.core.frozen import Frozen
from ensemble.core.names import Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.core.claims.areas import Area, Layout
    from ensemble.core.claims.entries import ClaimEntry, ClaimReport
    from ensemble.core.event_types import ClaimEvent, ClaimTerms


class Claim(Frozen):
    """The claim that `event`, at journal position `seq`, granted."""

    seq: int
    event: ClaimEvent
    area: Area
    expires_at: str | None

    @property
    def agent(self) -> Name:
        return Name(self.event["agent"])

    @property
    def since(self) -> str:
        return self.event.get("since") or self.event["ts"]

    @property
    def shared(self) -> bool:
        return bool(self.event.get("shared"))

    @property
    def auto(self) -> bool:
        """Version 0.3 took it for an edit. It runs out by itself."""
        return bool(self.event.get("auto"))

    def is_held_by(self, agent: str) -> bool:
        return self.agent == agent

    @property
    def lasting_terms(self) -> ClaimTerms:
        """The terms that stay when it is renewed, or moves to its holder's new name."""
        event = self.event
        return {
            "reason": event.get("reason"),
            "for": event.get("for"),
            "shared": event.get("shared"),
            "auto": event.get("auto"),
            "checkout": event.get("checkout"),
            "branch": event.get("branch"),
        }

    def to_entry(self) -> ClaimEntry:
        """The claim's value in `worktrees.json`."""
        event = self.event
        entry: ClaimEntry = {"agent": event["agent"], "since": self.since}
        if event.get("force") and (previous := event.get("previous")):
            entry["previous"] = trim_history(previous)
        if reason := event.get("reason"):
            entry["reason"] = reason
        if handoff := event.get("for"):
            entry["for"] = handoff
        if self.shared:
            entry["shared"] = True
        if self.auto:
            entry["auto"] = True
        if end := event.get("expiresAt"):
            entry["expiresAt"] = end
        if self.area.checkout == RESOURCE:
            entry["resource"] = self.area.path
        elif self.area.checkout not in (EVERY_CHECKOUT, OUTSIDE):
            entry["checkout"] = self.area.checkout
        return entry

    def to_report(self, layout: Layout) -> ClaimReport:
        """The entry with its absolute `path` and its short `label`."""
        return {"path": layout.locate(self.area), "label": self.area.label, **self.to_entry()}


def trim_history(entry: ClaimEntry) -> ClaimEntry:
    trimmed = entry.copy()
    trimmed.pop("previous", None)
    return trimmed


def map_claims(claims: Iterable[Claim], layout: Layout) -> dict[str, ClaimEntry]:
    """Key claims by absolute path. Where several share one, `holders` lists them all."""
    grouped: dict[str, list[ClaimEntry]] = {}
    for claim in claims:
        grouped.setdefault(layout.locate(claim.area), []).append(claim.to_entry())
    return {
        path: {**entries[0], "holders": entries}
        if len(entries) > 1 or entries[0].get("shared")
        else entries[0]
        for path, entries in grouped.items()
    }


def name_checkout(checkout: str) -> str:
    return "the main checkout" if checkout == MAIN_CHECKOUT else f"the worktree {checkout}"


def describe_terms(entry: ClaimEntry) -> str:
    """Give a claim's terms in a few words, or nothing where it has none."""
    terms = [
        "shared" if entry.get("shared") else "",
        "automatic lease" if entry.get("auto") else "",
        f"in {name_checkout(entry['checkout'])} only" if entry.get("checkout") else "",
        f"for {entry['for']}" if entry.get("for") else "",
        f"until {entry['expiresAt']}" if entry.get("expiresAt") else "",
        f"reason: {entry['reason']}" if entry.get("reason") else "",
    ]
    return ", ".join(filter(None, terms))
