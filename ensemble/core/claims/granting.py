"""The rules for taking, renewing and giving claims."""

from __future__ import annotations

from ensemble.core.claims.areas import OUTSIDE, RESOURCE
from ensemble.core.claims.claim import name_checkout
from ensemble.core.claims.conflicts import list_conflicts, list_rivals, refuse_conflicts
from ensemble.core.claims.releasing import end_claim, identify_claim
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time
from ensemble.core.frozen import replace
from ensemble.core.limits import DURATION_SECONDS_MAX, REASON_CHARS_MAX
from ensemble.core.message_ids import require_message
from ensemble.core.text import check_text, make_line, quote_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.claims.areas import Area
    from ensemble.core.claims.claim import Claim
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import ClaimEvent, ClaimTerms


def claim(
    draft: Draft,
    agent: str,
    areas: Sequence[Area],
    *,
    claim_words: Sequence[str],
    reason: str | None = None,
    handoff: str | None = None,
    shared: bool = False,
    ttl_seconds: float | None = None,
    force: bool = False,
) -> list[ClaimEvent]:
    """Grant every area to `agent`, or none. `claim_words` are quoted in a refusal."""
    agent = draft.spell(agent)
    terms: ClaimTerms = {
        "force": force,
        "reason": check_text(reason, "reason", REASON_CHARS_MAX) if reason else None,
        "for": _require_open(draft, handoff) if handoff else None,
        "shared": shared or None,
        **make_lease(draft, ttl_seconds),
    }
    conflicts = [] if force else list_conflicts(draft, agent, areas, shared=shared)
    if conflicts:
        raise refuse_conflicts(conflicts, agent, draft.now, claim_words)
    events = []
    losses: dict[str, list[str]] = {}
    for area in areas:
        rivals = list_rivals(draft, agent, area, shared=shared) if force else []
        events.append(grant(draft, agent, area, terms, rivals))
        for rival in rivals:
            losses.setdefault(rival.agent, []).append(rival.area.label)
    for loser, labels in losses.items():
        taken = ", ".join(area.label for area in areas)
        why = f" Reason: {terms['reason']}" if reason else ""
        draft.add_notice(
            agent,
            loser,
            f"{agent} took {taken} by force. You no longer hold {', '.join(labels)}.{why}",
        )
    return events


def grant(
    draft: Draft, agent: str, area: Area, terms: ClaimTerms, rivals: Sequence[Claim] = ()
) -> ClaimEvent:
    """Record a claim that the caller has found free, ending the `rivals` it overrides."""
    own = [held for held in draft.list_clashing(area) if held.is_held_by(agent)]
    previous = next((held for held in (*own, *rivals) if held.area.is_same(area)), None)
    for rival in rivals:
        if rival is not previous:
            end_claim(draft, rival, "force", by=agent)
    fields: ClaimTerms = {"force": False, **terms}
    if previous:
        draft.ended_claims.add(previous.seq)
        area = replace(area, path=previous.area.path)
        fields["previous"] = previous.to_entry()
    if previous and previous.is_held_by(agent):
        fields["reason"] = fields.get("reason") or previous.event.get("reason")
        fields["for"] = fields.get("for") or previous.event.get("for")
    place = draft.layout.find_place()
    if place and not own:
        _remark_on_unmerged_work(draft, area, place[0])
    if place and fields.get("via") != "give":
        fields["checkout"], fields["branch"] = place
    event: ClaimEvent = {
        "ts": draft.ts,
        "action": "claim_update" if previous else "claim",
        "agent": agent,
        **identify_claim(draft, area),
        **fields,
    }
    return draft.add(event)


def make_lease(draft: Draft, ttl_seconds: float | None) -> ClaimTerms:
    if ttl_seconds is None:
        return {}
    if not 0 < ttl_seconds <= DURATION_SECONDS_MAX:
        raise EnsembleError(
            "bad_duration",
            "A lease must last longer than zero, and at most ten years.",
            hint="Use --ttl 30m, or leave --ttl out for a claim that does not expire.",
            value=ttl_seconds,
        )
    return {"ttlSeconds": ttl_seconds, "expiresAt": format_time(draft.now + ttl_seconds)}


def renew(
    draft: Draft, agent: str, areas: Sequence[Area], ttl_seconds: float | None
) -> list[ClaimEvent]:
    """Restart the leases on `areas`, or all of the agent's leases where none is named."""
    held = draft.state.list_claims(draft.ts, agent=draft.spell(agent))
    chosen = [] if areas else [own for own in held if own.expires_at]
    for area in areas:
        found = [own for own in held if own.area.has_same_path(area)]
        if not found:
            raise EnsembleError(
                "not_held",
                f"{agent} does not hold {make_line(area.label)}. A lease that ran out is gone.",
                hint=f"Take it again: ensemble claim {spell_area(area)} --ttl 30m --agent {agent}",
                value=area.label,
            )
        chosen += found
    return [renew_claim(draft, own, ttl_seconds) for own in chosen]


def renew_claim(draft: Draft, held: Claim, ttl_seconds: float | None = None) -> ClaimEvent:
    seconds = held.event.get("ttlSeconds") if ttl_seconds is None else ttl_seconds
    event: ClaimEvent = {
        "ts": draft.ts,
        "action": "claim_update",
        "agent": held.agent,
        **identify_claim(draft, held.area),
        "force": False,
        "via": "renew",
        "since": held.since,
        **held.lasting_terms,
        **make_lease(draft, seconds),
    }
    return draft.add(event)


def give(draft: Draft, sender: str, recipient: str, area: Area, handoff: str | None) -> ClaimEvent:
    """Move the sender's claims within `area` to the recipient, or take it for them if free."""
    reason = None
    for rival in list_rivals(draft, recipient, area):
        if not rival.is_held_by(sender):
            continue
        if not area.contains(rival.area) and not area.is_same(rival.area):
            raise EnsembleError(
                "claimed",
                make_line(
                    f"{sender} holds {rival.area.label}, of which {area.label} is only part."
                ),
                hint="Give all of it, or release it first: "
                f"ensemble release {spell_area(rival.area)} --agent {sender}",
                value=area.label,
            )
        reason = reason or rival.event.get("reason")
        end_claim(draft, rival, "give", by=sender)
    conflicts = list_conflicts(draft, recipient, [area])
    if conflicts:
        raise refuse_conflicts(conflicts, sender, draft.now, [draft.layout.locate(area)])
    terms: ClaimTerms = {"via": "give", "by": sender, "for": handoff, "reason": reason}
    return grant(draft, recipient, area, terms)


def spell_area(area: Area) -> str:
    if area.checkout == RESOURCE:
        return f"--resource {quote_word(area.path)}"
    return quote_word(area.label)


def _require_open(draft: Draft, typed: str) -> str:
    message = require_message(draft.state, typed)
    if message["status"] == "done":
        raise EnsembleError(
            "message_done",
            f"{message['messageId']} is already done, so nothing would release this claim.",
            hint="Claim without --for, or pick one from: ensemble messages --open",
            value=typed,
        )
    return message["messageId"]


def _remark_on_unmerged_work(draft: Draft, area: Area, checkout: str) -> None:
    if area.checkout in (OUTSIDE, RESOURCE):
        return
    release = draft.state.find_foreign_release(area, checkout)
    if release:
        draft.remarks.append(
            make_line(
                f"{release['area'].get('path')} was last released by {release['agent']} from "
                f"{name_checkout(str(release['checkout']))}, on branch {release.get('branch')}. "
                "Its changes may not be merged yet."
            )
        )
