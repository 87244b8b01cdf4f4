"""The state of a message, folded from the events that mention it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.core.event_types import AckEvent, DoneEvent, Mention, SendEvent
    from ensemble.core.records import Acknowledgement, Message, Step

TYPES = ("handoff", "question", "blocker", "note", "result", "ack")
NEEDS_ANSWER = ("handoff", "question", "blocker")
TERMINAL = ("note", "result", "ack")


def make_handle(send: SendEvent) -> str:
    """Identify a sent message. The oldest ledgers gave no ids, so their time stands in."""
    return send.get("messageId") or f"@{send['ts']}"


def closes_parent(reply: SendEvent) -> bool:
    """In v1 every terminal reply closes its parent; an event says so where it does not."""
    return reply["type"] in TERMINAL and not reply.get("keepsOpen")


def fold_message(handle: str, events: Iterable[Mention]) -> Message:
    """Build the record of one message from its events, in journal order."""
    message: Message | None = None
    for event in events:
        if event["action"] == "send" and make_handle(event) == handle:
            message = _start(handle, event)
        elif event["action"] == "send" and event.get("replyTo") == handle:
            message = message or _make_stand_in(handle, event["ts"])
            _add_reply(message, event)
        elif event["action"] == "ack" or event["action"] == "done":
            message = message or _make_stand_in(handle, event["ts"])
            _add_answer(message, event)
    assert message is not None
    return message


def _make_stand_in(handle: str, ts: str) -> Message:
    """Give the record of a message of which nothing is known but its id."""
    return {
        "messageId": handle,
        "ts": ts,
        "from": None,
        "to": None,
        "type": None,
        "body": None,
        "replyTo": None,
        "status": "unknown",
        "ackedBy": [],
        "doneBy": None,
        "doneAt": None,
        "readAt": None,
        "events": [],
    }


def _start(handle: str, send: SendEvent) -> Message:
    step: Step = {"action": "send", "ts": send["ts"], "from": send["from"]}
    if parent := send.get("replyTo"):
        step["replyTo"] = parent
    message: Message = {
        **_make_stand_in(handle, send["ts"]),
        "from": send["from"],
        "to": send["to"],
        "type": send["type"],
        "body": send["body"],
        "replyTo": parent,
        "status": "open",
        "events": [step],
    }
    if send["type"] in TERMINAL:
        _close(message, send, "terminal message type")
    if refs := send.get("refs"):
        message["refs"] = refs
    if about := send.get("about"):
        message["about"] = about
    if send.get("notice"):
        message["notice"] = True
    if send.get("mirrored"):
        message["mirrored"] = True
    if kind := send.get("kind"):
        message["kind"] = kind
    return message


def _add_reply(message: Message, reply: SendEvent) -> None:
    message["events"].append(
        {
            "action": "reply",
            "ts": reply["ts"],
            "from": reply["from"],
            "messageId": reply.get("messageId"),
            "type": reply["type"],
        }
    )
    if closes_parent(reply) and message["status"] != "done":
        _close(message, reply, f"replied by {reply.get('messageId')}")


def _add_answer(message: Message, event: AckEvent | DoneEvent) -> None:
    receipt: Acknowledgement = {"ts": event["ts"], "from": event["from"]}
    if body := event.get("body"):
        receipt["body"] = body
    message["events"].append({"action": event["action"], **receipt})
    if event["action"] == "done":
        _close(message, event, body)
    else:
        message["ackedBy"].append(receipt)
        if message["status"] != "done":
            message["status"] = "acked"


def _close(message: Message, event: Mention, body: str | None) -> None:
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
