"""What happened to a checkout's HEAD between two looks: commits made, and moves of the branch."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import Frozen
from ensemble.core.text import shorten
from ensemble.work.scan import compare_commits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.core.changes.events import BranchMove, MadeCommit
    from ensemble.work.picture import Picture
    from ensemble.work.scan import Blob, Scan
    from ensemble.work.trees import Tree

DETACHED = "a detached HEAD"
_MAKERS = ("commit", "cherry-pick", "revert")
_REFLOG_BYTES_MAX = 256 * 1024
_COMMITS_LISTED_MAX = 20
_RUNS_COMPARED_MAX = 5
_COMMIT_ID_CHARS = 12


class ReflogLine(Frozen):
    old: str
    new: str
    # Such as `commit (amend)`, `checkout` or `pull --rebase (finish)`.
    action: str
    subject: str

    @property
    def verb(self) -> str:
        return self.action.split(" ")[0]


class Journey(Frozen):
    """`differing` and `committed` give files as they were and as they became."""

    reflog_size: int
    differing: Mapping[str, tuple[Blob, Blob]]
    committed: Mapping[str, tuple[Blob, Blob]]
    commits: tuple[MadeCommit, ...] = ()
    move: BranchMove | None = None
    # The two commits could not be compared, so nothing is known of files that were clean.
    is_lost: bool = False
    # A reset may have dropped the commits that were made.
    is_reset: bool = False


def _read_reflog(tree: Tree, offset: int | None, head: str) -> tuple[list[ReflogLine], int]:
    """Give the lines from `offset` to the last that arrives at `head`, and where they end."""
    try:
        with open(os.path.join(tree.admin, "logs", "HEAD"), "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if offset is None or not 0 < size - offset <= _REFLOG_BYTES_MAX:
                return [], size
            file.seek(offset)
            data = file.read()
    except OSError:
        return [], 0
    lines, count, at, end = [], 0, offset, offset
    for raw in data.split(b"\n")[:-1]:
        at += len(raw) + 1
        header, _, message = raw.decode(errors="replace").partition("\t")
        old, new, *_ = [*header.split(" "), ""]
        if len(old) != len(new) or len(new) != len(head or new):
            # `git gc` has rewritten the log.
            return [], size
        action, _, subject = message.partition(": ")
        lines.append(ReflogLine(old if old.strip("0") else "", new, action, subject))
        if new == head:
            count, end = len(lines), at
    return lines[:count], end


def _list_runs(lines: list[ReflogLine]) -> list[tuple[str, str]]:
    """Give the two ends of each row of commits. A merge's files are the other branch's work."""
    runs: list[tuple[str, str]] = []
    for line in lines:
        if line.action != "commit (merge)":
            start = runs.pop()[0] if runs and runs[-1][1] == line.old else line.old
            runs.append((start, line.new))
    return runs[-_RUNS_COMPARED_MAX:]


def trace_journey(
    tree: Tree, environ: Mapping[str, str], picture: Picture, scan: Scan, until: float | None
) -> Journey:
    old = picture.head
    lines, size = _read_reflog(tree, None if old is None else picture.reflog_size, scan.head)
    if old is None:
        return Journey(size, {}, {})
    made = [line for line in lines if line.verb in _MAKERS]
    movers = [line for line in lines if line.verb not in _MAKERS and line.old != line.new]
    how = ""
    if old != scan.head and (movers or not made):
        how = movers[-1].verb if movers else "moved"
    elif scan.branch != picture.branch:
        how = "checkout"
    elif scan.operation and not picture.operation:
        how = scan.operation
    move: BranchMove = {
        "from": old[:_COMMIT_ID_CHARS],
        "to": scan.head[:_COMMIT_ID_CHARS],
        "fromBranch": picture.branch or DETACHED,
        "how": "switch" if how == "checkout" else shorten(how, 20),
    }
    commits: list[MadeCommit] = [
        {"id": line.new[:_COMMIT_ID_CHARS], "subject": shorten(line.subject)}
        for line in made[-_COMMITS_LISTED_MAX:]
    ]
    differing: dict[str, tuple[Blob, Blob]] = {}
    committed: dict[str, tuple[Blob, Blob]] = {}
    is_lost = False
    try:
        differing = compare_commits(tree, environ, old, scan.head, until)
        for run in _list_runs(made):
            is_all = run == (old, scan.head)
            committed |= differing if is_all else compare_commits(tree, environ, *run, until)
    except EnsembleError:
        is_lost = True
    is_told = how and not tree.is_nested
    is_reset = any(line.verb == "reset" for line in movers)
    return Journey(
        size, differing, committed, tuple(commits), move if is_told else None, is_lost, is_reset
    )
