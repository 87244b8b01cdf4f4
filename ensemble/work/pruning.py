"""Dropping kept contents: those too old, those that no longer fit, and those of secrets."""

import os
import time
from collections.abc import Callable, Iterable

from ensemble.core.changes.steps import list_steps
from ensemble.core.errors import EnsembleError
from ensemble.store import disk
from ensemble.store.changes.lines import list_woven_versions
from ensemble.store.changes.queries import list_changes, list_losses, match_changes
from ensemble.store.checkouts.spare import is_returning, refresh_spare
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.work import weave_cache
from ensemble.work.contents import IGNORED_NAME, REDACTED_SUFFIX, Contents
from ensemble.work.picture import PICTURE_SUFFIX, load_picture
from ensemble.work.trees import PRUNED_NAME, locate_work

# Past a hook's deadline for waiting. What is left over stays due.
_END_SECONDS = 0.3
_SCRATCH_SECONDS = 60


def _list_entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _list_copies(kept: Contents) -> list[os.DirEntry[str]]:
    return [entry for shelf in _list_entries(kept.folder) for entry in _list_entries(shelf.path)]


def _list_pictured(project: Project) -> list[str]:
    """List the versions of what is uncommitted now, which the next call could destroy."""
    versions = []
    for entry in _list_entries(locate_work(project, "trees")):
        if entry.name.endswith(PICTURE_SUFFIX):
            picture = load_picture(entry.path)
            versions += [one.before for batch in picture.batches for one in batch.findings]
            if project.config.track:
                versions += [file.version for file in picture.files.values()]
            elif not picture.batches:
                # It would vouch for copies that are about to expire.
                disk.remove_file(entry.path)
    return versions


def _list_lost(snapshot: Snapshot) -> list[str]:
    """List the versions that the undo of each open loss needs."""
    return [
        version
        for loss in list_losses(snapshot, 0)
        for step in list_steps(match_changes(snapshot, loss.change_id)[0])
        if step.path in loss.paths
        for version in (step.before, step.after)
    ]


def _list_ignored(snapshot: Snapshot, noted: bytes) -> list[str]:
    """List every version of the files that git has come to ignore."""
    rows = [os.fsdecode(row).partition(" ") for row in noted.split(b"\0") if row]
    return [version for version, _, _ in rows] + [
        version
        for path in {path for _, _, path in rows if path}
        for change in list_changes(snapshot, path=path)
        for step in list_steps(change)
        if step.path == path
        for version in (step.before, step.after)
    ]


def prune(project: Project) -> None:
    """The oldest go first. What uncommitted files need never ages, and is the last to go.

    Of that the largest go first, so that one churning file costs no other its past. What an open
    loss needs stays, whatever its age and size.
    """
    if is_returning(project.root):
        return
    kept, now, deadline = Contents(project), time.time(), project.store.deadline
    noted = disk.read_bytes(locate_work(project, IGNORED_NAME))

    def locate(versions: Iterable[str]) -> set[str | None]:
        return set(map(kept.locate, versions))

    def query(snapshot: Snapshot) -> tuple[set[str | None], ...]:
        lists = _list_lost(snapshot), _list_ignored(snapshot, noted), list_woven_versions(snapshot)
        return tuple(map(locate, lists))

    try:
        lost, ignored, woven = project.open_local_store().read(query)
    except EnsembleError:
        # Without the index, nothing is known to be spare. The pruning stays due.
        return
    pictured = locate(_list_pictured(project))
    woven = woven - ignored if project.config.track else set()
    for entry in _list_entries(locate_work(project, weave_cache.FOLDER_NAME)):
        if noted or _read_use(entry)[0] < now - project.config.track_keep:
            disk.remove_file(entry.path)
    for folder in (locate_work(project, "trees"), locate_work(project, "calls")):
        for entry in _list_entries(folder):
            if entry.name.endswith(".tmp") and _read_use(entry)[0] < now - _SCRATCH_SECONDS:
                disk.remove_file(entry.path)
    copies, total = [], 0
    for entry in _list_copies(kept):
        (used_at, size), original = _read_use(entry), entry.path.removesuffix(REDACTED_SUFFIX)
        total += size
        if original not in lost:
            need = 2 if original in pictured else int(original in woven)
            used_at = 0 if original in ignored else used_at
            copies.append((need, -size if need else 0, used_at, size, entry.path))
    for need, _, used_at, size, location in sorted(copies):
        is_old = not need and used_at < now - project.config.track_keep
        if not is_old and total <= project.config.track_size:
            break
        if deadline is not None and time.monotonic() > deadline + _END_SECONDS:
            return
        disk.remove_file(location)
        total -= size
    # An ignored file's copy that an open loss holds back goes with a later pruning.
    if ignored.isdisjoint(lost - {None}):
        disk.remove_file(locate_work(project, IGNORED_NAME))
    disk.replace_file(locate_work(project, PRUNED_NAME), b"")
    refresh_spare(project.root, is_exact=True)


def _read_use(entry: os.DirEntry[str]) -> tuple[float, int]:
    try:
        status = entry.stat(follow_symlinks=False)
    except FileNotFoundError:
        return 0, 0
    return status.st_mtime, status.st_size


def redact_copies(project: Project, clean: Callable[[str], str]) -> None:
    """Replace each copy that holds a secret by one that can be read, but that no undo writes."""
    for entry in _list_entries(locate_work(project, weave_cache.FOLDER_NAME)):
        disk.remove_file(entry.path)
    for entry in _list_copies(Contents(project)):
        text = disk.read_bytes(entry.path).decode("utf-8", "surrogateescape")
        if (cleaned := clean(text)) != text:
            target = entry.path.removesuffix(REDACTED_SUFFIX) + REDACTED_SUFFIX
            disk.replace_file(target, disk.encode_view(cleaned), durable=True)
            if target != entry.path:
                disk.remove_file(entry.path)
            disk.sync_folder(os.path.dirname(target))
