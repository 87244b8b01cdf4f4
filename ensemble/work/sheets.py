"""The uncommitted files as they are now: each one's weave, with whose its changes are."""

from __future__ import annotations

import os

from ensemble.core.frozen import Frozen
from ensemble.work.bases import HEAD, Bases
from ensemble.work.rules.lines import join_file
from ensemble.work.rules.weave.rebasing import lay_on
from ensemble.work.scan import Blob, Scanning
from ensemble.work.titles import find_titles
from ensemble.work.trees import find_tree
from ensemble.work.weaves import Loom

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from ensemble.store.project import Project
    from ensemble.work.rules.weave.model import Weave
    from ensemble.work.titles import Title
    from ensemble.work.trees import Tree


class Sheet(Frozen):
    """`titles` has one for each of the weave's changes, and `blob` is what HEAD has."""

    tree: Tree
    path: str
    weave: Weave
    titles: Sequence[Title]
    blob: Blob

    @property
    def location(self) -> str:
        return self.tree.locate(self.path)

    def lay_on_blob(self, project: Project, blob: Blob) -> tuple[Weave, set[int]]:
        """Give the weave once `blob` is committed, and the changes that it takes."""
        weave = self.weave.copy()
        live = weave.read_live()
        lines = Bases(project, self.tree).read(self.path, blob, live, join_file(live)[2])
        return weave, lay_on(weave, lines)

    def list_held(self, project: Project, blob: Blob | None) -> list[int]:
        """List the changes that this version of the file holds. None is the working file."""
        working = self.weave.list_working()
        return working if blob is None else sorted(self.lay_on_blob(project, blob)[1] & {*working})

    def is_sure(self, deed: int) -> bool:
        return len(self.titles[deed].owners) == 1 and not self.weave.deeds[deed].is_probable


def load_sheets(project: Project, paths: Collection[str], around: Tree) -> list[Sheet]:
    """Load the files that differ from their commit. Some may be in a nested repository."""
    trees: dict[str, Tree] = {}
    groups: dict[Tree, list[str]] = {}
    for path in paths:
        folder = os.path.dirname(around.locate(path))
        if folder not in trees:
            trees[folder] = (find_tree(project, folder) or (around,))[0]
        groups.setdefault(trees[folder], []).append(path)
    sheets = []
    for tree, group in groups.items():
        loom = Loom(project, tree)
        files = loom.load_current(group)
        titles = find_titles(project, tree, files)
        sheets += [
            Sheet(tree, path, file.weave, titles[path], loom.bases.find_blob(HEAD, path) or Blob())
            for path, file in files.items()
            if file.weave.list_working()
        ]
    return sorted(sheets, key=lambda sheet: sheet.path)


def list_unrecorded(project: Project, tree: Tree, recorded: Collection[str]) -> list[str]:
    """List the changed files that no agent has touched since their commit: the person's."""
    if not tree.top:
        return []
    listed = Scanning(tree, project.environ).finish(project.store.deadline).listed
    return sorted(listed.keys() - set(recorded))
