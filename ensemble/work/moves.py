"""What happened to a checkout's HEAD between two looks: commits made, and moves of the branch."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import Frozen
from ensemble.core.text import shorten
from ensemble.work.git import GitRun, make_environ
from ensemble.work.scan import compare_commits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ensemble.core.changes.events import BranchMove, MadeCommit
    from ensemble.work.picture import Picture
    from ensemble.work.scan import Blob, Scan
    from ensemble.work.trees import Tree

DETACHED = "a detached HEAD"
_MAKERS = ("commit", "cherry-pick", "revert")
_MOVERS = ("checkout", "reset", "merge", "pull", "rebase", "am", "clone", "branch", "Branch")
_ENTRIES_ASKED_MAX = 100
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


def _ask_log(
    tree: Tree, environ: Mapping[str, str], words: Sequence[str], until: float | None
) -> list[list[str]]:
    """Give the fields of each entry, newest first, or nothing if git cannot say."""
    words = ["log", "--no-show-signature", "-z", f"--max-count={_ENTRIES_ASKED_MAX}", *words, "--"]
    try:
        output = GitRun(tree.top, make_environ(environ), words).finish(until)
    except EnsembleError:
        return []
    return [one.split("\t", 2) for one in output.decode(errors="replace").split("\0") if one]


def _ask_reflog(
    tree: Tree, environ: Mapping[str, str], old: str, head: str, until: float | None
) -> list[ReflogLine]:
    """With reftable the log is no file. It is read back to where HEAD was last at `old`."""
    entries = _ask_log(tree, environ, ["--walk-reflogs", "--format=%H%x09%x09%gs", "HEAD"], until)
    ids = [*(entry[0] for entry in entries), ""]
    if head not in ids or old not in ids[ids.index(head) :]:
        return []
    first = ids.index(head)
    return [
        ReflogLine(ids[at + 1], ids[at], *entries[at][2].partition(": ")[::2])
        for at in reversed(range(first, ids.index(old, first)))
    ]


def _infer_commits(
    tree: Tree, environ: Mapping[str, str], old: str, head: str, until: float | None
) -> list[ReflogLine]:
    """Another tool, such as jj, may commit and leave nothing in the log that says so.

    Then the commits on top of `old` that came from no remote count as made here.
    """
    words = ["--first-parent", "--format=%H%x09%P%x09%s", head, "--not", "--remotes"]
    entries = _ask_log(tree, environ, [*words, *filter(None, [old])], until)[::-1]
    if not entries or entries[0][1] != old or any(" " in entry[1] for entry in entries):
        return []
    return [ReflogLine(parent, new, "commit", subject) for new, parent, subject in entries]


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
    if old != scan.head and os.path.isdir(os.path.join(tree.admin, "reftable")):
        lines = _ask_reflog(tree, environ, old, scan.head, until)
    is_explained = any(line.verb in (*_MAKERS, *_MOVERS) for line in lines)
    is_inferred = False
    if scan.head not in (old, "") and not is_explained and scan.branch in (picture.branch, ""):
        inferred = _infer_commits(tree, environ, old, scan.head, until)
        lines, is_inferred = inferred or lines, bool(inferred)
    made = [line for line in lines if line.verb in _MAKERS]
    movers = [line for line in lines if line.verb not in _MAKERS and line.old != line.new]
    how = ""
    if old != scan.head and (movers or not made):
        how = movers[-1].verb if movers else "moved"
    elif scan.branch != picture.branch and not is_inferred:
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
