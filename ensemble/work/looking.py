"""One look at a tree: find what changed since the last, say whose it is, and journal it."""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.limits import PATHS_PER_COMMAND_MAX
from ensemble.sessions.files import find_session
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.system.processes import is_running
from ensemble.work import picture as pictures
from ensemble.work.comparing import Comparison
from ensemble.work.contents import Contents
from ensemble.work.drop_watch import watch_commits
from ensemble.work.rules.authors import (
    SAW_ALL,
    SAW_KNOWN,
    SAW_NOTHING,
    is_within,
    judge_file,
    judge_move,
)
from ensemble.work.scan import PATHS_NAMED_MAX, Scanning, stamp_repository
from ensemble.work.trees import PRUNED_NAME, is_followed, locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot
    from ensemble.work.batches import Backlog
    from ensemble.work.picture import Batch, FileFinding, Picture
    from ensemble.work.rules.authors import OpenCall, Verdict
    from ensemble.work.scan import Scan
    from ensemble.work.trees import Tree

# A call that has been open for this long had no event after it.
CALL_SECONDS_MAX = 3600
_UNHURRIED_SECONDS = 60
_PRUNINGS_PER_FILL = 20
# Each step's end, from the hook's deadline for waiting. The journal gets what time is left.
_SCAN_END_SECONDS, _NARROW_END_SECONDS, _READ_END_SECONDS = -0.25, 0.05, 0.1


class Look:
    """`paths` are looked at in any case. With `is_wide`, so is the rest of the tree."""

    def __init__(self, project: Project, tree: Tree, paths: Sequence[str], is_wide: bool) -> None:
        self._project, self._tree, self._paths, self._is_wide = project, tree, paths, is_wide
        self._location = pictures.locate_picture(project, tree)
        self._deadline = project.store.deadline or time.monotonic() + _UNHURRIED_SECONDS
        self._scan: Scan | None = None
        # Why not every file was looked at.
        self.problem: EnsembleError | None = None

    def ask_git(self, scanning: Scanning | None) -> None:
        """Finish the scan of a wide look. Failing that, ask about the files that matter most."""
        tree, environ = self._tree, self._project.environ
        try:
            if scanning:
                self._scan = scanning.finish(self._deadline + _SCAN_END_SECONDS)
            elif self._is_wide and tree.top:
                raise EnsembleError("git_slow", "git status has not been finishing in time.")
        except EnsembleError as error:
            self.problem = error
        if self._scan or not tree.top:
            return
        picture, paths = pictures.load_picture(self._location), list(self._paths)
        is_unmoved = picture.marks == stamp_repository(tree)
        if not self._is_wide and is_unmoved and all(path in picture.files for path in paths):
            return
        until = self._deadline + _NARROW_END_SECONDS
        try:
            if self._is_wide:
                paths = [*dict.fromkeys([*paths, *self._list_claimed(), *picture.files])]
                self._scan = Scanning(tree, environ, paths[:PATHS_NAMED_MAX]).finish(until)
                return
            self._scan = Scanning(tree, environ, paths).finish(until)
            if self._has_moved(picture, self._scan) and picture.files.keys() - paths:
                self._scan = Scanning(tree, environ, [*paths, *picture.files]).finish(until)
        except EnsembleError as error:
            self.problem = self.problem or error

    @staticmethod
    def _has_moved(picture: Picture, scan: Scan) -> bool:
        return picture.head not in (None, scan.head)

    def _list_claimed(self) -> list[str]:
        tree, ts = self._tree, self._project.stamp_now()
        claims = self._project.store.read(lambda snapshot: snapshot.list_claims(ts))
        areas = [claim.area for claim in claims if claim.area.checkout in ("", tree.checkout)]
        stems = ("/".join(one.path.split("/")[: one.anchor.count("/") - 1]) for one in areas)
        return [stem for stem in stems if stem and tree.locate(stem).startswith(tree.start)]

    def record(
        self,
        *,
        opening: OpenCall | None = None,
        ending: Sequence[OpenCall] = (),
        is_flushing: bool = False,
    ) -> list[ChangeEvent]:
        """Take in what has changed, then open or end calls. Give the events that were written.

        With `is_flushing`, what calls that are still open have changed so far is journalled too.

        A hook may be killed between any two steps. So contents are kept before the picture names
        them, a change is in the picture before it is in the journal, and its call stays open until
        then, so that the end of the turn finishes the job.
        """
        project = self._project
        disk.make_folder(os.path.dirname(self._location))
        wait_seconds = max(self._deadline + _NARROW_END_SECONDS - time.monotonic(), 0)
        with Lock(self._location.removesuffix(pictures.PICTURE_SUFFIX) + ".lock", wait_seconds):
            calls = {one.key: one for one in pictures.load_calls(project, end=self._tree.key)}
            lost = [
                one.abandon(project.store.clock()) for one in calls.values() if self._is_over(one)
            ]
            over = {call.key: call for call in (*lost, *ending)}
            calls |= over
            old = pictures.load_picture(self._location)
            picture, backlog = self._compare(old, list(calls.values()), [one.key for one in ending])
            still_open = () if is_flushing else calls.keys() - over
            ready = backlog.seal_ready(still_open) if backlog and (over or is_flushing) else []
            picture = replace(picture, batches=backlog.batches) if backlog else picture
            pictures.save_picture(self._location, picture)
            if opening:
                sight = SAW_KNOWN if self.problem else SAW_ALL
                pictures.save_call(project, replace(opening, sight=sight))
            events = self._journal(picture, ready) if ready else []
            for key in over:
                if not (opening and opening.key == key):
                    pictures.forget_call(project, key)
            return events

    def _journal(self, picture: Picture, ready: Sequence[Batch]) -> list[ChangeEvent]:
        """Batches that cannot be written now stay in the picture, for the end of a later call."""
        from ensemble.work.journalling import write_batches

        if self._project.store.is_stale:
            return []
        events = write_batches(self._project, self._tree, picture.branch, ready)
        written = {batch.change_id for batch in ready}
        rest = [batch for batch in picture.batches if batch.change_id not in written]
        pictures.save_picture(self._location, replace(picture, batches=rest))
        watch_commits(self._project, self._tree.top, events)
        return events

    def _is_over(self, call: OpenCall) -> bool:
        """Tell whether this look is the last that a call of a lost session needs."""
        if not (
            self._is_wide or (all(path in self._paths for path in call.paths) and call.is_edit)
        ):
            return False
        now = self._project.store.clock()
        if now - call.started > (CALL_SECONDS_MAX if call.session_id else _UNHURRIED_SECONDS):
            return True
        if call.process:
            return is_running(call.process) is False
        session = call.session_id and find_session(self._project.folder, call.session_id, now)
        return bool(session and not session.is_live)

    def _compare(
        self, old: Picture, calls: Sequence[OpenCall], ending: Sequence[str]
    ) -> tuple[Picture, Backlog | None]:
        project, scan, paths = self._project, self._scan, list(self._paths)
        if scan and self._has_moved(old, scan) and old.scanned_ns > scan.started_ns:
            # Another hook has seen a later commit than this scan did.
            scan = None
        if not self._tree.top:
            paths = self._list_below([*paths, *(self._list_claimed() if self._is_wide else ())])
        speller = None
        if self._tree.ignores_case:
            from ensemble.work.spelling import Speller

            speller = Speller(self._tree, old.files)
            paths, scan = speller.spell_all(paths), scan and speller.spell_scan(scan)
            calls = [replace(call, paths=speller.spell_all(call.paths)) for call in calls]
        known = list(old.files) if self._is_wide or scan else []
        if scan and scan.scope is not None and not self._is_wide:
            known = [path for path in known if is_within(path, scan.scope)]
        kept = Contents(project)
        watched = [path for call in calls if call.sight != SAW_NOTHING for path in call.paths]
        if self.problem and any(call.sight == SAW_KNOWN and not call.is_edit for call in calls):
            watched += self._list_claimed()
        until = self._deadline + _READ_END_SECONDS
        comparison = Comparison(
            self._tree, project.environ, kept, old, scan, watched, until, speller
        )
        # What a command only names is git's to hold while it is clean.
        picture = comparison.run([] if self._is_wide and self._tree.top else paths, known)
        if comparison.is_late and not self.problem:
            self.problem = EnsembleError("too_many_files", "There were too many files to copy.")
        if kept.added_bytes:
            picture = replace(picture, added_bytes=picture.added_bytes + kept.added_bytes)
        if picture.added_bytes > project.config.track_size // _PRUNINGS_PER_FILL:
            picture = replace(picture, added_bytes=0)
            disk.remove_file(locate_work(project, PRUNED_NAME))
        journey = comparison.journey
        has_journey = comparison.settled or journey.commits or journey.move
        if not (comparison.findings or has_journey or old.batches):
            return picture, None
        from ensemble.work.batches import Backlog

        backlog = Backlog(
            old.batches, project.store.make_token, self.problem is not None, picture.head or ""
        )
        if has_journey:
            backlog.add_journey(judge_move(calls, ending), journey, comparison.settled)
        for verdict, findings in self._judge(comparison.findings, calls, ending):
            backlog.add_findings(verdict, findings)
        for call in calls:
            if call.undoes:
                backlog.mark_undoing(call)
        return picture, backlog

    def _judge(
        self, findings: Sequence[FileFinding], calls: Sequence[OpenCall], ending: Sequence[str]
    ) -> list[tuple[Verdict, list[FileFinding]]]:
        now, ts = self._project.store.clock(), self._project.stamp_now()

        def judge(snapshot: Snapshot | None) -> list[tuple[Verdict, list[FileFinding]]]:
            groups: dict[tuple[object, ...], tuple[Verdict, list[FileFinding]]] = {}
            for finding in findings:
                holders = []
                if snapshot:
                    from ensemble.work.journalling import list_claimants

                    holders = list_claimants(snapshot, self._tree, finding.path, ts)
                verdict = judge_file(
                    finding.path,
                    calls,
                    ending,
                    now,
                    was_known=finding.was_known,
                    is_reverted=finding.is_clean,
                    claimants=holders,
                )
                key = (verdict.is_unsure, *(call.key for call in verdict.calls))
                is_named = any(call.names_path(finding.path) for call in verdict.calls)
                finding = replace(finding, is_probable=bool(verdict.calls) and not is_named)
                groups.setdefault(key, (verdict, []))[1].append(finding)
            return list(groups.values())

        is_contested = findings and len({call.names[0] for call in calls}) > 1
        return self._project.store.read(judge) if is_contested else judge(None)

    def _list_below(self, places: Sequence[str]) -> list[str]:
        """Outside git, a folder that a call names stands for the files in it."""
        tree, paths = self._tree, []
        for place in places:
            paths.append(place)
            is_link = os.path.islink(tree.locate(place))
            for folder, inner, names in () if is_link else os.walk(tree.locate(place)):
                inner[:] = filter(is_followed, inner)
                stem = os.path.relpath(folder, tree.folder).replace(os.sep, "/")
                paths += [name if stem == "." else f"{stem}/{name}" for name in names]
                if len(paths) > PATHS_PER_COMMAND_MAX:
                    return paths
        return paths


def catch_up(project: Project, tree: Tree) -> list[ChangeEvent]:
    """Journal everything that has happened in a tree so far, for a command that builds on it."""
    look = Look(project, tree, [], is_wide=True)
    look.ask_git(Scanning(tree, project.environ) if tree.top else None)
    return look.record(is_flushing=True)
