"""Whose uncommitted lines the files of a checkout hold."""

from __future__ import annotations

import os

from ensemble.core.formats.times import format_time
from ensemble.core.frozen import Frozen
from ensemble.core.names import HUMAN, Name
from ensemble.store.changes.fold import name_place
from ensemble.store.changes.lines import list_dirty_paths
from ensemble.work.trees import find_tree, name_replica

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from ensemble.store.project import Project
    from ensemble.work.scan import Blob
    from ensemble.work.sheets import Sheet
    from ensemble.work.trees import Tree


class Uncommitted(Frozen):
    """An author's lines in one file. `change_id`, `ts` and `about` are of the last of them."""

    path: str
    location: str
    agent: Name
    change_id: str = ""
    ts: str = ""
    # All of them were handed to the asker.
    is_handed: bool = False
    # The asker has uncommitted lines in the same file.
    is_shared: bool = False
    # The subagent or teammate that wrote them.
    member: str = ""
    about: str = ""
    is_sure: bool = True
    # Every change that has a share in them.
    change_ids: tuple[str, ...] = ()


def find_work_tree(project: Project, folder: str) -> Tree | None:
    """Give the tree that holds `folder` or, where the project is a part of that, lies in it."""
    real = os.path.realpath(folder)
    inner = (one for one in project.workspace.list_folders("") if one.startswith(real + os.sep))
    found = find_tree(project, real) or next((find_tree(project, one) for one in inner), None)
    return found[0] if found else None


def list_recorded_paths(project: Project, tree: Tree) -> list[str]:
    """List the files of a tree that may hold an agent's lines."""
    place = name_place(tree.checkout, name_replica(project))
    paths = project.store.read(lambda snapshot: list_dirty_paths(snapshot, place))
    return [path for path in paths if tree.locate(path).startswith(tree.start + os.sep)]


def list_uncommitted(
    project: Project,
    folder: str,
    *,
    besides: Sequence[str] = (),
    with_person: bool = False,
    staged: Mapping[str, Blob] | None = None,
) -> list[Uncommitted]:
    """List the work of all but the asker, `besides`, in the checkout that holds `folder`.

    Of a file whose location is in `staged`, only the work counts that this version of it holds.
    Without the person's work, git is asked only if the journal has any.
    """
    tree = find_work_tree(project, folder)
    if tree is None or not project.config.track:
        return []
    paths = list_recorded_paths(project, tree)
    if not (paths or with_person):
        return []
    from ensemble.work.sheets import list_unrecorded, load_sheets

    work = [
        one
        for sheet in load_sheets(project, paths, tree)
        for one in _list_work(
            sheet, sheet.list_held(project, (staged or {}).get(sheet.location)), besides
        )
    ]
    if not tree.top:
        oldest = format_time(project.store.clock() - project.config.track_keep)
        return [one for one in work if one.ts > oldest and os.path.lexists(one.location)]
    if not with_person:
        return [one for one in work if one.agent != HUMAN]
    rest = list_unrecorded(project, tree, paths)
    return work + [Uncommitted(path, tree.locate(path), HUMAN) for path in rest]


def _list_work(
    sheet: Sheet, working: Sequence[int], askers: Sequence[str]
) -> Iterator[Uncommitted]:
    deeds, titles = sheet.weave.deeds, sheet.titles
    is_shared = any(titles[at].is_among(askers) for at in working)
    groups: dict[tuple[Name, str], list[int]] = {}
    for at in working:
        for owner in () if titles[at].is_among(askers) else titles[at].owners:
            groups.setdefault((owner, deeds[at].member), []).append(at)
    for (owner, member), group in groups.items():
        last = deeds[group[-1]]
        yield Uncommitted(
            sheet.path,
            sheet.location,
            owner,
            last.change_id,
            last.ts,
            all(titles[at].is_handed_to(askers) for at in group),
            is_shared,
            member,
            last.about,
            any(sheet.is_sure(at) for at in group),
            tuple(deeds[at].change_id for at in group),
        )
