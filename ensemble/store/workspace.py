"""The project on this machine: between paths as they are spelled and the areas they mean."""

from __future__ import annotations

import os

from ensemble.core.areas import EVERY_CHECKOUT, MAIN_CHECKOUT, OUTSIDE, RESOURCE, Area
from ensemble.core.errors import EnsembleError
from ensemble.core.limits import PATH_CHARS_MAX
from ensemble.core.patterns import has_wildcard
from ensemble.core.text import check_text, shorten
from ensemble.store import git
from ensemble.store.discovery import LEDGER_NAME


class Workspace:
    """`root` holds the ledger; relative paths start at `cwd`, or at `root` from outside it."""

    def __init__(self, root: str, cwd: str | None = None) -> None:
        self.root = root
        self.ledger = os.path.join(root, LEDGER_NAME)
        self._cwd = cwd
        self._found_home: git.Checkout | None = None
        self._linked: dict[str, str] | None = None
        self._ignores_case: bool | None = None

    @property
    def _home(self) -> git.Checkout | None:
        """The root's checkout. A long-lived ledger may see `git init` run after it was opened."""
        self._found_home = self._found_home or git.find_checkout(self.root)
        return self._found_home

    def find_cwd(self) -> str:
        cwd = os.path.realpath(self._cwd) if self._cwd else self.root
        return cwd if self.split_path(cwd)[0] != OUTSIDE else self.root

    @property
    def ignores_case(self) -> bool:
        if self._ignores_case is None:
            shouted = os.path.join(self.root, LEDGER_NAME.upper())
            self._ignores_case = os.path.isdir(shouted) and os.path.samefile(shouted, self.ledger)
        return self._ignores_case

    def resolve(self, spelled: str, *, here: bool = False, one_file: bool = False) -> Area:
        """Work out what a path or pattern covers, from the disk as it is now.

        `here` limits it to the checkout that it lies in. `one_file` takes it as the exact name
        of a file about to be written: no wildcards, and nothing below it.
        """
        check_text(spelled, "path", PATH_CHARS_MAX)
        if not spelled.strip() or "\0" in spelled:
            raise EnsembleError(
                "bad_path",
                f"Not a path: {shorten(spelled)!r}.",
                hint="Name a file, a folder or a pattern such as 'src/**/*.py'.",
                value=spelled,
            )
        text = spelled.replace("\\", "/")
        if text.startswith("~/"):
            text = os.path.expanduser(text)
        real = self._find_real(text, one_file)
        checkout, path = self.split_path(real)
        is_folder = os.path.isdir(real) or text.endswith("/")
        has_extension = bool(os.path.splitext(real)[1])
        return Area(
            check_text(path, "path", 2 * PATH_CHARS_MAX),
            checkout if here or not path or checkout == OUTSIDE else EVERY_CHECKOUT,
            tree=not one_file and (is_folder or not (has_extension or os.path.exists(real))),
            literal=one_file,
            ignore_case=self.ignores_case,
        )

    def _find_real(self, text: str, literal: bool) -> str:
        parts = text.split("/")
        fixed = next((at for at, part in enumerate(parts) if has_wildcard(part)), len(parts))
        if literal:
            fixed = len(parts)
        stem = "/".join(parts[:fixed]) or ("/" if text.startswith("/") else ".")
        cwd = self.find_cwd()
        start = os.path.join(cwd, stem)
        if not literal and not os.path.lexists(start):
            from_root = os.path.join(self.list_folders(self.split_path(cwd)[0])[0], stem)
            start = from_root if os.path.lexists(from_root) else start
        return os.path.normpath(os.path.join(os.path.realpath(start), *parts[fixed:]))

    def split_path(self, real: str) -> tuple[str, str]:
        """Give the checkout that holds a real absolute path, and the path within the project."""
        home = self._home
        if home and os.path.isdir(os.path.join(home.common, "worktrees")):
            for found in filter(None, map(git.read_checkout, git.list_upward(real))):
                if found.top == home.top:
                    break
                if self._is_sibling(found, home):
                    name = found.linked_name or os.path.basename(found.top)
                    folder = found.top + self.root[len(home.top) :]
                    self._find_linked()[name] = found.top
                    inner = self._strip(real, folder)
                    if inner is not None:
                        return name, inner
        inner = self._strip(real, self.root)
        if inner is None and os.path.islink(self.ledger):
            owner, name = os.path.split(os.path.realpath(self.ledger))
            inner = self._strip(real, owner) if name == LEDGER_NAME else None
        if inner is None:
            return OUTSIDE, real.replace(os.sep, "/")
        return MAIN_CHECKOUT, inner

    def _is_sibling(self, found: git.Checkout, home: git.Checkout) -> bool:
        if os.path.isdir(found.common):
            return os.path.samefile(found.common, home.common)
        # After a move git's pointers are stale, but the worktree is still listed by name.
        return found.linked_name in self._find_linked()

    def _strip(self, path: str, folder: str) -> str | None:
        stem = folder.rstrip(os.sep)
        head, rest = path[: len(stem)], path[len(stem) :]
        is_same = head == stem or (self.ignores_case and head.casefold() == stem.casefold())
        return rest[1:].replace(os.sep, "/") if is_same and rest[:1] in ("", os.sep) else None

    def _find_linked(self) -> dict[str, str]:
        if self._linked is None:
            self._linked = git.list_linked_tops(self._home.common) if self._home else {}
        return self._linked

    def list_folders(self, checkout: str) -> list[str]:
        if checkout == MAIN_CHECKOUT or not self._home:
            return [self.root]
        inner = self.root[len(self._home.top) :]
        if checkout not in (self._linked or ()):
            self._linked = None
        linked = self._find_linked()
        if checkout == EVERY_CHECKOUT:
            return [self.root, *(top + inner for top in linked.values())]
        gone = os.path.join(self._home.common, "worktrees", checkout)
        return [linked.get(checkout, gone) + inner]

    def locate(self, area: Area) -> str:
        if area.checkout in (RESOURCE, OUTSIDE):
            return area.label
        folder = self.list_folders(area.checkout or MAIN_CHECKOUT)[0]
        return os.path.join(folder, area.path) if area.path else folder

    def find_place(self) -> tuple[str, str] | None:
        if self._home is None:
            return None
        name = self.split_path(self.find_cwd())[0]
        if name == MAIN_CHECKOUT:
            return name, self._home.read_branch()
        checkout = git.find_checkout(self.list_folders(name)[0])
        return name, checkout.read_branch() if checkout else ""

    def read_v1_path(self, path: str, former_roots: list[str]) -> Area:
        """Place the absolute path of a v1 claim, which may date from before a move."""
        if self._strip(path, self.root) is None:
            for former in sorted(filter(os.path.isabs, former_roots), key=len, reverse=True):
                inner = self._strip(path, former)
                if inner is not None:
                    path = os.path.join(self.root, inner).rstrip("/")
                    break
        try:
            return self.resolve(path)
        except EnsembleError:
            return Area(path.replace("\0", ""), OUTSIDE, literal=True)
