"""Stepping down from the strongest guarantee to one that the runtime can keep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ensemble.planning.rules.capabilities import Setup, assess
from ensemble.planning.rules.tasks import Task, refuse_plan

_LOWERABLE = ("ownership", "isolation", "communication")


class Fallback(NamedTuple):
    """One step down: `kind` is `mode`, `ownership`, `channel` or `isolation`."""

    kind: str
    wanted: str
    used: str
    reason: str


class Rung(NamedTuple):
    value: str
    reason: str
    fallbacks: tuple[Fallback, ...] = ()


def _descend(kind: str, rungs: Sequence[tuple[str, bool, str]]) -> Rung:
    """Take the first rung that holds. Each is a name, whether it holds, and why or why not."""
    at = next(at for at, (_, holds, _) in enumerate(rungs) if holds)
    steps = (Fallback(kind, rungs[n][0], rungs[n + 1][0], rungs[n][2]) for n in range(at))
    return Rung(rungs[at][0], rungs[at][2], tuple(steps))


def choose_ownership(task: Task, setup: Setup, rivals: Sequence[str]) -> Rung:
    """`rivals` are the tasks and agents that could otherwise write the same files at once."""
    if not task.writes:
        return Rung("none", "it writes nothing")
    able = assess(setup)
    guard, isolation = able["ownership"], able["isolation"]
    overlap = f"its paths overlap those of {', '.join(rivals)}" if rivals else ""
    return _descend(
        "ownership",
        [
            ("enforced", guard.is_guaranteed, guard.reason),
            ("worktree", isolation.is_guaranteed and not rivals, overlap or isolation.reason),
            ("declared", not rivals, overlap or "no other writer has declared its paths"),
            ("serial", True, "it runs apart from the writers that it overlaps"),
        ],
    )


def choose_channel(setup: Setup) -> Rung:
    able = assess(setup)
    mail, spawn = able["communication"], able["spawn"]
    native = setup.traits.messages_workers
    messaging = f"{setup.runtime} has {'its own' if native else 'no known'} messages for workers"
    summary = "the worker's summary returns through its parent"
    return _descend(
        "channel",
        [
            ("ledger", mail.is_guaranteed, mail.reason),
            ("native", native, messaging),
            ("parent", spawn.is_guaranteed, summary if spawn.is_guaranteed else spawn.reason),
            ("file", True, "the worker leaves its result in a file, such as the ledger's inbox"),
        ],
    )


def check_needs(task: Task, setup: Setup, ownership: str) -> list[Fallback]:
    """Stop at a need that has no ladder. The other two ladders report their own steps."""
    able = assess(setup)
    for need in task.needs:
        if not able[need].is_guaranteed and need not in _LOWERABLE:
            raise refuse_plan(
                f"Task {task.id} needs {need}, which is {able[need].status} on {setup.runtime}: "
                f"{able[need].reason}.",
                "Drop the need, or pick a runtime from `ensemble runtimes` that has it",
                "unmet_need",
            )
    if "isolation" in task.needs and not able["isolation"].is_guaranteed:
        return [Fallback("isolation", "worktree", ownership, able["isolation"].reason)]
    return []
