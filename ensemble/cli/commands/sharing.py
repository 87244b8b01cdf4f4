"""`connect` and `disconnect`."""

from __future__ import annotations

from ensemble.cli.call import Call
from ensemble.cli.spec import JSON, argument, command, flag, option
from ensemble.core.text import quote_word


@command(
    argument("url", "URL", "postgresql://USER@HOST/DATABASE. The password goes in ~/.pgpass."),
    option("name", "--name", "PROJECT", "The project in the database. Default: the repository."),
    flag("adopt", "--adopt", "If both have history, archive the local one and take the shared."),
    JSON,
)
def connect_command(call: Call, url: str | None, name: str | None, adopt: bool) -> None:
    """Share this ledger with other machines, through PostgreSQL."""
    result = call.ledger.connect(url, name=name, adopt=adopt)
    url, name = str(result["url"]), str(result["name"])
    lines = [
        *([f"archived the local history in {result['archivedTo']}"] * bool(result["archivedTo"])),
        f"connected to project {name}: {result['pushed']} event(s) pushed, "
        f"{result['pulled']} pulled",
        f"on another machine: ensemble init && ensemble connect {quote_word(url)} "
        f"--name {quote_word(name)}",
    ]
    call.confirm(result, lines)


@command(JSON)
def disconnect_command(call: Call) -> None:
    """Stop sharing, and keep the whole history as a local ledger."""
    result = call.ledger.disconnect()
    done = "disconnected; the ledger is local again"
    call.confirm(result, [done if result["wasConnected"] else "this ledger was not connected"])
