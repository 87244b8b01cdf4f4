"""The folders whose files are followed: the project in each checkout, and repositories in it."""

from __future__ import annotations

import os

from ensemble.core.claims.areas import OUTSIDE
from ensemble.core.frozen import Frozen
from ensemble.core.limits import PATH_CHARS_MAX
from ensemble.store.checkouts.discovery import LEDGER_NAME
from ensemble.store.checkouts.git_files import find_checkout
from ensemble.system.machine import name_machine
from ensemble.system.paths import join_inner, match_case, match_whole_case

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.store.project import Project

FOLDER_NAME = "work"
# An undo writes each file under such a name first.
SCRATCH_PREFIX = ".ensemble-undo-"
# Its time is that of the last pruning. Without it, one is due.
PRUNED_NAME = "pruned"


class Tree(Frozen):
    """Paths are given from `folder`, the project's root in the checkout, with forward slashes."""

    checkout: str
    folder: str
    # Git's work tree and its own folder. Both are empty outside git. `top` is above `folder` where
    # the project is part of a repository, and below it for a submodule.
    top: str = ""
    admin: str = ""
    # For a submodule's own worktree, which is its `folder`: the submodule's path, with a slash.
    prefix: str = ""
    ignores_case: bool = False

    @property
    def is_nested(self) -> bool:
        return len(self.top) > len(self.folder)

    @property
    def start(self) -> str:
        """The highest folder that is in both the project and the repository."""
        return self.top if self.is_nested else self.folder

    @property
    def key(self) -> str:
        """A file name that stays the same when the project moves."""
        return digest_text(f"{self.checkout}:{self.start[len(self.folder) :]}:{bool(self.top)}")

    def locate(self, path: str) -> str:
        return join_inner(self.folder, f"{path}/".removeprefix(self.prefix)[:-1])

    def place(self, git_path: str) -> str | None:
        """Turn a path from git's top into one of the project, if it is to be followed."""
        whole, stem = f"{self.top}/{git_path}", self.folder + "/"
        whole, stem = whole.replace(os.sep, "/"), stem.replace(os.sep, "/")
        path = self.prefix + whole[len(stem) :]
        head = whole[: len(stem)]
        is_inside = head == stem or (self.ignores_case and head.lower() == stem.lower())
        return path if is_inside and is_followed(path) else None

    def name_in_git(self, path: str) -> str:
        return self.locate(path)[len(self.top) :].replace(os.sep, "/").lstrip("/")


def digest_text(text: str) -> str:
    from hashlib import blake2s

    return blake2s(text.encode("utf-8", "backslashreplace"), digest_size=8).hexdigest()


def is_nameable(location: str) -> bool:
    """Tell whether a file could have this path. A tool's input may hold anything."""
    try:
        return "\0" not in location and len(os.fsencode(location)) < PATH_CHARS_MAX
    except UnicodeError:
        return False


def is_followed(path: str) -> bool:
    parts = path.lower().split("/")
    return not (LEDGER_NAME in parts or ".git" in parts or parts[-1].startswith(SCRATCH_PREFIX))


def locate_work(project: Project, *parts: str) -> str:
    return os.path.join(project.folder, FOLDER_NAME, *parts)


def find_tree(project: Project, location: str) -> tuple[Tree, str] | None:
    """Give the tree that holds a real absolute path, and the path within it."""
    folds = project.workspace.ignores_case
    location = match_whole_case(location) if folds else location
    checkout, path = project.workspace.split_path(location)
    if checkout == OUTSIDE:
        return None
    folder = location[: len(location) - len(path)].rstrip(os.sep) or os.sep
    is_folder = os.path.isdir(location) and not os.path.islink(location)
    found = find_checkout(location if is_folder else os.path.dirname(location))
    if found and not location.replace(os.sep, "/").endswith("/" * bool(path) + path):
        prefix = path[: len(path) - len(location[len(found.top) :])] + "/"
        return Tree(checkout, found.top, found.top, found.admin, prefix, folds), path
    top, admin = (found.top, found.admin) if found else ("", "")
    return Tree(checkout, folder, top, admin, "", folds), path


def group_paths(project: Project, locations: Iterable[str]) -> dict[Tree, list[str]]:
    """Sort files by tree. A symbolic link may be replaced or written through, so both count."""
    groups: dict[Tree, dict[str, None]] = {}
    folders: dict[str, tuple[Tree, str] | None] = {}
    for location in locations:
        if not is_nameable(location):
            continue
        for one in (location, *[os.path.realpath(location)] * os.path.islink(location)):
            folder, name = os.path.split(os.path.normpath(one))
            if os.path.isdir(one) and not os.path.islink(one):
                folder, name = one, ""
            if folder not in folders:
                folders[folder] = find_tree(project, os.path.realpath(folder))
            if found := folders[folder]:
                if found[0].ignores_case:
                    name = match_case(folder, name)
                path = f"{found[1]}/{name}".strip("/")
                if is_followed(path):
                    groups.setdefault(found[0], {})[path] = None
    return {tree: list(paths) for tree, paths in groups.items()}


def name_replica(project: Project) -> str | None:
    """Tell this machine's files from another's. A local ledger needs no name for them."""
    if not project.store.is_shared:
        return None
    return digest_text(f"{name_machine()}:{project.folder}")
