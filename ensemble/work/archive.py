"""Getting back the files of a recorded change: where they are, and what they held."""

import os
from collections.abc import Iterable, Sequence

from ensemble.core.changes.events import ChangedFile, ChangeEvent
from ensemble.core.errors import EnsembleError
from ensemble.store import disk
from ensemble.store.project import Project
from ensemble.work.contents import FILE_BYTES_MAX, LINK, Contents, split_version
from ensemble.work.scan import read_blobs, read_checked_out
from ensemble.work.trees import Tree, find_tree, is_nameable, name_replica


def find_change_tree(project: Project, change: ChangeEvent) -> Tree | None:
    """Give the checkout in which a change was made, if it is on this machine and still there."""
    if change.get("replica") not in (None, name_replica(project)):
        return None
    folder = project.workspace.list_folders(change["checkout"] or ".")[0]
    found = find_tree(project, os.path.realpath(folder)) if os.path.isdir(folder) else None
    return found[0] if found and found[0].checkout == change["checkout"] else None


def read_versions(
    project: Project, tree: Tree | None, files: Iterable[ChangedFile]
) -> dict[str, bytes]:
    """Read the files' versions from the kept contents, or else from git, as it checks them out.

    What neither has is left out.
    """
    paths = {
        version or "": file["path"]
        for file in files
        for version in (file.get("before"), file.get("after"))
    }
    kept = Contents(project)
    read = {version: kept.read(version) for version in paths}
    found = {version: data for version, data in read.items() if data is not None}
    missing = {one: split_version(one)[0] for one in read if one not in found and kept.locate(one)}
    if not (missing and tree and tree.top):
        return found
    links = {one: id for one, id in missing.items() if split_version(one)[1] == LINK}
    plain = {
        one: (paths[one], id)
        for one, id in missing.items()
        if one not in links and is_nameable(paths[one])
    }
    environ, until = project.environ, project.store.deadline
    try:
        blobs = read_checked_out(tree, environ, [*plain.values()], until)
        found |= {one: blobs[file] for one, file in plain.items() if file in blobs}
        targets = read_blobs(tree, environ, [*links.values()], until) if links else {}
    except EnsembleError:
        return found
    return found | {one: targets[id] for one, id in links.items() if id in targets}


def read_shown_versions(
    project: Project, change: ChangeEvent, files: Sequence[ChangedFile]
) -> dict[str, bytes]:
    """Read versions for a diff, in which one that was redacted stays so even if git has it."""
    held, kept = read_versions(project, find_change_tree(project, change), files), Contents(project)
    for version in {one for file in files for one in (file.get("before"), file.get("after"))}:
        if version and (redacted := kept.find_redacted(version)):
            held[version] = disk.read_bytes(redacted)
    return held


def explain_absence(version: str) -> str:
    if version.startswith("~"):
        return f"no copy was kept (over {FILE_BYTES_MAX >> 20} MiB, unreadable, or out of time)"
    return "its copy is no longer kept on this machine"
