"""Asking the weaves whose lines a change removed or committed."""

from __future__ import annotations

from ensemble.core.changes.steps import COMMITTED, MOVED, REMOVED, UNDONE
from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN, Name
from ensemble.work.drop_memo import list_foreseen, name_file
from ensemble.work.owners import list_recorded_paths
from ensemble.work.rules.hits import Scene, list_victims, may_be_saved_over
from ensemble.work.rules.lines import is_text, name_numbers, split_text
from ensemble.work.rules.weave.model import Deed
from ensemble.work.titles import find_titles
from ensemble.work.weaves import Loom

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.store.project import Project
    from ensemble.work.hitting import Hits
    from ensemble.work.picture import Batch, FileFinding
    from ensemble.work.rules.weave.model import Casualty
    from ensemble.work.trees import Tree

# Stands for a change that is not in the journal yet, and so comes after all that are.
_UNWRITTEN_SEQ = 2**62
_COMMITS_SINGLY_MAX = 5
_FILES_SEARCHED_MAX = 200


class Judge:
    """Takes a tree's batches in order. Only the `contested` files can hold anyone else's lines."""

    def __init__(self, project: Project, tree: Tree, contested: Collection[str]) -> None:
        self._project, self._tree, self._contested = project, tree, contested
        self._loom = Loom(project, tree)
        self._files = self._loom.load(contested)

    def judge(self, batch: Batch, event: ChangeEvent, hits: Hits) -> None:
        head = event.get("head") or batch.head
        if batch.commits and len(batch.agents) == 1 and not batch.is_unsure:
            # Others' commits may lie between a call's own. A long run of them is one range.
            ids = [one["id"] for one in batch.commits]
            is_few = len(ids) <= _COMMITS_SINGLY_MAX
            for first, last in zip(ids, ids, strict=True) if is_few else [(ids[0], ids[-1])]:
                self._judge_commits(batch, f"{first}^", last, hits)
        findings = [one for one in batch.findings if one.path in self._contested]
        unlaid = [one.path for one in findings if self._files[one.path].progress.head != head]
        if head:
            self._loom.fetch(head, unlaid)
        entries, scenes = {file["path"]: file for file in event["files"]}, []
        for finding in findings:
            deed = _make_deed(batch, event, finding)
            effect = self._files[finding.path].take_step(deed, finding.before, finding.after, head)
            if effect.mended and finding.path in entries:
                entries[finding.path]["mends"] = list(effect.mended)
            is_reset = bool(finding.is_clean and finding.after and not finding.is_committed)
            is_revert = effect.is_revert and not finding.is_committed
            if effect.casualties:
                scene = Scene(deed, batch.names, is_revert, is_reset)
                scenes.append((finding, scene, effect.casualties))
        if scenes:
            hits.are_losses = scenes[0][1].is_command
            self._judge_casualties(batch, scenes, hits)

    def _judge_casualties(
        self,
        batch: Batch,
        scenes: Sequence[tuple[FileFinding, Scene, Sequence[Casualty]]],
        hits: Hits,
    ) -> None:
        files = {finding.path: self._files[finding.path] for finding, _, _ in scenes}
        titles = find_titles(self._project, self._tree, files)
        arrivals = self._list_arrivals(batch)
        # The person has agreed to lose their lines in these files.
        is_discard = any(scene.discards for _, scene, _ in scenes)
        allowed = list_foreseen(self._project, batch.agents) if is_discard else set()
        for finding, scene, casualties in scenes:
            by_victim: dict[Name, list[Casualty]] = {}
            for one in casualties:
                title, member = (
                    titles[finding.path][one.deed],
                    files[finding.path].weave.deeds[one.deed].member,
                )
                for victim in list_victims(
                    scene, title.owners, member, title.is_handed_to(batch.names)
                ):
                    by_victim.setdefault(victim, []).append(one)
            weave = files[finding.path].weave
            wiped = {
                at for at in {one.deed for one in casualties} if may_be_saved_over(scene, weave, at)
            }
            if wiped:
                by_victim[scene.deed.agents[0]] = [one for one in casualties if one.deed in wiped]
                hits.doubting = scene.deed.agents[0]
            if HUMAN in by_victim and name_file(finding.path) in allowed:
                del by_victim[HUMAN]
            for victim, theirs in by_victim.items():
                texts = [one.text.strip() for one in theirs if is_text(one.text)]
                is_renamed = not finding.after and finding.before in arrivals
                if batch.undoes:
                    if victim != HUMAN:
                        hits.add(victim, UNDONE, finding.path)
                elif is_renamed or (texts and arrivals.issuperset(texts)):
                    if victim != HUMAN:
                        hits.add(victim, MOVED, finding.path)
                else:
                    gone, back = (
                        [one.number for one in theirs if one.is_back == way and is_text(one.text)]
                        for way in (False, True)
                    )
                    hits.add(victim, REMOVED, finding.path, name_numbers(gone), name_numbers(back))

    def _list_arrivals(self, batch: Batch) -> set[str | bytes]:
        """Give the versions and lines that a change of several files brought into any of them."""
        arrivals: set[str | bytes] = {one.after for one in batch.findings if not one.before}
        for one in batch.findings if 1 < len(batch.findings) <= _FILES_SEARCHED_MAX else ():
            before, after = (
                {line.strip() for line in split_text(self._loom.kept.read(version) or b"")}
                for version in (one.before, one.after)
            )
            arrivals |= set() if one.is_clean and not one.is_committed else after - before
        return arrivals

    def _judge_commits(self, batch: Batch, parent: str, head: str, hits: Hits) -> None:
        recorded = list_recorded_paths(self._project, self._tree)
        bases = self._loom.bases
        try:
            for commit in (parent, head):
                bases.look_up(commit, recorded)
            paths = [
                one
                for one in recorded
                if bases.find_blob(parent, one) != bases.find_blob(head, one)
            ]
            self._files |= self._loom.load([one for one in paths if one not in self._files])
            for commit in (parent, head):
                self._loom.fetch(commit, paths)
        except EnsembleError:
            return
        taken = {
            path: self._files[path].list_taken_by(head) - self._files[path].list_taken_by(parent)
            for path in paths
        }
        titles = find_titles(self._project, self._tree, {one: self._files[one] for one in paths})
        for path, deeds in taken.items():
            for title in (titles[path][at] for at in deeds):
                if not (title.is_among([HUMAN, *batch.names]) or title.is_handed_to(batch.names)):
                    for owner in title.owners:
                        hits.add(owner, COMMITTED, path)


def _make_deed(batch: Batch, event: ChangeEvent, finding: FileFinding) -> Deed:
    return Deed(
        batch.change_id,
        tuple(Name(name) for name in batch.agents if name != HUMAN),
        _UNWRITTEN_SEQ,
        about=event.get("about") or "",
        member=batch.member,
        is_edit=bool(event.get("edit")),
        is_undo=bool(batch.undoes),
        is_probable=finding.is_probable,
        is_unsure=batch.is_unsure,
    )
