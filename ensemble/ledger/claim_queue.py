"""What the queue of waiters means for one request for claims."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ensemble.core.claims.conflicts import list_conflicts, spell_claim
from ensemble.core.claims.turns import list_ahead
from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_age, format_time
from ensemble.core.text import make_line, shorten
from ensemble.store.claims import waiters
from ensemble.store.transaction import Store

if TYPE_CHECKING:
    from ensemble.ledger.claiming import ClaimRequest

_LABELS_CHARS_MAX = 300


def refuse_out_of_turn(draft: Draft, request: ClaimRequest) -> None:
    """Refuse what no claim stands in the way of, while it is another's turn."""
    queue = waiters.list_waiters(draft.layout.ledger, draft.ts)
    ahead = list_ahead(draft, queue, request.agent, request.areas, shared=request.shared)
    if not ahead or list_conflicts(draft, request.agent, request.areas, shared=request.shared):
        return
    first, again = ahead[0], spell_claim(request.words, request.agent)
    labels = ", ".join(one.label for one in request.areas if first.wants(draft.layout, [one]))
    text = (
        f"It is the turn of {first.agent} for {shorten(labels, _LABELS_CHARS_MAX)}: it began to "
        f"wait {format_age(first.since, draft.now)}"
        + (f", and keeps its place until {first.kept_until}." if first.kept_until else ".")
    )
    if len(names := dict.fromkeys(one.agent for one in ahead)) > 1:
        text += f" Waiting for it, in order: {', '.join(names)}."
    raise EnsembleError("claimed", make_line(text), hint=f"Wait:  {again} --wait 5m", value=[])


def leave_queue(store: Store, request: ClaimRequest) -> None:
    """Give up the places that were kept for this request."""
    waiters.give_up_places(
        store.folder,
        format_time(store.clock()),
        lambda one: one.agent == request.agent and one.wants(store.workspace, request.areas),
    )
