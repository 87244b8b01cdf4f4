"""Comparing a tree's files with the last picture of them, and keeping what is new."""

from __future__ import annotations

import os
import time

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.system.files import read_change_ns
from ensemble.work import contents
from ensemble.work.contents import is_same_to_git, join_version, split_version
from ensemble.work.moves import Journey, trace_journey
from ensemble.work.picture import FileFinding, SeenFile
from ensemble.work.rules.authors import is_within
from ensemble.work.rules.crowds import find_crowds
from ensemble.work.scan import Blob, name_blob, read_blobs, read_checked_out, read_indexed_sizes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ensemble.work.picture import Picture
    from ensemble.work.scan import Scan
    from ensemble.work.spelling import Speller
    from ensemble.work.trees import Tree

# A second write within the same tick of the file system's clock leaves the times as they were.
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000
# When there is no more time to copy files, they are still listed for this long.
_LISTING_SECONDS = 0.1
# Every look pays for each file in the picture, so an unignored `node_modules` must not fill it.
UNTRACKED_MAX = 10_000
# A folder with more untracked files than this is a crowd. As many places are kept from crowds.
CROWD_FILES_MIN = 1000


def stamp_status(status: os.stat_result | None) -> str:
    if status is None:
        return "none"
    tick = _TICK_NS if read_change_ns(status) % 1_000_000_000 else _COARSE_TICK_NS
    if time.time_ns() - read_change_ns(status) < tick:
        return ""
    return f"{status.st_ino:x}:{status.st_size}:{status.st_mtime_ns:x}:{read_change_ns(status):x}"


class Comparison:
    """One look. Without a `scan`, it goes by the disk alone.

    `watched` are the files and folders that were looked at when the open calls began.
    """

    def __init__(
        self,
        tree: Tree,
        environ: Mapping[str, str],
        kept: contents.Contents,
        picture: Picture,
        scan: Scan | None,
        watched: Sequence[str],
        until: float,
        speller: Speller | None = None,
    ) -> None:
        self._tree, self._environ, self._kept = tree, environ, kept
        self._old, self._scan, self._watched, self._until = picture, scan, set(watched), until
        self._files = dict(picture.files)
        self._wanted: dict[str, str] = {}
        self._checked_out: dict[tuple[str, str], str] | None = None
        self._is_unignoring = False
        self._behind_link: dict[str, bool] = {}
        self.findings: list[FileFinding] = []
        self.settled: list[str] = []
        self.is_late = False
        # Why a file could not be copied.
        self.failure: OSError | None = None
        self.journey = (
            trace_journey(tree, environ, picture, scan, until) if scan else Journey(0, {}, {})
        )
        if speller:
            self.journey = speller.spell_journey(self.journey)

    def run(self, paths: Sequence[str], known: Sequence[str]) -> Picture:
        """Look at `paths`, what calls name and the `known` files, then at what else git lists.

        Of untracked files the small come first, and crowds last.
        """
        scan = self._scan
        listed = scan.listed if scan else {}
        untracked = [path for path in listed if not listed[path].id]
        crowds = find_crowds(untracked, CROWD_FILES_MIN)
        crowded = {path for path in untracked if is_within(path, crowds)} if crowds else set()
        wanted = {path for path in self._watched if path in listed}
        others = [path for path in untracked if path not in crowded and path not in self._files]
        if len(others) <= CROWD_FILES_MIN:
            others.sort(key=self._measure)
        tracked = [path for path in listed if listed[path].id]
        first = [*paths, *(path for path in listed if path in wanted)]
        known_work = [path for path in known if path not in crowded]
        rest = [*self.journey.committed, *tracked, *others, *known, *untracked]
        every = dict.fromkeys([*first, *known_work, *rest])
        self._is_unignoring = any(path.rpartition("/")[2] == ".gitignore" for path in every)
        named, is_cut = set(paths), False
        for path in every:
            is_first = path in named or path in wanted
            room = UNTRACKED_MAX - CROWD_FILES_MIN * (path in crowded)
            if path in self._files:
                self._compare(path, path in named)
            elif time.monotonic() > self._until + _LISTING_SECONDS and not is_first:
                # A look that ran until its hook was ended would save nothing, each time.
                self.is_late = is_cut = True
            elif len(self._files) >= room and not is_first and self._is_untracked(path):
                self.is_late = True
            elif scan or not self._tree.top:
                self._compare(path, path in named)
        self._fetch_committed()
        picture = replace(self._old, files=self._files)
        if scan is None:
            return picture
        return replace(
            picture,
            head=scan.head,
            branch=scan.branch,
            operation=scan.operation,
            marks=scan.marks,
            reflog_size=self.journey.reflog_size,
            scanned_ns=max(scan.started_ns, picture.scanned_ns),
            whole_ns=scan.started_ns if scan.scope is None and not is_cut else picture.whole_ns,
        )

    def _measure(self, path: str) -> int:
        status = self._stat(path)
        return status.st_size if status else 0

    def _is_untracked(self, path: str) -> bool:
        blob = self._scan.listed.get(path) if self._scan else None
        return blob is not None and not blob.id

    def _stat(self, path: str) -> os.stat_result | None:
        location = self._tree.locate(path)
        is_hidden = self._is_behind_link(os.path.dirname(location))
        return None if is_hidden else contents.stat_file(location)

    def _is_behind_link(self, folder: str) -> bool:
        """Where a link has taken a folder's place, what it leads to are other files."""
        if folder not in self._behind_link:
            self._behind_link[folder] = len(folder) > len(self._tree.folder) and (
                os.path.islink(folder) or self._is_behind_link(os.path.dirname(folder))
            )
        return self._behind_link[folder]

    def _compare(self, path: str, is_named: bool) -> None:
        scan, seen = self._scan, self._files.pop(path, None)
        if seen and scan and scan.scope is not None and not is_within(path, scan.scope):
            scan = None
        status = self._stat(path)
        differing = self.journey.differing.get(path)
        blob = scan.listed.get(path) if scan else None
        stamp = stamp_status(status)
        is_still = seen and stamp and stamp == seen.stamp and not contents.is_unread(seen.version)
        if seen and is_still and blob and not differing:
            self._files[path] = seen
            return
        is_clean = bool(scan and blob is None and not self._is_newer(scan, seen, status))
        blob = blob or (differing[1] if differing else None)
        is_untracked = not (blob.id if blob else seen.base if seen else True)
        is_ignored = is_clean and status and is_untracked and not self.journey.is_lost
        if is_ignored or (scan and is_within(path, scan.ignored)):
            if seen:
                self.settled.append(path)
                self._kept.give_up(path, seen.version)
            return
        after = seen.version if seen and is_still else self._read(path, status, seen)
        if seen and status and seen.version == contents.name_unread(status):
            seen = replace(seen, version=after)
        base = name_blob(blob, after) if blob else seen.base if seen else after if scan else ""
        is_clean = is_clean or (not scan and is_same_to_git(after, base))
        if seen and (differing or seen.is_merged) and self._was_gits(path, seen, is_clean):
            seen = None
        is_merged = seen.is_merged and seen.version == after if seen else self._is_merged(path)
        if seen:
            self._compare_known(path, seen, after, is_clean)
        elif not is_merged:
            self._compare_new(path, status, after, is_clean)
        if not is_clean or (is_named and after):
            base = after if is_clean else base
            if after or base:
                now_ns = seen.seen_ns if seen and seen.version == after else time.time_ns()
                self._files[path] = SeenFile(after, base, stamp, now_ns, is_merged)

    @staticmethod
    def _is_newer(scan: Scan, seen: SeenFile | None, status: os.stat_result | None) -> bool:
        """Git runs before the lock is taken, so what it says of a file may be out of date."""
        changed_ns = (
            read_change_ns(status) if status and read_change_ns(status) <= time.time_ns() else 0
        )
        return max(seen.seen_ns if seen else 0, changed_ns) > scan.started_ns

    def _was_gits(self, path: str, seen: SeenFile, is_clean: bool) -> bool:
        """A file that held nobody's work goes along with the branch."""
        return is_clean if seen.is_merged else self._is_as_committed(path, seen.version, seen.base)

    def _is_as_committed(self, path: str, version: str, committed: str) -> bool:
        """On the disk a file may have other line endings than in git, or be a filter's output."""
        if is_same_to_git(version, committed):
            return True
        content, mode = split_version(committed)
        if not (version and content) or mode == contents.LINK:
            return False
        if self._checked_out is None:
            self._checked_out = self._identify_travelled()
        converted = self._checked_out.get((path, content), content)
        return is_same_to_git(version, join_version(converted, mode))

    def _identify_travelled(self) -> dict[tuple[str, str], str]:
        """Give the checked-out ids of the files that HEAD's move touched, and that matter here."""
        journey, old, listed = (
            self.journey,
            self._old.files,
            self._scan.listed if self._scan else {},
        )
        files = {
            (path, blob.id[: contents.ID_CHARS])
            for path, blobs in (*journey.differing.items(), *journey.committed.items())
            for blob in blobs
            if blob.id and (path in old or path in listed or path in journey.committed)
        }
        try:
            blobs = read_checked_out(self._tree, self._environ, [*files], self._until)
        except EnsembleError:
            return {}
        return {file: contents.identify(data) for file, data in blobs.items()}

    def _is_merged(self, path: str) -> bool:
        scan = self._scan
        if not (scan and scan.operation and path in scan.staged):
            return False
        return not self._old.operation or scan.head != self._old.head

    def _read(self, path: str, status: os.stat_result | None, seen: SeenFile | None) -> str:
        if status and time.monotonic() > self._until:
            self.is_late = True
            if seen is None or contents.is_unread(seen.version):
                return contents.name_unread(status)
        version, data = contents.read_file(self._tree.locate(path)) if status else ("", None)
        # As one that is unread, it is tried again at the next look.
        is_lacking = data is not None and not self.keep(version, data)
        return contents.name_unread(status) if status and is_lacking else version

    def keep(self, version: str, data: bytes) -> bool:
        """A file for which the disk has no room does not keep smaller ones from being copied."""
        try:
            self._kept.keep(version, data)
        except OSError as error:
            self.failure = error
            return False
        return True

    def _compare_known(self, path: str, seen: SeenFile, after: str, is_clean: bool) -> None:
        journey = self.journey
        made = journey.committed.get(path) or journey.differing.get(path)
        if seen.version == after:
            if is_clean and not is_same_to_git(seen.version, seen.base):
                self.settled.append(path)
            return
        is_saved = made and self._is_as_committed(path, seen.version, name_blob(made[1]))
        if is_saved and not journey.is_reset:
            self.settled.append(path)
            if is_clean and (journey.move or path not in journey.differing):
                return
        self._kept.touch(seen.version)
        is_committed = (
            path in journey.committed and path in journey.differing and not journey.is_reset
        )
        self.findings.append(FileFinding(path, seen.version, after, is_clean, is_committed))

    def _compare_new(
        self, path: str, status: os.stat_result | None, after: str, is_clean: bool
    ) -> None:
        """A file that is not in the picture was as HEAD had it."""
        old, journey = self._old, self.journey
        if journey.is_lost or not (old.whole_ns or is_within(path, self._watched)):
            return
        made, differing = journey.committed.get(path), journey.differing.get(path)
        if differing and is_same_to_git(name_blob(differing[0]), after):
            return
        if (
            differing
            and not is_clean
            and self._is_as_committed(path, after, name_blob(differing[0]))
        ):
            return
        is_moved_on = made and is_clean and journey.move
        if made and is_moved_on and not self._is_as_committed(path, after, name_blob(made[1])):
            return
        blob = made[0] if made else self._scan.listed.get(path) if self._scan else Blob()
        was_there = status is not None and read_change_ns(status) < old.whole_ns - _TICK_NS
        if blob is None or (self._is_unignoring and was_there and self._was_ignored(path, blob)):
            return
        before = name_blob(blob, after)
        # A file that git lists, and that is just as git stores it, may have lost its conversion.
        if before != after or (before and not is_clean):
            if before and not contents.is_unread(after):
                self._wanted[path] = blob.id
            was_known = is_within(path, self._watched)
            self.findings.append(FileFinding(path, before, after, is_clean, bool(made), was_known))

    def _was_ignored(self, path: str, blob: Blob) -> bool:
        """Renaming a folder also brings old files to light, but it marks the folder as changed."""
        folder = os.path.dirname(path)
        while folder and not blob.id:
            status = os.stat(self._tree.locate(folder))
            if read_change_ns(status) > max(self._old.whole_ns, status.st_mtime_ns):
                return False
            folder = os.path.dirname(folder)
        return not blob.id

    def _fetch_committed(self) -> None:
        """Keep what clean files held. If time runs out, git still has it for an undo."""
        if not self._wanted:
            return
        try:
            held = self._read_wanted()
        except EnsembleError:
            held = {}
        for at, finding in enumerate(self.findings):
            data = held.get(finding.path)
            is_due = time.monotonic() > self._until
            if data is not None and len(data) <= contents.FILE_BYTES_MAX and not is_due:
                # After a conversion, and in a SHA-256 repository, git's id is not ours.
                before = join_version(contents.identify(data), split_version(finding.before)[1])
                if self.keep(before, data):
                    self.findings[at] = replace(finding, before=before)
        self.findings = [one for one in self.findings if one.before != one.after]

    def _read_wanted(self) -> dict[str, bytes]:
        """A clean file is as a checkout left it, or as git stores it if it was written so.

        The size in git's index tells which. Only a file that git converts needs that asked.
        """
        tree, environ, until, wanted = self._tree, self._environ, self._until, self._wanted
        links = {one.path for one in self.findings if split_version(one.before)[1] == contents.LINK}
        files = [file for file in wanted.items() if file[0] not in links]
        held = {
            file[0]: data for file, data in read_checked_out(tree, environ, files, until).items()
        }
        converted = [
            path for path in held if not wanted[path].startswith(contents.identify(held[path]))
        ]
        sizes = read_indexed_sizes(tree, [wanted[path] for path in converted]) if converted else {}
        odd = {path for path in converted if len(held[path]) not in sizes[wanted[path]]}
        if unsure := odd | (links & wanted.keys()):
            stored = read_blobs(tree, environ, [wanted[path] for path in unsure], until)
            for path in unsure:
                data = stored.get(wanted[path])
                if data is not None and (path in links or len(data) in sizes[wanted[path]]):
                    held[path] = data
        return held
