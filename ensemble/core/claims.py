"""A live claim, and how claims are reported."""

from __future__ import annotations

from ensemble.core.areas import EVERY_CHECKOUT, MAIN_CHECKOUT, OUTSIDE, RESOURCE
from ensemble.core.frozen import Frozen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.core.areas import Area, Layout
    from ensemble.core.records import Event, Report


class Claim(Frozen):
    """The claim that `event`, at journal position `seq`, granted."""

    seq: int
    event: Event
    area: Area
    expires_at: str | None

    @property
    def agent(self) -> str:
        return str(self.event["agent"])

    @property
    def since(self) -> str:
        return str(self.event.get("since") or self.event["ts"])

    @property
    def shared(self) -> bool:
        return bool(self.event.get("shared"))

    @property
    def auto(self) -> bool:
        """An automatic lease, taken by editing."""
        return bool(self.event.get("auto"))

    def is_held_by(self, agent: str) -> bool:
        return self.agent.lower() == agent.lower()

    def to_entry(self) -> Report:
        """The claim's value in `worktrees.json`."""
        entry: Report = {"agent": self.agent, "since": self.since}
        if self.event.get("force") and self.event.get("previous"):
            entry["previous"] = _trim_history(self.event["previous"])
        for field in ("reason", "for", "shared", "auto", "expiresAt"):
            if self.event.get(field):
                entry[field] = self.event[field]
        if self.area.checkout == RESOURCE:
            entry["resource"] = self.area.path
        elif self.area.checkout not in (EVERY_CHECKOUT, OUTSIDE):
            entry["checkout"] = self.area.checkout
        return entry

    def to_report(self, layout: Layout) -> Report:
        """The entry with its absolute `path` and its short `label`."""
        return {"path": layout.locate(self.area), "label": self.area.label, **self.to_entry()}


def _trim_history(previous: Report) -> Report:
    return {key: value for key, value in previous.items() if key != "previous"}


def map_claims(claims: Iterable[Claim], layout: Layout) -> dict[str, Report]:
    """Key claims by absolute path. Where several share one, `holders` lists them all."""
    grouped: dict[str, list[Report]] = {}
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


def describe_terms(entry: Report) -> str:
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
