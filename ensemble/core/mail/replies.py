"""What a reply or an ack does to the request that it names."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import CONFLICTS_SHOWN_MAX
from ensemble.core.mail import ending
from ensemble.core.mail.messages import is_former_worker
from ensemble.core.message_ids import require_message
from ensemble.core.names import Name
from ensemble.core.secrets import remark_on_secret
from ensemble.core.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import AckEvent
    from ensemble.core.reports import Message


def answers(draft: Draft, sender: str, kind: str, parent: Message) -> bool:
    """Tell whether a reply ends the open message that it names."""
    if kind not in ("result", "note") or is_former_worker(parent, sender):
        return False
    if kind == "note" and (parent["type"] == "handoff" or Name(sender) == parent["from"]):
        return False
    if ending.is_left_to_person(draft, sender, parent):
        whose = parent["to"]
        draft.remarks.append(f"{parent['messageId']} is for {whose} to answer, so it stays open.")
        return False
    return True


def infer_type(draft: Draft, sender: str, recipient: str, reply_to: str | None) -> str:
    """Between the two sides of a question or blocker, a reply is no new work."""
    parent = None if reply_to is None else require_message(draft.state, reply_to)
    if parent is None or parent["type"] not in ("question", "blocker"):
        return "handoff"
    if Name(sender) == parent["from"]:
        return "note" if draft.is_same_party(recipient, str(parent["to"])) else "handoff"
    return "result" if draft.is_same_party(recipient, str(parent["from"])) else "handoff"


def infer_parent(draft: Draft, sender: str, recipient: str) -> Message | None:
    candidates = draft.state.list_open(
        recipient=sender,
        sender=recipient,
        kind="handoff",
        status="acked",
        limit=CONFLICTS_SHOWN_MAX,
    )
    if len(candidates) > 1:
        listing = [f"  {one['messageId']}  {shorten(one['body'] or '')}" for one in candidates]
        draft.remarks.append(
            "\n".join(
                [
                    f"This result closed nothing: {recipient} has several handoffs with {sender}.",
                    *listing,
                    f"Close the right one with: ensemble done ID --from {sender}",
                ]
            )
        )
    return candidates[0] if len(candidates) == 1 else None


def comes_late(draft: Draft, sender: str, parent: Message) -> bool:
    why = ending.explain_lateness(sender, parent)
    if not why and ending.was_ended_for(sender, parent):
        why = f"{parent['messageId']} was already ended by {parent['doneBy']}"
    if why:
        draft.remarks.append(f"{why}, so this is passed on as a late result and ends nothing.")
    return bool(why)


def mark_seen_by_person(draft: Draft, message: Message) -> None:
    """The person reads mail on a screen, which marks nothing, so their ack stands for the read."""
    ids = [step.get("messageId") or "" for step in message["events"] if step["action"] == "reply"]
    for one in (message, *map(draft.state.find_message, ids)):
        if one and not one["readAt"] and one["status"] != "held" and draft.is_person(one["to"]):
            draft.add_read(str(one["to"]), [one["messageId"]])


def add_ack(draft: Draft, sender: str, message: Message, body: str | None) -> AckEvent:
    if message["status"] == "held":
        raise EnsembleError(
            "held",
            f"{message['messageId']} is held until {', '.join(message['after'])} is done.",
            hint="Do not start it yet. It will arrive as mail.",
            value=message["messageId"],
        )
    if message.get("offered"):
        from ensemble.core.mail.offers import take

        take(draft, sender, message)
    elif is_former_worker(message, sender):
        raise EnsembleError(
            "taken",
            f"{message['messageId']} was reassigned to {message['to']}.",
            hint=ending.STOP_ADVICE,
            value=message["to"],
        )
    event: AckEvent = {
        "ts": draft.ts,
        "action": "ack",
        "from": sender,
        "messageId": message["messageId"],
        "body": body,
    }
    remark_on_secret(draft, event)
    return draft.add(event)
