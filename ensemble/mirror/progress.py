"""How far a lead's team has got with a handoff, for whoever must go on if the lead is killed.

Only the lead's own words are kept: a task that a teammate made is merely counted.
"""

from __future__ import annotations

from ensemble.core.text import shorten
from ensemble.mirror.leads import list_handoffs
from ensemble.sessions.exchange import list_readers, update_session
from ensemble.sessions.session import Memo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.sessions.exchange import Exchange
    from ensemble.sessions.session import Session

TEAM_TASKS_MAX = 100
_NAMED_MAX = 15
_SUBJECT_CHARS_MAX = 100
_COMPLETED = "completed"


class ProgressMemo(Memo):
    # By the id of each task: the handoff that it is for, its status and its subject, with spaces.
    team_tasks: Mapping[str, str] = {}


def note_progress(exchange: Exchange, lead: Session) -> None:
    step, project = exchange.event.team_step, exchange.project
    assert step is not None
    names = list_readers(project, lead)
    handoffs = project.store.read(lambda snapshot: list_handoffs(snapshot, names))
    seen = [one for one in handoffs if one["ackedBy"]] or [one for one in handoffs if one["readAt"]]
    if not seen:
        return
    from ensemble.mirror.milestones import keep_subject

    subject = keep_subject(exchange, step.text) if step.text and not exchange.is_member else None
    open_ids = {one["messageId"] for one in handoffs}

    def change(session: Session) -> Session:
        known = session.recall(ProgressMemo).team_tasks
        tasks = {key: one for key, one in known.items() if _split(one)[0] in open_ids}
        about, status, earlier = _split(tasks.get(step.name, seen[-1]["messageId"]))
        status = step.status.replace(" ", "_") or status
        kept = earlier if subject is None else shorten(subject, _SUBJECT_CHARS_MAX)
        tasks[step.name] = f"{about} {status} {kept}"
        if status == "deleted":
            del tasks[step.name]
        return session.remember(ProgressMemo(dict(list(tasks.items())[-TEAM_TASKS_MAX:])))

    saved = update_session(project, lead, change)
    if saved.session_id == exchange.session.session_id:
        exchange.session = saved


def describe_progress(lead: Session, handoff_id: str) -> list[str]:
    tasks = [_split(one) for one in lead.recall(ProgressMemo).team_tasks.values()]
    lines = []
    for title, is_done in (("done", True), ("remaining", False)):
        group = [
            subject
            for about, status, subject in tasks
            if about == handoff_id and (status == _COMPLETED) == is_done
        ]
        named = [*filter(None, group)][:_NAMED_MAX]
        if group:
            lines += [f"Its team's tasks, {title} ({len(group)}):", *(f"- {one}" for one in named)]
            lines += [f"- and {len(group) - len(named)} more"] * (0 < len(named) < len(group))
    return lines


def _split(task: str) -> tuple[str, str, str]:
    about, _, rest = task.partition(" ")
    status, _, subject = rest.partition(" ")
    return about, status, subject
