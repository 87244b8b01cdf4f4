"""Two replies that only the page offers, for which the ledger's usual rules would guess wrong."""

from __future__ import annotations

from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import DoneEvent, HoldEvent, SendEvent, SendMarks
from ensemble.core.mail import sending
from ensemble.core.mail.messages import describe_state
from ensemble.core.message_ids import require_message
from ensemble.core.names import HUMAN
from ensemble.core.text import check_body
from ensemble.store.project import Project


def send_aside(
    project: Project, to: str, body: str, message_id: str, key: str | None
) -> SendEvent | HoldEvent:
    """Reply with a note that ends nothing. Any other note would count as a question's answer."""

    def decide(draft: Draft) -> SendEvent | HoldEvent:
        parent = require_message(draft.state, message_id)
        marks: SendMarks = {"replyTo": parent["messageId"], "keepsOpen": True}
        return sending.send(draft, HUMAN, to, body, kind="note", key=key, new=True, marks=marks)

    return project.store.write(decide)


def end_open(
    project: Project, message_id: str, body: str, *, declined: bool
) -> DoneEvent | SendEvent:
    """End a request, unless it has ended since the person looked: `done` would overrule that."""
    words = f"declined: {check_body(body)}" if declined else body

    def decide(draft: Draft) -> DoneEvent | SendEvent:
        message = require_message(draft.state, message_id)
        if message["status"] == "done":
            raise EnsembleError(
                "message_done",
                f"{message['messageId']} is already {describe_state(message)}.",
                hint=f"Its thread shows what {message['doneBy']} said.",
                value=message_id,
            )
        return sending.done(draft, HUMAN, message_id, words, failed=declined)

    return project.store.write(decide)
