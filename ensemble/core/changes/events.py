"""The journal's record of what a tool call changed, and the reports made from it."""

from __future__ import annotations

from typing import Literal, TypedDict

from ensemble.core.event_types import Stamped

_Origin = TypedDict("_Origin", {"from": str}, total=False)


class FileStatus(_Origin):
    """`status` is `added`, `modified`, `deleted`, or `renamed`, which comes with `from`."""

    path: str
    status: str


class ChangedFile(FileStatus, total=False):
    # Versions, as `core.changes.steps` spells them. One is absent where there was no file.
    before: str
    after: str
    # It only changed while the call ran: the call did not name it.
    probable: bool
    # It is now as the commit has it.
    clean: bool
    # The changes whose lost lines in it are back.
    mends: list[str]
    # Version 0.3 wrote whose work the file was. An empty list after an agent's change is `clean`.
    owners: list[str]


class _Loss(TypedDict, total=False):
    lost: bool
    # By path, the numbers of the lines before they were removed, and of deleted ones now back.
    lines: dict[str, str]
    back: dict[str, str]


class Hit(_Loss):
    """What a change did to another's work: `removed`, `moved`, `claimed`, `committed`, `undone`.

    `lost` says that a command may have removed its lines, which the person should know.
    """

    agent: str
    kind: str
    paths: list[str]


class MadeCommit(TypedDict):
    id: str
    subject: str


# The commits at which the checkout stood, and git's word for what happened, such as `rebase`.
BranchMove = TypedDict("BranchMove", {"from": str, "to": str, "fromBranch": str, "how": str})


class _ChangeMarks(TypedDict, total=False):
    about: str | None
    # The commit at which the checkout stood.
    head: str | None
    # Its author had several handoffs, so `about` is a guess. Only the index says this.
    guessed: bool
    # An edit tool made it.
    edit: bool | None
    # The subagent or teammate whose call it was.
    member: str | None
    branch: str | None
    # The machine, in a shared ledger.
    replica: str | None
    # The one agent named may not have made it: the start of its call was not seen.
    unsure: bool | None
    # There was no time to look at every file.
    partial: bool | None
    hits: list[Hit] | None
    # Files that stopped being uncommitted work without changing.
    settled: list[str] | None
    commits: list[MadeCommit] | None
    move: BranchMove | None
    undoes: list[str] | None
    # The paths that an undo took back, if it left others of those changes standing.
    only: list[str] | None


class ChangeEvent(Stamped, _ChangeMarks):
    """`agents` is empty for what changed between calls, and names several where calls overlap."""

    action: Literal["change"]
    changeId: str
    agents: list[str]
    checkout: str
    files: list[ChangedFile]


class DismissEvent(Stamped):
    action: Literal["change_dismiss"]
    changeId: str
    by: str
    only: list[str] | None


class _ReportDetails(TypedDict, total=False):
    unsure: bool
    partial: bool
    hits: list[Hit]
    commits: list[MadeCommit]
    move: BranchMove
    undoes: list[str]
    guessed: bool
    diff: str


class ChangeReport(_ReportDetails):
    """One change, as `changes` lists it."""

    changeId: str
    ts: str
    agents: list[str]
    about: str | None
    files: list[FileStatus]
    checkout: str
    branch: str | None


class UndoReport(TypedDict):
    """`changeId` is the undo's own. It is None after a dry run, or if no file had to change."""

    changeId: str | None
    undoes: list[str]
    files: list[FileStatus]
    dryRun: bool
    dismissed: bool


class WorkSummary(TypedDict):
    """What all the changes made for one handoff come to."""

    files: list[FileStatus]
    branch: str | None
    commits: list[MadeCommit]
    changes: int
    guessed: bool
