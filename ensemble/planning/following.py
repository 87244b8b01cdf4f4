"""`plan --follow`: sending each task as it becomes ready. It starts no agent."""

from __future__ import annotations

import time
from collections.abc import Callable

from ensemble.planning.checkout import find_top, read_commit
from ensemble.planning.dispatch import plan_against
from ensemble.planning.planfile import PlanFile
from ensemble.planning.rules.plan import Situation, list_doomed
from ensemble.planning.rules.shapes import PlanReport
from ensemble.store.project import Project

# A lease that stands in a task's way runs out without a word in the journal.
_LOOK_SECONDS = 5.0


def follow_plan(
    project: Project,
    file: PlanFile,
    situation: Situation,
    timeout_seconds: float | None,
    on_step: Callable[[PlanReport], None],
) -> PlanReport:
    """Go on until nothing more can happen, or time is up. `sent` lists all that this run sent."""
    deadline = None if timeout_seconds is None else time.monotonic() + timeout_seconds
    sent: list[str] = []

    def advance() -> PlanReport:
        plan = project.store.preview(lambda draft: plan_against(draft, file, situation, send=False))
        if not any(task["state"] == "ready" for task in plan["tasks"].values()):
            return plan
        current = file._replace(checkpoint=read_commit(find_top(project.workspace)))
        return project.store.write(lambda draft: plan_against(draft, current, situation, send=True))

    with project.store.watch() as watcher:
        while True:
            plan = advance()
            sent += plan.get("sent", [])
            on_step(plan)
            unfinished = {name for name, task in plan["tasks"].items() if task["state"] != "done"}
            left = _LOOK_SECONDS if deadline is None else deadline - time.monotonic()
            if unfinished <= list_doomed(file.tasks, plan):
                return {**plan, "sent": sent, "outcome": "failed" if unfinished else "done"}
            if left <= 0:
                return {**plan, "sent": sent, "outcome": "timeout"}
            watcher.sleep(min(left, _LOOK_SECONDS))
