"""The typed tasks that need the person: they ended on a question or a blocker, or were dropped."""

from __future__ import annotations

from ensemble.core.mail import tasks
from ensemble.needs.rules.stalls import GONE, SILENT
from ensemble.sessions.session import FAILED, WAITING
from ensemble.store.mail.tasks import list_tasks
from ensemble.tasks.memo import TaskMemo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ensemble.core.reports import Message
    from ensemble.needs.roster import Company
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot

_KINDS = {tasks.ASKED: "question", tasks.BLOCKED: "blocker"}


def find_task_needs(
    project: Project, snapshot: Snapshot, company: Company, silence: str, limit: int
) -> Iterator[tuple[str, Message, str]]:
    """Give the kind of each need, its task and what has become of its session, the newest first.

    A session that was last seen at or before `silence` has been quiet for too long.
    """
    for task in reversed(list_tasks(snapshot, only_open=True, limit=limit)):
        typed = task["typed"]
        if snapshot.is_retired(str(task["to"])) and not company.list_live(str(task["to"])):
            continue
        if typed["state"] in _KINDS:
            is_gone = _is_here(project, task) and _find_cause(task, company, "") == GONE
            yield _KINDS[typed["state"]], task, GONE * is_gone
        elif typed["state"] == tasks.INTERRUPTED or _is_waiting(snapshot, task):
            continue
        elif _is_here(project, task) and (cause := _find_cause(task, company, silence)):
            yield "stalled", task, cause


def _is_here(project: Project, task: Message) -> bool:
    """Only the machine of a task's session can tell whether that is still at work."""
    if not project.store.is_shared:
        return True
    from ensemble.work.trees import name_replica

    return task["typed"]["replica"] in (None, name_replica(project))


def _is_waiting(snapshot: Snapshot, task: Message) -> bool:
    """What it waits for is moving, or is a need itself."""
    is_waiting = task["typed"]["state"] == tasks.WAITING
    return is_waiting and bool(snapshot.list_open(sender=task["to"], limit=1))


def _find_cause(task: Message, company: Company, silence: str) -> str:
    own = [one for one in company.sessions if one.recall(TaskMemo).task_id == task["messageId"]]
    if not own and company.is_shared and not task["typed"]["replica"]:
        # It is from before the ledger was shared, and nothing says on which machine.
        return ""
    session = next((one for one in own if one.is_live), None)
    if session is None:
        return SILENT if any(one.is_unseen for one in own) else GONE
    team = company.list_live(session.agent)
    is_shown = any(one.state in (WAITING, FAILED) for one in team)
    return "" if is_shown or any(one.seen_at > silence for one in team) else SILENT
