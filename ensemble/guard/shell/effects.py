"""The records that `read_effects` returns."""

from __future__ import annotations

import posixpath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

# Stands in an invocation for each part of a word that only running the command would tell.
UNRESOLVED = "$?"


class _Record:
    __slots__: tuple[str, ...] = ()

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__slots__)
        return f"{type(self).__name__}({fields})"


class Write(_Record):
    """An absolute path that is created, changed or removed.

    recursive: if it is a folder, so is all that it holds.
    glob: `path` is a pattern for `glob.glob`, with its literal parts escaped.
    sources: None, or what is copied, moved or linked *into* `path` should that be a folder.
    """

    __slots__ = ("glob", "path", "recursive", "sources")

    def __init__(
        self,
        path: str,
        *,
        recursive: bool = False,
        glob: bool = False,
        sources: tuple[Write, ...] | None = None,
    ) -> None:
        self.path = path
        self.recursive = recursive
        self.glob = glob
        self.sources = sources

    def targets(
        self, is_folder: Callable[[str], bool], expand: Callable[[str], Iterable[str]]
    ) -> list[str]:
        """Return the paths really written, given `os.path.isdir` and `glob.glob`."""
        found = []
        for path in expand(self.path) if self.glob else [self.path]:
            if self.sources is None or not is_folder(path):
                found.append(path)
                continue
            for source in self.sources:
                for name in map(posixpath.basename, source.targets(is_folder, expand)):
                    found.append(path if name == "." else posixpath.join(path, name))
        return found


class Invocation(_Record):
    """A run of `ensemble`.

    argv: the arguments after the program.
    assignments: the variables that the command line gives it, exported ones included.
    folder: where it runs; None after a `cd` to an unknown place.
    """

    __slots__ = ("argv", "assignments", "folder")

    def __init__(self, argv: list[str], assignments: dict[str, str], folder: str | None) -> None:
        self.argv = argv
        self.assignments = assignments
        self.folder = folder


class Wipe(_Record):
    """A git command that can throw away uncommitted work.

    command: git's subcommand, such as "reset" or "stash".
    folder: where git runs; None when that is unknown.
    pathspecs: absolute files, folders or git patterns (`*` crosses folders). Empty when the
        command may reach anywhere in the checkout.
    untracked, ignored: it removes such files too.
    ambiguous: the only pathspec is a branch name unless that path exists (`git checkout NAME`).
    """

    __slots__ = ("ambiguous", "command", "folder", "ignored", "pathspecs", "untracked")

    def __init__(
        self,
        command: str,
        folder: str | None,
        pathspecs: tuple[str, ...] = (),
        *,
        untracked: bool = False,
        ignored: bool = False,
        ambiguous: bool = False,
    ) -> None:
        self.command = command
        self.folder = folder
        self.pathspecs = pathspecs
        self.untracked = untracked
        self.ignored = ignored
        self.ambiguous = ambiguous


class Effects(_Record):
    """All that a command line does, each list in order of execution."""

    __slots__ = ("invocations", "wipes", "writes")

    def __init__(self) -> None:
        self.writes: list[Write] = []
        self.invocations: list[Invocation] = []
        self.wipes: list[Wipe] = []
