"""`cancel` and `reassign`."""

from __future__ import annotations

from ensemble.cli.call import Call
from ensemble.cli.spec import AGENT, JSON, argument, command, flag, option, words
from ensemble.cli.values import read_body, require

_ID = argument("message_id", "ID", "The message id, or a unique start of it.")
_TEXT = words("text", "[TEXT]...", "The reason, which is passed on. Loose words are joined.")
_FILE = option("file", "--file", "PATH", "Read the reason from a file, or from stdin with -.")


@command(_ID, _TEXT, AGENT, _FILE, JSON)
def cancel_command(
    call: Call, message_id: str | None, text: list[str], agent: str | None, file: str | None
) -> None:
    """End a request as cancelled, free its claims and tell its worker to stop."""
    event = call.ledger.cancel(message_id or "", read_body(text, file), agent=agent)
    call.confirm(event, [f"cancelled {event['messageId']}"])


@command(
    argument("message_id", "ID", "The id, or an agent's name for its current task or handoff."),
    argument("to", "AGENT", "The new worker, or anyone."),
    words("text", "[TEXT]...", "What to tell the new worker. Loose words are joined."),
    AGENT,
    _FILE,
    flag("new", "--new", "Insist on a worker whose name looks like a typo."),
    JSON,
)
def reassign_command(
    call: Call,
    message_id: str | None,
    to: str | None,
    text: list[str],
    agent: str | None,
    file: str | None,
    new: bool,
) -> None:
    """Move a task or handoff, with its claims, thread and changes, to another agent."""
    worker = require(to, "A new worker", "ensemble reassign ID AGENT")
    event = call.ledger.reassign(
        message_id or "", worker, read_body(text, file), agent=agent, new=new
    )
    call.confirm(event, [f"reassigned to {event['to']}: {event['messageId']}"])
