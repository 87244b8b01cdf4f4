"""What git's own files say about checkouts and branches. Git itself is never run."""

from __future__ import annotations

import os

from ensemble.store import disk

_POINTER_BYTES_MAX = 8192
_CONFIG_BYTES_MAX = 1 << 20
# Both are in the git folder that a repository's checkouts share.
_STAND_IN_NAME = "ensemble"
_MAIN_NOTE_NAME = "ensemble-main-checkout"
_BRANCH_PREFIX = "ref: refs/heads/"


class Checkout:
    """A work tree at `top`. `admin` is its own git folder, `common` the one that all share."""

    __slots__ = ("admin", "common", "top")

    def __init__(self, top: str, admin: str, common: str) -> None:
        self.top = top
        self.admin = admin
        self.common = common

    @property
    def linked_name(self) -> str | None:
        """The name under which git knows a linked worktree; it survives a move."""
        return None if self.admin == self.common else os.path.basename(self.admin)

    @property
    def stand_in_top(self) -> str:
        """The folder that takes the main checkout's place in a repository that has none."""
        return os.path.join(self.common, _STAND_IN_NAME)

    @property
    def is_work_tree(self) -> bool:
        return self.top not in (self.common, self.stand_in_top)

    @property
    def main_top(self) -> str | None:
        """The main checkout, or the folder whose `.git` is a bare repository."""
        if self.admin == self.common and self.is_work_tree:
            return self.top
        return _find_main_top(self.common)

    def note_main_top(self) -> None:
        """Let linked worktrees find this main checkout, where git keeps no record of it.

        That is so after `--separate-git-dir`, and with `GIT_WORK_TREE`.
        """
        is_plain = self.common == os.path.join(self.top, ".git")
        if is_plain or self.main_top != self.top or _find_main_top(self.common) == self.top:
            return
        try:
            disk.replace_file(os.path.join(self.common, _MAIN_NOTE_NAME), os.fsencode(self.top))
        except OSError:
            pass

    def read_branch(self) -> str:
        head = _read_pointer(os.path.join(self.admin, "HEAD"))
        if head == _BRANCH_PREFIX + ".invalid":
            from ensemble.store.checkouts.reftable import read_head

            head = read_head(os.path.join(self.admin, "reftable"))
        return head.removeprefix(_BRANCH_PREFIX) if head.startswith("ref:") else head[:12]

    def read_setting(self, key: str) -> str:
        """Give a `core.*` value from the repository's own files. Includes are not followed."""
        own = _read_core_value(os.path.join(self.admin, "config.worktree"), key)
        return own or _read_core_value(os.path.join(self.common, "config"), key)


def _read_pointer(path: str, size: int = _POINTER_BYTES_MAX) -> str:
    try:
        data = disk.read_bytes(path, size).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return ""
    return os.fsdecode(data).replace("\0", "").strip()


def _read_core_value(path: str, key: str) -> str:
    text = _read_pointer(path, _CONFIG_BYTES_MAX)
    if key not in text.lower():
        return ""
    section = value = ""
    for line in text.replace("\r\n", "\n").replace("\\\n", "").split("\n"):
        if line.lstrip().startswith("["):
            section, _, line = line.lstrip()[1:].partition("]")
        name, _, rest = line.partition("=")
        if section.lower() == "core" and name.strip().lower() == key:
            value = _unquote(rest.strip())
    return value


def _unquote(text: str) -> str:
    value, spaces, is_quoted, chars = "", "", False, iter(text)
    for char in chars:
        if not is_quoted and char in "#;":
            break
        if not is_quoted and char.isspace():
            spaces += char
            continue
        if char == '"':
            is_quoted, char = not is_quoted, ""
        elif char == "\\":
            char = next(chars, "")
            char = {"n": "\n", "t": "\t"}.get(char, char)
        value, spaces = value + spaces + char, ""
    return value


def _find_main_top(common: str) -> str | None:
    named = Checkout("", common, common).read_setting("worktree")
    for pointer in filter(None, (named, _read_pointer(os.path.join(common, _MAIN_NOTE_NAME)))):
        top = os.path.realpath(os.path.join(common, pointer))
        found = _read_marked_checkout(top)
        if found.admin == common if found else os.path.isdir(top):
            return top
    folder, name = os.path.split(common)
    if name == ".git" or ((found := _read_marked_checkout(folder)) and found.admin == common):
        return folder
    return None


def _open_checkout(top: str, admin: str) -> Checkout:
    holder = os.path.dirname(admin)
    if common := _read_pointer(os.path.join(admin, "commondir")):
        return Checkout(top, admin, os.path.realpath(os.path.join(admin, common)))
    # After the repository has been moved, only the shape of the stale path is left.
    is_stale_link = os.path.basename(holder) == "worktrees" and not os.path.exists(admin)
    return Checkout(top, admin, os.path.dirname(holder) if is_stale_link else admin)


def read_checkout(folder: str) -> Checkout | None:
    """Describe the checkout whose top is exactly `folder`."""
    found = _read_marked_checkout(folder)
    return _read_named_checkout(folder) if found is None and "GIT_DIR" in os.environ else found


def _read_marked_checkout(folder: str) -> Checkout | None:
    marker = os.path.join(folder, ".git")
    if not os.path.exists(marker):
        return None
    if os.path.isdir(marker):
        # Codex's sandbox leaves an empty `.git` in each folder that it may write to.
        if not os.path.exists(os.path.join(marker, "HEAD")):
            return None
        if os.path.islink(marker):
            return _open_checkout(folder, os.path.realpath(marker))
        return Checkout(folder, marker, marker)
    pointer = _read_pointer(marker)
    if not pointer.startswith("gitdir:"):
        return None
    admin = os.path.join(folder, pointer.removeprefix("gitdir:").strip())
    return _open_checkout(folder, os.path.realpath(admin))


def _read_named_checkout(folder: str) -> Checkout | None:
    """A work tree with no `.git`, which `GIT_DIR` and `GIT_WORK_TREE` or `core.worktree` name."""
    try:
        checkout = _open_checkout(folder, os.path.realpath(os.environ["GIT_DIR"]))
        named = os.environ.get("GIT_WORK_TREE")
        top = os.path.realpath(named) if named else _find_main_top(checkout.admin)
    except OSError:
        return None
    return checkout if top == folder and _is_git_folder(checkout.common) else None


def _is_git_folder(folder: str) -> bool:
    return all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))


def list_upward(path: str) -> list[str]:
    """List `path` and each folder above it."""
    folders = [path]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def find_checkout(path: str) -> Checkout | None:
    """Find the innermost checkout that holds `path`."""
    return next(filter(None, map(read_checkout, list_upward(path))), None)


def find_repository(path: str) -> Checkout | None:
    """As `find_checkout`, but a bare repository and its stand-in count as checkouts too."""
    for folder in list_upward(path):
        if checkout := read_checkout(folder):
            return checkout
        if _is_git_folder(folder):
            checkout = Checkout(folder, folder, folder)
            if (path + os.sep).startswith(checkout.stand_in_top + os.sep):
                return Checkout(checkout.stand_in_top, folder, folder)
            if os.path.basename(folder) != ".git":
                return checkout
    return None


def find_outer(checkout: Checkout) -> Checkout | None:
    """Find the checkout that another lies in, as a submodule does."""
    inner = checkout.top if checkout.is_work_tree else checkout.common
    parent = os.path.dirname(inner)
    return None if parent == inner else find_repository(parent)


def list_linked_tops(common: str) -> dict[str, str]:
    """Map the name of each linked worktree to its folder."""
    holder = os.path.join(common, "worktrees")
    try:
        names = sorted(os.listdir(holder))
    except OSError:
        return {}
    tops = {}
    for name in names:
        if pointer := _read_pointer(os.path.join(holder, name, "gitdir")):
            tops[name] = os.path.realpath(os.path.join(holder, name, os.path.dirname(pointer)))
    return tops


def read_creation_time(common: str, linked_name: str) -> float:
    """Git writes a worktree's `commondir` once, when it adds the worktree."""
    try:
        return os.path.getmtime(os.path.join(common, "worktrees", linked_name, "commondir"))
    except OSError:
        return 0.0
