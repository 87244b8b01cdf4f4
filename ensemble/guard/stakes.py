"""What other agents have at stake in a checkout, and whether they are still there to mind."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from ensemble.core.claims.areas import Area
from ensemble.core.claims.claim import Claim
from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.limits import CONFLICTS_SHOWN_MAX
from ensemble.core.names import Name
from ensemble.guard.findings import join_paths
from ensemble.guard.rivals import describe_rivals, inspect
from ensemble.sessions.files import list_sessions
from ensemble.sessions.session import Session
from ensemble.store.project import Project
from ensemble.work.owners import Uncommitted, list_uncommitted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from ensemble.core.reports import Message
    from ensemble.store.snapshot import Snapshot

    T = TypeVar("T")

Rival = tuple[Claim, Area]


class Stakes:
    """`names` are the acting agent's, then those of the agents that it stands in for.

    Claims can be read when the rest of the ledger cannot, and must hold even then. So a question
    about anything else that fails is given a harmless answer, until `raise_failure`.
    """

    def __init__(self, project: Project, names: Sequence[str]) -> None:
        self.project = project
        self.names = names
        self._failure: Exception | None = None

    def _ask(self, question: Callable[[], list[T]]) -> list[T]:
        try:
            return [] if self._failure else question()
        except (EnsembleError, OSError) as error:
            self._failure = error
            return []

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    @cached_property
    def sessions(self) -> list[Session]:
        return list_sessions(self.project.folder, self.project.store.clock())

    def is_other(self, agent: str) -> bool:
        return Name(agent) not in self.names

    def is_present(self, agent: str) -> bool:
        """Tell whether an agent is live or has an open handoff."""
        if any(one.is_live and one.agent == agent for one in self.sessions):
            return True

        def list_handoffs(state: Snapshot) -> list[Message]:
            return state.list_open(recipient=agent, kind="handoff", limit=1)

        return bool(self._ask(lambda: self.project.store.read(list_handoffs)))

    def list_work(self, folder: str, *, with_person: bool = False) -> list[Uncommitted]:
        """List other agents' uncommitted work in the checkout that holds `folder`."""
        project, names = self.project, self.names
        return self._ask(
            lambda: list_uncommitted(project, folder, besides=names, with_person=with_person)
        )

    def list_own_work(self, folder: str) -> list[Uncommitted]:
        work = self._ask(lambda: list_uncommitted(self.project, folder))
        return [one for one in work if not self.is_other(one.agent)]

    def split(self, work: Sequence[Uncommitted]) -> tuple[list[Uncommitted], list[Uncommitted]]:
        """Part the work of agents that are present from that of agents that have gone."""
        present = set(filter(self.is_present, {one.agent for one in work}))
        return (
            [one for one in work if one.agent in present],
            [one for one in work if one.agent not in present],
        )

    def list_foreign_claims(self) -> list[Claim]:
        claims = self.project.store.preview_claims(lambda draft: draft.state.list_claims(draft.ts))
        return [claim for claim in claims if not claim.is_held_by(self.names[0])]

    def list_rivals(self, areas: Sequence[Area]) -> list[Rival]:
        def find(draft: Draft) -> list[Rival]:
            return inspect(draft, self.names, areas).rivals

        return self.project.store.preview_claims(find)

    def describe(self, rivals: Sequence[Rival]) -> str:
        return self.project.store.preview_claims(lambda draft: describe_rivals(draft, rivals))


def describe_work(work: Iterable[Uncommitted], joint: str = "\n") -> str:
    paths: dict[str, list[str]] = {}
    for one in work:
        paths.setdefault(one.agent, []).append(one.path)
    shown = list(paths.items())[:CONFLICTS_SHOWN_MAX]
    return joint.join(f"{agent} has uncommitted work in {join_paths(own)}" for agent, own in shown)


def remark_on_gone(work: Iterable[Uncommitted], deed: str) -> str:
    return f"ensemble: this {deed} the work of an agent that has gone: {describe_work(work, '; ')}."
