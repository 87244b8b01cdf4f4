"""What `plan` and `capsule` print, and what a plan leaves on a handoff."""

from __future__ import annotations

from typing import TypedDict

from ensemble.core.event_types import Authored


class TaskRecord(TypedDict):
    """The `task` of a planned handoff. Its event leaves out the fields that are empty."""

    plan: str
    id: str
    goal: str
    role: str
    runtime: str
    mode: str
    writes: list[str]
    reads: list[str]
    after: list[str]
    resume: str
    sensitive: bool
    checkpoint: str


class TaskProgress(TypedDict):
    state: str
    messageId: str | None
    waitsFor: list[str]


class TaskReport(TaskProgress):
    mode: str
    ownership: str
    channel: str
    to: str
    reasons: list[str]


FallbackReport = TypedDict(
    "FallbackReport", {"task": str, "kind": str, "from": str, "to": str, "reason": str}
)


class _Sending(TypedDict, total=False):
    sent: list[str]
    # How `--follow` ended: `done`, `failed` or `timeout`.
    outcome: str


class PlanReport(_Sending):
    runtime: str
    waves: list[list[str]]
    tasks: dict[str, TaskReport]
    fallbacks: list[FallbackReport]


class Quotation(Authored):
    messageId: str
    type: str
    text: str


class Omission(TypedDict):
    messageId: str
    reason: str


class CapsuleContent(Authored):
    schema: str
    messageId: str
    taskId: str | None
    checkpointSha: str | None
    to: str
    role: str | None
    objective: str
    ownedFiles: list[str]
    readFiles: list[str]
    refs: list[str]
    evidence: list[Quotation]
    omitted: list[Omission]
    constraints: list[str]
    nextAction: str


class Capsule(CapsuleContent):
    capsuleHash: str
