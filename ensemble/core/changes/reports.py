"""What `diff` and `commit` report."""

from __future__ import annotations

from typing import TypedDict

from ensemble.core.changes.events import FileStatus


class AuthorDiff(FileStatus):
    """One author's uncommitted lines in one file. Several `agents` are candidates."""

    agents: list[str]
    # The file only changed while their calls ran.
    probable: bool
    added: int
    removed: int
    diff: str


class CommitReport(TypedDict):
    """`commit` is None after a dry run. The lists hold paths."""

    commit: str | None
    author: str
    files: list[FileStatus]
    # Committed, though they are only probably the author's.
    probable: list[str]
    # Left out, in whole or part: the author is one of several candidates, or must wait its turn.
    shared: list[str]
    waiting: list[str]
    # A hook changed these in the commit, and not in the working files.
    changedByHooks: list[str]
    # What the hooks printed.
    output: str
    diff: str
    dryRun: bool
