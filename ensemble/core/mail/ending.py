"""The rules for ending a request: who may, who is told, and what comes too late."""

from __future__ import annotations

from ensemble.core.claims.releasing import release_for
from ensemble.core.errors import EnsembleError
from ensemble.core.mail.messages import (
    NEEDS_ANSWER,
    NEWS_KIND,
    STOP_KIND,
    STUCK_KIND,
    is_former_worker,
    list_workers,
)
from ensemble.core.mail.tasks import WAITING, WORKING, find_task
from ensemble.core.names import Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import DoneEvent, Outcome
    from ensemble.core.reports import Message

NOTICE_CHARS_MAX = 2000
_BLOCKERS_MAX = 50
STOP_ADVICE = "Stop working on it, and leave its files as they are."


def end(
    draft: Draft, sender: str, message: Message, fields: Outcome, told: str | None = None
) -> DoneEvent:
    """End a message, free its claims, and tell both sides. `told` is getting a reply anyway."""
    event = _record(draft, sender, message, fields)
    if message["status"] != "done":
        _tell_requester(draft, message, event, told)
        _tell_workers(draft, message, event)
        if event.get("failed"):
            _tell_dependents(draft, message, event)
        if message.get("offered"):
            withdraw_invitations(draft, message["messageId"])
        if message["type"] == "handoff":
            drop_side_requests(draft, sender, message, all_of_them=bool(event.get("cancelled")))
    return event


def make_cancellation(reason: str | None) -> Outcome:
    """The Node tool knows no cancellation, and shows this body."""
    body = f"cancelled: {reason}" if reason else "cancelled"
    return {"body": body, "failed": True, "cancelled": True}


def is_withdrawal(draft: Draft, sender: str, message: Message) -> bool:
    """An asker who ends its own question to the person has not had an answer."""
    return (
        message["type"] == "question"
        and message["status"] != "done"
        and Name(sender) == message["from"]
        and draft.is_person(message["to"])
        and not draft.is_person(sender)
    )


def is_left_to_person(draft: Draft, sender: str, message: Message) -> bool:
    """Tell whether this is a request to the person, and `sender` a mere bystander."""
    return (
        message["type"] in NEEDS_ANSWER
        and draft.is_person(message["to"])
        and not (Name(sender) == message["from"] or draft.is_person(sender))
    )


def refuse_bystander(draft: Draft, sender: str, message: Message) -> None:
    if is_left_to_person(draft, sender, message):
        message_id, asker = message["messageId"], message["from"]
        raise EnsembleError(
            "for_the_person",
            f"{message_id} is for {message['to']} to answer, and only {asker} can withdraw it.",
            hint=f"Tell the asker what you know: ensemble send {asker} '...' --type note "
            f"--reply-to {message_id}",
            value=message_id,
        )


def explain_lateness(sender: str, message: Message) -> str | None:
    """Say why a result of `sender` no longer counts, if it does not."""
    if message.get("cancelled"):
        return f"{message['messageId']} was cancelled by {message['doneBy']}"
    if is_former_worker(message, sender):
        return f"{message['messageId']} was reassigned to {message['to']}"
    return None


def was_ended_for(sender: str, message: Message) -> bool:
    """Tell whether somebody else ended the handoff that `sender` was working on."""
    workers = list_workers(message)
    return (
        message["type"] == "handoff"
        and message["status"] == "done"
        and sender in workers
        and message["doneBy"] not in workers
    )


def choose_urgency(message: Message) -> str:
    """Give the `kind` of a notice to stop. Only a worker who may be at it is worth waking."""
    is_begun = message["readAt"] or message["ackedBy"]
    is_at_work = message["type"] == "handoff" and is_begun and message["status"] != "done"
    if typed := find_task(message):
        is_at_work = is_at_work and typed["state"] in (WORKING, WAITING)
    return STOP_KIND if is_at_work else NEWS_KIND


def withdraw_invitations(draft: Draft, message_id: str) -> None:
    """Nobody is to be woken for an offer that is gone."""
    for invitation in draft.state.list_invitations(message_id):
        reader = str(invitation["to"])
        if not (invitation["readAt"] or draft.is_retired(reader)):
            draft.add_read(reader, [invitation["messageId"]], via="offer")


def drop_side_requests(draft: Draft, by: str, message: Message, *, all_of_them: bool) -> None:
    """Close the blockers that its workers raised over a handoff, or their questions too."""
    workers = list_workers(message)
    kinds = ("question", "blocker") if all_of_them else ("blocker",)
    named = [
        draft.state.find_message(event.get("messageId") or "")
        for event in list(draft.state.iterate_mentions(message["messageId"]))
        if event["action"] == "send" and event["type"] in kinds and event["from"] in workers
    ]
    for request in (*named, *_list_loose_blockers(draft, message)):
        if request and request["status"] != "done":
            _record(draft, by, request, make_cancellation("its handoff has moved on"))


def _list_loose_blockers(draft: Draft, handoff: Message) -> list[Message]:
    """A blocker that names no request is about the one handoff that its sender had accepted."""
    if handoff["status"] == "done":
        return []
    handoff_id, state = handoff["messageId"], draft.state
    blockers: list[Message] = []
    for worker in list_workers(handoff):
        if not any(worker == ack["from"] for ack in handoff["ackedBy"]):
            continue
        accepted = state.list_open(recipient=worker, kind="handoff", status="acked", limit=2)
        if all(one["messageId"] == handoff_id for one in accepted):
            raised = state.list_open(sender=worker, kind="blocker", limit=_BLOCKERS_MAX)
            blockers += [one for one in raised if not (one["replyTo"] or "about" in one)]
    at = state.find_positions(one["messageId"] for one in (handoff, *blockers))
    return [one for one in blockers if at[one["messageId"]] > at[handoff_id]]


def _record(draft: Draft, sender: str, message: Message, fields: Outcome) -> DoneEvent:
    event: DoneEvent = {
        "ts": draft.ts,
        "action": "done",
        "from": sender,
        "messageId": message["messageId"],
        **fields,
    }
    draft.add(event)
    release_for(draft, message["messageId"], sender)
    return event


def _describe(message: Message, event: DoneEvent, whose: str) -> str:
    subject = f"{whose} {message['type']} {message['messageId']}"
    body = event.get("body") or ""
    if event.get("cancelled"):
        deed, body = f"cancelled {subject}", body.partition(": ")[2]
    else:
        deed = f"marked {subject} {'failed' if event.get('failed') else 'done'}"
    if len(body) > NOTICE_CHARS_MAX:
        body = body[: NOTICE_CHARS_MAX - 1] + "…"
    gap = "\n" if "\n" in body or body[:1].isspace() else " "
    return f"{event['from']} {deed}" + (f":{gap}{body}" if body else ".")


def _tell_requester(draft: Draft, message: Message, event: DoneEvent, told: str | None) -> None:
    sender, requester = event["from"], message["from"]
    if not requester or draft.is_same_party(requester, sender) or Name(requester) == told:
        return
    if message["type"] == "handoff" or event.get("cancelled") or draft.is_person(message["to"]):
        text = _describe(message, event, "your")
        draft.add_notice(
            sender,
            requester,
            text,
            replyTo=message["messageId"],
            refs=event.get("refs"),
            work=draft.state.describe_work(message["messageId"]) or None,
        )


def _tell_workers(draft: Draft, message: Message, event: DoneEvent) -> None:
    sender, is_work = event["from"], message["type"] == "handoff"
    if not (is_work or event.get("cancelled")):
        return
    workers = list_workers(message)
    if not event.get("cancelled") and any(draft.is_same_party(one, sender) for one in workers):
        return
    advice = f"{STOP_ADVICE} Its claims are released." if is_work else "It needs no answer."
    for worker in workers:
        # What is withdrawn from the person leaves their screen, which tells them enough.
        is_spared = draft.is_person(worker) and not message["ackedBy"]
        if not (is_spared or draft.is_same_party(worker, sender) or draft.is_retired(worker)):
            text = f"{_describe(message, event, 'the')}\n{advice}"
            draft.add_notice(
                sender,
                worker,
                text,
                about=message["messageId"],
                kind=choose_urgency(message),
            )


def _tell_dependents(draft: Draft, message: Message, event: DoneEvent) -> None:
    message_id, sender = message["messageId"], event["from"]
    for held in draft.state.list_dependents(message_id):
        held_id, requester = held["messageId"], str(held["from"])
        if event.get("cancelled"):
            text = f"{held_id} stays held, as {message_id} was cancelled."
        else:
            text = (
                f"{held_id} stays held, as {message_id} failed. "
                f"To try again: ensemble reassign {message_id} AGENT."
            )
        text += f" To give it up: ensemble cancel {held_id}"
        if draft.is_same_party(requester, sender):
            draft.remarks.append(text)
        elif not draft.is_retired(requester):
            draft.add_notice(sender, requester, text, about=held_id, kind=STUCK_KIND)
