"""Telling a crowd of untracked files, such as an unignored `node_modules`, from anyone's work."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def find_crowds(paths: Sequence[str], files_max: int) -> set[str]:
    """Give the folders with more than `files_max` of these files, besides those in inner crowds."""
    crowds: set[str] = set()
    if len(paths) <= files_max:
        return crowds
    levels: dict[int, dict[str, int]] = {}
    for path in paths:
        level, folder = levels.setdefault(path.count("/"), {}), path.rpartition("/")[0]
        level[folder] = level.get(folder, 0) + 1
    for depth in range(max(levels), 0, -1):
        above = levels.setdefault(depth - 1, {})
        for folder, count in levels.get(depth, {}).items():
            parent = folder.rpartition("/")[0]
            if count > files_max:
                crowds.add(folder)
            else:
                above[parent] = above.get(parent, 0) + count
    return crowds
