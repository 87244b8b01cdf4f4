"""Automatic leases: taken by editing, renewed by activity, ended with the turn."""

from __future__ import annotations

from ensemble.core.claims.granting import grant, make_lease, renew_claim
from ensemble.core.claims.releasing import end_claim
from ensemble.core.formats.times import format_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.claims.areas import Area
    from ensemble.core.claims.claim import Claim
    from ensemble.core.draft import Draft
    from ensemble.store.project import Project

LEASE_SECONDS = 600


def take_leases(draft: Draft, agent: str, areas: Sequence[Area]) -> None:
    """Lease `areas`, which the caller has found free in this same draft."""

    for area in areas:
        grant(draft, draft.spell(agent), area, {"auto": True, **make_lease(draft, LEASE_SECONDS)})


def list_ageing(draft: Draft, agent: str) -> list[Claim]:
    """List the agent's leases that are past half-life. Renewing sooner would fill the journal."""
    return [
        claim
        for claim in draft.state.list_lapsed(format_time(draft.now + LEASE_SECONDS / 2))
        if claim.auto and claim.is_held_by(agent) and str(claim.expires_at) > draft.ts
    ]


def renew_ageing(draft: Draft, agent: str) -> None:
    for claim in list_ageing(draft, agent):
        renew_claim(draft, claim)


def renew_leases(project: Project, agent: str) -> None:
    if (
        project.store.preview(lambda draft: list_ageing(draft, agent))
        and not project.store.is_stale
    ):
        project.store.write(lambda draft: renew_ageing(draft, agent))


def end_leases(project: Project, agent: str) -> None:
    def list_leases(draft: Draft) -> list[Claim]:
        return [claim for claim in draft.state.list_claims(draft.ts, agent=agent) if claim.auto]

    if project.store.preview(list_leases):
        project.store.write(lambda draft: [end_claim(draft, one) for one in list_leases(draft)])
