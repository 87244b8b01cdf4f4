"""A reply that only the page offers, for which the ledger's usual rules would guess wrong."""

from __future__ import annotations

from ensemble.core.draft import Draft
from ensemble.core.event_types import HoldEvent, SendEvent, SendMarks
from ensemble.core.mail import sending
from ensemble.core.message_ids import require_message
from ensemble.core.names import HUMAN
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
