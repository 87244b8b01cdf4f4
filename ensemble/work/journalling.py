"""Turning batches into change events: what each did to whose lines, and who must hear of it."""

from __future__ import annotations

from ensemble.core.changes.steps import FileStep, list_files
from ensemble.store.changes import queries as changes
from ensemble.store.changes.fold import name_caller, name_place
from ensemble.store.changes.lines import find_open_file
from ensemble.store.mail.tasks import find_current_work
from ensemble.work.hitting import Hits, list_claimants
from ensemble.work.trees import name_replica

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot, StoreDraft
    from ensemble.work.picture import Batch
    from ensemble.work.trees import Tree

__all__ = ["list_claimants", "write_batches"]

_HEAD_CHARS = 12
# One author's steps hit nobody, and are woven this many at a time.
_STEPS_UNWOVEN_MAX = 16


def write_batches(
    project: Project, tree: Tree, branch: str, batches: Sequence[Batch]
) -> list[ChangeEvent]:
    """Journal the batches in one write. One that a killed hook got in already is left out."""
    place, ts = name_place(tree.checkout, name_replica(project)), project.stamp_now()

    def prepare(snapshot: Snapshot) -> tuple[list[tuple[Batch, ChangeEvent, Hits]], set[str]]:
        fresh = [one for one in batches if not changes.match_changes(snapshot, one.change_id)]
        drafts = []
        for batch in fresh:
            event, hits = _describe(project, snapshot, tree, branch, batch), Hits()
            event["settled"] = [
                path
                for path in dict.fromkeys(batch.settled)
                if find_open_file(snapshot, place, path)
            ] or None
            hits.add_claims(snapshot, tree, batch, ts)
            hits.add_undone(snapshot, batch)
            drafts.append((batch, event, hits))
        return drafts, _list_contested(snapshot, place, fresh)

    def add(draft: StoreDraft) -> list[ChangeEvent]:
        for event in events:
            event["ts"] = draft.ts
        return [draft.add(event) for event in events]

    # Contents are compared outside the ledger's lock.
    drafts, contested = project.store.read(prepare)
    if contested or any(batch.commits for batch, _, _ in drafts):
        from ensemble.work.judging import Judge

        judge = Judge(project, tree, contested)
        for batch, event, hits in drafts:
            judge.judge(batch, event, hits)
    events = []
    for batch, event, hits in drafts:
        event["hits"] = hits.list_all() or None
        if event["files"] or event.get("settled") or batch.commits or batch.move:
            events.append(event)
    return project.store.write(add) if events else []


def _list_contested(snapshot: Snapshot, place: str, batches: Sequence[Batch]) -> set[str]:
    """List the files in which a change can have hit somebody, or whose weave is due."""
    contested: set[str] = set()
    callers: dict[str, str] = {}
    for batch in batches:
        caller = name_caller(batch.agents, batch.member)
        for finding in batch.findings:
            found = find_open_file(snapshot, place, finding.path)
            is_alone = callers.setdefault(finding.path, found.sole if found else caller) == caller
            is_due = found and (found.has_losses or found.steps % _STEPS_UNWOVEN_MAX == 0)
            # Lines of the person's may be in any file, and a command may have discarded them.
            may_discard = not batch.is_edit and (
                finding.is_clean or (found and finding.is_probable)
            )
            if (
                is_due
                or not is_alone
                or (may_discard and batch.agents and not finding.is_committed)
            ):
                contested.add(finding.path)
    return contested


def _describe(
    project: Project, snapshot: Snapshot, tree: Tree, branch: str, batch: Batch
) -> ChangeEvent:
    author = batch.agents[0] if len(batch.agents) == 1 and not batch.is_unsure else ""
    findings = {finding.path: finding for finding in batch.findings}
    files = list_files([FileStep(one.path, one.before, one.after) for one in batch.findings])
    for file in files:
        if findings[file["path"]].is_probable:
            file["probable"] = True
        if findings[file["path"]].is_clean:
            file["clean"] = True
    about = batch.about or (author and find_current_work(snapshot, author))
    return {
        "ts": "",
        "action": "change",
        "changeId": batch.change_id,
        "agents": list(batch.agents),
        "member": batch.member or None,
        "unsure": batch.is_unsure or None,
        "edit": bool(batch.agents and batch.is_edit and not batch.undoes) or None,
        "about": about if about and not batch.undoes else None,
        "checkout": tree.checkout,
        "replica": name_replica(project),
        "branch": None if tree.is_nested else branch or None,
        "head": batch.head[:_HEAD_CHARS] if files and batch.head else None,
        "files": files,
        "partial": batch.is_partial or None,
        "commits": list(batch.commits) or None,
        "move": batch.move,
        "undoes": list(batch.undoes) or None,
        "only": list(batch.only) or None,
    }
