"""`ensemble redact`."""

from __future__ import annotations

from ensemble.cli.call import Call
from ensemble.cli.spec import AGENT, JSON, argument, command, option, words
from ensemble.cli.values import read_body, require


@command(
    argument("message_id", "ID", "The message's id, or a note's time."),
    words("text", "[TEXT]...", "The exact text to remove. Left out: the recognised secrets."),
    option("file", "--file", "PATH", "Read that text from a file, or from stdin with -."),
    AGENT,
    JSON,
)
def redact_command(
    call: Call, message_id: str | None, text: list[str], file: str | None, agent: str | None
) -> None:
    """Remove a secret from a message, and from every copy of it in the ledger."""
    subject = require(message_id, "A message id", "ensemble redact ID [TEXT]")
    wanted = read_body(text, file) if text or file else None
    event = call.ledger.redact(subject, wanted, agent=agent)
    line = f"redacted {event['subject']}. Whoever has read it still knows it, so revoke the secret."
    call.confirm(event, [line])
