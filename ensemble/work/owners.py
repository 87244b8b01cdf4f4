"""Whose uncommitted work the files of a checkout are."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time
from ensemble.core.frozen import Frozen
from ensemble.store.changes.fold import name_place
from ensemble.store.changes.queries import is_handed_over, list_holdings, list_revisions
from ensemble.work.trees import find_tree, name_replica

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot
    from ensemble.work.trees import Tree


class Uncommitted(Frozen):
    """An agent's work on one file. `change_id` and `ts` are of its last change to it."""

    path: str
    location: str
    agent: str
    change_id: str
    ts: str
    # Its author has since sent the asker a handoff or a result.
    is_handed: bool
    # The asker has uncommitted work in the same file.
    is_shared: bool


def list_uncommitted(
    project: Project, folder: str, *, besides: Sequence[str] = ()
) -> list[Uncommitted]:
    """List the work of all agents but the asker, `besides`, in the checkout that holds `folder`.

    Git is asked only if the journal has any, since the person may have committed it meanwhile.
    """
    real = os.path.realpath(folder)
    found = find_tree(project, real)
    if found is None:
        # The project may be one folder of the repository.
        inner = (one for one in project.workspace.list_folders("") if one.startswith(real + os.sep))
        found = next((find_tree(project, one) for one in inner), None)
    if found is None or not project.config.track:
        return []
    tree, askers = found[0], {name.lower() for name in besides}
    place = name_place(tree.checkout, name_replica(project))

    def gather(snapshot: Snapshot) -> list[tuple[Uncommitted, str]]:
        holdings = list_holdings(snapshot, place)
        own = {one.path for one in holdings if one.agent.lower() in askers}
        return [
            (
                Uncommitted(
                    one.path,
                    tree.locate(one.path),
                    one.agent,
                    one.change_id,
                    one.ts,
                    is_handed=any(is_handed_over(snapshot, one, name) for name in besides),
                    is_shared=one.path in own,
                ),
                list_revisions(snapshot, place, one.path)[0].after,
            )
            for one in holdings
            if one.agent.lower() not in askers and tree.locate(one.path).startswith(tree.start)
        ]

    recorded = project.store.read(gather)
    if not tree.top:
        oldest = format_time(project.store.clock() - project.config.track_keep)
        return [work for work, _ in recorded if work.ts > oldest and os.path.lexists(work.location)]
    return _confirm(project, tree, recorded) if recorded else []


def _confirm(
    project: Project, tree: Tree, recorded: Sequence[tuple[Uncommitted, str]]
) -> list[Uncommitted]:
    from ensemble.work.comparing import name_blob
    from ensemble.work.contents import is_same_to_git
    from ensemble.work.scan import Scanning

    paths = list({work.path for work, _ in recorded})
    try:
        scan = Scanning(tree, project.environ, paths).finish(project.store.deadline)
    except EnsembleError:
        return [work for work, _ in recorded]
    listed = scan.listed
    if tree.ignores_case:
        from ensemble.work.spelling import Speller

        listed = Speller(tree, paths).spell_scan(scan).listed
    return [
        work
        for work, version in recorded
        if work.path in listed and not is_same_to_git(name_blob(listed[work.path]), version)
    ]
