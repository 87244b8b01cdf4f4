"""What `git status` says nothing of: files flagged as unchanged, and submodules."""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.frozen import Frozen, replace
from ensemble.store import disk
from ensemble.work.contents import ID_CHARS, read_version, split_version
from ensemble.work.git import GitRun, make_environ
from ensemble.work.rules.authors import is_within
from ensemble.work.scan import SUBMODULE_MODE, Blob
from ensemble.work.trees import locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence

    from ensemble.store.project import Project
    from ensemble.work.scan import Scan
    from ensemble.work.trees import Tree

# With `core.ignoreStat` every file is flagged. Those that are known to hold work come first.
_FLAGGED_READ_MAX = 200


class _Unlisted(Frozen):
    # That of git's index when it was read.
    stamp: str
    # Each `--skip-worktree` or `--assume-unchanged` file, with its mode, id and tag.
    flagged: Mapping[str, Sequence[str]]
    submodules: Sequence[str]


def _ask_git(project: Project, tree: Tree, stamp: str, until: float | None) -> _Unlisted:
    words = ["ls-files", "-z", "-v", "--stage", "--full-name"]
    output = GitRun(tree.start, make_environ(project.environ), words).finish(until)
    # In a sparse checkout git lifts the flag of any file that is there.
    is_sparse = os.path.exists(os.path.join(tree.admin, "info", "sparse-checkout"))
    plain = (b"H 10", b"H 12", b"M", *[b"S"] * is_sparse)
    flagged, submodules = {}, []
    for record in (one for one in output.split(b"\0") if one and not one.startswith(plain)):
        head, _, git_path = os.fsdecode(record).partition("\t")
        tag, mode, blob_id, _ = head.split(" ")
        if path := tree.place(git_path):
            if mode == SUBMODULE_MODE:
                submodules.append(path)
            else:
                flagged[path] = mode, blob_id, tag
    return _Unlisted(stamp, flagged, submodules)


def _load(project: Project, tree: Tree, until: float | None) -> _Unlisted:
    location = locate_work(project, "trees", f"{tree.key}.unlisted")
    stamp = disk.stamp_file(os.path.join(tree.admin, "index"))
    try:
        found = _Unlisted(**parse_json(disk.read_bytes(location).decode() or "0"))
        if found.stamp == stamp:
            return found
    except (ValueError, TypeError):
        pass
    found = _ask_git(project, tree, stamp, until)
    disk.make_folder(os.path.dirname(location))
    disk.replace_file(location, format_json(vars(found)).encode())
    return found


def list_flags(project: Project, tree: Tree, paths: Iterable[str]) -> dict[str, list[str]]:
    """Give the options of `git update-index` that flag these files, each with git's names."""
    flagged = _load(project, tree, None).flagged
    tags = {tree.name_in_git(path): flagged[path][2] for path in paths if path in flagged}
    options = {
        "--skip-worktree": [name for name, tag in tags.items() if tag in "Ss"],
        "--assume-unchanged": [name for name, tag in tags.items() if tag.islower()],
    }
    return {option: names for option, names in options.items() if names}


def complete_scan(
    project: Project, tree: Tree, scan: Scan, known: Collection[str], until: float
) -> Scan:
    """Add the flagged files that differ from what git has, and the submodules."""
    found, listed = _load(project, tree, until), dict(scan.listed)
    paths = [one for one in found.flagged if scan.scope is None or is_within(one, scan.scope)]
    for path in sorted(paths, key=lambda one: one not in known)[:_FLAGGED_READ_MAX]:
        blob = Blob(*found.flagged[path][:2])
        if split_version(read_version(tree.locate(path)))[0] != blob.id[:ID_CHARS]:
            listed.setdefault(path, blob)
    return replace(scan, listed=listed, nests=(*scan.nests, *found.submodules))
