"""`ensemble status`."""

from __future__ import annotations

from ensemble.cli.call import Call
from ensemble.cli.spec import AGENT, JSON, command, flag
from ensemble.sessions.identity import identify_caller, is_agents_shell


@command(flag("line", "--line", "Print one short line, for a status bar."), JSON, AGENT)
def status_command(call: Call, line: bool, agent: str | None) -> None:
    """Show who is doing what, and what needs you. Piped outside an agent's shell, print JSON."""
    if line:
        from ensemble.dashboard.glance import take_counts
        from ensemble.needs.rules.phrases import format_status_line

        counts = take_counts(call.project)
        call.report(counts, [format_status_line(counts)])
    elif not call.json and is_agents_shell(call.project.environ):
        from ensemble.dashboard.rules.summary import summarise_standing
        from ensemble.dashboard.standing import take_standing

        reader = identify_caller(call.project).name
        call.print_text(summarise_standing(take_standing(call.project), reader))
    elif call.on_terminal:
        from ensemble.cli.terminal import print_standing
        from ensemble.dashboard.standing import take_standing

        print_standing(take_standing(call.project))
    else:
        call.print_json(call.ledger.status())
