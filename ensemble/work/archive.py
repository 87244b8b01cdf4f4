"""Getting back the files of a recorded change: where they are, and what they held."""

import os
from collections.abc import Iterable

from ensemble.core.change_types import ChangeEvent
from ensemble.core.errors import EnsembleError
from ensemble.store.project import Project
from ensemble.work.contents import FILE_BYTES_MAX, Contents, split_version
from ensemble.work.scan import read_blobs
from ensemble.work.trees import Tree, find_tree, name_replica


def find_change_tree(project: Project, change: ChangeEvent) -> Tree | None:
    """Give the checkout in which a change was made, if it is on this machine and still there."""
    if change.get("replica") not in (None, name_replica(project)):
        return None
    folder = project.workspace.list_folders(change["checkout"] or ".")[0]
    found = find_tree(project, os.path.realpath(folder)) if os.path.isdir(folder) else None
    return found[0] if found and found[0].checkout == change["checkout"] else None


def read_versions(project: Project, tree: Tree | None, versions: Iterable[str]) -> dict[str, bytes]:
    """Read versions from the kept contents, or else from git. What neither has is left out."""
    kept = Contents(project)
    read = {version: kept.read(version) for version in versions}
    found = {version: data for version, data in read.items() if data is not None}
    missing = [one for one in read if one not in found and kept.locate(one)]
    if missing and tree and tree.top:
        ids = [split_version(version)[0] for version in missing]
        try:
            blobs = read_blobs(tree, project.environ, ids, project.store.deadline)
        except EnsembleError:
            return found
        found |= {one: blobs[id] for one, id in zip(missing, ids, strict=True) if id in blobs}
    return found


def explain_absence(version: str) -> str:
    if version.startswith("~"):
        return f"no copy was kept (over {FILE_BYTES_MAX >> 20} MiB, unreadable, or out of time)"
    return "its copy is no longer kept on this machine"
