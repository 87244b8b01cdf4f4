"""`init`, `doctor`, `stale` and `retire`."""

from __future__ import annotations

from collections.abc import Iterator

from ensemble.cli.call import Call, remark
from ensemble.cli.spec import AGENT, ANY_AGENT, JSON, actor, command, flag, option, words
from ensemble.cli.values import parse_number
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json
from ensemble.core.reports import Diagnosis, StaleAgent
from ensemble.core.text import make_line
from ensemble.install.git.tracking import describe_tracked_ledger
from ensemble.ledger import Ledger
from ensemble.ledger.upkeep import list_retirees
from ensemble.sessions.identity import identify_caller

_MARKS = {"pass": "✓", "fail": "✗", "warn": "!", "info": "i"}


@command(AGENT, JSON)
def init_command(call: Call, agent: str | None) -> None:
    """Create the ledger in this folder. Safe to repeat."""
    ledger = Ledger.init(call.root, agent=agent, on_remark=remark)
    if advice := describe_tracked_ledger(ledger.root, ledger.project.environ):
        remark(advice)
    name, folder = identify_caller(ledger.project, agent).name, ledger.project.folder
    result = {"root": ledger.root, "dir": folder, "agent": name}
    call.confirm(result, [f"initialized {folder} (agent: {name})"])


@command(
    flag("fix", "--fix", "Repair the index and the views from the journal first."),
    flag("strict", "--strict", "Exit 1 on a warning or a failure."),
    JSON,
    ANY_AGENT,
)
def doctor_command(call: Call, fix: bool, strict: bool) -> int:
    """Check the ledger, its config and the hooks. Without --strict it exits 0: read `ok`."""
    diagnosis = call.ledger.doctor(fix=fix)
    call.report(diagnosis, map(make_line, _format_diagnosis(diagnosis)))
    return int(strict and any(one["status"] in ("warn", "fail") for one in diagnosis["checks"]))


@command(option("days", "--days", "DAYS", "How long without activity.", "30"), JSON, ANY_AGENT)
def stale_command(call: Call, days: str) -> None:
    """List agents that have done nothing for a while."""
    rows = call.ledger.stale(parse_number(days, "--days"))
    call.report(rows, [_format_stale(row) for row in rows] or ["no stale agents"])


@command(
    words("names", "[NAME]...", "The agents to retire."),
    option("stale", "--stale", "DAYS", "Retire every agent idle for this long instead."),
    actor("Who is acting.", "--by --agent --from"),
    option("reason", "--reason", "TEXT", "Why."),
    flag("dry_run", "--dry-run", "Only say who would be retired."),
    JSON,
)
def retire_command(
    call: Call,
    names: list[str],
    stale: str | None,
    agent: str | None,
    reason: str | None,
    dry_run: bool,
) -> None:
    """Archive agents and release their claims. Nothing is deleted."""
    ledger = call.ledger
    if stale is not None:
        days = parse_number(stale, "--stale")
        if days <= 0 or names:
            raise EnsembleError(
                "bad_number",
                "--stale takes a positive number of days, and no names.",
                hint="Try: ensemble retire --stale 30 --dry-run",
            )
        names = [row["agent"] for row in ledger.stale(days)]
    if not names:
        nobody = "no agents given (use AGENT... or --stale N)"
        empty = {"dryRun": True, "targets": []} if dry_run else []
        call.report(empty, [nobody if stale is None else "nothing to retire"])
    elif dry_run:
        targets = list_retirees(call.project, names)
        line = f"would retire {len(targets)} agent(s): {', '.join(targets)}"
        call.report({"dryRun": True, "targets": targets}, [line])
    else:
        events = ledger.retire(*names, agent=agent, reason=reason or "")
        lines = (
            f"retired {one['agent']} ({one['pendingMessages']} pending archived, "
            f"{len(one['releasedClaims'])} claim(s) released) → {one['archivedTo']}"
            for one in events
        )
        call.confirm(events, lines)


def _format_diagnosis(diagnosis: Diagnosis) -> Iterator[str]:
    yield f"root: {diagnosis['root']}"
    yield f"ok: {'yes' if diagnosis['ok'] else 'no'}"
    yield "summary: " + ", ".join(f"{count} {kind}" for kind, count in diagnosis["summary"].items())
    for check in diagnosis["checks"]:
        yield f"{_MARKS[check['status']]} {check['name']}: {check['message']}"
        if "details" in check:
            yield f"  details: {format_json(check['details'])}"


def _format_stale(row: StaleAgent) -> str:
    idle = "" if row["idleDays"] is None else f" ({row['idleDays']}d idle)"
    return (
        f"{row['agent']} — last active {row['lastActiveAt'] or 'never'}{idle}, "
        f"{row['pending']} pending, {len(row['claims'])} claim(s)"
    )
