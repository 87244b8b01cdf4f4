"""Uncommitted files that have changed since the last look, found without git or a lock."""

from __future__ import annotations

from ensemble.work.comparing import stamp_status
from ensemble.work.contents import is_same_to_git, read_version, stat_file
from ensemble.work.picture import load_picture, locate_picture
from ensemble.work.sightings import load_sightings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.store.project import Project
    from ensemble.work.trees import Tree

_FILES_MAX = 200


def list_drifted(project: Project, tree: Tree) -> list[str]:
    """Give those whose change is not journalled yet, and recent work changed by other means."""
    picture = load_picture(locate_picture(project, tree))
    files, drifted = picture.files, [one.path for one in load_sightings(project, tree)]
    # A shared ledger was out of reach when their calls ended.
    unwritten = [one.path for batch in picture.batches if batch.is_sealed for one in batch.findings]
    drifted += unwritten[:_FILES_MAX]
    for path in sorted(files, key=lambda path: -files[path].seen_ns)[:_FILES_MAX]:
        seen, location = files[path], tree.locate(path)
        is_still = seen.stamp and seen.stamp == stamp_status(stat_file(location))
        if is_still or is_same_to_git(seen.version, seen.base):
            continue
        if read_version(location) != seen.version:
            drifted.append(path)
    return drifted
