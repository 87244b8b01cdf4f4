"""`ensemble status`."""

from __future__ import annotations

import time

from ensemble.cli.call import Call
from ensemble.cli.spec import AGENT, JSON, command, flag


@command(flag("line", "--line", "Print one short line, for a status bar."), JSON, AGENT)
def status_command(call: Call, line: bool, agent: str | None) -> None:
    """Show what needs you, then mail counts and claims. Piped, it prints those two as JSON."""
    if line:
        from ensemble.dashboard.glance import take_counts
        from ensemble.needs.rules.phrases import format_status_line

        counts = take_counts(call.project)
        call.report(counts, [format_status_line(counts)])
    elif call.on_terminal:
        from rich.console import Console

        from ensemble.cli.screen import draw_needs
        from ensemble.cli.terminal import print_status
        from ensemble.dashboard.glance import take_glance

        # Wrapping is left to the terminal, so that a command can be copied whole.
        Console().print(*draw_needs(take_glance(call.project)), "", sep="\n", soft_wrap=True)
        print_status(call.ledger.status(), time.time())
    else:
        call.print_json(call.ledger.status())
