"""Taking claims: in turn, and knowing whose uncommitted lines the files hold."""

from __future__ import annotations

from ensemble.core.claims import granting
from ensemble.core.claims.conflicts import list_rivals, refuse_conflicts
from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import Frozen
from ensemble.store.presence import list_places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.claims.areas import Area
    from ensemble.core.event_types import ClaimEvent
    from ensemble.core.names import Name
    from ensemble.store.project import Project
    from ensemble.store.snapshot import StoreDraft


class ClaimRequest(Frozen):
    agent: Name
    areas: Sequence[Area]
    # The arguments with which `ensemble claim` would ask again.
    words: Sequence[str]
    reason: str | None
    handoff: str | None
    shared: bool
    ttl_seconds: float | None
    force: bool


def claim(project: Project, request: ClaimRequest, wait_seconds: float) -> list[ClaimEvent]:
    has_lines = False

    def decide(draft: StoreDraft) -> list[ClaimEvent]:
        nonlocal has_lines
        has_lines = draft.state.has_uncommitted_files()
        return _grant(draft, request)

    try:
        events = project.store.write(decide)
    except EnsembleError as error:
        if error.code != "claimed" or wait_seconds <= 0:
            raise
        from ensemble.ledger.claim_waits import wait_for_claim

        events = wait_for_claim(project.store, request, wait_seconds, decide)
    if list_places(project.folder):
        from ensemble.ledger.claim_queue import leave_queue

        leave_queue(project.store, request)
    if has_lines:
        from ensemble.ledger.claimed_lines import remark_on_lines

        remark_on_lines(project, request.agent, events)
    return events


def _grant(draft: StoreDraft, request: ClaimRequest) -> list[ClaimEvent]:
    agent, shared = request.agent, request.shared
    if not request.force and list_places(draft.layout.ledger):
        from ensemble.ledger.claim_queue import refuse_out_of_turn

        refuse_out_of_turn(draft, request)
    try:
        return granting.claim(
            draft,
            agent,
            request.areas,
            claim_words=request.words,
            reason=request.reason,
            handoff=request.handoff,
            shared=shared,
            ttl_seconds=request.ttl_seconds,
            force=request.force,
        )
    except EnsembleError as error:
        if error.code != "claimed":
            raise
        from ensemble.sessions.holders import report_rivals

        rivals = [
            (rival, area)
            for area in request.areas
            for rival in list_rivals(draft, agent, area, shared=shared)
        ]
        conflicts = report_rivals(draft, rivals)
        raise refuse_conflicts(conflicts, draft.spell(agent), draft.now, request.words) from None
