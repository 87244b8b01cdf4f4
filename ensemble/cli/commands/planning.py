"""`runtimes`, `plan` and `capsule`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from ensemble.cli.call import EXIT_REFUSED, EXIT_TIMEOUT, Call
from ensemble.cli.spec import AGENT, JSON, argument, command, flag, option
from ensemble.cli.values import require
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import parse_duration
from ensemble.core.names import ROOT_VARIABLE
from ensemble.ledger import Project
from ensemble.planning.asking import follow_file, plan_file, read_capsule, survey_runtime
from ensemble.planning.rules.capabilities import CAPABILITIES, EXTENDED, assess
from ensemble.planning.rules.capsule import render_capsule
from ensemble.planning.rules.shapes import PlanReport, TaskReport
from ensemble.runtimes import RUNTIMES

_PLAN_USAGE = "ensemble plan FILE --runtime NAME"


def _find_project(call: Call) -> Project | None:
    """A project can be looked at before it has a ledger, but one that was named must exist."""
    try:
        return call.project
    except EnsembleError as error:
        if error.code != "no_ledger" or call.root or os.environ.get(ROOT_VARIABLE):
            raise
        return None


@command(argument("name", "[NAME]", "One runtime, with the reason for each status."), JSON)
def runtimes_command(call: Call, name: str | None) -> None:
    """Show what each runtime can guarantee, as it is set up in this project."""
    project = _find_project(call)
    setups = [survey_runtime(one, project) for one in (RUNTIMES if name is None else [name])]
    found = {setup.runtime: assess(setup) for setup in setups}
    if name is None:
        rows = [["", *found]]
        rows += [
            [key, *(one[key].status.replace(EXTENDED, "extension") for one in found.values())]
            for key in CAPABILITIES
        ]
        lines = [*_align(rows), f"extension: {EXTENDED}. For the reasons: ensemble runtimes NAME"]
    else:
        lines = _align([[key, *one] for key, one in found[setups[0].runtime].items()])
    call.report(
        {runtime: {key: able[key].status for key in able} for runtime, able in found.items()}, lines
    )


def _align(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


@command(
    argument("file", "FILE", "The tasks, in YAML or JSON."),
    option("runtime", "--runtime", "NAME", "The runtime that will do the work."),
    flag("approve_team", "--approve-team", "Allow a team, for this run only."),
    flag("send", "--send", "Send the tasks that are ready, each once."),
    flag("follow", "--follow", "Keep sending tasks as they become ready, until all are done."),
    option("timeout", "--timeout", "DURATION", "With --follow, give up after this long."),
    AGENT,
    JSON,
)
def plan_command(
    call: Call,
    file: str | None,
    runtime: str | None,
    approve_team: bool,
    send: bool,
    follow: bool,
    timeout: str | None,
    agent: str | None,
) -> int:
    """Order tasks into waves, and choose what each worker starts with and owns."""
    path = require(file, "A plan file", _PLAN_USAGE)
    project = call.project if send or follow else _find_project(call)
    name = require(runtime, "--runtime", _PLAN_USAGE)
    if follow:
        seconds = None if timeout is None else parse_duration(timeout)
        plan = follow_file(
            call.project,
            path,
            name,
            agent,
            approve_team=approve_team,
            timeout_seconds=seconds,
            on_step=_make_ticker(call),
        )
        call.confirm(plan, _describe_ending(plan))
        return {"done": 0, "failed": EXIT_REFUSED, "timeout": EXIT_TIMEOUT}[plan["outcome"]]
    if timeout is not None:
        raise EnsembleError(
            "usage", "--timeout limits --follow.", hint="Add --follow, or leave it out."
        )
    plan = plan_file(project, path, name, agent, approve_team=approve_team, send=send)
    (call.confirm if send else call.report)(plan, _describe_plan(plan))
    return 0


def _make_ticker(call: Call) -> Callable[[PlanReport], None]:
    """Print a task's line whenever it changes."""
    shown: dict[str, str] = {}

    def tick(plan: PlanReport) -> None:
        lines = {name: _describe_task(name, task) for name, task in plan["tasks"].items()}
        fresh = [line for name, line in lines.items() if shown.get(name) != line]
        shown.update(lines)
        if fresh and not call.json:
            call.confirm(plan, fresh)

    return tick


def _describe_ending(plan: PlanReport) -> Iterator[str]:
    left = [name for name, task in plan["tasks"].items() if task["state"] != "done"]
    opening = "Timed out" if plan["outcome"] == "timeout" else "Nothing more can be sent"
    yield f"{opening}. Not done: {', '.join(left)}" if left else "Every task is done."
    for name, task in plan["tasks"].items():
        if task["state"] == "failed":
            yield f"To try {name} again: ensemble reassign {task['messageId']} AGENT"


def _describe_task(name: str, task: TaskReport) -> str:
    waits = f" for {', '.join(task['waitsFor'])}" if task["waitsFor"] else ""
    handoff = f" ({task['messageId']})" if task["messageId"] else ""
    return f"{name} → {task['to']}: {task['state']}{waits}{handoff}"


def _describe_plan(plan: PlanReport) -> Iterator[str]:
    for number, wave in enumerate(plan["waves"], 1):
        yield f"Wave {number}"
        for name in wave:
            task = plan["tasks"][name]
            yield f"  {_describe_task(name, task)}"
            yield from (f"    {reason}" for reason in task["reasons"])
    steps: dict[str, list[str]] = {}
    for step in plan["fallbacks"]:
        steps.setdefault("{kind}: {from} → {to}: {reason}".format_map(step), []).append(
            step["task"]
        )
    if steps:
        yield "Fallbacks"
        yield from (f"  {text} ({', '.join(names)})" for text, names in steps.items())
    if "sent" in plan:
        yield (
            f"Sent: {', '.join(plan['sent'])}" if plan["sent"] else "Nothing new is ready to send."
        )


@command(argument("message_id", "MSG", "The handoff's id, or a unique start of it."), JSON)
def capsule_command(call: Call, message_id: str | None) -> None:
    """Print a handoff as a self-contained brief for a worker that cannot see the chat."""
    capsule = read_capsule(call.project, message_id or "")
    if call.json:
        call.print_json(capsule, indent=False)
    else:
        call.print_text(render_capsule(capsule) + "\n")
