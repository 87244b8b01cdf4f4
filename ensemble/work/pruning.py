"""Dropping kept contents that are too old, or that no longer fit."""

from __future__ import annotations

import os
import time

from ensemble.store import disk
from ensemble.work.contents import Contents
from ensemble.work.picture import PICTURE_SUFFIX, load_picture
from ensemble.work.trees import PRUNED_NAME, locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.store.project import Project

# Past a hook's deadline for waiting. What is left over stays due.
_END_SECONDS = 0.3
_SCRATCH_SECONDS = 60


def _list_entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _list_needed(project: Project, kept: Contents) -> set[str | None]:
    """List the copies of what is uncommitted now, which the next call could destroy."""
    versions = []
    for entry in _list_entries(locate_work(project, "trees")):
        if entry.name.endswith(PICTURE_SUFFIX):
            picture = load_picture(entry.path)
            versions += [file.version for file in picture.files.values()]
            versions += [one.before for batch in picture.batches for one in batch.findings]
    return set(map(kept.locate, versions))


def prune(project: Project) -> None:
    """The oldest go first. A copy of a file as it is now never ages, and is the last to go."""
    kept, now, deadline = Contents(project), time.time(), project.store.deadline
    needed = _list_needed(project, kept)
    copies = []
    for folder in (locate_work(project, "trees"), locate_work(project, "calls")):
        for entry in _list_entries(folder):
            if entry.name.endswith(".tmp") and _read_use(entry)[0] < now - _SCRATCH_SECONDS:
                disk.remove_file(entry.path)
    for shelf in _list_entries(kept.folder):
        for entry in _list_entries(shelf.path):
            copies.append((entry.path in needed, *_read_use(entry), entry.path))
    total = sum(size for _, _, size, _ in copies)
    for is_needed, used_at, size, location in sorted(copies):
        is_old = not is_needed and used_at < now - project.config.track_keep
        if not is_old and total <= project.config.track_size:
            break
        if deadline is not None and time.monotonic() > deadline + _END_SECONDS:
            return
        disk.remove_file(location)
        total -= size
    disk.replace_file(locate_work(project, PRUNED_NAME), b"")


def _read_use(entry: os.DirEntry[str]) -> tuple[float, int]:
    try:
        status = entry.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_mtime, status.st_size
