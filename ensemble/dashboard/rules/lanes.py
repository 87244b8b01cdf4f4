"""The timeline: one lane per agent, with mail as arrows and claims as bars.

A column is a step of the feed, not a span of time. Agents work in bursts, which a clock's
scale would squeeze into a few lines.
"""

from __future__ import annotations

from ensemble.core.names import HUMAN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.records import Report

BAR_ROWS_MAX = 3
_UNDRAWN = ("notice", "other")


def lay_out_lanes(feed: Sequence[Report], claims: Sequence[Report]) -> Report:
    """Arrange feed entries (oldest first) and live claims.

    `steps` has the entries' `seq`, one for each column. A bar's `start` is -1 if it began before
    the first column, and its `end` is None while it lasts.
    """
    steps = [entry for entry in feed if entry["kind"] not in _UNDRAWN and entry["actor"]]
    bars = _pair_claims(steps, claims)
    names = [name for entry in steps for name in (entry["actor"], entry.get("to")) if name]
    lanes: dict[str, Report] = {}
    names += [bar["agent"] for bar in bars]
    for name in sorted(names, key=lambda name: (name.lower() != HUMAN, name.lower())):
        lanes.setdefault(name.lower(), {"agent": name, "rows": [], "omitted": 0})
    for bar in sorted(bars, key=lambda bar: int(bar["start"])):
        _stack(lanes[bar["agent"].lower()], bar)
    return {"steps": [entry["seq"] for entry in steps], "lanes": list(lanes.values())}


def _pair_claims(steps: Sequence[Report], claims: Sequence[Report]) -> list[Report]:
    bars: list[Report] = []
    running: dict[tuple[str, str], Report] = {}

    def begin(agent: str, path: str, start: int) -> Report:
        bars.append({"agent": agent, "path": path, "start": start, "end": None})
        return bars[-1]

    for column, entry in enumerate(steps):
        if entry["kind"] not in ("claim", "release"):
            continue
        path = entry["path"]
        own, former = (entry["actor"].lower(), path), (entry["former"].lower(), path)
        if entry["kind"] == "release" or former != own:
            (running.pop(former, None) or begin(entry["former"], path, -1))["end"] = column
        if entry["kind"] == "claim" and own not in running:
            running[own] = begin(entry["actor"], path, -1 if entry["verb"] == "renewed" else column)
    live = {(claim["agent"].lower(), claim["label"]): claim for claim in claims}
    for key, claim in live.items():
        if key not in running:
            begin(claim["agent"], claim["label"], -1)
    for key, bar in running.items():
        # A lease runs out with no event; the next write records that.
        if key not in live:
            bar["end"] = len(steps) - 1
    return bars


def _stack(lane: Report, bar: Report) -> None:
    for row in lane["rows"]:
        if row[-1]["end"] is not None and row[-1]["end"] < bar["start"]:
            row.append(bar)
            return
    if len(lane["rows"]) < BAR_ROWS_MAX:
        lane["rows"].append([bar])
    else:
        lane["omitted"] += 1
