"""The timeline: one lane per agent, with mail as arrows and claims as bars.

A column is a step of the feed, not a span of time. Agents work in bursts, which a clock's
scale would squeeze into a few lines.
"""

from __future__ import annotations

from ensemble.core.names import HUMAN, Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.dashboard.rules.shapes import Bar, FeedEntry, Lane, Lanes
    from ensemble.needs.rules.shapes import ListedClaim

BAR_ROWS_MAX = 3
_UNDRAWN = ("notice", "other", "change", "hold")


def lay_out_lanes(feed: Sequence[FeedEntry], claims: Sequence[ListedClaim]) -> Lanes:
    """Arrange feed entries (oldest first) and live claims."""
    steps = [entry for entry in feed if entry["kind"] not in _UNDRAWN and entry["actor"]]
    bars = _pair_claims(steps, claims)
    names = [name for entry in steps for name in (entry["actor"], entry.get("to")) if name]
    lanes: dict[str, Lane] = {}
    names += [bar["agent"] for bar in bars]
    for name in sorted(names, key=lambda name: (name != HUMAN, Name(name).key)):
        lanes.setdefault(Name(name), {"agent": name, "rows": [], "omitted": 0})
    for bar in sorted(bars, key=lambda bar: bar["start"]):
        _stack(lanes[Name(bar["agent"])], bar)
    return {"steps": [entry["seq"] for entry in steps], "lanes": list(lanes.values())}


def _pair_claims(steps: Sequence[FeedEntry], claims: Sequence[ListedClaim]) -> list[Bar]:
    bars: list[Bar] = []
    running: dict[tuple[Name, str], Bar] = {}

    def begin(agent: str, path: str, start: int) -> Bar:
        bars.append({"agent": agent, "path": path, "start": start, "end": None})
        return bars[-1]

    deeds = (
        (column, entry, path)
        for column, entry in enumerate(steps)
        if entry["kind"] in ("claim", "release")
        for path in entry.get("paths") or [entry["path"]]
    )
    for column, entry, path in deeds:
        actor = entry["actor"] or ""
        own, former = (Name(actor), path), (Name(entry["former"]), path)
        if entry["kind"] == "release" or former != own:
            (running.pop(former, None) or begin(entry["former"], path, -1))["end"] = column
        if entry["kind"] == "claim" and own not in running:
            running[own] = begin(actor, path, -1 if entry["verb"] == "renewed" else column)
    live = {(Name(claim["agent"]), claim["label"]): claim for claim in claims}
    for key, claim in live.items():
        if key not in running:
            begin(claim["agent"], claim["label"], -1)
    for key, bar in running.items():
        # A lease runs out with no event; the next write records that.
        if key not in live:
            bar["end"] = len(steps) - 1
    return bars


def _stack(lane: Lane, bar: Bar) -> None:
    for row in lane["rows"]:
        if row[-1]["end"] is not None and row[-1]["end"] < bar["start"]:
            row.append(bar)
            return
    if len(lane["rows"]) < BAR_ROWS_MAX:
        lane["rows"].append([bar])
    else:
        lane["omitted"] += 1
