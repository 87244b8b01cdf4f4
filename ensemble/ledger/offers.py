"""Offers for an agent that asks for its mail. The hooks do the same for an idle session."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.store.project import Project


def fetch_offers(project: Project, agent: str) -> None:
    """Put an invitation into the agent's inbox for offers that it has not heard of."""
    if project.store.read(lambda state: state.list_offers(1, new_to=agent)):
        from ensemble.core.mail.offers import invite

        try:
            project.store.write(lambda draft: invite(draft, agent))
        except EnsembleError as error:
            # A ledger that cannot be written can still be read.
            project.store.remark(f"A handoff is on offer, but: {error}")
