"""Gathering what is known of each changed file, for the rules that name its authors."""

from __future__ import annotations

import os

from ensemble.core.frozen import replace
from ensemble.system.files import read_change_ns
from ensemble.work.contents import is_same_to_git
from ensemble.work.rules.authors import Trace, judge_file
from ensemble.work.running import is_waiting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.store.project import Project
    from ensemble.work.contents import Contents
    from ensemble.work.picture import FileFinding, Picture
    from ensemble.work.rules.authors import OpenCall, Verdict
    from ensemble.work.sightings import Sighting
    from ensemble.work.trees import Tree

# A command's text cannot spell out more files than this, so more are not read.
_READ_FILES_MAX = 50


class Suspects:
    """`ending` are the keys of the calls that end with this look."""

    def __init__(
        self,
        project: Project,
        tree: Tree,
        kept: Contents,
        old: Picture,
        calls: Sequence[OpenCall],
        ending: Sequence[str],
    ) -> None:
        self._tree, self._kept, self._old, self._ending = tree, kept, old, ending
        self._now = project.store.clock()
        self.calls = [one for one in calls if one.key in ending or not is_waiting(project, one)]

    def group(
        self, steps: Sequence[tuple[FileFinding, Sighting | None]]
    ) -> list[tuple[Verdict, list[FileFinding]]]:
        """Sort the findings by who could have made them. Those of one file stay in order."""
        groups: list[tuple[Verdict, list[FileFinding]]] = []
        places: dict[tuple[object, ...], int] = {}
        latest: dict[str, int] = {}
        for finding, sighting in steps:
            verdict = self._judge(finding, sighting, may_read=len(steps) <= _READ_FILES_MAX)
            key = (verdict.is_unsure, *(call.key for call in verdict.calls))
            if places.get(key, -1) <= latest.get(finding.path, -1):
                places[key] = len(groups)
                groups.append((verdict, []))
            latest[finding.path] = places[key]
            groups[places[key]][1].append(replace(finding, is_probable=verdict.is_probable))
        return groups

    def _judge(self, finding: FileFinding, sighting: Sighting | None, *, may_read: bool) -> Verdict:
        calls, ending = self.calls, self._ending
        if sighting:
            at_ns = sighting.seen_ns
            calls = [one for one in calls if one.began_ns <= at_ns or one.key == sighting.key]
            calls = [one for one in calls if not 0 < one.ended_ns < at_ns]
            if sighting.is_after:
                ending = [sighting.key]
            else:
                calls = [one for one in calls if one.key != sighting.key]
        else:
            calls = [one for one in calls if not one.ended_ns]
        seen = self._old.files.get(finding.path)
        has_text = may_read and any(one.text for one in calls)
        trace = Trace(
            finding.path,
            was_known=finding.was_known,
            is_reverted=finding.is_clean,
            held_work=seen is not None and not is_same_to_git(seen.version, seen.base),
            previous_ns=seen.seen_ns if seen else 0,
            changed_ns=self._date(finding.path) if any(one.ran_ns for one in calls) else 0,
            before=self._kept.read(finding.before) if has_text else None,
            after=self._kept.read(finding.after) if has_text else None,
        )
        return judge_file(trace, calls, ending, self._now)

    def _date(self, path: str) -> int:
        """Give the latest time at which a file changed. Moving a folder marks only the folder."""
        times: list[int] = []
        while path:
            try:
                status = os.lstat(self._tree.locate(path))
                if not times or read_change_ns(status) > status.st_mtime_ns:
                    times.append(read_change_ns(status))
            except OSError:
                pass
            path = path.rpartition("/")[0]
        return max(times, default=0) or read_change_ns(os.stat(self._tree.folder))
