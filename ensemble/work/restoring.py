"""Working out the files as they would be without some changes."""

import os
from collections.abc import Sequence
from dataclasses import replace

from ensemble.core.changes.events import ChangeEvent
from ensemble.core.changes.steps import name_paths
from ensemble.core.errors import EnsembleError
from ensemble.core.text import quote_word
from ensemble.store.project import Project
from ensemble.system.paths import IS_WINDOWS, fold_case
from ensemble.work import contents
from ensemble.work.archive import explain_absence, find_change_tree, read_versions
from ensemble.work.contents import LINK, join_version, split_version
from ensemble.work.merging import take_back
from ensemble.work.modes import load_modes
from ensemble.work.rewriting import FileState, Rewrite
from ensemble.work.trees import Tree, is_followed, is_nameable

_NO_FILE = FileState("", None)


def _make_key(tree: Tree, path: str) -> tuple[Tree, str]:
    return tree, fold_case(path) if tree.ignores_case else path


class _Plan:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._kept = contents.Contents(project)
        self._modes = load_modes(project)
        self.rewrites: dict[tuple[Tree, str], Rewrite] = {}

    def _read(self, tree: Tree, path: str) -> FileState:
        key = _make_key(tree, path)
        if key not in self.rewrites:
            _check_path(tree, path)
            is_hidden = any(map(os.path.islink, map(tree.locate, _list_folders(tree, path))))
            state = _NO_FILE if is_hidden else FileState(*contents.read_file(tree.locate(path)))
            self.rewrites[key] = Rewrite(tree, path, state, state)
        return self.rewrites[key].new

    def check_way(self, rewrite: Rewrite) -> None:
        """A file can come back only where its folders are folders, or will be."""
        tree = rewrite.tree
        for folder in _list_folders(tree, rewrite.path):
            planned = self.rewrites.get(_make_key(tree, folder))
            if planned.new.version if planned else contents.stat_file(tree.locate(folder)):
                raise EnsembleError(
                    "bad_path",
                    f"{name_paths([rewrite.path])} cannot come back while {name_paths([folder])} "
                    "is a link or a file. Nothing was changed.",
                    hint=f"Undo that too. To find it: ensemble changes {quote_word(folder)}",
                    value=rewrite.path,
                )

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
        if now.version == before or (not after and contents.is_same_to_git(now.version, before)):
            return now
        if is_untouched and os.path.isfile(self._kept.locate_large(before)):
            return FileState(before, None)
        for version in (before,) if is_untouched else (before, after):
            if version not in held:
                raise _explain_loss(change, path, version, self._kept.find_redacted(version))
        if is_untouched:
            # What git had to supply may have been converted, and so have another id.
            mode = split_version(before)[1]
            private = None if after else self._modes.get(tree.locate(path))
            if private and mode in (contents.PLAIN_MODE, "755"):
                mode = f"{private:03o}"
            version = join_version(contents.identify(held[before]), mode)
            return FileState(version, held[before]) if before else _NO_FILE
        (old_id, old_mode), (new_id, new_mode) = map(split_version, versions)
        now_id, now_mode = split_version(now.version)
        if not before and now_id == new_id:
            return _NO_FILE
        if not (before and after) or now.data is None or LINK in (old_mode, new_mode, now_mode):
            return now if now_id == old_id else None
        data = take_back(held[before], held[after], now.data)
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


def _explain_loss(
    change: ChangeEvent, path: str, version: str, redacted: str | None
) -> EnsembleError:
    if redacted:
        return EnsembleError(
            "not_kept",
            f"Cannot undo {change['changeId']}: a secret was redacted from the copy of "
            f"{name_paths([path])}. Nothing was changed.",
            hint=f"Take what you need from {redacted}",
            value=path,
        )
    return EnsembleError(
        "not_kept",
        f"Cannot undo {change['changeId']}: of {name_paths([path])}, {explain_absence(version)}. "
        "Nothing was changed.",
        hint=f"See the rest of it: ensemble changes {change['changeId']} --diff",
        value=path,
    )


def _list_folders(tree: Tree, path: str) -> list[str]:
    """List the folders between the tree's own and a file."""
    return [path[:at] for at in range(len(tree.prefix), len(path)) if path[at] == "/"]


def _check_path(tree: Tree, path: str) -> None:
    """A path comes from the journal, which others write too."""
    is_plain = is_nameable(tree.locate(path)) and {"", ".", ".."}.isdisjoint(path.split("/"))
    # On Windows these also lead elsewhere: `..\x`, `C:x`, and a junction, which is no link.
    if is_plain and IS_WINDOWS:
        folder = os.path.dirname(tree.locate(path))
        is_direct = _make_key(tree, os.path.realpath(folder)) == _make_key(tree, folder)
        is_plain = is_direct and not {"\\", ":"} & {*path}
    if not (is_plain and is_followed(path)):
        raise EnsembleError(
            "bad_path",
            f"{name_paths([path])} is not a file of the project. Nothing was changed.",
            hint="Name the other files, to undo just those: ensemble undo ID PATH...",
            value=path,
        )


def plan_undo(project: Project, changes: Sequence[ChangeEvent]) -> list[Rewrite]:
    """Take the changes back in memory, the last one first."""
    plan = _Plan(project)
    for change in reversed(changes):
        plan.take_back(change)
    rewrites = [one for one in plan.rewrites.values() if one.old.version != one.new.version]
    for rewrite in rewrites:
        if rewrite.new.version:
            plan.check_way(rewrite)
    return rewrites
