"""What git's own files say about checkouts and branches. Git itself is never run."""

from __future__ import annotations

import os

from ensemble.store import disk

_POINTER_BYTES_MAX = 8192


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
    def main_top(self) -> str | None:
        """The main checkout, unless the repository is bare or keeps its git folder elsewhere."""
        folder, name = os.path.split(self.common)
        return folder if name == ".git" else None

    def read_branch(self) -> str:
        head = _read_pointer(os.path.join(self.admin, "HEAD"))
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:12]


def _read_pointer(path: str) -> str:
    try:
        data = disk.read_bytes(path, _POINTER_BYTES_MAX).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return ""
    return os.fsdecode(data).replace("\0", "").strip()


def read_checkout(folder: str) -> Checkout | None:
    """Describe the checkout whose top is exactly `folder`."""
    marker = os.path.join(folder, ".git")
    if not os.path.exists(marker):
        return None
    if os.path.isdir(marker):
        # Codex's sandbox leaves an empty `.git` in each folder that it may write to.
        has_head = os.path.exists(os.path.join(marker, "HEAD"))
        return Checkout(folder, marker, marker) if has_head else None
    pointer = _read_pointer(marker)
    if not pointer.startswith("gitdir:"):
        return None
    admin = os.path.realpath(os.path.join(folder, pointer.removeprefix("gitdir:").strip()))
    holder = os.path.dirname(admin)
    is_linked = os.path.basename(holder) == "worktrees" and (
        os.path.exists(os.path.join(admin, "commondir")) or not os.path.exists(admin)
    )
    return Checkout(folder, admin, os.path.dirname(holder) if is_linked else admin)


def list_upward(path: str) -> list[str]:
    """List `path` and each folder above it."""
    folders = [path]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def find_checkout(path: str) -> Checkout | None:
    """Find the innermost checkout that holds `path`."""
    return next(filter(None, map(read_checkout, list_upward(path))), None)


def list_linked_tops(common: str) -> dict[str, str]:
    """Map the name of each linked worktree to its folder."""
    holder = os.path.join(common, "worktrees")
    tops = {}
    for name in os.listdir(holder) if os.path.isdir(holder) else ():
        pointer = _read_pointer(os.path.join(holder, name, "gitdir"))
        if pointer:
            tops[name] = os.path.dirname(os.path.realpath(os.path.join(holder, name, pointer)))
    return tops
