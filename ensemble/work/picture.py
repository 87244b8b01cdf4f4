"""What the last look at a tree saw, and the calls that are under way in it.

All of it is disposable. Without it, the next look takes the files as they are.
"""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.frozen import Frozen
from ensemble.store import disk
from ensemble.work.rules.authors import OpenCall
from ensemble.work.trees import locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ensemble.core.changes.events import BranchMove, MadeCommit
    from ensemble.store.project import Project
    from ensemble.work.trees import Tree

PICTURE_SUFFIX = ".json"


class SeenFile(Frozen):
    """A file that differs from HEAD, or that a call has named. `base` is HEAD's version."""

    version: str
    base: str
    # Its size and times, or nothing if it could have changed again without changing them.
    stamp: str
    seen_ns: int
    # It is as a merge left it, and so nobody's work.
    is_merged: bool = False


class FileFinding(Frozen):
    """A file that is not what it was. `is_clean` says that it is now as HEAD has it."""

    path: str
    before: str
    after: str
    is_clean: bool = False
    is_committed: bool = False
    was_known: bool = True
    # It only changed while the call ran: the call did not name it.
    is_probable: bool = False


class Batch(Frozen):
    """Findings that will be one change. It is written when one of `waits_for` has ended."""

    change_id: str
    waits_for: Sequence[str]
    agents: Sequence[str]
    # Whose work and claims are no news to it.
    names: Sequence[str] = ()
    about: str = ""
    is_edit: bool = False
    is_unsure: bool = False
    is_partial: bool = False
    # It may be in the journal already, so nothing can be added to it.
    is_sealed: bool = False
    undoes: Sequence[str] = ()
    only: Sequence[str] = ()
    settled: Sequence[str] = ()
    commits: Sequence[MadeCommit] = ()
    move: BranchMove | None = None
    findings: Sequence[FileFinding] = ()
    # The commit at which the checkout stood when its files were last seen.
    head: str = ""
    # The subagent or teammate whose call it was.
    member: str = ""


class Picture(Frozen):
    files: Mapping[str, SeenFile]
    batches: Sequence[Batch] = ()
    # None until git has been asked.
    head: str | None = None
    branch: str = ""
    operation: str = ""
    marks: str = ""
    reflog_size: int = 0
    scanned_ns: int = 0
    # When the last scan of every file began. Since then, a file that is not in `files` is clean.
    whole_ns: int = 0
    # How much has been kept since a pruning was last asked for.
    added_bytes: int = 0


def locate_picture(project: Project, tree: Tree) -> str:
    return locate_work(project, "trees", tree.key + PICTURE_SUFFIX)


def load_picture(location: str) -> Picture:
    return parse_picture(disk.read_bytes(location))


def parse_picture(data: bytes) -> Picture:
    try:
        files, batches, *rest = parse_json(data.decode() or "0")
        return Picture(
            {path: SeenFile(*row) for path, row in files.items()},
            [
                Batch(**{**one, "findings": [FileFinding(*row) for row in rows]})
                for one, rows in batches
            ],
            *rest,
        )
    except (ValueError, TypeError, AttributeError):
        return Picture({})


def save_picture(location: str, picture: Picture) -> None:
    files = {path: file.list_values() for path, file in picture.files.items()}
    batches = [
        ({**vars(batch), "findings": None}, [one.list_values() for one in batch.findings])
        for batch in picture.batches
    ]
    disk.replace_file(location, format_json([files, batches, *picture.list_values()[2:]]).encode())


def load_calls(project: Project, *, start: str = "", end: str = "") -> list[OpenCall]:
    """List the open calls whose keys start and end so, oldest first."""
    folder, calls = locate_work(project, "calls"), []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.startswith(start) and name.endswith(end) and not name.endswith(".tmp"):
            location = os.path.join(folder, name)
            try:
                call = OpenCall(**parse_json(disk.read_bytes(location).decode() or "0"))
                if call.key == name and call.names[0] and call.location and call.started:
                    calls.append(call)
            except (ValueError, TypeError, AttributeError, IndexError):
                disk.remove_file(location)
    return sorted(calls, key=lambda call: call.started)


def save_call(project: Project, call: OpenCall) -> None:
    disk.make_folder(locate_work(project, "calls"))
    disk.replace_file(locate_work(project, "calls", call.key), format_json(vars(call)).encode())


def forget_call(project: Project, key: str) -> None:
    disk.remove_file(locate_work(project, "calls", key))
