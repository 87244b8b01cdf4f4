"""Getting the weaves of a tree's files from the journal, the kept contents and git."""

from __future__ import annotations

from ensemble.core.frozen import replace
from ensemble.core.names import HUMAN, Name
from ensemble.store.changes.fold import name_place
from ensemble.store.changes.lines import find_open_file, list_steps_of
from ensemble.work.bases import HEAD, Bases
from ensemble.work.contents import Contents, name_git_mode, read_file, split_version
from ensemble.work.rules.lines import split_file
from ensemble.work.rules.weave.changing import apply_change
from ensemble.work.rules.weave.model import Deed, Weave
from ensemble.work.rules.weave.rebasing import lay_on
from ensemble.work.trees import name_replica
from ensemble.work.weave_cache import Progress, load_cache, locate_cache, save_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from ensemble.store.changes.lines import RecordedStep
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot
    from ensemble.work.rules.weave.changing import Effect
    from ensemble.work.trees import Tree

_INDENTED = (".py", ".pyi", ".pyx", ".yaml", ".yml", ".nim", ".hs", ".coffee", ".sass", ".pug")
# Folding fewer steps again costs less than saving the weave.
_STEPS_UNCACHED_MAX = 1
_RENAMES_FOLLOWED_MAX = 20


class WovenFile:
    """One file's weave, which is brought forward step by step."""

    def __init__(self, path: str, location: str, kept: Contents, bases: Bases) -> None:
        self.path, self._location, self._kept, self._bases = path, location, kept, bases
        self.weave = Weave(minds_indent=path.lower().endswith(_INDENTED))
        self.progress = Progress()

    def _read(self, version: str) -> bytes | None:
        data = self._kept.read(version)
        if data is None and (copy := self._kept.find_redacted(version)):
            from ensemble.work.redacted import read_redacted

            return read_redacted(copy, self._location)
        return data

    def _split(self, version: str, data: bytes | None) -> list[bytes]:
        return split_file(version and name_git_mode(version), split_version(version)[0], data)

    def lay(self, head: str, version: str, data: bytes | None) -> set[int]:
        """Lay it on a commit, while the file is `version`. Give the changes that this took."""
        blob = self._bases.find_blob(head, self.path) if head else None
        name, taken = blob and f"{blob.mode} {blob.id}", set()
        if blob and (name != self.progress.blob or head == HEAD):
            base = self._bases.read(self.path, blob, self._split(version, data), data)
            if self.progress.version is None:
                self.weave = Weave(base, minds_indent=self.weave.minds_indent)
            else:
                taken = lay_on(self.weave, base)
        elif self.progress.version is None:
            # With no commit to go by, the file counts as it was first seen.
            self.weave = Weave(self._split(version, data), minds_indent=self.weave.minds_indent)
        self.progress = replace(self.progress, head=head, blob=name or self.progress.blob)
        return taken

    def _catch_up(self, version: str, data: bytes | None) -> None:
        """What no change accounts for is the person's."""
        if self.progress.version != version:
            apply_change(self.weave, Deed(), self._split(version, data))
            self.progress = replace(self.progress, version=version)

    def take_step(self, deed: Deed, before: str, after: str, head: str) -> Effect:
        progress = self.progress
        if progress.version != before or head not in ("", progress.head):
            data = self._read(before)
            if progress.version is None or head not in ("", progress.head):
                self.lay(head, before, data)
            self._catch_up(before, data)
        self.progress = replace(self.progress, version=after)
        return apply_change(self.weave, deed, self._split(after, self._read(after)))

    def list_taken_by(self, commit: str) -> set[int]:
        """List the changes of which a commit holds anything."""
        version = self.progress.version or ""
        trial = WovenFile(self.path, self._location, self._kept, self._bases)
        trial.weave, trial.progress = self.weave.copy(), self.progress
        return trial.lay(commit, version, self._read(version))

    def bring_up_to_date(self) -> None:
        """Lay it on HEAD, and take in the file as it is on the disk."""
        version, data = read_file(self._location)
        self.lay(HEAD, version, data)
        self._catch_up(version, data)


def make_deed(step: RecordedStep) -> Deed:
    agents = tuple(Name(name) for name in step.agents if name != HUMAN)
    facts = (step.about, step.member, step.is_edit, step.is_undo, step.is_probable, step.is_unsure)
    return Deed(step.change_id, agents, step.seq, step.ts, *facts)


class Loom:
    """Weaves the files of one tree. Git runs only after the index has been let go."""

    def __init__(self, project: Project, tree: Tree) -> None:
        self._project, self._tree = project, tree
        self.place = name_place(tree.checkout, name_replica(project))
        self.kept, self.bases = Contents(project), Bases(project, tree)

    def start(self, path: str) -> WovenFile:
        return WovenFile(path, self._tree.locate(path), self.kept, self.bases)

    def load(self, paths: Collection[str]) -> dict[str, WovenFile]:
        """Give each file's weave as of its last recorded change."""
        if not paths:
            return {}
        begun = self._project.store.read(lambda state: [self._begin(state, one) for one in paths])
        heads: dict[str, list[str]] = {}
        for file, steps in begun:
            for head in {step.head for step in steps} - {"", file.progress.head}:
                heads.setdefault(head, []).append(file.path)
        for head, named in heads.items():
            self.bases.look_up(head, named)
        for file, steps in begun:
            for step in steps:
                file.take_step(make_deed(step), step.before, step.after, step.head)
            if len(steps) > _STEPS_UNCACHED_MAX:
                last = steps[-1]
                progress = replace(file.progress, seq=last.seq, change_id=last.change_id)
                save_cache(locate_cache(self._project, self.place, file.path), file.weave, progress)
        return {file.path: file for file, _ in begun}

    def load_current(self, paths: Collection[str]) -> dict[str, WovenFile]:
        """Give each file's weave on HEAD, with the lines that the file has now."""
        files = self.load(paths)
        self.fetch(HEAD, files)
        for file in files.values():
            file.bring_up_to_date()
        return files

    def fetch(self, commit: str, paths: Collection[str]) -> None:
        self.bases.look_up(commit, paths)
        blobs = ((path, self.bases.find_blob(commit, path)) for path in paths)
        self.bases.fetch([(path, blob) for path, blob in blobs if blob])

    def _begin(self, snapshot: Snapshot, path: str) -> tuple[WovenFile, Sequence[RecordedStep]]:
        file, found = self.start(path), find_open_file(snapshot, self.place, path)
        if found is None:
            return file, ()
        cached = load_cache(locate_cache(self._project, self.place, path))
        if cached and cached[1].first_seq == found.first_seq:
            steps = list_steps_of(snapshot, self.place, path, cached[1].seq)
            if steps and steps[0].change_id == cached[1].change_id:
                file.weave, file.progress = cached
                return file, steps[1:]
        file.progress = Progress(found.first_seq)
        return file, self._trace(snapshot, path, found.first_seq)

    def _trace(self, snapshot: Snapshot, path: str, first_seq: int) -> list[RecordedStep]:
        """A file that was never committed takes its authors along to a new name."""
        steps = list_steps_of(snapshot, self.place, path, first_seq)
        for _ in range(_RENAMES_FOLLOWED_MAX):
            source = steps[0].source if steps else ""
            found = find_open_file(snapshot, self.place, source) if source else None
            earlier = list_steps_of(snapshot, self.place, source, found.first_seq) if found else []
            earlier = [one for one in earlier if one.seq < steps[0].seq]
            if not earlier or earlier[0].before:
                break
            steps = [*earlier, replace(steps[0], before=earlier[-1].after), *steps[1:]]
        return steps
