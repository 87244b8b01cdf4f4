"""Whether an earlier worker's context can still be trusted."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

LEASE_SECONDS = 20 * 60
HOT, COLD_VALID, RECONCILE_REQUIRED, INVALID = "HOT", "COLD_VALID", "RECONCILE_REQUIRED", "INVALID"


class Lineage(NamedTuple):
    """Only `HOT` is fit for a warm resume."""

    state: str
    reason: str

    def __str__(self) -> str:
        return f"the lineage is {self.state}: {self.reason}"


def judge_lineage(
    then: Mapping[str, object], now: Mapping[str, object], idle_seconds: float | None
) -> Lineage:
    """Compare each fact of `now` with the earlier worker's. `capsule` is one that may be redone."""
    for fact, value in now.items():
        if then.get(fact) is None:
            return Lineage(INVALID, f"the earlier {fact} is not known")
        if then[fact] != value and fact != "capsule":
            return Lineage(INVALID, f"the {fact} changed")
    if "capsule" in now and then["capsule"] != now["capsule"]:
        return Lineage(RECONCILE_REQUIRED, "the capsule changed")
    if idle_seconds is None:
        return Lineage(COLD_VALID, "no worker has a session for it")
    if idle_seconds > LEASE_SECONDS:
        return Lineage(COLD_VALID, f"the worker has been idle over {LEASE_SECONDS // 60} minutes")
    return Lineage(HOT, "nothing changed and the worker was active lately")
