"""Reviewing the work on the page: a file's history, and who holds a path."""

from __future__ import annotations

import os
from typing import TypedDict

from ensemble.core.changes.events import ChangeEvent
from ensemble.core.claims.claim import Claim
from ensemble.dashboard.rules.claim_tree import grow_tree
from ensemble.dashboard.rules.shapes import ClaimRow
from ensemble.dashboard.work import Footprint, trace_changes
from ensemble.needs.rules.shapes import ListedClaim
from ensemble.needs.survey import CLAIMS_MAX, report_claim
from ensemble.store.changes import queries as changes
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.work.lookup import choose_files, require_changes

FILES_PER_CHANGE_MAX = 40


class ReviewedChange(Footprint):
    change: ChangeEvent


class FoundClaims(TypedDict):
    """`holders` cover the text when it is read as a path. `rows` add those that contain it."""

    holders: list[ListedClaim]
    rows: list[ClaimRow]
    total: int


def list_reviewed(project: Project, typed_id: str, path: str, limit: int) -> list[ReviewedChange]:
    """List the last changes of a handoff or a change's id, or else of a path. Newest first."""
    path = path.rstrip("/")

    def report(snapshot: Snapshot, change: ChangeEvent) -> ReviewedChange:
        own: ChangeEvent = {**change, "files": choose_files(change, [path])}
        footprint = trace_changes(snapshot, [own], FILES_PER_CHANGE_MAX)
        return {**footprint, "change": {**change, "files": []}}

    def query(snapshot: Snapshot) -> list[ReviewedChange]:
        found = (
            require_changes(snapshot, typed_id)[-limit:]
            if typed_id
            else changes.list_changes(snapshot, path=path, limit=limit)
        )
        return [report(snapshot, change) for change in reversed(found)]

    return project.store.read(query)


def find_claims(project: Project, text: str) -> FoundClaims:
    """A path starts at the project's root, as the page shows paths, wherever the server runs."""
    climb = os.path.relpath(project.root, project.workspace.find_cwd())
    area, now = project.workspace.resolve(os.path.join(climb, text)), project.stamp_now()

    def mentions(claim: Claim) -> bool:
        words = f"{claim.area.label} {claim.agent} {claim.event.get('reason') or ''}".casefold()
        return all(word in words for word in text.casefold().split())

    def query(snapshot: Snapshot) -> FoundClaims:
        holders = snapshot.list_clashing(area, now)
        found = {one.seq: one for one in (*holders, *filter(mentions, snapshot.list_claims(now)))}
        return {
            "holders": [*map(report_claim, holders[:CLAIMS_MAX])],
            "rows": grow_tree(map(report_claim, [*found.values()][:CLAIMS_MAX])),
            "total": len(found),
        }

    return project.store.read(query)
