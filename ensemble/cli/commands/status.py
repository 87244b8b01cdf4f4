"""`ensemble status`."""

from __future__ import annotations

import time

from ensemble.cli.call import Call
from ensemble.cli.spec import AGENT, JSON, command, flag


@command(flag("line", "--line", "Print one short line, for a status bar."), JSON, AGENT)
def status_command(call: Call, line: bool, agent: str | None) -> None:
    """Show every agent's mail counts and the claims: a table on a terminal, JSON when piped."""
    if line:
        from ensemble.dashboard.glance import take_counts
        from ensemble.dashboard.rules.needs import format_status_line

        counts = take_counts(call.project)
        call.report(counts, [format_status_line(counts)])
    elif call.on_terminal:
        from ensemble.cli.terminal import print_status

        print_status(call.ledger.status(), time.time())
    else:
        call.print_json(call.ledger.status())
