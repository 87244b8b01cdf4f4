"""Turning batches into change events: whose work each file now is, and who must hear of it."""

from __future__ import annotations

from ensemble.core.changes.steps import CHANGED, CLAIMED, COMMITTED, REMOVED, FileStep, list_files
from ensemble.core.claims.areas import Area
from ensemble.core.names import HUMAN
from ensemble.store.changes import queries as changes
from ensemble.store.changes.fold import name_place
from ensemble.store.changes.queries import Revision
from ensemble.store.mail.tasks import find_current_work
from ensemble.work.contents import Contents, is_same_to_git
from ensemble.work.trees import name_replica

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent, Hit
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot, StoreDraft
    from ensemble.work.picture import Batch, FileFinding
    from ensemble.work.trees import Tree

_EDITS_COMPARED_MAX = 20
_PATHS_ASKED_SINGLY_MAX = 50
# Stands for a change that is not in the journal yet, and so comes after all that are.
_UNWRITTEN_SEQ = 2**62


def list_claimants(snapshot: Snapshot, tree: Tree, path: str, ts: str) -> list[str]:
    area = Area(path, tree.checkout, literal=True, ignore_case=snapshot.workspace.ignores_case)
    return [claim.agent for claim in snapshot.list_clashing(area, ts)]


def write_batches(
    project: Project, tree: Tree, branch: str, batches: Sequence[Batch]
) -> list[ChangeEvent]:
    """Journal the batches in one write. One that a killed hook got in already is left out."""

    def compose(snapshot: Snapshot) -> list[ChangeEvent]:
        clerk = _Clerk(project, snapshot, tree, branch)
        fresh = (one for one in batches if not changes.match_changes(snapshot, one.change_id))
        return list(filter(None, map(clerk.compose, fresh)))

    def add(draft: StoreDraft) -> list[ChangeEvent]:
        for event in events:
            event["ts"] = draft.ts
        return [draft.add(event) for event in events]

    # Contents are compared outside the ledger's lock. The tree's own keeps these files in order.
    events = project.store.read(compose)
    return project.store.write(add) if events else []


class _Past:
    """A file's owners, each with where its work on the file began, and its last changes."""

    def __init__(self, owners: dict[str, int], revisions: list[Revision]) -> None:
        self.owners = owners
        self.revisions = revisions


class _Clerk:
    def __init__(self, project: Project, snapshot: Snapshot, tree: Tree, branch: str) -> None:
        self._snapshot, self._tree, self._branch = snapshot, tree, branch
        self._kept = Contents(project)
        self._ts = project.stamp_now()
        self._replica = name_replica(project)
        self._place = name_place(tree.checkout, self._replica)
        self._pasts: dict[str, _Past] = {}
        self._hits: dict[tuple[str, str], list[str]] = {}

    def _recall(self, path: str) -> _Past:
        if path not in self._pasts:
            holdings = changes.list_holdings(self._snapshot, self._place, path)
            revisions = changes.list_revisions(self._snapshot, self._place, path)
            self._pasts[path] = _Past({one.agent: one.first_seq for one in holdings}, revisions)
        return self._pasts[path]

    def compose(self, batch: Batch) -> ChangeEvent | None:
        author = batch.agents[0] if len(batch.agents) == 1 and not batch.is_unsure else ""
        self._hits = {}
        settled = [path for path in dict.fromkeys(batch.settled) if self._settle(batch, path)]
        findings = {finding.path: finding for finding in batch.findings}
        files = list_files([FileStep(one.path, one.before, one.after) for one in batch.findings])
        for file in files:
            owners = self._judge(batch, author, findings[file["path"]], file.get("from"))
            if owners != [author] * bool(author):
                file["owners"] = owners
        if author:
            self._check_claims(batch)
        if not (files or settled or batch.commits or batch.move):
            return None
        is_command = bool(author) and not batch.is_edit
        hits: list[Hit] = [
            {"agent": agent, "kind": kind, "paths": paths, "lost": True}
            if kind == REMOVED and is_command
            else {"agent": agent, "kind": kind, "paths": paths}
            for (agent, kind), paths in self._hits.items()
        ]
        about = batch.about or (author and find_current_work(self._snapshot, author))
        return {
            "ts": self._ts,
            "action": "change",
            "changeId": batch.change_id,
            "agents": list(batch.agents),
            "unsure": batch.is_unsure or None,
            "about": about if about and not batch.undoes else None,
            "checkout": self._tree.checkout,
            "replica": self._replica,
            "branch": None if self._tree.is_nested else self._branch or None,
            "files": files,
            "partial": batch.is_partial or None,
            "settled": settled or None,
            "hits": hits or None,
            "commits": list(batch.commits) or None,
            "move": batch.move,
            "undoes": list(batch.undoes) or None,
            "only": list(batch.only) or None,
        }

    def _hit(self, agent: str, kind: str, path: str) -> None:
        self._hits.setdefault((agent, kind), []).append(path)

    @staticmethod
    def _is_other(batch: Batch, agent: str) -> bool:
        return agent.lower() not in map(str.lower, batch.names)

    def _settle(self, batch: Batch, path: str) -> bool:
        """End the ownership of a committed file, and tell whether it had any."""
        past = self._recall(path)
        is_sure = len(batch.agents) == 1 and not batch.is_unsure
        if batch.commits and is_sure and any(self._is_other(batch, one) for one in past.owners):
            for holding in changes.list_holdings(self._snapshot, self._place, path):
                is_given = changes.is_handed_over(self._snapshot, holding, batch.agents[0])
                if self._is_other(batch, holding.agent) and not is_given:
                    self._hit(holding.agent, COMMITTED, path)
        had_owners, past.owners = bool(past.owners), {}
        return had_owners

    def _judge(
        self, batch: Batch, author: str, finding: FileFinding, source: str | None
    ) -> list[str]:
        """Note whom a file's change hits, and give the file's owners after it."""
        past = self._recall(source or finding.path)
        others = [agent for agent in past.owners if self._is_other(batch, agent)]
        # Whoever has just been told of this agent's work on the file need not hear of each edit.
        is_news = not past.revisions or past.revisions[0].author != author.lower()
        returned = next((one for one in past.revisions if one.after == finding.after), None)
        for agent in others if batch.agents and not batch.is_unsure else ():
            if not source and self._removes(finding, past, agent):
                self._hit(agent, REMOVED, finding.path)
            elif author and finding.is_committed:
                self._hit(agent, COMMITTED, finding.path)
            elif author and (is_news or source or batch.undoes):
                self._hit(agent, CHANGED, source or finding.path)
        if finding.is_clean:
            owners = []
        elif returned and returned.owners and finding.after and (batch.undoes or not past.owners):
            owners = list(returned.owners)
        elif author in ("", HUMAN) or (
            past.owners and (batch.undoes or self._reformats(finding, others))
        ):
            owners = list(past.owners)
        else:
            owners = [*others, author]
        revision = Revision(
            _UNWRITTEN_SEQ, author.lower(), finding.before, finding.after, tuple(owners)
        )
        began = {agent: past.owners.get(agent, _UNWRITTEN_SEQ) for agent in owners}
        self._pasts[finding.path] = _Past(began, [revision, *past.revisions])
        if source:
            self._pasts[source] = _Past({}, [])
        return owners

    def _reformats(self, finding: FileFinding, others: Sequence[str]) -> bool:
        if not others:
            return False
        from ensemble.work.rules.lines import is_reformatted

        before, after = self._kept.read(finding.before), self._kept.read(finding.after)
        return bool(before and after and is_reformatted(before, after))

    def _removes(self, finding: FileFinding, past: _Past, agent: str) -> bool:
        from ensemble.work.rules import lines

        theirs = [one for one in past.revisions if one.author == agent.lower()]
        theirs = [one for one in theirs if one.seq >= past.owners[agent]] or theirs
        is_reverted = finding.is_clean and not finding.is_committed
        before, after = self._kept.read(finding.before), self._kept.read(finding.after)
        if before is None or after is None:
            return is_reverted or not finding.after
        if before and after and lines.is_reformatted(before, after) and not is_reverted:
            return False
        if theirs and finding.before == theirs[0].after:
            is_reverted = is_reverted or is_same_to_git(finding.after, theirs[-1].before)
        edits = [
            (self._kept.read(one.before), self._kept.read(one.after))
            for one in theirs[:_EDITS_COMPARED_MAX]
        ]
        written = lines.list_written((old or b"", new or b"") for old, new in edits)
        return is_reverted or lines.removes_any(written, before, after)

    def _check_claims(self, batch: Batch) -> None:
        if len(batch.findings) > _PATHS_ASKED_SINGLY_MAX:
            claims = self._snapshot.list_claims(self._ts)
            if not any(self._is_other(batch, claim.agent) for claim in claims):
                return
        told = {(agent.lower(), path) for (agent, _), paths in self._hits.items() for path in paths}
        for finding in batch.findings:
            for agent in list_claimants(self._snapshot, self._tree, finding.path, self._ts):
                if self._is_other(batch, agent) and (agent.lower(), finding.path) not in told:
                    told.add((agent.lower(), finding.path))
                    self._hit(agent, CLAIMED, finding.path)
