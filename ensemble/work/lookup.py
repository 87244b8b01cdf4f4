"""Finding changes, and their files, from what a user typed."""

import os
from collections.abc import Collection

from ensemble.core.changes.events import ChangedFile, ChangeEvent
from ensemble.core.changes.steps import CHANGE_PREFIX
from ensemble.core.claims.areas import OUTSIDE
from ensemble.core.errors import EnsembleError
from ensemble.core.message_ids import require_message
from ensemble.core.names import ID_PREFIX
from ensemble.core.text import make_encodable, shorten
from ensemble.store.changes.queries import list_changes, match_changes
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.system.paths import match_case
from ensemble.work.rules.authors import is_within
from ensemble.work.trees import is_nameable


def find_change(snapshot: Snapshot, typed: str) -> ChangeEvent | None:
    """Find the only change whose id starts so. `chg_` is optional."""
    rest = make_encodable(typed.strip()).lower().removeprefix(CHANGE_PREFIX)
    matches = match_changes(snapshot, CHANGE_PREFIX + rest) if rest else []
    if len(matches) > 1:
        ids = ", ".join(change["changeId"] for change in matches)
        raise EnsembleError(
            "ambiguous_change",
            f"More than one change id starts with {shorten(typed)}: {ids}.",
            hint="Type more of the id. `ensemble changes` lists them.",
            value=typed,
        )
    return matches[0] if matches else None


def find_handoff(snapshot: Snapshot, typed: str) -> str:
    """Give the id of a handoff, named by itself or by a reply to it, such as its result."""
    message = require_message(snapshot, typed)
    parent = message["replyTo"]
    return parent if parent and message["type"] != "handoff" else message["messageId"]


def require_changes(snapshot: Snapshot, typed: str) -> list[ChangeEvent]:
    """Give the change with this id, or all the changes of the handoff that has it."""
    word = typed.strip().lower()
    if not word.startswith(ID_PREFIX):
        if change := find_change(snapshot, word):
            return [change]
        if not (word and snapshot.match_ids(ID_PREFIX + make_encodable(word))):
            raise EnsembleError(
                "unknown_change",
                f"No change has the id {shorten(typed)!r}." if word else "An id is required.",
                hint="List the ids with: ensemble changes",
                value=typed,
            )
    return list_changes(snapshot, about=find_handoff(snapshot, typed))


def place_path(project: Project, snapshot: Snapshot, typed: str) -> str:
    """A path starts at the current folder or, as in the notices, at the project's root."""
    workspace = project.workspace
    whole = os.path.normpath(os.path.join(workspace.find_cwd(), os.path.expanduser(typed)))
    if not is_nameable(whole):
        checkout, path = OUTSIDE, ""
    elif os.path.isdir(whole):
        checkout, path = workspace.split_path(os.path.realpath(whole))
    else:
        folder, name = os.path.split(whole)
        checkout, path = workspace.split_path(os.path.join(os.path.realpath(folder), name))
    if checkout == OUTSIDE:
        raise EnsembleError(
            "bad_path",
            f"Not a path in this project: {shorten(typed)!r}.",
            hint="Name a file or folder of the project, or a handoff's id.",
            value=typed,
        )
    if workspace.ignores_case:
        path = match_case(workspace.list_folders(checkout)[0], path)
    if os.path.isabs(typed) or os.path.lexists(whole):
        return path
    is_known = list_changes(snapshot, path=path, limit=1)
    return path if is_known else os.path.normpath(typed).replace(os.sep, "/")


def choose_files(change: ChangeEvent, places: Collection[str]) -> list[ChangedFile]:
    return [
        file
        for file in change["files"]
        if any(is_within(one, places) for one in (file["path"], file.get("from")) if one)
    ]
