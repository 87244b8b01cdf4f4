"""Writing the files of an undo: all or none, and none that has changed meanwhile."""

import errno
import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ensemble.core.changes.steps import name_paths
from ensemble.core.errors import EnsembleError
from ensemble.store import disk
from ensemble.store.project import Project
from ensemble.system.files import swap_in, sync_descriptor
from ensemble.system.paths import IS_WINDOWS
from ensemble.work import contents
from ensemble.work.contents import LINK, Contents, split_version
from ensemble.work.modes import load_modes
from ensemble.work.trees import SCRATCH_PREFIX, Tree, locate_work


@dataclass(frozen=True)
class FileState:
    """`data` is None where there is no file, or where it is too large to hold in memory."""

    version: str
    data: bytes | None


@dataclass(frozen=True)
class Rewrite:
    tree: Tree
    path: str
    old: FileState
    new: FileState

    @property
    def location(self) -> str:
        return self.tree.locate(self.path)


class Rewriter:
    """`written` holds the files that are as the undo made them, also after a failure."""

    def __init__(self, project: Project) -> None:
        self._kept = Contents(project)
        self._scratch_folder = locate_work(project, "trees")
        self._modes = load_modes(project)
        self.written: list[Rewrite] = []

    def apply(self, rewrites: Sequence[Rewrite]) -> None:
        """Deletions go first: a file may be coming back where a folder is now."""
        try:
            for rewrite in rewrites:
                self._keep(rewrite)
            for rewrite in sorted(rewrites, key=lambda one: bool(one.new.version)):
                self._write(rewrite, rewrite.old, rewrite.new)
                self.written.append(rewrite)
        except BaseException as error:
            left = self._roll_back()
            if not isinstance(error, OSError):
                raise
            rest = f", except in {name_paths(left)}, which could not be put back" * bool(left)
            raise EnsembleError(
                "undo_failed",
                f"Cannot write {name_paths([rewrite.path])}: {error.strerror}. "
                f"Nothing was changed{rest}.",
                hint="Put that right, then run the command again.",
                value=rewrite.path,
            ) from error

    def _keep(self, rewrite: Rewrite) -> None:
        if rewrite.old.data is not None:
            self._kept.keep(rewrite.old.version, rewrite.old.data)
        elif rewrite.old.version:
            self._kept.keep_large(rewrite.old.version, rewrite.location)

    def _roll_back(self) -> list[str]:
        """A file that was saved since stays as it was saved."""
        left = []
        for one in reversed(list(self.written)):
            try:
                self._write(one, one.new, one.old)
            except OSError:
                left.append(one.path)
                if contents.read_version(one.location) == one.new.version:
                    continue
            self.written.remove(one)
        return left

    def _write(self, rewrite: Rewrite, expected: FileState, state: FileState) -> None:
        location = rewrite.location
        if not state.version:
            _check(rewrite, expected)
            os.unlink(location)
            self._remove_emptied(rewrite)
            return
        folder = os.path.dirname(location)
        self._make_folder(folder)
        # A killed undo leaves its scratch file in the ledger, where pruning finds it. On Windows,
        # a file that was made there would keep the ledger's access list.
        if not IS_WINDOWS:
            disk.make_folder(self._scratch_folder)
            try:
                self._write_through(self._scratch_folder, rewrite, expected, state)
                return
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
        self._write_through(folder, rewrite, expected, state)

    def _write_through(
        self, folder: str, rewrite: Rewrite, expected: FileState, state: FileState
    ) -> None:
        # The same name each time, so that running the undo again clears up after one that died.
        name = contents.identify(os.fsencode(rewrite.location))
        scratch = os.path.join(folder, f"{SCRATCH_PREFIX}{name}.tmp")
        disk.remove_file(scratch)
        try:
            self._fill(scratch, state)
            _match_group(scratch, rewrite.location)
            _check(rewrite, expected)
            if os.path.isdir(rewrite.location) and not os.path.islink(rewrite.location):
                for empty, _, _ in os.walk(rewrite.location, topdown=False):
                    os.rmdir(empty)
            swap_in(scratch, rewrite.location)
        finally:
            disk.remove_file(scratch)

    def _fill(self, scratch: str, state: FileState) -> None:
        mode = split_version(state.version)[1]
        if mode == LINK:
            os.symlink(os.fsdecode(state.data or b""), scratch)
            return
        with open(scratch, "xb") as file:
            is_octal = len(mode) == 3 and not mode.strip("01234567")
            os.chmod(scratch, int(mode if is_octal else contents.PLAIN_MODE, 8))
            if state.data is None:
                with open(self._kept.locate_large(state.version), "rb") as source:
                    shutil.copyfileobj(source, file)
            else:
                file.write(state.data)
            file.flush()
            sync_descriptor(file.fileno())
        if state.data is None:
            os.utime(scratch, ns=(contents.read_unread_ns(state.version),) * 2)

    def _make_folder(self, folder: str) -> None:
        if not os.path.isdir(folder):
            self._make_folder(os.path.dirname(folder))
            os.mkdir(folder, self._modes.get(folder + os.sep, 0o777) | stat.S_IRWXU)

    def _remove_emptied(self, rewrite: Rewrite) -> None:
        folder = os.path.dirname(rewrite.location)
        with suppress(OSError):
            while folder not in (rewrite.tree.folder, rewrite.tree.top, os.getcwd()):
                self._modes[folder + os.sep] = stat.S_IMODE(os.stat(folder).st_mode)
                os.rmdir(folder)
                folder = os.path.dirname(folder)


def _check(rewrite: Rewrite, expected: FileState) -> None:
    if contents.read_version(rewrite.location) != expected.version:
        raise OSError(0, "it has just been changed again")


def _match_group(scratch: str, location: str) -> None:
    """Give the group that the file has, or that a new one would get in a set-group-id folder."""
    if not IS_WINDOWS:
        status = contents.stat_file(location) or os.stat(os.path.dirname(location))
        if not stat.S_ISDIR(status.st_mode) or status.st_mode & stat.S_ISGID:
            # Only a member may give a file to a group, and some file systems have none.
            with suppress(OSError):
                os.lchown(scratch, -1, status.st_gid)
