"""`ensemble status`."""

from __future__ import annotations

from ensemble.cli.call import Call
from ensemble.cli.spec import AGENT, JSON, command


@command(JSON, AGENT)
def status_command(call: Call, agent: str | None) -> None:
    """Show every agent's mail counts and the claims: a table on a terminal, JSON when piped."""
    status = call.ledger.status()
    if call.on_terminal:
        from ensemble.cli.terminal import print_status

        print_status(status, call.ledger.store.clock())
    else:
        call.print_json(status)
