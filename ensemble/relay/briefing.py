"""Deciding what a relay will run: where, warm or cold, and with which prompt."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ensemble.core.areas import Area
from ensemble.core.errors import EnsembleError
from ensemble.core.frame import quote
from ensemble.core.names import HUMAN, is_same_name
from ensemble.core.planning.capsule import Assignment, build_capsule, digest, render_capsule
from ensemble.core.planning.lineage import HOT, judge_lineage
from ensemble.core.planning.screening import find_unfit
from ensemble.core.records import Event, Message, Report
from ensemble.core.text import check_text
from ensemble.core.times import parse_time
from ensemble.ledger import Ledger
from ensemble.ledger.identity import SESSION_VARIABLES
from ensemble.planning import handoffs
from ensemble.relay import checkout, claude, codex
from ensemble.relay.profile import Launch, Profile
from ensemble.store.disk import stamp_file
from ensemble.store.snapshot import Snapshot

PROFILES: dict[str, Profile] = {"claude": claude, "codex": codex}
FIX_CHARS_MAX = 4096
FIX_ROUNDS_MAX = 3
FAILURES_MAX = 2

# Left in place, these would make the child pass for the session that started the relay.
_PARENT_VARIABLES = (
    *SESSION_VARIABLES,
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_ENV_FILE", "CLAUDE_PROJECT_DIR"),
    *("GEMINI_SESSION_ID", "OPENCODE_SESSION_ID", "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"),
)
_RULES = (
    "You are {name}, running unattended on the one handoff below. {limit} Do not commit, and do "
    "not read or send mail. Your last message is posted as the result. If you could not do the "
    "work, start that message with FAILED:"
)


class Request(NamedTuple):
    message_id: str
    runtime: str
    timeout_seconds: float
    fix: str | None = None
    budget_usd: float | None = None
    audit: bool = False
    record: bool = False

    @property
    def is_recorded(self) -> bool:
        return self.record or not self.audit


class Briefing(NamedTuple):
    """`session_id` is set for a warm start. `base_prompt` is what a later cold one builds on."""

    message: Message
    areas: list[Area]
    legs: list[Event]
    launch: Launch
    checkpoint: checkout.Checkpoint
    facts: Report
    session_id: str | None
    reason: str
    base_prompt: str
    cold_prompt: str
    warm_prompt: str


def check_request(request: Request) -> None:
    def refuse(message: str, hint: str) -> EnsembleError:
        return EnsembleError("bad_relay", message, hint=hint)

    if request.runtime not in PROFILES:
        raise refuse(f"The relay cannot run {request.runtime}.", "Use --to claude or --to codex.")
    if request.budget_usd is not None and request.budget_usd <= 0:
        raise refuse("A budget must be more than zero.", "Try: --max-budget-usd 2")
    if request.budget_usd and not PROFILES[request.runtime].HAS_BUDGET:
        raise refuse(f"{request.runtime} cannot enforce a budget.", "Bound it with --timeout.")
    if request.timeout_seconds <= 0:
        raise refuse("A timeout must be more than zero.", "Try: --timeout 10m")
    if request.fix is not None:
        text = check_text(request.fix, "fix", FIX_CHARS_MAX)
        if unfit := find_unfit(text) if text.strip() else "nothing":
            raise refuse(f"The fix holds {unfit}.", 'Say only what to change: --fix "..."')


def prepare(ledger: Ledger, request: Request) -> Briefing:
    """Read only: a dry run stops after this."""
    now = ledger.stamp_now()

    def read(snapshot: Snapshot) -> tuple[Message, Assignment, list[Area], list[Event], Event]:
        message = handoffs.require_handoff(snapshot, request.message_id)
        message_id = message["messageId"]
        resumed = handoffs.read_task(snapshot, message_id)["resume"]
        inherited = _select(handoffs.list_legs(snapshot, resumed), request) if resumed else []
        return (
            message,
            handoffs.read_assignment(snapshot, message_id, now),
            handoffs.list_owned(snapshot, message, now),
            handoffs.list_legs(snapshot, message_id),
            inherited[-1] if inherited else {},
        )

    message, work, areas, legs, inherited = ledger.store.read(read)
    own = _select(legs, request)
    _check_turn(message, own, request)
    last = (own[-1] if request.fix else {}) if own else inherited
    launch = _make_launch(ledger, request, work.recipient, last.get("cwd"))
    checkpoint = checkout.read_checkpoint(launch.cwd)
    facts = _list_facts(request, launch, checkpoint, work)
    then = last.get("lineage", {})
    if own and request.fix and then.get("capsule") == facts["capsule"] and last.get("prompt"):
        base = last["prompt"]
    else:
        limit = "This is an audit: change nothing." if request.audit else "Stay in this folder."
        rules = _RULES.format(name=work.recipient, limit=limit)
        base = f"{rules}\n\n{render_capsule(build_capsule(work))}"
    session_id, reason = None, "a new session starts from the capsule"
    if last:
        # A task that resumes another handoff has a new capsule by design, and is sent all of it.
        compared = {key: value for key, value in facts.items() if own or key != "capsule"}
        session_id, reason = _judge(last, compared, launch.cwd, ledger.store.clock())
    fixes = list(dict.fromkeys(filter(None, [*(leg.get("fix") for leg in own), request.fix])))
    cold = "\n\n".join([base, *map(_frame_fix, fixes)])
    warm = _frame_fix(request.fix) if request.fix else base
    return Briefing(
        message, areas, legs, launch, checkpoint, facts, session_id, reason, base, cold, warm
    )


def _select(legs: Sequence[Event], request: Request) -> list[Event]:
    """An audit never shares a session with the work that it judges."""
    return [leg for leg in legs if bool(leg.get("audit")) == request.audit]


def _frame_fix(text: str) -> str:
    return f"Earlier work is in the folder. Fix this, then report again:\n{quote(text)}"


def _check_turn(message: Message, legs: Sequence[Event], request: Request) -> None:
    message_id = message["messageId"]
    again = f"ensemble relay {message_id} --to {request.runtime}"
    if is_same_name(message["to"], HUMAN):
        raise EnsembleError(
            "for_human",
            f"{message_id} is for {HUMAN}, and a model cannot stand in for a person.",
            hint=f'Hand the work to an agent first: ensemble send {request.runtime} "..."',
        )
    if request.fix and not legs:
        raise EnsembleError(
            "not_relayed", f"{message_id} has no recorded run to fix.", hint=f"Run: {again}"
        )
    if request.audit:
        return
    if message["status"] == "done" and not message.get("failed") and not request.fix:
        raise EnsembleError(
            "message_done", f"{message_id} is already done.", hint=f'Run: {again} --fix "..."'
        )
    ended = [leg for leg in legs if leg.get("state") in ("done", "failed")]
    is_failing = [leg["state"] for leg in ended[-FAILURES_MAX:]] == ["failed"] * FAILURES_MAX
    if is_failing or sum(bool(leg.get("fix")) for leg in ended) >= FIX_ROUNDS_MAX:
        spent = f"{FAILURES_MAX} failures in a row" if is_failing else f"{FIX_ROUNDS_MAX} fixes"
        raise EnsembleError(
            "relay_spent",
            f"{message_id} has had {spent}, so it is time to take over.",
            hint=f'Do it yourself, or write a new handoff: ensemble send {message["to"]} "..."',
        )


def _make_launch(ledger: Ledger, request: Request, name: str, earlier_cwd: str | None) -> Launch:
    workspace = ledger.workspace
    # The root of the caller's checkout, since a capsule's paths start there.
    cwd = workspace.list_folders(workspace.split_path(workspace.find_cwd())[0])[0]
    cwd = earlier_cwd if earlier_cwd and os.path.isdir(earlier_cwd) else cwd
    environ = {key: value for key, value in ledger.environ.items() if key not in _PARENT_VARIABLES}
    environ |= {"PWD": cwd, "PI_ENSEMBLE_ROOT": ledger.root}
    environ |= {"PI_ENSEMBLE_AGENT": name, "PI_ENSEMBLE_NO_MAIL": "1"}
    environ |= {"PI_ENSEMBLE_OFF": "1"} if request.audit else {}
    return Launch(
        cwd, workspace.ledger, environ, request.audit, request.is_recorded, request.budget_usd
    )


def find_program(runtime: str, environ: Mapping[str, str]) -> str | None:
    return shutil.which(runtime, path=environ.get("PATH"))


def _list_facts(
    request: Request, launch: Launch, checkpoint: checkout.Checkpoint, work: Assignment
) -> Report:
    program = find_program(request.runtime, launch.environ)
    command = PROFILES[request.runtime].build_argv(launch._replace(budget_usd=None), None)
    told = [one for one in work.evidence if not is_same_name(one.sender, work.recipient)]
    return {
        "runtime": request.runtime,
        "program": stamp_file(program) if program else "",
        "folder": launch.cwd,
        "branch": checkpoint.branch,
        "checkpoint": checkpoint.commit,
        "profile": digest([command, launch.environ.get("ANTHROPIC_MODEL")]),
        "scope": digest(sorted(work.owned)),
        "capsule": digest(work._replace(owned=sorted(work.owned), evidence=told)),
    }


def _judge(last: Event, facts: Report, cwd: str, now: float) -> tuple[str | None, str]:
    then = dict(last.get("lineage", {}))
    # Committing the worker's own changes tells it nothing new.
    if checkout.holds_only(cwd, then.get("checkpoint") or "", last.get("changed", [])):
        then["checkpoint"] = facts["checkpoint"]
    ended = parse_time(last.get("ts")) if last.get("sessionId") else None
    lineage = judge_lineage(then, facts, None if ended is None else now - ended)
    return (last["sessionId"] if lineage.state == HOT else None), str(lineage)
