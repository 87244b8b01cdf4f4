"""What the person can do from the page. Each is an ordinary event by `human`."""

from __future__ import annotations

from collections.abc import Callable

from ensemble.core.change_types import UndoReport
from ensemble.core.event_types import AckEvent, DoneEvent, HoldEvent, ReleaseEvent, SendEvent
from ensemble.core.names import HUMAN, check_name
from ensemble.ledger import Ledger
from ensemble.ledger.seen import mark_seen
from ensemble.ledger.upkeep import release_listed
from ensemble.web.wire import Fields, read_text, refuse_request


def send(ledger: Ledger, fields: Fields) -> SendEvent | HoldEvent:
    return ledger.send(
        read_text(fields, "to"),
        read_text(fields, "body"),
        agent=HUMAN,
        type=read_text(fields, "type", "handoff"),
        reply_to=read_text(fields, "replyTo", "") or None,
        key=read_text(fields, "key", "") or None,
        new=fields.get("new") is True,
    )


def ack(ledger: Ledger, fields: Fields) -> AckEvent:
    return ledger.ack(read_text(fields, "messageId"), agent=HUMAN)


def done(ledger: Ledger, fields: Fields) -> DoneEvent | SendEvent:
    return ledger.done(read_text(fields, "messageId"), agent=HUMAN)


def cancel(ledger: Ledger, fields: Fields) -> DoneEvent:
    return ledger.cancel(read_text(fields, "messageId"), agent=HUMAN)


def reassign(ledger: Ledger, fields: Fields) -> SendEvent | HoldEvent:
    message_id, worker = read_text(fields, "messageId"), read_text(fields, "to")
    return ledger.reassign(message_id, worker, agent=HUMAN, new=fields.get("new") is True)


def seen(ledger: Ledger, fields: Fields) -> None:
    mark_seen(ledger.project, read_text(fields, "messageId"))


def dismiss(ledger: Ledger, fields: Fields) -> UndoReport:
    return ledger.undo(read_text(fields, "changeId"), agent=HUMAN, dismiss=True)


def release(ledger: Ledger, fields: Fields) -> list[ReleaseEvent]:
    """Release exactly the claims that the person confirmed, named by journal position."""
    holder, wanted = check_name(read_text(fields, "agent")), fields.get("claims")
    if not (isinstance(wanted, list) and wanted and all(type(seq) is int for seq in wanted)):
        raise refuse_request("The request needs a list of claims.")
    return release_listed(ledger.project, HUMAN, holder, set(wanted))


ACTIONS: dict[str, Callable[[Ledger, Fields], object]] = {
    "send": send,
    "ack": ack,
    "done": done,
    "cancel": cancel,
    "reassign": reassign,
    "seen": seen,
    "dismiss": dismiss,
    "release": release,
}
