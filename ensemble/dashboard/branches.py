"""The checkouts whose work, committed or not, will conflict when their branches are merged."""

from __future__ import annotations

import os
import time
from itertools import combinations

from ensemble.core.errors import EnsembleError
from ensemble.store import disk
from ensemble.work.git import GitRun, make_environ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from ensemble.dashboard.rules.shapes import BranchConflict
    from ensemble.store.project import Project

CHECKOUTS_MAX = 8
FILES_COMPARED_MAX = 30
LOOK_SECONDS_MAX = 3.0


def list_conflicts(project: Project, extra: Mapping[str, Collection[str]]) -> list[BranchConflict]:
    """`extra` names the checkouts, each with the new files that git may not know of yet.

    Nothing is written to the repository. A pair that git cannot compare in time is left out.
    """
    look = _Look(project, extra)
    found = []
    for pair in combinations([*extra][:CHECKOUTS_MAX], 2):
        try:
            if paths := look.compare(*pair):
                found.append(look.report(pair, paths))
        except (EnsembleError, OSError):
            continue
    return found


class _Look:
    def __init__(self, project: Project, extra: Mapping[str, Collection[str]]) -> None:
        self._workspace = project.workspace
        self._extra = extra
        self._folders = {one: project.workspace.list_folders(one)[0] for one in extra}
        self._environ = make_environ(project.environ)
        self._until = time.monotonic() + LOOK_SECONDS_MAX
        self._answers: dict[tuple[str, ...], bytes] = {}

    def _ask(self, checkout: str, *words: str) -> bytes:
        if (key := (checkout, *words)) not in self._answers:
            run = GitRun(self._folders[checkout], self._environ, words)
            self._answers[key] = run.finish(self._until)
        return self._answers[key]

    def _list_changed(self, checkout: str, base: str) -> set[str]:
        # Unlike `git diff`, this never takes the index's lock.
        names = self._ask(checkout, "diff-index", "-z", "--name-only", "--relative", base, "--")
        return {*filter(None, os.fsdecode(names).split("\0")), *self._extra[checkout]}

    def compare(self, ours: str, theirs: str) -> list[str]:
        head = self._ask(theirs, "rev-parse", "HEAD").decode().strip()
        base = self._ask(ours, "merge-base", "HEAD", head).decode().strip()
        common = sorted(self._list_changed(ours, base) & self._list_changed(theirs, base))
        if not common:
            return []
        from ensemble.dashboard.rules.hunks import will_conflict

        return [
            path
            for path in common[:FILES_COMPARED_MAX]
            if will_conflict(
                self._read_base(ours, base, path), self._read(ours, path), self._read(theirs, path)
            )
        ]

    def _read_base(self, checkout: str, base: str, path: str) -> bytes | None:
        words = "cat-file", "blob", f"{base}:./{path}"
        run = GitRun(self._folders[checkout], self._environ, words)
        data = run.finish(self._until, may_fail=True)
        return None if run.code else data

    def _read(self, checkout: str, path: str) -> bytes | None:
        location = os.path.join(self._folders[checkout], path)
        if os.path.islink(location):
            return os.fsencode(os.readlink(location))
        return disk.read_bytes(location) if os.path.isfile(location) else None

    def report(self, pair: tuple[str, str], paths: list[str]) -> BranchConflict:
        places = (self._workspace.find_place(self._folders[one]) for one in pair)
        return {"branches": [place[1] if place else "" for place in places], "paths": paths}
