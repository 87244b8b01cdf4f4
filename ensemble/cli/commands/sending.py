"""The commands that write a body: `send`, `reply`, `note`, `ack` and `done`."""

from __future__ import annotations

from ensemble.cli.call import Call
from ensemble.cli.spec import AGENT, JSON, argument, command, flag, option, repeated, words
from ensemble.cli.values import read_body, require
from ensemble.core.mail.confirmations import confirm_ending, confirm_sending

_TEXT = words("text", "[TEXT]...", "The body. Loose words are joined.")
_FILE = option("file", "--file", "PATH", "Read the body from a file, or from stdin with -.")
_BODY = option("body", "--body", "TEXT", "A remark to record with it.")
_REFS = repeated("refs", "--ref", "PATH_OR_URL", "Point to a result. May be repeated.")
_KEY = option("key", "--key", "KEY", "Make a retry harmless: the same key gives the same message.")
_ID = argument("message_id", "ID", "The message id, or a unique start of it.")


@command(
    argument("to", "TO", "The recipient: an agent's name, human, anyone or everyone."),
    _TEXT,
    AGENT,
    option("kind", "--type", "TYPE", "handoff (default), question, blocker, result, note or ack."),
    option("reply_to", "--reply-to", "ID", "What this answers. A question needs no --type."),
    _FILE,
    _REFS,
    repeated("give", "--give", "PATH", "Hand over your claim, or a free path. May be repeated."),
    repeated("after", "--after", "ID", "Hold a handoff until this is done. May be repeated."),
    _KEY,
    flag("new", "--new", "Insist on a recipient whose name looks like a typo."),
    JSON,
)
def send_command(
    call: Call,
    to: str | None,
    text: list[str],
    agent: str | None,
    kind: str | None,
    reply_to: str | None,
    file: str | None,
    refs: list[str],
    give: list[str],
    after: list[str],
    key: str | None,
    new: bool,
) -> None:
    """Send a handoff, question, blocker or result to an agent's inbox."""
    event = call.ledger.send(
        require(to, "A recipient", "ensemble send TO 'TEXT'"),
        read_body(text, file),
        agent=agent,
        type=kind,
        reply_to=reply_to,
        refs=refs,
        key=key,
        give=give,
        new=new,
        after=after,
    )
    call.confirm(event, [confirm_sending(event)])


@command(_ID, _TEXT, AGENT, _FILE, _REFS, _KEY, JSON)
def reply_command(
    call: Call,
    message_id: str | None,
    text: list[str],
    agent: str | None,
    file: str | None,
    refs: list[str],
    key: str | None,
) -> None:
    """Answer whoever asked, which ends their handoff, question or blocker.

    A reply to any other mail, or to a request of your own, is a note, and ends nothing.
    """
    typed = require(message_id, "A message id", "ensemble reply ID 'TEXT'")
    event = call.ledger.reply(typed, read_body(text, file), agent=agent, refs=refs, key=key)
    call.confirm(event, [confirm_sending(event)])


@command(_TEXT, AGENT, _FILE, _REFS, JSON)
def note_command(
    call: Call, text: list[str], agent: str | None, file: str | None, refs: list[str]
) -> None:
    """Add a note to the shared blackboard."""
    call.confirm(call.ledger.note(read_body(text, file), agent=agent, refs=refs), ["noted"])


@command(_ID, _TEXT, AGENT, _BODY, _FILE, JSON)
def ack_command(
    call: Call,
    message_id: str | None,
    text: list[str],
    agent: str | None,
    body: str | None,
    file: str | None,
) -> None:
    """Confirm that you have a message. It stays open until it is done."""
    event = call.ledger.ack(message_id or "", read_body(text, file, body), agent=agent)
    call.confirm(event, [f"acked {event['messageId']}"])


@command(
    _ID, _TEXT, AGENT, _BODY, _FILE, _REFS, flag("failed", "--failed", "Record a failure."), JSON
)
def done_command(
    call: Call,
    message_id: str | None,
    text: list[str],
    agent: str | None,
    body: str | None,
    file: str | None,
    refs: list[str],
    failed: bool,
) -> None:
    """End a handoff, question or blocker, and release the claims taken for it."""
    remark = read_body(text, file, body)
    event = call.ledger.done(message_id or "", remark, agent=agent, failed=failed, refs=refs)
    call.confirm(event, [confirm_ending(event)])
