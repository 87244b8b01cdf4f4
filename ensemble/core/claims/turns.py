"""The order in which those who wait for claims are served."""

from __future__ import annotations

from ensemble.core.claims.areas import areas_clash
from ensemble.core.claims.conflicts import list_rivals
from ensemble.core.frozen import Frozen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ensemble.core.claims.areas import Area, Layout
    from ensemble.core.claims.claim import Claim
    from ensemble.core.draft import Draft
    from ensemble.core.names import Name

# Some runtimes cannot wait for long in one call: Codex 0.177.3 comes back after 30 s.
PLACE_KEPT_SECONDS = 120


class Waiter(Frozen):
    agent: Name
    shared: bool
    areas: tuple[Area, ...]
    # The lower, the earlier it is served.
    ticket: int
    since: str
    # When it loses its place, if its wait has ended. It is empty while it waits.
    kept_until: str = ""

    def wants(self, layout: Layout, areas: Iterable[Area]) -> bool:
        return any(areas_clash(one, own, layout) for one in areas for own in self.areas)

    def list_obstacles(self, draft: Draft) -> list[Claim]:
        return [
            claim
            for area in self.areas
            for claim in list_rivals(draft, self.agent, area, shared=self.shared)
        ]


def find_place(
    draft: Draft, queue: Sequence[Waiter], agent: str, areas: Sequence[Area]
) -> Waiter | None:
    """Find the best place that `agent` has for any of these areas. `queue` is in order."""
    return next(
        (one for one in queue if one.agent == agent and one.wants(draft.layout, areas)), None
    )


def list_ahead(
    draft: Draft, queue: Sequence[Waiter], agent: str, areas: Sequence[Area], *, shared: bool
) -> list[Waiter]:
    """List those who are served before `agent` gets these areas.

    One who also waits for something else keeps nobody from what is free, and so closes no circle.
    """
    own = find_place(draft, queue, agent, areas)
    held = draft.state.list_claims(draft.ts, agent=agent) if queue else []
    wanted = [
        area
        for area in areas
        if not any(one.area.contains(area) and (shared or not one.shared) for one in held)
    ]
    return [
        one
        for one in queue
        if one.agent != agent and not (own and own.ticket < one.ticket)
        if not (shared and one.shared) and one.wants(draft.layout, wanted)
        if all(
            not claim.is_held_by(agent)
            and any(areas_clash(claim.area, area, draft.layout) for area in wanted)
            for claim in one.list_obstacles(draft)
        )
    ]
