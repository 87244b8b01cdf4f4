"""The state of a message, folded from the events that mention it."""

from __future__ import annotations

from ensemble.core.claims.claim import name_checkout
from ensemble.core.mail import tasks
from ensemble.core.names import ANYONE, HUMAN, Name
from ensemble.core.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.core.event_types import (
        AckEvent,
        DoneEvent,
        HoldEvent,
        Mention,
        Post,
        SendEvent,
        TaskEvent,
    )
    from ensemble.core.reports import Acknowledgement, Message, Step

TYPES = ("handoff", "question", "blocker", "note", "result", "ack")
NEEDS_ANSWER = ("handoff", "question", "blocker")
TERMINAL = ("note", "result", "ack")
# The `kind` of an invitation to take an offer, and of the blocker that says a worker is gone.
OFFER_KIND = "offer"
GONE_KIND = "gone"
# The `kind` of a notice that asks nothing of its reader, and so wakes nobody.
NEWS_KIND = "news"
# The kinds of notice that end a wait: work was taken away, or a held handoff cannot go out.
STOP_KIND = "stop"
STUCK_KIND = "stuck"
GIVEN_NAMED_MAX = 10
_GIVEN_CHARS_MAX = 600


def make_handle(send: SendEvent | HoldEvent) -> str:
    """Identify a sent message. The oldest ledgers gave no ids, so their time stands in."""
    return send.get("messageId") or f"@{send['ts']}"


def closes_parent(reply: SendEvent) -> bool:
    """In v1 every terminal reply closes its parent; an event says so where it does not."""
    return reply["type"] in TERMINAL and not reply.get("keepsOpen")


def fold_message(handle: str, events: Iterable[Mention | HoldEvent | TaskEvent]) -> Message:
    """Build the record of one message from its events, in journal order."""
    message: Message | None = None
    for event in events:
        if (event["action"] == "send" or event["action"] == "hold") and make_handle(
            event
        ) == handle:
            earlier, message = message, _start(handle, event)
            if earlier and (earlier["status"] == "held" or event.get("formerly")):
                _carry_over(earlier, message, event)
        elif event["action"] == "send" and event.get("replyTo") == handle:
            message = message or _make_stand_in(handle, event["ts"])
            _add_reply(message, event)
        elif event["action"] == "ack" or event["action"] == "done":
            message = message or _make_stand_in(handle, event["ts"])
            _add_answer(message, event)
        elif event["action"] == "task":
            message = message or tasks.begin_task(_make_stand_in(handle, event["ts"]), event)
            tasks.add_task_step(message, event)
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


def _start(handle: str, send: SendEvent | HoldEvent) -> Message:
    step: Step = {"action": send["action"], "ts": send["ts"], "from": send["from"]}
    if parent := send.get("replyTo"):
        step["replyTo"] = parent
    message: Message = {
        **_make_stand_in(handle, send["ts"]),
        "from": send["from"],
        "to": send["to"],
        "type": send["type"],
        "body": send["body"],
        "replyTo": parent,
        "status": "held" if send["action"] == "hold" else "open",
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
    if after := send.get("after"):
        message["after"] = after
    if work := send.get("work"):
        message["work"] = work
    if checkout := send.get("checkout"):
        message["checkout"] = checkout
    if branch := send.get("branch"):
        message["branch"] = branch
    if given := send.get("given"):
        message["given"] = given
    if everyone := send.get("everyone"):
        message["everyone"] = everyone
    if send.get("offered"):
        message["offered"] = True
    if send.get("late"):
        message["late"] = True
    if send.get("person") or send["from"] == HUMAN:
        message["person"] = True
    return message


def _carry_over(earlier: Message, message: Message, send: SendEvent | HoldEvent) -> None:
    """A handoff that is delivered or reassigned starts afresh, and keeps only its history."""
    step = message["events"][0]
    former = earlier.get("formerWorkers", [])
    if send.get("formerly"):
        by = send.get("by") or send["from"]
        step = {"action": "reassign", "ts": send["ts"], "from": by, "to": send["to"]}
        former = [*former, *map(str, list_workers(earlier))]
    message["events"] = [*earlier["events"], step]
    if typed := earlier.get("typed"):
        message["typed"] = {**typed, "state": tasks.MOVED}
    if former := [name for name in dict.fromkeys(former) if Name(name) != send["to"]]:
        message["formerWorkers"] = former


def _add_reply(message: Message, reply: SendEvent) -> None:
    step: Step = {
        "action": "reply",
        "ts": reply["ts"],
        "from": reply["from"],
        "messageId": reply.get("messageId"),
        "type": reply["type"],
    }
    message["events"].append(step)
    tasks.note_reply(message, reply["from"], bool(reply.get("person")))
    is_former = is_former_worker(message, reply["from"])
    if reply.get("late") or (reply["type"] == "result" and (is_former or "cancelled" in message)):
        step["late"] = True
    if closes_parent(reply) and message["status"] != "done" and not is_former:
        _close(message, reply, f"replied by {reply.get('messageId')}")


def _add_answer(message: Message, event: AckEvent | DoneEvent) -> None:
    receipt: Acknowledgement = {"ts": event["ts"], "from": event["from"]}
    if body := event.get("body"):
        receipt["body"] = body
    step: Step = {"action": "cancel" if event.get("cancelled") else event["action"], **receipt}
    message["events"].append(step)
    if event["action"] == "ack" and is_untaken(message):
        message["to"] = event["from"]
    # The Node tool writes these without knowing of the cancellation or the reassignment.
    is_void = is_former_worker(message, event["from"]) and not event.get("cancelled")
    if is_void or (event["action"] == "done" and "cancelled" in message):
        step["late"] = True
    elif event["action"] == "done":
        _close(message, event, body)
    elif message["status"] != "held":
        message["ackedBy"].append(receipt)
        if message["status"] != "done":
            message["status"] = "acked"


def _close(message: Message, event: Mention | HoldEvent, body: str | None) -> None:
    message["status"] = "done"
    message["doneBy"] = event["from"]
    message["doneAt"] = event["ts"]
    message.pop("doneBody", None)
    message.pop("failed", None)
    if body:
        message["doneBody"] = body
    if event.get("failed") or event.get("cancelled"):
        message["failed"] = True
    if event.get("cancelled"):
        message["cancelled"] = True


def is_untaken(message: Message) -> bool:
    """Tell whether this is an offer that is still to be had."""
    is_open = message["status"] not in ("held", "done")
    return is_open and "offered" in message and not message["ackedBy"]


def is_former_worker(message: Message, name: str) -> bool:
    """Tell whether the handoff was taken from `name`, whose word then no longer ends it."""
    return Name(name) in message.get("formerWorkers", ()) and Name(name) not in (
        message["from"],
        message["to"],
    )


def list_workers(message: Message) -> list[Name]:
    """Name who has the request: its recipient, and whoever else but its sender has acked it."""
    is_nobodys = "offered" in message and message["to"] == ANYONE
    if message["status"] == "held" or is_nobodys or not message["to"]:
        return []
    ackers = (Name(ack["from"]) for ack in message["ackedBy"])
    others = (name for name in ackers if name not in (message["from"], HUMAN))
    return list(dict.fromkeys((Name(message["to"]), *others)))


def tells_outcome(event: Mention) -> bool:
    body = event.get("body") or ""
    return bool(body or event.get("refs")) and not body.startswith("auto-closed by ")


def pick_outcomes(
    events: Iterable[Mention], *, with_notes: bool = False
) -> list[SendEvent | DoneEvent]:
    """Give a request's results and its last word. The result of a fix tells only the change."""
    kinds = ("result", "note") if with_notes else ("result",)
    told = [
        event
        for event in events
        if event["action"] == "done" or (event["action"] == "send" and event["type"] in kinds)
        if tells_outcome(event) and not any(map(event.get, ("late", "failed", "notice")))
    ]
    return [*(one for one in told[:-1] if one["action"] == "send"), *told[-1:]]


def describe_state(message: Message) -> str:
    """Give its stage: held, offered, unread, read, acked, blocked, done, failed or cancelled.

    A typed task has the states of `tasks` instead of the first six.
    """
    if message.get("failed"):
        return "cancelled" if message.get("cancelled") else "failed"
    if typed := tasks.find_task(message):
        is_ended = message["status"] == "done" and typed["state"] not in tasks.OVER
        return "done" if is_ended else typed["state"]
    if is_untaken(message):
        return "offered"
    if message["status"] == "open" or message["type"] in TERMINAL:
        return "read" if message["readAt"] else "unread"
    return message["status"]


def describe_setting(message: Post | Message) -> list[str]:
    """Say where a handoff's sender works, and which paths it was sent with."""
    lines = []
    checkout, branch, given = message.get("checkout"), message.get("branch"), message.get("given")
    if isinstance(checkout, str):
        lines.append(
            f"sent from: {f'branch {branch} in ' if branch else ''}{name_checkout(checkout)}"
        )
    if isinstance(given, list) and given:
        labels = given[:GIVEN_NAMED_MAX]
        rest = f" and {len(given) - len(labels)} more" * (len(given) > len(labels))
        lines.append(f"given with it: {shorten(', '.join(labels), _GIVEN_CHARS_MAX)}{rest}")
    return lines


def should_wake(message: Message) -> bool:
    """Tell whether mail is worth interrupting an idle agent for."""
    if message["type"] in NEEDS_ANSWER:
        return message["status"] != "done"
    # The person's note is often the very answer that the agent stopped for.
    if message["type"] == "result" or (message.get("person") and message["replyTo"]):
        return message["type"] != "ack"
    return bool(message.get("notice")) and message.get("kind") != NEWS_KIND
