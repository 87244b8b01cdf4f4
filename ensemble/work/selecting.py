"""Which files of which changes `undo ID [PATH...]` means."""

from collections.abc import Sequence
from dataclasses import dataclass

from ensemble.core.changes.events import ChangeEvent
from ensemble.core.changes.steps import list_steps, name_paths
from ensemble.core.errors import EnsembleError
from ensemble.core.text import make_encodable, shorten
from ensemble.store.changes.undoings import list_undone
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.work.lookup import choose_files, place_path, require_changes


@dataclass(frozen=True)
class Selection:
    """Each change holds just the files meant. `only` lists their paths, if any were named."""

    changes: list[ChangeEvent]
    only: list[str]


def _list_paths(changes: Sequence[ChangeEvent]) -> list[str]:
    return sorted({step.path for change in changes for step in list_steps(change)})


def _place(project: Project, snapshot: Snapshot, typed: str, changes: Sequence[ChangeEvent]) -> str:
    """A notice spells a path from the root, and its reader may stand in any folder."""
    if any(typed == step.path for change in changes for step in list_steps(change)):
        return typed
    place = place_path(project, snapshot, typed) if typed else None
    if place is None or not any(choose_files(change, [place]) for change in changes):
        raise EnsembleError(
            "bad_path",
            f"{shorten(typed)!r} is not among the changed files. Nothing was changed.",
            hint=f"They are: {name_paths(_list_paths(changes)) or 'none'}",
            value=typed,
        )
    return place


def select_files(
    project: Project, snapshot: Snapshot, typed: str, paths: Sequence[str]
) -> Selection:
    changes = [change for change in require_changes(snapshot, typed) if change["files"]]
    if not (paths and changes):
        return Selection(changes, [])
    places = {_place(project, snapshot, path, changes) for path in paths}
    # A file that a handoff renamed has its earlier changes under the other name.
    while True:
        chosen: list[ChangeEvent] = [{**one, "files": choose_files(one, places)} for one in changes]
        only = _list_paths(chosen)
        if places.issuperset(only):
            return Selection([change for change in chosen if change["files"]], only)
        places.update(only)


def select_standing(project: Project, typed: str, paths: Sequence[str]) -> Selection:
    """Leave out what is undone already, and refuse if that is everything."""

    def query(snapshot: Snapshot) -> tuple[Selection, list[dict[str, str]]]:
        found = select_files(project, snapshot, typed, paths)
        return found, [list_undone(snapshot, change["changeId"]) for change in found.changes]

    found, undone = project.store.read(query)
    if not found.changes:
        raise EnsembleError(
            "nothing_to_undo",
            f"No change to a file is recorded for {shorten(typed)}.",
            hint="A commit, or a move of the branch, is git's to take back: see `git reflog`.",
            value=typed,
        )
    standing: list[ChangeEvent] = []
    for change, done in zip(found.changes, undone, strict=True):
        if files := [file for file in change["files"] if make_encodable(file["path"]) not in done]:
            standing.append({**change, "files": files})
    if not standing:
        last = undone[-1][make_encodable(found.changes[-1]["files"][-1]["path"])]
        raise EnsembleError(
            "already_undone",
            f"{shorten(typed)} is undone already{' there' * bool(paths)}, by {last}.",
            hint=f"See what that did: ensemble changes {last} --diff",
            value=typed,
        )
    return Selection(standing, found.only)
