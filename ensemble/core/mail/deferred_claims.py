"""Claims that a handoff's worker gets later: at its delivery, its taking or its reassignment.

Nobody could be refused then, so a path that is no longer free is left out, and both sides hear so.
"""

from __future__ import annotations

from ensemble.core.claims.areas import Area, areas_clash
from ensemble.core.claims.conflicts import list_rivals
from ensemble.core.claims.granting import grant, spell_area
from ensemble.core.claims.releasing import end_claim
from ensemble.core.names import Name
from ensemble.core.text import make_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.claims.claim import Claim
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import ClaimTerms, SendEvent

_WITHHELD_NAMED_MAX = 10


def give_promised(draft: Draft, handoff: SendEvent, worker: str) -> None:
    """Give `worker` the paths that the handoff was sent with."""
    terms: ClaimTerms = {"by": handoff["from"], "for": handoff["messageId"]}
    withheld = []
    for area in map(Area.from_json, handoff.get("give") or ()):
        withheld += give_if_free(draft, handoff["from"], worker, area, terms)
    report_withheld(draft, handoff, worker, withheld)


def give_if_free(
    draft: Draft, giver: str, worker: str, area: Area, terms: ClaimTerms
) -> list[tuple[Area, str]]:
    """Grant the area, or give it back with who holds it. The giver's own claims make way."""

    def makes_way(claim: Claim) -> bool:
        is_within = area.contains(claim.area) or area.is_same(claim.area)
        return claim.is_held_by(giver) and is_within

    shared = bool(terms.get("shared"))
    rivals = list_rivals(draft, worker, area, shared=shared)
    holders = [str(rival.agent) for rival in rivals if not makes_way(rival)]
    # The state knows nothing yet of what this same command has granted.
    holders += [
        event["agent"]
        for event in draft.events
        if event["action"] == "claim" or event["action"] == "claim_update"
        if Name(worker) != event["agent"] and not (shared and event.get("shared"))
        if areas_clash(area, Area.from_json(event["area"]), draft.layout)
    ]
    if holders:
        return [(area, holders[0])]
    for rival in rivals:
        end_claim(draft, rival, "give", by=giver)
    grant(draft, worker, area, {"via": "give", **terms})
    return []


def report_withheld(
    draft: Draft, handoff: SendEvent, worker: str, withheld: Sequence[tuple[Area, str]]
) -> None:
    if not withheld:
        return
    message_id, requester = handoff["messageId"], handoff["from"]
    named = withheld[:_WITHHELD_NAMED_MAX]
    listing = ", ".join(f"{area.label} (held by {holder})" for area, holder in named)
    rest = f" and {len(withheld) - len(named)} more" * (len(withheld) > len(named))
    text = make_line(f"{message_id} went to {worker} without {listing}{rest}.")
    paths = " ".join(spell_area(area) for area, _ in named)
    advice = f"Before you edit there, run: ensemble claim {paths} --for {message_id} --wait 10m"
    draft.add_notice(requester, worker, f"{text}\n{advice}", about=message_id, via="give")
    if not (Name(requester) == worker or draft.is_retired(requester)):
        draft.add_notice(worker, requester, text, about=message_id, via="give")
