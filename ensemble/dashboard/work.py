"""One piece of work under review: what was asked, and the net difference in each of its files."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import TypedDict

from ensemble.core.changes.events import ChangedFile, ChangeEvent, FileStatus, MadeCommit
from ensemble.core.changes.steps import report_file
from ensemble.core.errors import EnsembleError
from ensemble.core.text import shorten
from ensemble.dashboard.cards import retell
from ensemble.dashboard.rules.net import FileDiff, NetFile, compare_runs, net_files, report_hunks
from ensemble.needs.rules.shapes import Outline
from ensemble.store.changes.queries import list_changes
from ensemble.store.changes.undoings import list_undone
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.work.archive import explain_absence, read_shown_versions
from ensemble.work.contents import name_git_mode
from ensemble.work.lookup import find_change, find_handoff, require_changes

FILES_MAX = 1000


class ReviewedFile(FileStatus):
    fate: str
    # It differs whenever the file's diff does.
    version: int


class Footprint(TypedDict):
    files: list[ReviewedFile]
    fileCount: int
    # `undone`, `partly undone` or nothing.
    fate: str
    branch: str | None
    commits: list[MadeCommit]
    changes: int


class Review(Footprint):
    """It is of a task or handoff, which was `asked`, or else of one `change`."""

    asked: Outline | None
    change: ChangeEvent | None


def _list_net(snapshot: Snapshot, changes: Sequence[ChangeEvent]) -> list[NetFile]:
    undone = {one["changeId"]: list_undone(snapshot, one["changeId"]) for one in changes}
    return net_files(changes, undone)


def _report_file(net: NetFile) -> ReviewedFile:
    versions = ascii([(step.before, step.after) for step in net.runs])
    return {**report_file(net.file), "fate": net.fate, "version": zlib.crc32(versions.encode())}


def trace_changes(snapshot: Snapshot, changes: Sequence[ChangeEvent], files_max: int) -> Footprint:
    files = _list_net(snapshot, changes)
    fates = {one.fate for one in files}
    return {
        "files": [*map(_report_file, files[:files_max])],
        "fileCount": len(files),
        "fate": "partly undone" if len(fates) > 1 else next(iter(fates), ""),
        "branch": changes[-1].get("branch") if changes else None,
        "commits": [commit for change in changes for commit in change.get("commits") or ()],
        "changes": len(changes),
    }


def trace_work(snapshot: Snapshot, message_id: str, files_max: int) -> Footprint:
    return trace_changes(snapshot, list_changes(snapshot, about=message_id), files_max)


def read_review(project: Project, typed_id: str) -> Review:
    def query(snapshot: Snapshot) -> Review:
        changes, change = require_changes(snapshot, typed_id), find_change(snapshot, typed_id)
        asked = None if change else snapshot.find_message(find_handoff(snapshot, typed_id))
        return {
            **trace_changes(snapshot, changes, FILES_MAX),
            "asked": retell(snapshot, asked) if asked else None,
            "change": {**change, "files": []} if change else None,
        }

    return project.store.read(query)


def read_file_diff(project: Project, typed_id: str, path: str) -> FileDiff:
    def query(snapshot: Snapshot) -> tuple[list[ChangeEvent], list[NetFile]]:
        changes = require_changes(snapshot, typed_id)
        return changes, _list_net(snapshot, changes)

    changes, files = project.store.read(query)
    net = next((one for one in files if one.file["path"] == path), None)
    if net is None:
        raise EnsembleError("bad_path", f"This work did not change {shorten(path)!r}.", value=path)
    sides: list[ChangedFile] = [
        {**net.file, "before": run.before, "after": run.after} for run in net.runs
    ]
    held = read_shown_versions(project, changes[-1], sides)
    versions = [version for run in net.runs for version in (run.before, run.after)]
    if missing := [one for one in versions if one not in held]:
        return report_hunks([], [f"It cannot be shown: {explain_absence(missing[0])}."])
    diff = compare_runs([(held[run.before], held[run.after]) for run in net.runs])
    for run in net.runs:
        modes = [name_git_mode(version) for version in (run.before, run.after) if version]
        if len({*modes}) > 1:
            diff["remarks"].append(f"Its mode changed from {modes[0]} to {modes[1]}.")
    return diff
