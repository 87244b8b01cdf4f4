"""The records that `read_effects` returns."""

from __future__ import annotations

import os
import posixpath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

# Stands in an invocation for each part of a word that only running the command would tell.
UNRESOLVED = "$?"
# How far a wipe reaches into submodules. `AS_SET` leaves that to git's `submodule.recurse`.
HERE, ALSO_INSIDE, ONLY_INSIDE, AS_SET = "here", "also inside", "only inside", "as set"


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
    whole: it gets new content that owes nothing to the old.
    """

    __slots__ = ("glob", "path", "recursive", "sources", "whole")

    def __init__(
        self,
        path: str,
        *,
        recursive: bool = False,
        glob: bool = False,
        sources: tuple[Write, ...] | None = None,
        whole: bool = False,
    ) -> None:
        self.path = path
        self.recursive = recursive
        self.glob = glob
        self.sources = sources
        self.whole = whole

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
                for name in map(os.path.basename, source.targets(is_folder, expand)):
                    found.append(path if name == "." else posixpath.join(path, name))
        return found


class Invocation(_Record):
    """A run of `ensemble`.

    argv: the arguments after the program.
    assignments: the variables that the command line gives it, exported ones included.
    folder: where it runs; None after a `cd` to an unknown place.
    backticked: the output of a command in backticks is among its arguments or its input.
    """

    __slots__ = ("argv", "assignments", "backticked", "folder")

    def __init__(
        self, argv: list[str], assignments: dict[str, str], folder: str | None, *, backticked: bool
    ) -> None:
        self.backticked = backticked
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
    settings: it wipes only if one of these settings of git is on.
    during: it wipes only if one of these files is in git's folder, as in a merge.
    staged: it wipes only files that have staged changes.
    depth: `HERE`, `ALSO_INSIDE`, `ONLY_INSIDE` or `AS_SET`, for the repositories within this one.
    """

    __slots__ = (
        "ambiguous",
        "command",
        "depth",
        "during",
        "folder",
        "ignored",
        "pathspecs",
        "settings",
        "staged",
        "untracked",
    )

    def __init__(
        self,
        command: str,
        folder: str | None,
        pathspecs: tuple[str, ...] = (),
        *,
        untracked: bool = False,
        ignored: bool = False,
        ambiguous: bool = False,
        settings: tuple[str, ...] = (),
        during: tuple[str, ...] = (),
        staged: bool = False,
        depth: str = HERE,
    ) -> None:
        self.command = command
        self.folder = folder
        self.pathspecs = pathspecs
        self.untracked = untracked
        self.ignored = ignored
        self.ambiguous = ambiguous
        self.settings = settings
        self.during = during
        self.staged = staged
        self.depth = depth


class HistoryEdit(_Record):
    """A git command that can take commits off `branch`: those that `tip` has and `base` lacks.

    All three are revisions, and `tip` is the branch's own unless given. With no `base`, all go.
    """

    __slots__ = ("base", "branch", "command", "folder", "tip")

    def __init__(
        self, command: str, folder: str | None, branch: str, base: str | None, *, tip: str = ""
    ) -> None:
        self.command = command
        self.folder = folder
        self.branch = branch
        self.base = base
        self.tip = tip or branch


class StashUse(_Record):
    """`git stash ACTION`. `entry` is the one that it names, or empty for the newest."""

    __slots__ = ("action", "entry", "folder")

    def __init__(self, action: str, folder: str | None, entry: str = "") -> None:
        self.action = action
        self.folder = folder
        self.entry = entry


class Removal(_Record):
    """`git worktree remove` or `move`. `name` is a worktree's path, or the end of one.

    discards: it removes the worktree even with uncommitted work in it.
    """

    __slots__ = ("discards", "folder", "name")

    def __init__(self, name: str, folder: str | None, *, discards: bool) -> None:
        self.discards = discards
        self.name = name
        self.folder = folder


class Staging(_Record):
    """A step on the way to a commit.

    action: "add", "unstage" or "commit".
    pathspecs: as git gets them, or a `Write` for what the shell expands. None if any is unknown.
    untracked: it takes files that git does not track yet.
    staged: a commit takes what is staged, besides its pathspecs.
    options: a commit's other arguments, such as its message.
    """

    __slots__ = ("action", "folder", "options", "pathspecs", "staged", "untracked")

    def __init__(
        self,
        action: str,
        folder: str | None,
        pathspecs: tuple[str | Write, ...] | None,
        *,
        untracked: bool = False,
        staged: bool = False,
        options: tuple[str, ...] = (),
    ) -> None:
        self.action = action
        self.folder = folder
        self.pathspecs = pathspecs
        self.untracked = untracked
        self.staged = staged
        self.options = options


class Effects(_Record):
    """All that a command line does, each list in order of execution.

    `reads` are the files whose content it takes in, spelled as writes are.
    `folders` are those in which it runs a program.
    `commits_made` counts its commits so far, and is None once it has moved a branch otherwise.
    """

    __slots__ = (
        "commits_made",
        "folders",
        "invocations",
        "reads",
        "removals",
        "rewrites",
        "stagings",
        "stashes",
        "wipes",
        "writes",
    )

    def __init__(self) -> None:
        self.writes: list[Write] = []
        self.invocations: list[Invocation] = []
        self.wipes: list[Wipe] = []
        self.folders: dict[str, None] = {}
        self.reads: list[Write] = []
        self.stashes: list[StashUse] = []
        self.removals: list[Removal] = []
        self.stagings: list[Staging] = []
        self.rewrites: list[HistoryEdit] = []
        self.commits_made: int | None = 0

    def list_overwrites(self) -> list[Write]:
        """List the whole writes. Moving a scratch file back over its source is an edit instead."""
        made = {write.path for write in self.writes if write.whole and write.sources is None}
        return [
            write
            for write in self.writes
            if write.whole and made.isdisjoint(source.path for source in write.sources or ())
        ]
