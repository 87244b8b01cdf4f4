"""Telling an agent, at its first edit of a file, that another worktree has changed it too."""

from __future__ import annotations

import os
import time

from ensemble.core.changes.steps import name_paths
from ensemble.core.errors import EnsembleError
from ensemble.store.changes.fold import name_place
from ensemble.store.changes.queries import list_revisions
from ensemble.store.checkouts.git_files import find_checkout
from ensemble.work.contents import Contents, is_same_to_git, read_file
from ensemble.work.git import GitRun, make_environ
from ensemble.work.scan import read_blobs
from ensemble.work.trees import find_tree, name_replica

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangedFile, ChangeEvent
    from ensemble.sessions.exchange import Exchange
    from ensemble.store.snapshot import Snapshot
    from ensemble.work.trees import Tree

_FILES_COMPARED_MAX = 10
_LINES_MAX = 3
# Past a hook's deadline for waiting.
_END_SECONDS = 0.2


def remark_on_branches(exchange: Exchange, change: ChangeEvent) -> None:
    project, agent = exchange.project, exchange.agent.lower()
    found = [find_tree(project, folder) for folder in project.workspace.list_folders("")]
    trees = {tree.checkout: tree for tree, _ in filter(None, found) if os.path.isdir(tree.folder)}
    here = trees.pop(change["checkout"], None)
    files = [file for file in change["files"][:_FILES_COMPARED_MAX] if not file.get("from")]

    def list_authors(snapshot: Snapshot, checkout: str, path: str) -> list[str]:
        place = name_place(checkout, name_replica(project))
        return [one.author for one in list_revisions(snapshot, place, path)]

    def choose(snapshot: Snapshot) -> dict[Tree, list[ChangedFile]]:
        """Leave out later edits, and what the agent itself did over there."""
        first = [
            file
            for file in files
            if list_authors(snapshot, change["checkout"], file["path"]).count(agent) == 1
        ]
        return {
            tree: [
                file
                for file in first
                if list_authors(snapshot, tree.checkout, file["path"])[:1] != [agent]
            ]
            for tree in trees.values()
        }

    until = (project.store.deadline or time.monotonic() + 10) + _END_SECONDS
    lines: list[str] = []
    for there, shared in project.store.read(choose).items():
        try:
            if here and len(lines) < _LINES_MAX and time.monotonic() < until:
                lines += _compare(exchange, here, there, shared, until)
        except (OSError, EnsembleError):
            continue
    exchange.tell(*lines)


def _compare(
    exchange: Exchange, here: Tree, there: Tree, files: Sequence[ChangedFile], until: float
) -> list[str]:
    environ, kept = exchange.project.environ, Contents(exchange.project)
    theirs = {file["path"]: read_file(there.locate(file["path"])) for file in files}
    files = [
        one for one in files if not is_same_to_git(theirs[one["path"]][0], one.get("before", ""))
    ]
    if not files:
        return []
    # Git names the HEAD of every worktree from any other.
    is_linked = os.path.basename(os.path.dirname(there.admin)) == "worktrees"
    head = f"worktrees/{os.path.basename(there.admin)}/HEAD" if is_linked else "main-worktree/HEAD"
    run = GitRun(here.top, make_environ(environ), ["merge-base", "HEAD", head])
    fork = run.finish(until).decode().strip()
    names = {file["path"]: f"{fork}:{here.name_in_git(file['path'])}" for file in files}
    bases = read_blobs(here, environ, list(names.values()), until)
    outcomes: dict[bool, list[str]] = {}
    for file in files:
        path = file["path"]
        base, (version, other) = bases.get(names[path], b""), theirs[path]
        before, after = kept.read(file.get("before", "")), kept.read(file.get("after", ""))
        if before is None or after is None or (version and other is None):
            continue
        # With `core.autocrlf`, the files' line endings are not those that git would merge.
        base, before, after, other = (
            one.replace(b"\r\n", b"\n") for one in (base, before, after, other or b"")
        )
        if other == base or (not version and _is_sparse(there)):
            continue
        from ensemble.work.merging import merge_contents

        # After a squash or a cherry-pick, git's history does not show that this side has it.
        if merge_contents(base, before, other, environ, until) != before:
            is_clash = merge_contents(base, after, other, environ, until) is None
            outcomes.setdefault(is_clash, []).append(path)
    checkout = find_checkout(there.folder)
    branch = name_paths([checkout.read_branch() if checkout else there.checkout])
    return [
        f"ensemble: the branch {branch}, in {name_paths([there.folder])}, has also changed "
        f"{name_paths(paths)} and is not merged here. "
        + ("Its change and yours conflict." if is_clash else "So far the two merge cleanly.")
        for is_clash, paths in outcomes.items()
    ]


def _is_sparse(tree: Tree) -> bool:
    return os.path.exists(os.path.join(tree.admin, "info", "sparse-checkout"))
