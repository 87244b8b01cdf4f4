"""The project on this machine: between paths as they are spelled and the areas they mean."""

from __future__ import annotations

import os

from ensemble.core.claims.areas import EVERY_CHECKOUT, MAIN_CHECKOUT, OUTSIDE, RESOURCE, Area
from ensemble.core.claims.patterns import has_wildcard
from ensemble.core.errors import EnsembleError
from ensemble.core.limits import PATH_CHARS_MAX
from ensemble.core.text import check_text, shorten
from ensemble.store.checkouts import git_files
from ensemble.store.checkouts.discovery import LEDGER_NAME
from ensemble.system.paths import IS_WINDOWS, join_inner, match_case, read_windows_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# A worktree of a submodule holds one folder of the project. Its checkout is named by git's name
# for it and that folder's parts, joined by a character that git keeps out of its names.
_PART = ":"


class Workspace:
    """`root` holds the ledger; relative paths start at `cwd`, or at `root` from outside it."""

    def __init__(self, root: str, cwd: str | None = None) -> None:
        self.root = root
        self.ledger = os.path.join(root, LEDGER_NAME)
        self._cwd = cwd
        self._found_home: git_files.Checkout | None = None
        self._linked: dict[str, str] | None = None
        self._met: dict[str, str] = {}
        self._ignores_case: bool | None = None

    @property
    def home(self) -> git_files.Checkout | None:
        """The root's checkout, which for a bare repository is no work tree.

        A long-lived ledger may see `git init` run after it was opened.
        """
        self._found_home = self._found_home or git_files.find_repository(self.root)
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
        text = os.path.expanduser("~") + spelled[1:] if spelled[:2] in ("~/", "~\\") else spelled
        if IS_WINDOWS:
            text = read_windows_path(text)
        elif "\\" in text:
            text = self._turn_backslashes(text)
        real = self._find_real(text, one_file)
        checkout, path = self.split_path(real)
        is_whole = not path or (_PART in checkout and real == self.list_folders(checkout)[0])
        if checkout != OUTSIDE:
            # A name with a backslash must mean the same before and after its file exists.
            path = path.replace("\\", "/")
        if checkout != OUTSIDE and self.ignores_case and _PART not in checkout:
            # macOS resolves a path without correcting its letter case.
            path = match_case(self.list_folders(checkout)[0], path)
        is_folder = os.path.isdir(real) or text.endswith("/")
        has_extension = bool(os.path.splitext(real)[1])
        return Area(
            check_text(path, "path", 2 * PATH_CHARS_MAX),
            checkout if here or is_whole or checkout == OUTSIDE else EVERY_CHECKOUT,
            tree=not one_file and (is_folder or not (has_extension or os.path.exists(real))),
            literal=one_file,
            ignore_case=self.ignores_case,
        )

    def _turn_backslashes(self, text: str) -> str:
        """A backslash separates folders, as on Windows, unless it is in the name of one."""
        cwd = self.find_cwd()
        ends = (at for at in range(len(text), 0, -1) if text[at : at + 1] in ("", "/", "\\"))
        kept = next((at for at in ends if os.path.lexists(os.path.join(cwd, text[:at]))), 0)
        return text[:kept] + text[kept:].replace("\\", "/")

    def _find_real(self, text: str, literal: bool) -> str:
        parts = text.split("/")
        fixed = next((at for at, part in enumerate(parts) if has_wildcard(part)), len(parts))
        if literal:
            fixed = len(parts)
        stem = "/".join(parts[:fixed]) or ("/" if text.startswith("/") else ".")
        # By itself, `C:` is the current folder on that drive.
        stem += "/" if IS_WINDOWS and stem.endswith(":") else ""
        cwd = self.find_cwd()
        start = os.path.join(cwd, stem)
        if not literal and not os.path.lexists(start):
            from_root = os.path.join(self.list_folders(self.split_path(cwd)[0])[0], stem)
            start = from_root if os.path.lexists(from_root) else start
        return os.path.normpath(os.path.join(os.path.realpath(start), *parts[fixed:]))

    def split_path(self, real: str) -> tuple[str, str]:
        """Give the checkout that holds a real absolute path, and the path within the project."""
        home = self.home
        for folder in git_files.list_upward(real):
            if self._is_same(folder, home.top if home else self.root):
                break
            if (found := git_files.read_checkout(folder)) and (placed := self._place(real, found)):
                return placed
        inner = self._strip(real, self.root)
        if inner is None and os.path.islink(self.ledger):
            owner, name = os.path.split(os.path.realpath(self.ledger))
            inner = self._strip(real, owner) if name == LEDGER_NAME else None
        if inner is None:
            return OUTSIDE, real.replace(os.sep, "/")
        return MAIN_CHECKOUT, inner

    def _place(self, real: str, found: git_files.Checkout) -> tuple[str, str] | None:
        """Place a path that lies in another checkout than the root's, if that is the project's."""
        main = found.main_top if found.linked_name else None
        if main and self._strip(self.root, main) is not None and not git_files.read_checkout(main):
            # A main checkout with no `.git` is known only from its repository's side.
            self._found_home = git_files.Checkout(main, found.common, found.common)
        for home in self._list_homes():
            if self._is_same(found.top, home.top):
                return None
            if self._is_sibling(found, home):
                name = found.linked_name or os.path.basename(found.top)
                folder = found.top + self.root[len(home.top) :]
                inner = self._strip(real, folder)
                if inner is None:
                    return None
                self._met[name] = folder
                return name, inner
        # In a plain folder of clones and their worktrees, each of those is a folder like any other.
        is_listed = self.home is None and self._strip(real, self.root) is not None
        if main is None or is_listed or self._strip(main, found.top) is not None:
            return None
        checkout, part = self.split_path(main)
        if checkout == OUTSIDE or not part:
            return None
        name = _PART.join([found.linked_name or "", *part.split("/")])
        return name, part + real[len(found.top) :].replace(os.sep, "/")

    def _list_homes(self) -> Iterator[git_files.Checkout]:
        """List the root's checkout, then its superprojects."""
        home = self.home
        while home:
            yield home
            home = git_files.find_outer(home)

    def _is_sibling(self, found: git_files.Checkout, home: git_files.Checkout) -> bool:
        if os.path.isdir(found.common) and os.path.isdir(home.common):
            return os.path.samefile(found.common, home.common)
        # After a move git's pointers are stale, but the worktree is still listed by name.
        return found.linked_name in git_files.list_linked_tops(home.common)

    def _strip(self, path: str, folder: str) -> str | None:
        stem = folder.rstrip(os.sep)
        head, rest = path[: len(stem)], path[len(stem) :]
        is_inside = self._is_same(head, stem) and rest[:1] in ("", os.sep)
        return rest[1:].replace(os.sep, "/") if is_inside else None

    def _is_same(self, one: str, other: str) -> bool:
        return one == other or (one.casefold() == other.casefold() and self.ignores_case)

    def _find_linked(self) -> dict[str, str]:
        """Map the name of each other checkout to the project's folder in it."""
        if self._linked is None:
            self._linked = {}
            for depth, home in enumerate(self._list_homes()):
                tops = git_files.list_linked_tops(home.common)
                if main := home.main_top:
                    tops.setdefault(os.path.basename(main), main)
                for name, top in tops.items():
                    folder = top + self.root[len(home.top) :]
                    if top != home.top and (not depth or git_files.read_checkout(folder)):
                        self._linked.setdefault(name, folder)
        return self._linked

    def list_folders(self, checkout: str) -> list[str]:
        if checkout == MAIN_CHECKOUT:
            return [self.root]
        if checkout in self._met and os.path.isdir(self._met[checkout]):
            return [self._met[checkout]]
        name, *parts = checkout.split(_PART)
        if parts and (submodule := git_files.read_checkout(os.path.join(self.root, *parts))):
            return [git_files.list_linked_tops(submodule.common).get(name, submodule.top)]
        if self.home is None:
            return [self.root]
        if checkout not in (self._linked or ()):
            self._linked = None
        # Git's record of a worktree that was moved by hand is out of date.
        linked = self._find_linked() | {k: v for k, v in self._met.items() if os.path.isdir(v)}
        if checkout == EVERY_CHECKOUT:
            return [self.root, *linked.values()]
        gone = os.path.join(self.home.common, "worktrees", checkout)
        return [linked.get(checkout, gone + self.root[len(self.home.top) :])]

    def locate(self, area: Area) -> str:
        if area.checkout in (RESOURCE, OUTSIDE):
            return area.label
        folder = self.list_folders(area.checkout or MAIN_CHECKOUT)[0]
        path = area.path.split("/", area.checkout.count(_PART))[area.checkout.count(_PART) :]
        return join_inner(folder, path[0]) if any(path) else folder

    def find_place(self, folder: str = "") -> tuple[str, str] | None:
        name = self.split_path(os.path.realpath(folder) if folder else self.find_cwd())[0]
        if name == MAIN_CHECKOUT:
            return (name, self.home.read_branch()) if self.home else None
        checkout = git_files.find_checkout(self.list_folders(name)[0])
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
