"""The state of a message, folded from the events that mention it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.core.records import Event, Message

TYPES = ("handoff", "question", "blocker", "note", "result", "ack")
NEEDS_ANSWER = ("handoff", "question", "blocker")
TERMINAL = ("note", "result", "ack")


def make_handle(send: Event) -> str:
    """Identify a sent message. The oldest ledgers gave no ids, so their time stands in."""
    return str(send.get("messageId") or f"@{send['ts']}")


def closes_parent(reply: Event) -> bool:
    """In v1 every terminal reply closes its parent; an event says so where it does not."""
    return reply["type"] in TERMINAL and not reply.get("keepsOpen")


def fold_message(handle: str, events: Iterable[Event]) -> Message:
    """Build the record of one message from its events, in journal order."""
    message: Message | None = None
    for event in events:
        action = event["action"]
        if action == "send" and make_handle(event) == handle:
            message = _start(handle, event["ts"], event)
            continue
        is_reply = action == "send" and event.get("replyTo") == handle
        if not is_reply and action not in ("ack", "done"):
            continue
        message = message or _start(handle, event["ts"], None)
        step = {"ts": event["ts"], "from": event["from"]}
        if is_reply:
            reply = {"messageId": event.get("messageId"), "type": event["type"]}
            message["events"].append({"action": "reply", **step, **reply})
            if closes_parent(event) and message["status"] != "done":
                _close(message, event, f"replied by {event.get('messageId')}")
            continue
        if event.get("body"):
            step["body"] = event["body"]
        message["events"].append({"action": action, **step})
        if action == "done":
            _close(message, event, event.get("body"))
        else:
            message["ackedBy"].append(step)
            if message["status"] != "done":
                message["status"] = "acked"
    assert message is not None
    return message


def _start(handle: str, ts: str, send: Event | None) -> Message:
    fields = send or {}
    message: Message = {
        "messageId": handle,
        "ts": ts,
        "from": fields.get("from"),
        "to": fields.get("to"),
        "type": fields.get("type"),
        "body": fields.get("body"),
        "replyTo": fields.get("replyTo"),
        "status": "open" if send else "unknown",
        "ackedBy": [],
        "doneBy": None,
        "doneAt": None,
        "readAt": None,
        "events": [],
    }
    if send is None:
        return message
    parent = {"replyTo": send["replyTo"]} if send.get("replyTo") else {}
    message["events"].append({"action": "send", "ts": ts, "from": send["from"], **parent})
    if send["type"] in TERMINAL:
        _close(message, send, "terminal message type")
    for field in ("refs", "about", "notice", "mirrored", "kind"):
        if send.get(field):
            message[field] = send[field]
    return message


def _close(message: Message, event: Event, body: str | None) -> None:
    message["status"] = "done"
    message["doneBy"] = event["from"]
    message["doneAt"] = event["ts"]
    message.pop("doneBody", None)
    message.pop("failed", None)
    if body:
        message["doneBody"] = body
    if event.get("failed"):
        message["failed"] = True


def describe_state(message: Message) -> str:
    """Give the furthest stage reached: unread, read, acked, blocked, done or failed."""
    if message.get("failed"):
        return "failed"
    if message["status"] == "open" or message["type"] in TERMINAL:
        return "read" if message["readAt"] else "unread"
    return message["status"]


def should_wake(message: Message) -> bool:
    """Tell whether mail is worth interrupting an idle agent for."""
    if message["type"] in NEEDS_ANSWER:
        return message["status"] != "done"
    return message["type"] == "result" or bool(message.get("notice"))
