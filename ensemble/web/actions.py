"""What the person can do from the page. Each is an ordinary event by `human`."""

from __future__ import annotations

from collections.abc import Callable

from ensemble.core.changes.events import UndoReport
from ensemble.core.event_types import (
    AckEvent,
    DoneEvent,
    HoldEvent,
    ReleaseEvent,
    RetireEvent,
    SendEvent,
)
from ensemble.core.names import HUMAN, Name, check_name
from ensemble.ledger import Ledger
from ensemble.ledger.replies import end_open, send_aside
from ensemble.ledger.seen import mark_seen
from ensemble.ledger.upkeep import release_listed
from ensemble.web.wire import Fields, read_text, refuse_request


def _read_recipient(fields: Fields) -> str:
    """The page calls the person "you", so that is what they type."""
    name = read_text(fields, "to")
    return HUMAN if Name(name) == "you" else name


def send(ledger: Ledger, fields: Fields) -> SendEvent | HoldEvent:
    to, body = _read_recipient(fields), read_text(fields, "body")
    key = read_text(fields, "key", "") or None
    if fields.get("keepsOpen") is True:
        return send_aside(ledger.project, to, body, read_text(fields, "replyTo"), key)
    return ledger.send(
        to,
        body,
        agent=HUMAN,
        type=read_text(fields, "type", "handoff"),
        reply_to=read_text(fields, "replyTo", "") or None,
        key=key,
        new=fields.get("new") is True,
    )


def ack(ledger: Ledger, fields: Fields) -> AckEvent:
    return ledger.ack(read_text(fields, "messageId"), agent=HUMAN)


def done(ledger: Ledger, fields: Fields) -> DoneEvent | SendEvent:
    message_id, body = read_text(fields, "messageId"), read_text(fields, "body", "")
    if fields.get("onlyOpen") is True:
        return end_open(ledger.project, message_id, body, declined=False)
    return ledger.done(message_id, body, agent=HUMAN)


def decline(ledger: Ledger, fields: Fields) -> DoneEvent | SendEvent:
    message_id, body = read_text(fields, "messageId"), read_text(fields, "body")
    return end_open(ledger.project, message_id, body, declined=True)


def cancel(ledger: Ledger, fields: Fields) -> DoneEvent:
    return ledger.cancel(read_text(fields, "messageId"), read_text(fields, "body", ""), agent=HUMAN)


def reassign(ledger: Ledger, fields: Fields) -> SendEvent | HoldEvent:
    return ledger.reassign(
        read_text(fields, "messageId"),
        _read_recipient(fields),
        read_text(fields, "body", ""),
        agent=HUMAN,
        new=fields.get("new") is True,
    )


def retire(ledger: Ledger, fields: Fields) -> list[RetireEvent]:
    return ledger.retire(read_text(fields, "agent"), agent=HUMAN)


def seen(ledger: Ledger, fields: Fields) -> None:
    mark_seen(ledger.project, read_text(fields, "messageId"))


def undo(ledger: Ledger, fields: Fields) -> UndoReport:
    is_dry = fields.get("dryRun") is True
    return ledger.undo(read_text(fields, "changeId"), agent=HUMAN, dry_run=is_dry)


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
    "decline": decline,
    "cancel": cancel,
    "reassign": reassign,
    "retire": retire,
    "seen": seen,
    "undo": undo,
    "dismiss": dismiss,
    "release": release,
}
