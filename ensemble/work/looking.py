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
from ensemble.system.processes import is_running, read_ticks
from ensemble.work import picture as pictures
from ensemble.work.comparing import Comparison
from ensemble.work.contents import Contents, is_same_to_git
from ensemble.work.drop_watch import watch_commits
from ensemble.work.nests import is_gone, note_nests
from ensemble.work.picture import FileFinding
from ensemble.work.rules.authors import SAW_ALL, SAW_KNOWN, SAW_NOTHING, is_within, judge_move
from ensemble.work.running import is_alive
from ensemble.work.scan import PATHS_NAMED_MAX, Scanning, scan_if_clean, stamp_repository
from ensemble.work.sightings import forget_sightings, list_waiting, load_sightings, split_finding
from ensemble.work.suspects import Suspects
from ensemble.work.trees import PRUNED_NAME, is_followed, locate_work
from ensemble.work.unlisted import complete_scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.store.project import Project
    from ensemble.work.batches import Backlog
    from ensemble.work.picture import Batch, Picture
    from ensemble.work.rules.authors import OpenCall
    from ensemble.work.scan import Scan
    from ensemble.work.sightings import Sighting
    from ensemble.work.spelling import Speller
    from ensemble.work.trees import Tree

# A call that has been open for this long had no event after it.
CALL_SECONDS_MAX = 3600
_UNHURRIED_SECONDS = 60
_PRUNINGS_PER_FILL = 20
_COMPARISONS_MAX = 3
_SUBJECT_CHARS = 40
# Each step's end, from the hook's deadline for waiting. The journal gets what time is left.
_SCAN_END_SECONDS, _NARROW_END_SECONDS, _READ_END_SECONDS = -0.25, 0.05, 0.1


class Look:
    """`paths` are looked at in any case. With `is_wide`, so is the rest of the tree.

    `extra_seconds` moves the hook's deadline, for time that went on waiting.
    """

    def __init__(
        self,
        project: Project,
        tree: Tree,
        paths: Sequence[str],
        is_wide: bool,
        extra_seconds: float = 0,
    ) -> None:
        self._project, self._tree, self._is_wide = project, tree, is_wide
        self._paths = [
            *dict.fromkeys([*paths, *(one.path for one in load_sightings(project, tree))])
        ]
        self._location = pictures.locate_picture(project, tree)
        deadline = project.store.deadline or time.monotonic() + _UNHURRIED_SECONDS
        self._deadline = deadline + extra_seconds
        self._scan: Scan | None = None
        self._speller: Speller | None = None
        self._parsed: tuple[bytes, Picture] | None = None
        # Why not every file was looked at.
        self.problem: EnsembleError | None = None
        # Why a file that was looked at could not be copied.
        self.failure: OSError | None = None

    def _load_picture(self) -> Picture:
        """It is parsed again only if another look has been quicker."""
        data = disk.read_bytes(self._location)
        if not (self._parsed and self._parsed[0] == data):
            self._parsed = data, pictures.parse_picture(data)
        return self._parsed[1]

    def is_needless(self, sightings: Sequence[Sighting]) -> bool:
        """Tell whether the last look saw these files just so, and nothing waits to be taken in."""
        picture = self._load_picture()
        return (
            all(
                one.path in picture.files and picture.files[one.path].version == one.version
                for one in sightings
            )
            and (not self._tree.top or picture.marks == stamp_repository(self._tree))
            and not list_waiting(self._project, self._tree)
        )

    def ask_git(self, scanning: Scanning | None) -> None:
        """Finish the scan of a wide look. Failing that, ask about the files that matter most."""
        if is_gone(self._tree):
            return
        self._finish_scan(scanning)
        scan = self._scan
        if scan is None:
            return
        known = self._load_picture().files
        # Work that git no longer lists was committed or reverted, or its file is flagged.
        if self._is_wide or any(
            not is_same_to_git(seen.version, seen.base) and path not in scan.listed
            for path, seen in known.items()
            if scan.scope is None or is_within(path, scan.scope)
        ):
            until = self._deadline + _NARROW_END_SECONDS
            try:
                self._scan = complete_scan(self._project, self._tree, scan, known, until)
            except EnsembleError as error:
                self.problem = self.problem or error

    def _finish_scan(self, scanning: Scanning | None) -> None:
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
        picture, paths = self._load_picture(), list(self._paths)
        is_unmoved = picture.marks == stamp_repository(tree)
        unknown = [path for path in paths if path not in picture.files]
        if not self._is_wide and is_unmoved and not unknown:
            return
        until = self._deadline + _NARROW_END_SECONDS
        try:
            if self._is_wide:
                paths = [*dict.fromkeys([*paths, *self._list_claimed(), *picture.files])]
                self._scan = Scanning(tree, environ, paths[:PATHS_NAMED_MAX]).finish(until)
                return
            clean = is_unmoved and scan_if_clean(tree, environ, picture, unknown, until)
            self._scan = clean or Scanning(tree, environ, paths).finish(until)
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
        wait_seconds_max: float = _UNHURRIED_SECONDS,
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
        lock_path = self._location.removesuffix(pictures.PICTURE_SUFFIX) + ".lock"
        with Lock(lock_path, min(wait_seconds, wait_seconds_max)):
            old, kept = self._load_picture(), Contents(project)
            for _ in range(_COMPARISONS_MAX):
                sightings = load_sightings(project, self._tree)
                picture, comparison, taken = self._compare(old, kept, ending, sightings)
                # Edits do not wait for this look, so one may have come and gone under it.
                paths = {one.path for one in comparison.findings}
                newer = load_sightings(project, self._tree) if paths else []
                if all(one in sightings or one.path not in paths for one in newer):
                    break
            # Listed after the files were read, the calls include any that has written to them.
            calls, over = self._list_calls(ending, sightings, taken)
            steps = self._list_steps(old, picture, comparison, taken)
            backlog = self._gather(old, picture, comparison, steps, calls, ending)
            # What a job does is told as it goes: it may never end.
            still_open = {one.key for one in calls if not (one.is_job or is_flushing)} - over
            ready = backlog.seal_ready(still_open) if backlog and (over or not opening) else []
            picture = self._count_added(picture, kept)
            picture = replace(picture, batches=backlog.batches) if backlog else picture
            pictures.save_picture(self._location, picture)
            forget_sightings(project, taken)
            inner = self._scan.nests if self._scan else ()
            note_nests(project, self._tree, inner, holds_work=bool(picture.files))
            if opening:
                open_call(project, opening, SAW_KNOWN if self.problem else SAW_ALL)
            events = self._journal(picture, ready) if ready else []
            for key in over - {opening.key if opening else ""}:
                pictures.forget_call(project, key)
            return events

    def _list_calls(
        self, ending: Sequence[OpenCall], sightings: Sequence[Sighting], taken: Sequence[Sighting]
    ) -> tuple[list[OpenCall], set[str]]:
        """Give the calls that have been open since the last look, and the keys of those over."""
        calls = {one.key: one for one in pictures.load_calls(self._project, end=self._tree.key)}
        now = self._project.store.clock()
        over = {one.key: one for one in ending}
        others = [one for one in calls.values() if one.key not in over]
        over |= {one.key: one.abandon(now) for one in others if self._is_over(one)}
        calls |= over
        for one in sightings:
            if one.is_after and one.key in calls and one.seen_ns > calls[one.key].began_ns:
                over[one.key] = calls[one.key] = replace(calls[one.key], ended_ns=one.seen_ns)
        return [*calls.values()], over.keys() - {one.key for one in sightings if one not in taken}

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
        if call.processes:
            return not is_alive(call)
        now = self._project.store.clock()
        if now - call.started > (CALL_SECONDS_MAX if call.session_id else _UNHURRIED_SECONDS):
            return True
        if call.process:
            return is_running(call.process) is False
        session = call.session_id and find_session(self._project.folder, call.session_id, now)
        return bool(session and not session.is_live)

    def _compare(
        self,
        old: Picture,
        kept: Contents,
        ending: Sequence[OpenCall],
        sightings: Sequence[Sighting],
    ) -> tuple[Picture, Comparison, list[Sighting]]:
        """Also give the sightings of the files that were looked at."""
        project, scan, paths = self._project, self._scan, list(self._paths)
        calls = [*pictures.load_calls(project, end=self._tree.key), *ending]
        if scan and self._has_moved(old, scan) and old.scanned_ns > scan.started_ns:
            # Another hook has seen a later commit than this scan did.
            scan = None
        taken = [
            one
            for one in sightings
            if one.path in old.files
            or not self._tree.top
            or (scan and (scan.scope is None or is_within(one.path, scan.scope)))
        ]
        unseen = {one.path for one in sightings} - {one.path for one in taken}
        paths = [path for path in paths if path not in unseen] + [one.path for one in taken]
        if not self._tree.top:
            paths = self._list_below([*paths, *(self._list_claimed() if self._is_wide else ())])
        speller = None
        if self._tree.ignores_case:
            from ensemble.work.spelling import Speller

            speller = self._speller = Speller(self._tree, old.files)
            paths, scan = speller.spell_all(paths), scan and speller.spell_scan(scan)
            calls = [replace(call, paths=speller.spell_all(call.paths)) for call in calls]
        known = list(old.files) if self._is_wide or scan else []
        if scan and scan.scope is not None and not self._is_wide:
            known = [path for path in known if is_within(path, scan.scope)]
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
        self.failure = comparison.failure
        return picture, comparison, taken

    def _count_added(self, picture: Picture, kept: Contents) -> Picture:
        added_bytes = picture.added_bytes + kept.added_bytes
        if added_bytes > self._project.config.track_size // _PRUNINGS_PER_FILL:
            added_bytes = 0
            disk.remove_file(locate_work(self._project, PRUNED_NAME))
        return replace(picture, added_bytes=added_bytes)

    def _list_steps(
        self,
        old: Picture,
        picture: Picture,
        comparison: Comparison,
        sightings: Sequence[Sighting],
    ) -> list[tuple[FileFinding, Sighting | None]]:
        """Give the findings, cut up where edits have sighted the files in between."""
        findings = {one.path: one for one in comparison.findings}
        sighted: dict[str, list[Sighting]] = {}
        for one in sightings:
            path = self._speller.spell(one.path) if self._speller else one.path
            is_new = path not in old.files or one.seen_ns > old.files[path].seen_ns
            if is_new and (path in findings or path in picture.files):
                sighted.setdefault(path, []).append(one)
                if one.data is not None:
                    comparison.keep(one.version, one.data)
        for path in sighted.keys() - findings.keys():
            before = old.files[path].version if path in old.files else sighted[path][0].version
            findings[path] = FileFinding(path, before, picture.files[path].version)
        steps: list[tuple[FileFinding, Sighting | None]] = []
        for path, whole in findings.items():
            steps += split_finding(whole, sighted[path]) if path in sighted else [(whole, None)]
        return sorted(steps, key=lambda step: step[1].seen_ns if step[1] else float("inf"))

    def _gather(
        self,
        old: Picture,
        picture: Picture,
        comparison: Comparison,
        steps: Sequence[tuple[FileFinding, Sighting | None]],
        calls: Sequence[OpenCall],
        ending: Sequence[OpenCall],
    ) -> Backlog | None:
        project, journey, keys = self._project, comparison.journey, [one.key for one in ending]
        has_journey = comparison.settled or journey.commits or journey.move
        if not (steps or has_journey or old.batches):
            return None
        from ensemble.work.batches import Backlog

        backlog = Backlog(
            old.batches, project.store.make_token, self.problem is not None, picture.head or ""
        )
        if speller := self._speller:
            calls = [replace(call, paths=speller.spell_all(call.paths)) for call in calls]
        suspects = Suspects(project, self._tree, Contents(project), old, calls, keys)
        if has_journey:
            # Several calls may each have committed since the last look.
            subjects = [one["subject"][:_SUBJECT_CHARS] for one in journey.commits]
            for commit, subject in zip(journey.commits[:-1], subjects, strict=False):
                verdict = judge_move(suspects.calls, keys, subject)
                backlog.add_journey(verdict, replace(journey, commits=(commit,), move=None), ())
            verdict = judge_move(suspects.calls, keys, subjects[-1] if subjects else None)
            last = replace(journey, commits=journey.commits[-1:])
            backlog.add_journey(verdict, last, comparison.settled)
        for verdict, findings in suspects.group(steps):
            backlog.add_findings(verdict, findings)
        for call in calls:
            if call.undoes:
                backlog.mark_undoing(call)
        return backlog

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


def open_call(project: Project, call: OpenCall, sight: str) -> None:
    """Note that a call is under way from this moment."""
    ticks = call.ticks or (read_ticks() if call.text else 0)
    pictures.save_call(project, replace(call, sight=sight, began_ns=time.time_ns(), ticks=ticks))


def catch_up(project: Project, tree: Tree) -> list[ChangeEvent]:
    """Journal everything that has happened in a tree so far, for a command that builds on it."""
    look = Look(project, tree, [], is_wide=True)
    look.ask_git(Scanning(tree, project.environ) if tree.top else None)
    return look.record(is_flushing=True)
