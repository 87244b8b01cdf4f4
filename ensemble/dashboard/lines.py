"""The uncommitted lines of each author, in every checkout."""

from __future__ import annotations

import zlib
from typing import TypedDict

from ensemble.core.changes.events import ChangeEvent, FileStatus
from ensemble.core.changes.reports import AuthorDiff
from ensemble.core.claims.areas import MAIN_CHECKOUT
from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN, Name
from ensemble.core.text import shorten
from ensemble.dashboard.rules.net import FileDiff, read_git_diff
from ensemble.store.changes.undoings import list_undone
from ensemble.store.history.glance_queries import list_changed_checkouts
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.work.lookup import choose_files, find_change
from ensemble.work.restoring import plan_undo
from ensemble.work.rules.lines import join_file
from ensemble.work.selecting import Selection
from ensemble.work.showing import list_diffs, load_work, require_tree


class UncommittedFile(FileStatus):
    probable: bool
    # It differs whenever the file's diff does.
    version: int


class Authorship(TypedDict):
    """Several `agents` are candidates."""

    agents: list[str]
    checkout: str
    branch: str | None
    files: list[UncommittedFile]
    added: int
    removed: int


def list_checkouts(project: Project) -> dict[str, str]:
    """Give the folder of each checkout that is still there, and may hold uncommitted work."""
    workspace, changed = project.workspace, project.store.read(list_changed_checkouts)
    folders = {one: workspace.list_folders(one)[0] for one in (MAIN_CHECKOUT, *changed)}
    return {one: at for one, at in folders.items() if workspace.split_path(at)[0] == one}


def list_authors(project: Project, checkout: str, author: str | None) -> list[Authorship]:
    """List the work in the checkout at which `project` is opened, the person's last."""
    place = project.workspace.find_place(project.workspace.find_cwd())
    groups: dict[tuple[str, ...], list[AuthorDiff]] = {}
    for diff in list_diffs(project, (), author, look=False):
        groups.setdefault(tuple(diff["agents"]), []).append(diff)
    return [
        {
            "agents": [*agents],
            "checkout": checkout,
            "branch": place[1] if place else None,
            "files": [*map(_report_file, groups[agents])],
            "added": sum(one["added"] for one in groups[agents]),
            "removed": sum(one["removed"] for one in groups[agents]),
        }
        for agents in sorted(groups, key=lambda names: (HUMAN in names, len(names), names))
    ]


def _report_file(diff: AuthorDiff) -> UncommittedFile:
    return {
        "path": diff["path"],
        "status": diff["status"],
        "probable": diff["probable"],
        "version": zlib.crc32(ascii(diff["diff"]).encode()),
    }


def _refuse_vanished(path: str) -> EnsembleError:
    message = f"Those lines of {shorten(path)} are no longer uncommitted."
    return EnsembleError("no_lines", message, value=path)


def read_lines(project: Project, agents: list[str], path: str) -> FileDiff:
    for diff in list_diffs(project, [path], agents[0], look=False):
        if (diff["agents"], diff["path"]) == (agents, path):
            return read_git_diff(diff["diff"])
    raise _refuse_vanished(path)


def select_lines(project: Project, author: str, path: str) -> Selection:
    """Give the changes whose undoing takes exactly one author's uncommitted lines from a file."""
    sheets = load_work(project, require_tree(project), [path], with_person=False)
    sheet = next((one for one in sheets if one.path == path), None)
    if sheet is None:
        raise _refuse_vanished(path)
    weave = sheet.weave
    own = {at for at, title in enumerate(sheet.titles) if title.owners == (Name(author),)}
    marked = {at for _, mark in weave.iterate_work() for at in (mark.added, mark.removed)}
    deeds = [weave.deeds[at] for at in sorted(own & marked)]

    def query(snapshot: Snapshot) -> list[ChangeEvent]:
        ids = dict.fromkeys(deed.change_id for deed in deeds if not deed.is_undo)
        standing = (one for one in ids if path not in list_undone(snapshot, one))
        found = filter(None, (find_change(snapshot, one) for one in standing))
        return [{**change, "files": choose_files(change, [path])} for change in found]

    changes = project.store.read(query)
    planned = {one.path: one.new.data or b"" for one in plan_undo(project, changes)}
    _, is_whole, wanted = join_file(weave.list_sides(own)[0])
    if not (path in planned and (is_whole or planned[path].splitlines() == wanted.splitlines())):
        raise EnsembleError(
            "not_separable",
            f"Nothing was changed: no undo takes just these lines out of {shorten(path)}.",
            hint="Some of its changes are committed in part, or undone. Undo them one by one in "
            "the file’s history.",
            value=path,
        )
    return Selection(changes, sorted(planned))
