"""`ensemble inbox`."""

from __future__ import annotations

from ensemble.cli.call import Call
from ensemble.cli.spec import AGENT, JSON, command, flag
from ensemble.ledger.inbox import Mailbag, open_inbox


@command(
    AGENT,
    flag("since_last_read", "--since-last-read", "Print only unread mail, and keep it."),
    flag("clear", "--clear", "Archive the mail even with --since-last-read."),
    flag("no_clear", "--no-clear", "Keep the mail in the inbox."),
    flag("peek", "--peek", "Mark nothing as read, and archive nothing."),
    JSON,
)
def inbox_command(
    call: Call, agent: str | None, since_last_read: bool, clear: bool, no_clear: bool, peek: bool
) -> None:
    """Print your mail and move it to inbox.read.md."""

    def deliver(bag: Mailbag) -> None:
        for text in bag.iterate_json() if call.json else bag.iterate_text():
            call.print_text(text)

    archive = clear or not (since_last_read or no_clear)
    open_inbox(
        call.project, agent, deliver, since_last_read=since_last_read, clear=archive, peek=peek
    )
