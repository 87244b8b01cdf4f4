"""The rules for ending claims."""

from __future__ import annotations

from ensemble.core.claims.areas import RESOURCE
from ensemble.core.errors import EnsembleError
from ensemble.core.text import make_line, quote_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from ensemble.core.claims.areas import Area
    from ensemble.core.claims.claim import Claim
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import ClaimSubject, ClaimTerms, ReleaseEvent


def identify_claim(draft: Draft, area: Area) -> ClaimSubject:
    subject: ClaimSubject = {"path": draft.layout.locate(area)}
    if area.checkout == RESOURCE:
        subject["resource"] = area.path
    return {**subject, "area": area.to_json()}


def end_claim(
    draft: Draft,
    claim: Claim,
    via: str | None = None,
    *,
    agent: str | None = None,
    by: str | None = None,
    force: bool = False,
) -> ReleaseEvent:
    """Record the end of `claim`. `via` gives the cause where its holder did not release it."""
    draft.ended_claims.add(claim.seq)
    terms: ClaimTerms = {
        "previous": claim.to_entry(),
        "force": force or via in ("force", "retire"),
        "via": via,
        "checkout": claim.event.get("checkout"),
        "branch": claim.event.get("branch"),
        "by": by,
    }
    event: ReleaseEvent = {
        "ts": draft.ts,
        "action": "release",
        "agent": agent or claim.agent,
        **identify_claim(draft, claim.area),
        **terms,
    }
    place = draft.layout.find_place()
    if place and via in (None, "give") and claim.is_held_by(event["agent"]):
        event["checkout"], event["branch"] = place
    return draft.add(event)


def release(draft: Draft, agent: str, areas: Sequence[Area], *, force: bool) -> list[ReleaseEvent]:
    """Release the claims on exactly these areas. One that nobody holds is no error."""
    agent = draft.spell(agent)
    events: list[ReleaseEvent] = []
    for area in areas:
        touching = draft.list_clashing(area)
        named = [claim for claim in touching if claim.area.has_same_path(area)]
        own = [claim for claim in named if claim.is_held_by(agent)]
        if named and not own and not force:
            raise _refuse_foreign(named[0], agent)
        if not named:
            _refuse_part(agent, area, [c for c in touching if force or c.is_held_by(agent)], force)
            draft.remarks.append(make_line(f"{agent} held no claim on {area.label}."))
            subject = identify_claim(draft, area)
            terms: ClaimTerms = {"force": force}
            events.append({"ts": draft.ts, "action": "release", "agent": agent, **subject, **terms})
        for claim in named if force else own:
            events += _release_held(draft, agent, [claim], force)
    return events


def release_listed(
    draft: Draft, agent: str, holder: str, positions: Collection[int]
) -> list[ReleaseEvent]:
    """Force the release of exactly these claims, named by their positions in the journal.

    Releasing by path would also hit those who share it, or whoever has taken it since.
    """
    held = draft.state.list_claims(draft.ts, agent=holder)
    chosen = [claim for claim in held if claim.seq in positions]
    if len(chosen) < len(positions):
        raise EnsembleError(
            "not_held",
            f"{holder} has released or renewed that since, so nothing was released.",
            hint="Look at the claims again.",
        )
    return _release_held(draft, draft.spell(agent), chosen, True)


def _release_held(
    draft: Draft, agent: str, claims: Sequence[Claim], force: bool
) -> list[ReleaseEvent]:
    """End one holder's claims, and tell it if another did that."""
    events = [end_claim(draft, claim, agent=agent, force=force) for claim in claims]
    if not claims[0].is_held_by(agent):
        labels = ", ".join(claim.area.label for claim in claims)
        draft.add_notice(
            agent, claims[0].agent, f"{agent} released your claim on {labels} by force."
        )
    return events


def release_all(draft: Draft, agent: str) -> list[ReleaseEvent]:
    held = draft.state.list_claims(draft.ts, agent=draft.spell(agent))
    return [end_claim(draft, claim) for claim in held]


def release_for(draft: Draft, message_id: str, by: str) -> None:
    """End the claims that were given or taken for a message."""
    for claim in draft.state.list_claims(draft.ts, handoff=message_id):
        if claim.seq not in draft.ended_claims:
            event = end_claim(draft, claim, "done")
            if claim.is_held_by(by) and (place := draft.layout.find_place()):
                event["checkout"], event["branch"] = place


def record_lapses(draft: Draft) -> None:
    """Journal the leases that ran out, so that no change of clock can bring them back."""
    for claim in draft.state.list_lapsed(draft.ts):
        ran_out = claim.expires_at == claim.event.get("expiresAt")
        end_claim(draft, claim, "expiry" if ran_out else "done")


def _spell_release(claim: Claim, agent: str) -> str:
    flag = "--resource " if claim.area.checkout == RESOURCE else ""
    return f"ensemble release {flag}{quote_word(claim.area.path or '.')} --agent {agent}"


def _refuse_foreign(claim: Claim, agent: str) -> EnsembleError:
    return EnsembleError(
        "claimed",
        make_line(f"{claim.area.label} is claimed by {claim.agent}, not {agent}."),
        hint=f"Ask {claim.agent} to release it, or run: {_spell_release(claim, agent)} --force",
        value=claim.area.label,
    )


def _refuse_part(agent: str, area: Area, touching: list[Claim], force: bool) -> None:
    """Saying "released" would be false while a claim of another shape still covers the area."""
    if touching:
        claim = touching[0]
        raise EnsembleError(
            "not_held",
            make_line(
                f"{area.label} is no claim of its own: {claim.agent} holds {claim.area.label}."
            ),
            hint=f"Release that: {_spell_release(claim, agent)}{' --force' if force else ''}",
            value=area.label,
        )
