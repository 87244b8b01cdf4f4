"""Submodules and other repositories within a checkout, which a command outside them can change.

Each has a small file that describes its tree. The file's time is when it last held work.
"""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.store import disk
from ensemble.work.trees import Tree, find_tree, locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.store.project import Project

# Each costs a command two more runs of `git status`.
NESTS_MAX = 8


def is_gone(tree: Tree) -> bool:
    return tree.is_nested and not os.path.lexists(os.path.join(tree.top, ".git"))


def _save(project: Project, tree: Tree) -> str:
    location = locate_work(project, "nests", tree.key)
    disk.make_folder(os.path.dirname(location))
    disk.replace_file(location, format_json(vars(tree)).encode())
    return location


def note_nests(project: Project, tree: Tree, inner: Sequence[str], *, holds_work: bool) -> None:
    """After a look at `tree`, which has found repositories at the `inner` paths."""
    if is_gone(tree):
        disk.remove_file(locate_work(project, "nests", tree.key))
    elif tree.is_nested and holds_work:
        _save(project, tree)
    known = [one.top for one in list_nests(project, [tree])] if inner else []
    for location in map(tree.locate, inner):
        if len(known) < NESTS_MAX and location not in known:
            nest, _ = find_tree(project, location) or (tree, "")
            if nest != tree and nest.is_nested and nest.folder == tree.folder:
                os.utime(_save(project, nest), (0, 0))
                known.append(location)


def list_nests(project: Project, trees: Sequence[Tree]) -> list[Tree]:
    """List the repositories in the checkouts of `trees`, those with the latest work first."""
    folders, found = {tree.folder for tree in trees}, []
    try:
        entries = list(os.scandir(locate_work(project, "nests")))
    except OSError:
        return []
    for entry in entries:
        try:
            nest = Tree(**parse_json(disk.read_bytes(entry.path).decode() or "0"))
            if nest.folder in folders and nest.key == entry.name:
                found.append((entry.stat().st_mtime, nest))
        except (OSError, ValueError, TypeError):
            continue
    return [nest for _, nest in sorted(found, key=lambda one: -one[0])[:NESTS_MAX]]
