"""The rules for sending, acknowledging and ending messages."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import KEY_CHARS_MAX, PATH_CHARS_MAX, REFS_MAX
from ensemble.core.mail import ending, replies
from ensemble.core.mail.messages import NEEDS_ANSWER, TERMINAL, TYPES, describe_state, list_workers
from ensemble.core.mail.recipients import check_recipient, is_group, require_type
from ensemble.core.message_ids import require_message
from ensemble.core.names import ANYONE, Name
from ensemble.core.secrets import remark_on_secret
from ensemble.core.text import check_body, check_text, shorten, trim

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.claims.areas import Area
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import (
        AckEvent,
        DoneEvent,
        HoldEvent,
        NoteEvent,
        Outcome,
        SendEvent,
        SendMarks,
    )
    from ensemble.core.reports import Message


def send(
    draft: Draft,
    sender: str,
    recipient: str,
    body: str,
    *,
    kind: str | None = None,
    reply_to: str | None = None,
    refs: Sequence[str] = (),
    key: str | None = None,
    give: Sequence[Area] = (),
    new: bool = False,
    after: Sequence[str] = (),
    marks: SendMarks | None = None,
    message_id: str | None = None,
) -> SendEvent | HoldEvent:
    """Send a message, with all that follows from it. `marks` go into the event."""
    sender, recipient = draft.spell(sender), draft.spell(recipient)
    if kind is None:
        is_plain = reply_to is not None and not (give or after)
        kind = replies.infer_type(draft, sender, recipient, reply_to if is_plain else None)
    kind, body = check_type(kind), check_body(body)
    key = None if key is None else check_text(key, "key", KEY_CHARS_MAX)
    if key and (earlier := find_repeat(draft, sender, key, (recipient, kind, body))):
        return earlier
    if is_offer := is_group(draft, recipient, ANYONE):
        require_type(kind, recipient := ANYONE, "handoff")
    else:
        check_recipient(draft, sender, recipient, new)
    parent = None if reply_to is None else require_message(draft.state, reply_to)
    if parent is None and kind == "result":
        parent = replies.infer_parent(draft, sender, recipient)
    is_open = parent is not None and parent["status"] != "done"
    is_late = parent is not None and kind == "result" and replies.comes_late(draft, sender, parent)
    closes = parent is not None and is_open and replies.answers(draft, sender, kind, parent)
    more: SendMarks = marks or {}
    checkout, branch = (kind == "handoff" and draft.layout.find_place()) or (None, None)
    event: SendEvent = {
        "ts": draft.ts,
        "action": "send",
        "from": sender,
        "to": recipient,
        "type": kind,
        "body": body,
        "messageId": message_id or draft.make_message_id(),
        "replyTo": parent["messageId"] if parent else None,
        "keepsOpen": is_late or (is_open and not closes and kind in TERMINAL) or None,
        "late": is_late or None,
        "work": (parent and kind == "result" and draft.state.describe_work(parent["messageId"]))
        or None,
        "offered": is_offer or None,
        "give": [area.to_json() for area in give] if give and (after or is_offer) else None,
        "given": [area.label for area in give] if give and kind == "handoff" else None,
        "checkout": checkout,
        "branch": branch or None,
        "refs": check_refs(refs),
        "key": key or None,
        **more,
    }
    remark_on_secret(draft, event)
    if after:
        from ensemble.core.mail.held_handoffs import hold

        return hold(draft, event, after)
    draft.add(event)
    if parent and kind == "ack":
        replies.add_ack(draft, sender, parent, None)
    if parent and closes:
        closing: Outcome = {"body": f"auto-closed by {event['messageId']}"}
        if ending.is_withdrawal(draft, sender, parent):
            closing = ending.make_cancellation(None)
        ending.end(draft, sender, parent, closing, told=recipient)
    if give and not is_offer:
        from ensemble.core.claims import granting

        handoff = event["messageId"] if kind in NEEDS_ANSWER else None
        for area in give:
            granting.give(draft, sender, recipient, area, handoff)
    if closes:
        _deliver_held(draft)
    return event


def reply(
    draft: Draft,
    sender: str,
    message_id: str,
    body: str,
    *,
    refs: Sequence[str] = (),
    key: str | None = None,
) -> SendEvent:
    """Answer a request with a result. Anything else, and a request of one's own, gets a note."""
    parent = require_message(draft.state, message_id)
    parent_id, asker = parent["messageId"], parent["from"]
    if asker is None:
        raise EnsembleError(
            "unknown_sender",
            f"The ledger does not say who sent {parent_id}.",
            hint=f"Name them: ensemble send NAME '...' --type result --reply-to {parent_id}",
            value=message_id,
        )
    is_own = draft.is_same_party(sender, asker) and Name(asker) != parent["to"]
    if is_own and not list_workers(parent):
        raise EnsembleError(
            "no_worker",
            f"{parent_id} is your own, and no agent has it yet.",
            hint=f"To change it, send a new one after: ensemble cancel {parent_id}",
            value=message_id,
        )
    kind = "result" if parent["type"] in NEEDS_ANSWER and not is_own else "note"
    recipient = str(parent["to"]) if is_own else asker
    # Under another of its names, a note of the asker's would pass for the answer.
    sender = asker if is_own and parent["type"] != "handoff" else sender
    event = send(
        draft, sender, recipient, body, kind=kind, reply_to=parent_id, refs=refs, key=key, new=True
    )
    if event["action"] != "send":
        raise EnsembleError(
            "key_used",
            "That key was used for a held handoff.",
            hint="Use another --key.",
            value=key,
        )
    return event


def find_repeat(
    draft: Draft, sender: str, key: str, wanted: tuple[str, str, str]
) -> SendEvent | HoldEvent | None:
    """Find what was sent under this key. `wanted` is the recipient, type and body of the retry."""
    earlier = draft.state.find_keyed_send(sender, key)
    if earlier:
        recipient, kind, body = wanted
        is_rerouted = earlier.get("formerly") or earlier.get("everyone") or earlier.get("via")
        # A held handoff goes out with results after its own words.
        is_same_body = earlier["body"] == body or (
            earlier.get("after") and earlier["body"].startswith(body.rstrip())
        )
        is_same_route = is_rerouted or Name(recipient) == earlier["to"]
        if not (is_same_body and is_same_route and earlier["type"] == kind):
            draft.remarks.append("That key was used for a different message; nothing new was sent.")
    return earlier


def note(draft: Draft, sender: str, body: str, *, refs: Sequence[str] = ()) -> NoteEvent:
    event: NoteEvent = {
        "ts": draft.ts,
        "action": "note",
        "from": draft.spell(sender),
        "type": "note",
        "body": check_body(body),
        "refs": check_refs(refs),
    }
    remark_on_secret(draft, event)
    return draft.add(event)


def ack(draft: Draft, sender: str, message_id: str, body: str = "") -> AckEvent:
    message = require_message(draft.state, message_id)
    if draft.is_person(sender):
        replies.mark_seen_by_person(draft, message)
    elif message["status"] == "done" and message["type"] in NEEDS_ANSWER:
        fate = "cancelled" if message.get("cancelled") else "ended"
        draft.remarks.append(f"{message['messageId']} was already {fate} by {message['doneBy']}.")
    remark = check_body(body, required=False).strip() or None
    return replies.add_ack(draft, draft.spell(sender), message, remark)


def done(
    draft: Draft,
    sender: str,
    message_id: str,
    body: str = "",
    *,
    failed: bool = False,
    refs: Sequence[str] = (),
    marks: Outcome | None = None,
) -> DoneEvent | SendEvent:
    """End a message. Where that comes too late, its requester gets a late result instead."""
    sender, message = draft.spell(sender), require_message(draft.state, message_id)
    text = trim(check_body(body, required=False)) or None
    fields: Outcome = {"body": text, "failed": failed or None, "refs": check_refs(refs)}
    ending.refuse_bystander(draft, sender, message)
    if ending.explain_lateness(sender, message):
        return _send_late(draft, sender, message, fields)
    if ending.is_withdrawal(draft, sender, message):
        draft.remarks.append(f"Only {message['to']} can answer it, so it counts as withdrawn.")
        fields.update(ending.make_cancellation(text))
    fields.update(marks or {})
    event = ending.end(draft, sender, message, fields)
    remark_on_secret(draft, event)
    _deliver_held(draft)
    return event


def cancel(draft: Draft, sender: str, message_id: str, body: str = "") -> DoneEvent:
    """End an open or failed request for good, and never as a success."""
    sender, message = draft.spell(sender), require_message(draft.state, message_id)
    state = describe_state(message)
    if message["type"] not in NEEDS_ANSWER or state in ("done", "cancelled"):
        is_request = message["type"] in NEEDS_ANSWER
        fate = f"already {state}" if is_request else "no handoff, question or blocker"
        raise EnsembleError(
            "message_done",
            f"{message['messageId']} is {fate}, so there is nothing to cancel.",
            hint="Pick one from: ensemble messages --open",
            value=message_id,
        )
    ending.refuse_bystander(draft, sender, message)
    reason = check_body(body, required=False).strip()
    event = ending.end(draft, sender, message, ending.make_cancellation(reason))
    remark_on_secret(draft, event)
    return event


def check_type(kind: str) -> str:
    if kind.lower() not in TYPES:
        raise EnsembleError(
            "bad_type",
            f"Invalid type: {shorten(kind)!r}.",
            hint=f"Use --type with one of: {', '.join(TYPES)}.",
            value=kind,
        )
    return kind.lower()


def check_refs(refs: Sequence[str]) -> list[str] | None:
    if len(refs) > REFS_MAX or not all(ref.strip() for ref in refs):
        raise EnsembleError(
            "bad_ref",
            f"A message takes up to {REFS_MAX} pointers, and none may be empty.",
            hint="Point to a folder or an index file with one --ref.",
        )
    return [check_text(ref, "pointer", PATH_CHARS_MAX) for ref in dict.fromkeys(refs)] or None


def _deliver_held(draft: Draft) -> None:
    if draft.state.has_holds():
        from ensemble.core.mail.held_handoffs import deliver_due

        deliver_due(draft)


def _send_late(draft: Draft, sender: str, message: Message, fields: Outcome) -> SendEvent:
    """A `done` event would look like a success to the Node tool, so it is written as mail."""
    message_id = message["messageId"]
    for event in draft.events:
        if event["action"] == "send" and event.get("late") and event.get("replyTo") == message_id:
            return event
    words = ["Failed." if fields.get("failed") else "Done.", fields.get("body")]
    event = send(
        draft,
        sender,
        message["from"] or sender,
        " ".join(filter(None, words)),
        kind="result",
        reply_to=message_id,
        refs=fields.get("refs") or (),
        new=True,
    )
    assert event["action"] == "send"
    return event
