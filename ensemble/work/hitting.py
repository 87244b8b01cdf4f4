"""Gathering what one change did to others' work and claims."""

from __future__ import annotations

from ensemble.core.changes.steps import CLAIMED, REMOVED, UNDONE
from ensemble.core.claims.areas import Area
from ensemble.core.names import HUMAN, Name
from ensemble.store.changes.queries import match_changes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.changes.events import Hit
    from ensemble.store.snapshot import Snapshot
    from ensemble.work.picture import Batch
    from ensemble.work.trees import Tree

_PATHS_ASKED_SINGLY_MAX = 50
_PATHS_NUMBERED_MAX = 5


def list_claimants(snapshot: Snapshot, tree: Tree, path: str, ts: str) -> list[Name]:
    area = Area(path, tree.checkout, literal=True, ignore_case=snapshot.workspace.ignores_case)
    return [claim.agent for claim in snapshot.list_clashing(area, ts)]


class Hits:
    """One who is hit in a file in several ways hears of the last that is added."""

    def __init__(self) -> None:
        self._kinds: dict[tuple[Name, str], str] = {}
        self._numbers: dict[tuple[Name, str], tuple[str, str]] = {}
        self.are_losses = False
        # Its lines went while only its own command ran, which is no need.
        self.doubting = ""

    def add(self, agent: str, kind: str, path: str, lines: str = "", back: str = "") -> None:
        self._kinds[Name(agent), path] = kind
        self._numbers[Name(agent), path] = lines, back

    def add_claims(self, snapshot: Snapshot, tree: Tree, batch: Batch, ts: str) -> None:
        if len(batch.agents) != 1 or batch.is_unsure or batch.undoes:
            return
        if len(batch.findings) > _PATHS_ASKED_SINGLY_MAX and all(
            claim.agent in batch.names for claim in snapshot.list_claims(ts)
        ):
            return
        for finding in batch.findings:
            for agent in list_claimants(snapshot, tree, finding.path, ts):
                if agent not in batch.names:
                    self.add(agent, CLAIMED, finding.path)

    def add_undone(self, snapshot: Snapshot, batch: Batch) -> None:
        """Whoever made an undone change, and whoever it hit, hears of the undo."""
        paths = {finding.path for finding in batch.findings}
        for change in (found for one in batch.undoes for found in match_changes(snapshot, one)):
            own = [path for file in change["files"] if (path := file["path"]) in paths]
            concerned = [(agent, own) for agent in change["agents"]]
            concerned += [(hit["agent"], hit["paths"]) for hit in change.get("hits") or ()]
            for agent, theirs in concerned:
                for path in paths.intersection(theirs):
                    if Name(agent) not in (HUMAN, *batch.names):
                        self.add(agent, UNDONE, path)

    def list_all(self) -> list[Hit]:
        hits: dict[tuple[Name, str], Hit] = {}
        for (agent, path), kind in self._kinds.items():
            hit = hits.setdefault((agent, kind), {"agent": str(agent), "kind": kind, "paths": []})
            hit["paths"].append(path)
            lines, back = self._numbers[agent, path]
            if kind == REMOVED and self.are_losses and agent != self.doubting:
                hit["lost"] = True
            if lines and len(hit["paths"]) <= _PATHS_NUMBERED_MAX:
                hit.setdefault("lines", {})[path] = lines
            if back and len(hit["paths"]) <= _PATHS_NUMBERED_MAX:
                hit.setdefault("back", {})[path] = back
        return list(hits.values())
