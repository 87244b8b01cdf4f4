"""`relay`."""

from __future__ import annotations

from ensemble.cli.call import EXIT_REFUSED, EXIT_TIMEOUT, Call
from ensemble.cli.spec import JSON, argument, command, flag, option
from ensemble.cli.values import parse_number, require
from ensemble.core.formats.times import parse_duration
from ensemble.core.mail.framing import quote
from ensemble.planning.rules.capabilities import check_runtime
from ensemble.relay.request import Request
from ensemble.relay.run import describe_run, relay

_EXITS = {"done": 0, "timeout": EXIT_TIMEOUT, "interrupted": 130}


@command(
    argument("message_id", "MSG", "The handoff's id, or a unique start of it."),
    option("to", "--to", "RUNTIME", "claude or codex."),
    option("fix", "--fix", "TEXT", "Ask for a correction, in the same session if it still fits."),
    option("model", "--model", "NAME", "The worker's model. Default: your runtime's setting."),
    option("effort", "--effort", "LEVEL", "How hard it thinks, such as low, medium or high."),
    option("budget", "--max-budget-usd", "AMOUNT", "Stop at this cost (Claude Code only)."),
    option("timeout", "--timeout", "DURATION", "Stop the worker after this long.", "30m"),
    flag("audit", "--audit", "Let nothing write, and record nothing."),
    flag("record", "--record", "Record an audit in the ledger."),
    flag("dry_run", "--dry-run", "Print the command line, folder and prompt as JSON."),
    JSON,
)
def relay_command(
    call: Call,
    message_id: str | None,
    to: str | None,
    fix: str | None,
    model: str | None,
    effort: str | None,
    budget: str | None,
    timeout: str,
    audit: bool,
    record: bool,
    dry_run: bool,
) -> int:
    """Run one handoff through a headless runtime, and post its result.

    Exits 0 when it is done, 1 when it failed, 124 on timeout, 130 when interrupted.
    """
    request = Request(
        message_id or "",
        check_runtime(require(to, "--to", "ensemble relay MSG --to claude|codex")),
        parse_duration(timeout),
        fix,
        None if budget is None else parse_number(budget, "--max-budget-usd"),
        audit,
        record,
        model,
        effort and effort.lower(),
    )
    if dry_run:
        call.print_json(describe_run(call.project, request))
        return 0
    run = relay(call.project, request)
    lines = [
        "{messageId}: {outcome} ({runtime}, {start} start: {reason})".format_map(run),
        quote(run["result"]),
        f"session {run['sessionId'] or 'none'} in {run['cwd']}",
    ]
    (call.confirm if request.is_recorded else call.report)(run, lines)
    return _EXITS.get(run["outcome"], EXIT_REFUSED)
