"""Agents that wait for claims, which after a while is for the person to settle."""

from __future__ import annotations

from ensemble.core.claims.areas import RESOURCE
from ensemble.core.formats.times import format_duration, parse_time
from ensemble.core.text import quote_word
from ensemble.needs.rules.wording import make_need
from ensemble.store.presence import list_places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ensemble.core.claims.claim import Claim
    from ensemble.core.claims.turns import Waiter
    from ensemble.core.names import Name
    from ensemble.needs.rules.shapes import ListedClaim, Need
    from ensemble.store.snapshot import Snapshot

_CLAIMS_NAMED_MAX = 10


def list_claim_waits(snapshot: Snapshot, now: str) -> Iterator[tuple[Waiter, list[Claim]]]:
    """Give each waiter, in order, with the claims that are in its way."""
    # Hardly ever does anyone wait, and the full look loads modules that a status bar cannot afford.
    if not list_places(snapshot.workspace.ledger):
        return
    from ensemble.store.claims.waiters import list_waiters

    for waiter in list_waiters(snapshot.workspace.ledger, now):
        claims = {
            claim.seq: claim
            for area in waiter.areas
            for claim in snapshot.list_clashing(area, now)
            if not claim.is_held_by(waiter.agent) and not (waiter.shared and claim.shared)
        }
        yield waiter, list(claims.values())


def find_long_waits(
    snapshot: Snapshot, now: str, deadline: str
) -> dict[Name, tuple[Waiter, list[Claim]]]:
    """Give, for each holder that has kept anyone waiting since `deadline`, the first of them."""
    found: dict[Name, tuple[Waiter, list[Claim]]] = {}
    for waiter, claims in list_claim_waits(snapshot, now):
        for holder in (one.agent for one in claims if waiter.since <= deadline):
            own = [one for one in claims if one.is_held_by(holder)]
            found.setdefault(holder, (waiter, own[:_CLAIMS_NAMED_MAX]))
    return found


def describe_long_wait(
    waiter: Waiter, claims: Sequence[Claim], listed: list[ListedClaim], now: float
) -> Need:
    holder, waited = claims[0].agent, format_duration(now - (parse_time(waiter.since) or now))
    words = " ".join(
        "--resource " * (one.area.checkout == RESOURCE) + quote_word(one.area.path or ".")
        for one in claims
    )
    # Forced, so that the holder is told.
    remedy = "If it can do without, free it", f"release {words} --force"
    says, labels = (
        f"has kept {waiter.agent} waiting {waited} for",
        (one.area.label for one in claims),
    )
    need = make_need("stuck", holder, says, waiter.since, ", ".join(labels), remedy)
    return {**need, "claims": listed}
