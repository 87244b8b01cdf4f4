"""A whole plan: its waves, each task's terms, and what can start now."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ensemble.core.claims.areas import Area
from ensemble.core.names import Name
from ensemble.planning.rules import ladders, modes, waves
from ensemble.planning.rules.capabilities import Setup
from ensemble.planning.rules.ladders import Rung
from ensemble.planning.rules.lineage import Lineage
from ensemble.planning.rules.shapes import FallbackReport, PlanReport, TaskProgress, TaskReport
from ensemble.planning.rules.tasks import Task, is_reviewer


class Sent(NamedTuple):
    """A task's handoff. `state` is `sent`, `done`, `failed` or `cancelled`."""

    message_id: str
    state: str
    to: str
    mode: str
    goal: str


class Earlier(NamedTuple):
    """The handoff that a task would resume."""

    message_id: str
    worker: str
    lineage: Lineage


@dataclass
class Situation:
    """The world around a plan. Mappings are by task id; `holders` are claims from outside it."""

    setup: Setup
    lead: str
    writes: Mapping[str, Sequence[Area]]
    approve_team: bool = False
    is_lead_person: bool = False
    sent: dict[str, Sent] = field(default_factory=dict)
    holders: dict[str, list[str]] = field(default_factory=dict)
    earlier: dict[str, Earlier] = field(default_factory=dict)


def make_plan(tasks: Sequence[Task], situation: Situation) -> PlanReport:
    ordered = waves.order_tasks(tasks)
    by_id, ancestors = {task.id: task for task in ordered}, waves.find_ancestors(ordered)
    overlaps = waves.find_overlaps(situation.writes)
    grouped = waves.assign_waves(ordered, overlaps, situation.holders)
    chosen = _choose_modes(by_id, grouped, situation)
    entries: dict[str, TaskReport] = {}
    fallbacks: list[FallbackReport] = []
    for name in (name for wave in grouped for name in wave):
        task, mode = by_id[name], chosen[name]
        rivals = sorted(
            one for one in overlaps[name] - ancestors[name] if name not in ancestors[one]
        )
        holders = situation.holders.get(name, [])
        ownership = ladders.choose_ownership(task, situation.setup, rivals + holders)
        channel = ladders.choose_channel(situation.setup)
        choices = {"mode": mode, "ownership": ownership, "channel": channel}
        steps = [step for choice in choices.values() for step in choice.fallbacks]
        steps += ladders.check_needs(task, situation.setup, ownership.value)
        fallbacks += [
            {"task": name, "kind": kind, "from": wanted, "to": used, "reason": reason}
            for kind, wanted, used, reason in steps
        ]
        recipient = _choose_recipient(task, mode.value, situation)
        entries[name] = {
            "mode": mode.value,
            "ownership": ownership.value,
            "channel": channel.value,
            "to": recipient,
            **_find_progress(task, rivals, entries, situation),
            "reasons": [
                *(f"{choice.value}: {choice.reason}" for choice in choices.values()),
                *(f"not {step.wanted}: {step.reason}" for step in mode.fallbacks),
                *(f"never beside {one}: both write the same files" for one in rivals),
                *_list_cautions(task, recipient, entries, situation),
            ],
        }
    runtime = situation.setup.runtime
    return {"runtime": runtime, "waves": grouped, "tasks": entries, "fallbacks": fallbacks}


def list_doomed(tasks: Sequence[Task], plan: PlanReport) -> set[str]:
    """Give the tasks that failed or were cancelled, and the unsent ones that come after them."""
    doomed: set[str] = set()
    for task in waves.order_tasks(tasks):
        state = plan["tasks"][task.id]["state"]
        if state in ("failed", "cancelled") or (state == "waiting" and doomed & set(task.after)):
            doomed.add(task.id)
    return doomed


def _choose_modes(
    tasks: Mapping[str, Task], grouped: Sequence[Sequence[str]], situation: Situation
) -> dict[str, Rung]:
    peers = {name: set(task.peers) - {name} for name, task in tasks.items()}
    for name, task in tasks.items():
        for other in set(task.peers) - {name}:
            peers[other].add(name)

    def choose(wave: Sequence[str], obstacles: Mapping[str, str | None]) -> dict[str, Rung]:
        chosen, warm_writers = {}, 0
        for name in wave:
            sent, earlier = situation.sent.get(name), situation.earlier.get(name)
            chosen[name] = modes.choose_mode(
                tasks[name],
                situation.setup,
                holders=situation.holders.get(name, ()),
                lineage=earlier.lineage if earlier else None,
                warm_writers=warm_writers,
                team_obstacle=obstacles[name],
                has_peers=bool(peers[name]),
            )
            if sent and sent.mode != chosen[name].value:
                chosen[name] = Rung(sent.mode, "that is how it was sent")
            warm_writers += bool(tasks[name].writes) and chosen[name].value in modes.WARM_MODES
        return chosen

    general = modes.find_team_obstacle(situation.setup, situation.approve_team)
    alone = general or "none of its peers can run beside it as a teammate"
    result: dict[str, Rung] = {}
    for wave in grouped:
        hopeful = choose(wave, dict.fromkeys(wave, general))
        members = {name for name in wave if hopeful[name].value == modes.TEAM}
        result |= choose(wave, {name: general if peers[name] & members else alone for name in wave})
    return result


def _choose_recipient(task: Task, mode: str, situation: Situation) -> str:
    """Forks and teammates edit under their lead's name, so their claims must be the lead's."""
    if task.id in situation.sent:
        return situation.sent[task.id].to
    if mode == modes.LOCAL:
        return situation.lead
    if mode == modes.RESUME:
        return situation.earlier[task.id].worker
    own_name = f"{situation.setup.runtime}-{task.id}"
    return task.to or (own_name if mode == modes.CAPSULE else situation.lead)


def _find_progress(
    task: Task, rivals: Sequence[str], before: Mapping[str, TaskReport], situation: Situation
) -> TaskProgress:
    if sent := situation.sent.get(task.id):
        return {"state": sent.state, "messageId": sent.message_id, "waitsFor": []}
    states = {name: entry["state"] for name, entry in before.items()}
    states |= {name: one.state for name, one in situation.sent.items()}
    waits = [f"{one} ({states[one]})" for one in task.after if states[one] != "done"]
    waits += [f"{one} ({states[one]})" for one in rivals if states.get(one) in ("ready", "sent")]
    waits += [f"a claim of {holder}" for holder in situation.holders.get(task.id, ())]
    return {"state": "waiting" if waits else "ready", "messageId": None, "waitsFor": waits}


def _list_cautions(
    task: Task, recipient: str, before: Mapping[str, TaskReport], situation: Situation
) -> list[str]:
    cautions = []
    sent = situation.sent.get(task.id)
    if sent and sent.goal != task.goal:
        cautions.append("its goal changed after it was sent: give it a new id to send it again")
    if is_reviewer(task.role) and any(Name(before[one]["to"]) == recipient for one in task.after):
        cautions.append(f"{recipient} also does the work: review in a new session, or by relay")
    return cautions
