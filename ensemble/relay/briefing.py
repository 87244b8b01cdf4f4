"""Deciding what a relay will run: where, warm or cold, and with which prompt."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ensemble.core.claims.areas import Area
from ensemble.core.event_types import LegFacts, RelayEvent
from ensemble.core.formats.times import parse_time
from ensemble.core.mail.framing import quote
from ensemble.core.names import ROOT_VARIABLE, Name
from ensemble.core.reports import Message
from ensemble.planning import checkout, handoffs
from ensemble.planning.rules.capsule import Assignment, build_capsule, digest, render_capsule
from ensemble.planning.rules.legs import check_turn
from ensemble.planning.rules.lineage import HOT, judge_lineage
from ensemble.planning.rules.modes import TEAMS_VARIABLE
from ensemble.relay.profile import Launch
from ensemble.relay.request import PROFILES, Request
from ensemble.relay.turns import name_replica
from ensemble.runtimes import SESSION_VARIABLES, SHELL_MARKS
from ensemble.sessions.identity import AGENT_VARIABLE, NO_MAIL_VARIABLE
from ensemble.store.disk import stamp_file
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.system.launching import find_executable

# Left in place, these would make the child pass for the session that started the relay.
_PARENT_VARIABLES = (
    *SESSION_VARIABLES,
    *SHELL_MARKS,
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_ENV_FILE", "CLAUDE_PROJECT_DIR"),
    "GEMINI_SESSION_ID",
    TEAMS_VARIABLE,
)
_NO_LEG: LegFacts = {}
_RULES = (
    "You are {name}, running unattended on the one handoff below. {limit} Do not commit, and do "
    "not read or send mail. Your last message is posted as the result. If you could not do the "
    "work, start that message with FAILED:"
)


class Briefing(NamedTuple):
    """`session_id` is set for a warm start. `base_prompt` is what a later cold one builds on."""

    message: Message
    areas: list[Area]
    legs: list[RelayEvent]
    launch: Launch
    checkpoint: checkout.Checkpoint
    facts: dict[str, str]
    session_id: str | None
    reason: str
    base_prompt: str
    cold_prompt: str
    warm_prompt: str


def prepare(project: Project, request: Request) -> Briefing:
    """Read only: a dry run stops after this."""
    now = project.stamp_now()

    def read(
        snapshot: Snapshot,
    ) -> tuple[Message, Assignment, list[Area], list[RelayEvent], RelayEvent | None]:
        message = handoffs.require_handoff(snapshot, request.message_id)
        message_id = message["messageId"]
        resumed = handoffs.read_task(snapshot, message_id)["resume"]
        inherited = _select(handoffs.list_legs(snapshot, resumed), request) if resumed else []
        return (
            message,
            handoffs.read_assignment(snapshot, message_id, now),
            handoffs.list_owned(snapshot, message, now),
            handoffs.list_legs(snapshot, message_id),
            inherited[-1] if inherited else None,
        )

    message, work, areas, legs, inherited = project.store.read(read)
    own = _select(legs, request)
    check_turn(message, own, request.runtime, request.fix, audit=request.audit)
    last = (own[-1] if request.fix else None) if own else inherited
    launch = _make_launch(project, request, work.recipient, last or _NO_LEG)
    checkpoint = checkout.read_checkpoint(launch.cwd)
    facts = _list_facts(request, launch, checkpoint, work)
    then = last.get("lineage", {}) if last else {}
    if (
        own
        and request.fix
        and then.get("capsule") == facts["capsule"]
        and last
        and last.get("prompt")
    ):
        base = last["prompt"]
    else:
        limit = "This is an audit: change nothing." if request.audit else "Stay in this folder."
        rules = _RULES.format(name=work.recipient, limit=limit)
        base = f"{rules}\n\n{render_capsule(build_capsule(work))}"
    session_id, reason = None, "a new session starts from the capsule"
    if last:
        # A task that resumes another handoff has a new capsule by design, and is sent all of it.
        compared = {key: value for key, value in facts.items() if own or key != "capsule"}
        session_id, reason = _judge(last, compared, launch.cwd, project.store.clock())
    fixes = list(dict.fromkeys(filter(None, [*(leg.get("fix") for leg in own), request.fix])))
    cold = "\n\n".join([base, *map(_frame_fix, fixes)])
    warm = _frame_fix(request.fix) if request.fix else base
    return Briefing(
        message, areas, legs, launch, checkpoint, facts, session_id, reason, base, cold, warm
    )


def _select(legs: Sequence[RelayEvent], request: Request) -> list[RelayEvent]:
    """An audit never shares a session with the work that it judges."""
    return [leg for leg in legs if bool(leg.get("audit")) == request.audit]


def _frame_fix(text: str) -> str:
    return f"Earlier work is in the folder. Fix this, then report again:\n{quote(text)}"


def _make_launch(project: Project, request: Request, name: str, last: LegFacts) -> Launch:
    """A run that goes on from `last` keeps its folder, and its model and effort unless told."""
    replica, cwd = name_replica(project), last.get("cwd", "")
    # Another replica's folder may exist here too, and is not this ledger's to edit.
    if not os.path.isdir(cwd) or (replica and last.get("replica", replica) != replica):
        cwd = checkout.find_top(project.workspace)
    then = last.get("lineage", {}) if last.get("runtime") == request.runtime else {}
    environ = {key: value for key, value in project.environ.items() if key not in _PARENT_VARIABLES}
    environ |= {"PWD": cwd, ROOT_VARIABLE: project.root}
    environ |= {AGENT_VARIABLE: name, NO_MAIL_VARIABLE: "1"}
    environ |= {"PI_ENSEMBLE_OFF": "1"} if request.audit else {}
    return Launch(
        cwd,
        project.folder,
        environ,
        request.audit,
        request.is_recorded,
        request.budget_usd,
        request.model or then.get("model", ""),
        request.effort or then.get("effort", ""),
    )


def find_program(runtime: str, environ: Mapping[str, str]) -> str | None:
    return find_executable(runtime, environ)


def _list_facts(
    request: Request, launch: Launch, checkpoint: checkout.Checkpoint, work: Assignment
) -> dict[str, str]:
    program = find_program(request.runtime, launch.environ)
    command = PROFILES[request.runtime].build_argv(launch._replace(budget_usd=None), None)
    told = [one for one in work.evidence if Name(one.sender) != work.recipient]
    return {
        "runtime": request.runtime,
        "model": launch.model,
        "effort": launch.effort,
        "program": stamp_file(program) if program else "",
        "folder": launch.cwd,
        "branch": checkpoint.branch,
        "checkpoint": checkpoint.commit,
        "profile": digest([command, launch.environ.get("ANTHROPIC_MODEL")]),
        "scope": digest(sorted(work.owned)),
        "capsule": digest(work._replace(owned=sorted(work.owned), evidence=told)),
    }


def _judge(last: RelayEvent, facts: dict[str, str], cwd: str, now: float) -> tuple[str | None, str]:
    then = dict(last.get("lineage", {}))
    # Committing the worker's own changes tells it nothing new.
    if checkout.holds_only(cwd, then.get("checkpoint") or "", last.get("changed", [])):
        then["checkpoint"] = facts["checkpoint"]
    ended = parse_time(last.get("ts")) if last.get("sessionId") else None
    lineage = judge_lineage(then, facts, None if ended is None else now - ended)
    return (last["sessionId"] if lineage.state == HOT else None), str(lineage)
