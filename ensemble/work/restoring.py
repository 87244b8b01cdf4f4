"""Working out the files as they would be without some changes, and writing them: all or none."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ensemble.core.changes.events import ChangeEvent
from ensemble.core.changes.steps import name_paths
from ensemble.core.errors import EnsembleError
from ensemble.store.project import Project
from ensemble.system.files import swap_in, sync_descriptor
from ensemble.system.paths import IS_WINDOWS, fold_case
from ensemble.work import contents
from ensemble.work.archive import explain_absence, find_change_tree, read_versions
from ensemble.work.contents import LINK, join_version, split_version
from ensemble.work.merging import merge_contents
from ensemble.work.trees import SCRATCH_PREFIX, Tree, is_followed, is_nameable


@dataclass(frozen=True)
class FileState:
    """`data` is None where there is no file, or where it cannot be read."""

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


_NO_FILE = FileState("", None)


def _make_key(tree: Tree, path: str) -> tuple[Tree, str]:
    return tree, fold_case(path) if tree.ignores_case else path


class _Plan:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.rewrites: dict[tuple[Tree, str], Rewrite] = {}

    def _read(self, tree: Tree, path: str) -> FileState:
        key = _make_key(tree, path)
        if key not in self.rewrites:
            _check_path(tree, path)
            state = FileState(*contents.read_file(tree.locate(path)))
            self.rewrites[key] = Rewrite(tree, path, state, state)
        return self.rewrites[key].new

    def _set(self, tree: Tree, path: str, state: FileState) -> None:
        key = _make_key(tree, path)
        self.rewrites[key] = replace(self.rewrites[key], new=state)

    def take_back(self, change: ChangeEvent) -> None:
        tree = find_change_tree(self._project, change)
        if tree is None:
            raise EnsembleError(
                "not_here",
                f"{change['changeId']} was made on another machine, or in a worktree that is gone.",
                hint=f"See what is kept of it: ensemble changes {change['changeId']} --diff",
                value=change["changeId"],
            )
        files = change["files"]
        held = read_versions(self._project, tree, files)
        clashes = []
        for file in files:
            path, source = file["path"], file.get("from")
            before, after = file.get("before") or "", file.get("after") or ""
            now = self._read(tree, path)
            if source and now.version and not self._read(tree, source).version:
                # What was done to the file under its new name goes back with it.
                self._set(tree, source, now)
                self._set(tree, path, _NO_FILE)
            elif source and (now.version or not self._read(tree, source).version):
                clashes.append(path)
            elif not source:
                state = self._merge(change, tree, path, (before, after), held)
                self._set(tree, path, state or now)
                clashes += [] if state else [path]
        if clashes:
            raise self._explain_clash(change, clashes)

    def _merge(
        self,
        change: ChangeEvent,
        tree: Tree,
        path: str,
        versions: tuple[str, str],
        held: dict[str, bytes],
    ) -> FileState | None:
        (before, after), now = versions, self._read(tree, path)
        status = contents.stat_file(tree.locate(path))
        is_untouched = now.version == after or bool(
            status and contents.name_unread(status) == after
        )
        if now.version == before:
            return now
        for version in (before,) if is_untouched else (before, after):
            if version not in held:
                raise _explain_loss(change, path, version)
        if is_untouched:
            # What git had to supply may have been converted, and so have another id.
            version = join_version(contents.identify(held[before]), split_version(before)[1])
            return FileState(version, held[before]) if before else _NO_FILE
        (old_id, old_mode), (new_id, new_mode) = map(split_version, versions)
        now_id, now_mode = split_version(now.version)
        if not before and now_id == new_id:
            return _NO_FILE
        if not (before and after) or now.data is None or LINK in (old_mode, new_mode, now_mode):
            return now if now_id == old_id else None
        data = merge_contents(held[after], now.data, held[before], self._project.environ)
        mode = old_mode if now_mode == new_mode else now_mode
        return (
            None if data is None else FileState(join_version(contents.identify(data), mode), data)
        )

    def _explain_clash(self, change: ChangeEvent, paths: Sequence[str]) -> EnsembleError:
        hint = f"See it, and take it back by hand: ensemble changes {change['changeId']} --diff"
        first = next(file for file in change["files"] if file["path"] == paths[0])
        copy = contents.Contents(self._project).locate(first.get("before") or "")
        if copy and os.path.exists(copy):
            hint += f"\n{name_paths(paths[:1])} as it was before is kept in {copy}"
        return EnsembleError(
            "undo_conflict",
            f"Later changes to {name_paths(paths)} conflict with undoing {change['changeId']}. "
            "Nothing was changed.",
            hint=hint,
            value=list(paths),
        )


def _explain_loss(change: ChangeEvent, path: str, version: str) -> EnsembleError:
    return EnsembleError(
        "not_kept",
        f"Cannot undo {change['changeId']}: of {name_paths([path])}, {explain_absence(version)}. "
        "Nothing was changed.",
        hint=f"See the rest of it: ensemble changes {change['changeId']} --diff",
        value=path,
    )


def _check_path(tree: Tree, path: str) -> None:
    """A path comes from the journal, which others write too, and a folder may now be a link."""
    folder = os.path.dirname(tree.locate(path))
    is_plain = is_nameable(folder + path) and {"", ".", ".."}.isdisjoint(path.split("/"))
    # On Windows these also lead elsewhere: `..\x`, `C:x`.
    is_plain = is_plain and not (IS_WINDOWS and {"\\", ":"} & {*path})
    is_direct = is_plain and _make_key(tree, os.path.realpath(folder)) == _make_key(tree, folder)
    if not (is_direct and is_followed(path)):
        raise EnsembleError(
            "bad_path",
            f"{name_paths([path])} is not a file of the project, or lies behind a symbolic link. "
            "Nothing was changed.",
            hint="If a link has taken its folder's place, undo that change first.",
            value=path,
        )


def plan_undo(project: Project, changes: Sequence[ChangeEvent]) -> list[Rewrite]:
    """Take the changes back in memory, the last one first."""
    plan = _Plan(project)
    for change in reversed(changes):
        plan.take_back(change)
    rewrites = [one for one in plan.rewrites.values() if one.old.version != one.new.version]
    for rewrite in rewrites:
        # An undo can be undone, so it replaces nothing of which there can be no copy.
        if rewrite.old.version and rewrite.old.data is None:
            raise _explain_loss(changes[-1], rewrite.path, rewrite.old.version)
    return rewrites


def apply_rewrites(rewrites: Sequence[Rewrite]) -> None:
    """Deletions go first: a file may be coming back where a folder is now."""
    done: list[Rewrite] = []
    try:
        for rewrite in sorted(rewrites, key=lambda one: bool(one.new.version)):
            if contents.read_version(rewrite.location) != rewrite.old.version:
                raise OSError(0, "it has just been changed again")
            done.append(rewrite)
            _write(rewrite, rewrite.new)
    except BaseException as error:
        for one in reversed(done):
            if contents.read_version(one.location) != one.old.version:
                _write(one, one.old)
        if not isinstance(error, OSError):
            raise
        raise EnsembleError(
            "undo_failed",
            f"Cannot write {name_paths([rewrite.path])}: {error.strerror}. Nothing was changed.",
            hint="Put that right, then run the command again.",
            value=rewrite.path,
        ) from error


def _write(rewrite: Rewrite, state: FileState) -> None:
    location = rewrite.location
    folder, mode = os.path.dirname(location), split_version(state.version)[1]
    if state.data is None:
        os.unlink(location)
        with suppress(OSError):
            while folder not in (rewrite.tree.folder, rewrite.tree.top, os.getcwd()):
                os.rmdir(folder)
                folder = os.path.dirname(folder)
        return
    os.makedirs(folder, exist_ok=True)
    scratch = os.path.join(folder, f"{SCRATCH_PREFIX}{os.urandom(4).hex()}")
    try:
        if mode == LINK:
            os.symlink(os.fsdecode(state.data), scratch)
        else:
            with open(scratch, "xb") as file:
                is_octal = len(mode) == 3 and not mode.strip("01234567")
                os.chmod(scratch, int(mode if is_octal else contents.PLAIN_MODE, 8))
                file.write(state.data)
                file.flush()
                sync_descriptor(file.fileno())
        swap_in(scratch, location)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(scratch)
