"""Tidying up after other agents, in the forms that only the command line and the page need."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ensemble.core.claims import releasing
from ensemble.core.event_types import ReleaseEvent
from ensemble.core.mail.retirement import require_agents
from ensemble.store.project import Project


def list_retirees(project: Project, names: Sequence[str]) -> list[str]:
    """Name the agents that `retire` would archive, or refuse as it would."""
    return [one.name for one in project.store.read(lambda state: require_agents(state, names))]


def release_listed(
    project: Project, agent: str, holder: str, positions: Collection[int]
) -> list[ReleaseEvent]:
    return project.store.write(
        lambda draft: releasing.release_listed(draft, agent, holder, positions)
    )
