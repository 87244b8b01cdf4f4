"""Planning against the ledger, and sending what is ready in the same transaction."""

from __future__ import annotations

from dataclasses import replace

from ensemble.core.claims.areas import Area
from ensemble.core.claims.claim import Claim
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import parse_time
from ensemble.core.mail import sending as mail
from ensemble.core.mail.messages import describe_state
from ensemble.core.names import Name
from ensemble.planning import handoffs
from ensemble.planning.planfile import PlanFile
from ensemble.planning.rules.capsule import Assignment, build_capsule, render_task
from ensemble.planning.rules.lineage import judge_lineage
from ensemble.planning.rules.modes import DEPTH_MAX, RESUME
from ensemble.planning.rules.plan import Earlier, Sent, Situation, make_plan
from ensemble.planning.rules.shapes import PlanReport, TaskRecord, TaskReport
from ensemble.planning.rules.tasks import Task, is_reviewer
from ensemble.runtimes import RUNTIME_NAMES
from ensemble.store.snapshot import Snapshot, StoreDraft


def plan_against(draft: StoreDraft, file: PlanFile, bare: Situation, *, send: bool) -> PlanReport:
    """Make the plan; with `send`, also hand over each ready task, and list those under `sent`."""
    situation = _observe(draft, file, bare)
    plan = make_plan(file.tasks, situation)
    if not send:
        return plan
    if situation.is_lead_person:
        draft.note_person(situation.lead, RUNTIME_NAMES)
    ready = [task for task in file.tasks if plan["tasks"][task.id]["state"] == "ready"]
    for task in ready:
        entry = plan["tasks"][task.id]
        try:
            message_id = _send(draft, file, task, entry, situation)
        except EnsembleError as error:
            message = f"Task {task.id}: {error.message} Nothing was sent."
            raise EnsembleError(error.code, message, hint=error.hint, value=error.value) from None
        situation.sent[task.id] = Sent(message_id, "sent", entry["to"], entry["mode"], task.goal)
    return {**make_plan(file.tasks, situation), "sent": [task.id for task in ready]}


def _observe(draft: StoreDraft, file: PlanFile, bare: Situation) -> Situation:
    snapshot = draft.state
    situation = replace(bare, sent={}, holders={}, earlier={})
    # A send key belongs to its sender, and anyone may run the plan next.
    senders = [agent.name for agent in snapshot.list_journalled_agents()]
    for task in file.tasks:
        key = file.make_key(task)
        sends = (snapshot.find_keyed_send(sender, key) for sender in senders)
        if event := next(filter(None, sends), None):
            situation.sent[task.id] = _read_sent(snapshot, event["messageId"])
    for task in file.tasks:
        if task.resume:
            situation.earlier[task.id] = _read_earlier(draft, task, situation)
        holders = {
            claim.agent
            for area in file.writes[task.id]
            for claim in draft.list_clashing(area)
            if _stands_in_way(claim, area, task, situation)
        }
        if holders and task.id not in situation.sent:
            situation.holders[task.id] = sorted(holders)
    return situation


def _stands_in_way(claim: Claim, area: Area, task: Task, situation: Situation) -> bool:
    """The lead's claims move with a task and its recipient's stay, unless taken for other work."""
    if handoff := claim.event.get("for"):
        # The waves already keep it from what the plan's own tasks declared.
        return not any(
            sent.message_id == handoff and any(map(claim.area.is_same, situation.writes[name]))
            for name, sent in situation.sent.items()
        )
    if claim.is_held_by(situation.lead):
        return not area.contains(claim.area)
    stays_local = task.trivial or task.depth >= DEPTH_MAX
    return stays_local or claim.agent != task.to


def _read_sent(snapshot: Snapshot, message_id: str) -> Sent:
    message = handoffs.require_handoff(snapshot, message_id)
    task = handoffs.read_task(snapshot, message_id)
    state = describe_state(message) if message["status"] == "done" else "sent"
    return Sent(message_id, state, str(message["to"]), task["mode"], task["goal"])


def _read_earlier(draft: StoreDraft, task: Task, situation: Situation) -> Earlier:
    snapshot = draft.state
    message = handoffs.require_handoff(snapshot, task.resume)
    message_id, worker = message["messageId"], str(message["to"])
    before = handoffs.read_task(snapshot, message_id)
    legs = [leg for leg in handoffs.list_legs(snapshot, message_id) if not leg.get("audit")]
    owned = [area.label for area in handoffs.list_owned(snapshot, message, draft.ts)]
    then = {
        "runtime": legs[-1].get("runtime") if legs else before["runtime"] or None,
        "worker": worker.lower(),
        "role": before["role"].lower(),
        "scope": sorted(before["writes"] or owned),
        "sensitivity": before["sensitive"],
    }
    now = {
        "runtime": situation.setup.runtime,
        "worker": (task.to or worker).lower(),
        "role": task.role.lower(),
        "scope": sorted(area.label for area in situation.writes[task.id]),
        "sensitivity": task.sensitive,
    }
    acts = [step["ts"] for step in message["events"][1:] if Name(worker) == step["from"]]
    last_act = parse_time(max(acts, default=None))
    idle_seconds = None if last_act is None else draft.now - last_act
    return Earlier(message_id, worker, judge_lineage(then, now, idle_seconds))


def _send(
    draft: StoreDraft, file: PlanFile, task: Task, entry: TaskReport, situation: Situation
) -> str:
    reads = list(file.reads[task.id])
    if is_reviewer(task.role):
        reads += [area for name in task.after for area in file.writes[name]]
    record: TaskRecord = {
        "plan": file.name,
        "id": task.id,
        "goal": task.goal,
        "role": task.role,
        "runtime": situation.setup.runtime,
        "mode": entry["mode"],
        "writes": [area.label for area in file.writes[task.id]],
        "reads": sorted({area.label for area in reads}),
        "after": [situation.sent[name].message_id for name in task.after],
        "resume": situation.earlier[task.id].message_id if entry["mode"] == RESUME else "",
        "sensitive": task.sensitive,
        "checkpoint": file.checkpoint,
    }
    work = Assignment(
        draft.make_message_id(),
        draft.spell(situation.lead),
        draft.spell(entry["to"]),
        task.goal,
        owned=record["writes"],
        reads=record["reads"],
        role=task.role,
        sensitive=task.sensitive,
        evidence=handoffs.list_outcomes(draft.state, record["after"]),
        task_id=task.id,
        checkpoint=file.checkpoint,
    )
    mail.send(
        draft,
        work.sender,
        work.recipient,
        render_task(build_capsule(work)),
        key=file.make_key(task),
        give=file.writes[task.id],
        new=not task.to,
        marks={"task": {k: v for k, v in record.items() if v}},
        message_id=work.message_id,
    )
    return work.message_id
