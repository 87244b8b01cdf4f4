"""The rules for sending, acknowledging and ending messages."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import CONFLICTS_SHOWN_MAX, KEY_CHARS_MAX, PATH_CHARS_MAX, REFS_MAX
from ensemble.core.lookup import require_message
from ensemble.core.messages import NEEDS_ANSWER, TERMINAL, TYPES
from ensemble.core.names import HUMAN, is_same_name, is_typo_of
from ensemble.core.releasing import release_for
from ensemble.core.text import check_body, check_text, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.areas import Area
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import (
        AckEvent,
        DoneEvent,
        NoteEvent,
        Outcome,
        SendEvent,
        SendMarks,
    )
    from ensemble.core.records import Message

_NOTICE_CHARS_MAX = 2000


def send(
    draft: Draft,
    sender: str,
    recipient: str,
    body: str,
    *,
    kind: str = "handoff",
    reply_to: str | None = None,
    refs: Sequence[str] = (),
    key: str | None = None,
    give: Sequence[Area] = (),
    new: bool = False,
    is_person: bool = False,
    marks: SendMarks | None = None,
    message_id: str | None = None,
) -> SendEvent:
    """Send a message, with all that follows from it. `marks` go into the event."""
    sender, recipient = draft.spell(sender), draft.spell(recipient)
    kind, body = check_type(kind), check_body(body)
    key = None if key is None else check_text(key, "key", KEY_CHARS_MAX)
    earlier = draft.state.find_keyed_send(sender, key) if key else None
    if earlier:
        if (earlier["to"], earlier["type"], earlier["body"]) != (recipient, kind, body):
            draft.remarks.append("That key was used for a different message; nothing new was sent.")
        return earlier
    _check_recipient(draft, sender, recipient, new)
    parent = None if reply_to is None else require_message(draft.state, reply_to)
    if parent is None and kind == "result":
        parent = _infer_parent(draft, sender, recipient)
    is_open = parent is not None and parent["status"] != "done"
    closes = parent is not None and is_open and _answers(draft, sender, kind, parent, is_person)
    more: SendMarks = marks or {}
    event: SendEvent = {
        "ts": draft.ts,
        "action": "send",
        "from": sender,
        "to": recipient,
        "type": kind,
        "body": body,
        "messageId": message_id or draft.make_message_id(),
        "replyTo": parent["messageId"] if parent else None,
        "keepsOpen": (is_open and not closes and kind in TERMINAL) or None,
        "refs": check_refs(refs),
        "key": key or None,
        **more,
    }
    draft.add(event)
    if parent and kind == "ack":
        _add_ack(draft, sender, parent, None)
    if parent and closes:
        closing: Outcome = {"body": f"auto-closed by {event['messageId']}"}
        _end(draft, sender, parent, closing, told=recipient)
    if give:
        from ensemble.core import granting

        handoff = event["messageId"] if kind in NEEDS_ANSWER else None
        for area in give:
            granting.give(draft, sender, recipient, area, handoff)
    return event


def note(draft: Draft, sender: str, body: str, *, refs: Sequence[str] = ()) -> NoteEvent:
    event: NoteEvent = {
        "ts": draft.ts,
        "action": "note",
        "from": draft.spell(sender),
        "type": "note",
        "body": check_body(body),
        "refs": check_refs(refs),
    }
    return draft.add(event)


def ack(draft: Draft, sender: str, message_id: str, body: str = "") -> AckEvent:
    message = require_message(draft.state, message_id)
    if message["status"] == "done" and message["type"] in NEEDS_ANSWER:
        draft.remarks.append(f"{message['messageId']} was already ended by {message['doneBy']}.")
    remark = check_body(body, required=False).strip() or None
    return _add_ack(draft, draft.spell(sender), message, remark)


def _add_ack(draft: Draft, sender: str, message: Message, body: str | None) -> AckEvent:
    event: AckEvent = {
        "ts": draft.ts,
        "action": "ack",
        "from": sender,
        "messageId": message["messageId"],
        "body": body,
    }
    return draft.add(event)


def done(
    draft: Draft,
    sender: str,
    message_id: str,
    body: str = "",
    *,
    failed: bool = False,
    refs: Sequence[str] = (),
) -> DoneEvent:
    fields: Outcome = {
        "body": check_body(body, required=False).strip() or None,
        "failed": failed or None,
        "refs": check_refs(refs),
    }
    return _end(draft, draft.spell(sender), require_message(draft.state, message_id), fields)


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


def _end(
    draft: Draft, sender: str, message: Message, fields: Outcome, told: str | None = None
) -> DoneEvent:
    """End a message, free its claims, and make sure that a handoff's requester hears of it."""
    message_id, requester = message["messageId"], message["from"]
    event: DoneEvent = {
        "ts": draft.ts,
        "action": "done",
        "from": sender,
        "messageId": message_id,
        **fields,
    }
    draft.add(event)
    release_for(draft, message_id, sender)
    is_news = message["type"] == "handoff" and message["status"] != "done"
    if is_news and requester and not any(is_same_name(requester, one) for one in (sender, told)):
        outcome = "failed" if event.get("failed") else "done"
        detail = f": {shorten(body, _NOTICE_CHARS_MAX)}" if (body := event.get("body")) else "."
        text = f"{sender} marked your handoff {message_id} {outcome}{detail}"
        draft.add_notice(sender, requester, text, replyTo=message_id, refs=event.get("refs"))
    return event


def _answers(draft: Draft, sender: str, kind: str, parent: Message, is_person: bool) -> bool:
    """Tell whether a reply ends the open message that it names."""
    is_asker = is_same_name(sender, parent["from"])
    if kind not in ("result", "note"):
        return False
    if kind == "note" and (parent["type"] == "handoff" or is_asker):
        return False
    speaks_for_person = is_person or is_asker or is_same_name(sender, HUMAN)
    if is_same_name(parent["to"], HUMAN) and not speaks_for_person:
        draft.remarks.append(f"{parent['messageId']} is for {HUMAN} to answer, so it stays open.")
        return False
    return True


def _infer_parent(draft: Draft, sender: str, recipient: str) -> Message | None:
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


def _check_recipient(draft: Draft, sender: str, recipient: str, new: bool) -> None:
    if recipient.lower() in (HUMAN, sender.lower()) or draft.state.find_last_seen(recipient):
        return
    if not new and not draft.state.find_agent(recipient):
        known = [agent.name for agent in draft.state.list_agents() if not agent.retired]
        meant = next((name for name in (*known, HUMAN) if is_typo_of(recipient, name)), None)
        if meant:
            raise EnsembleError(
                "likely_typo",
                f"No agent is called {recipient}. Did you mean {meant}?",
                hint=f"Send to {meant}, or add --new if {recipient} really is a new agent.",
                value=recipient,
            )
    draft.remarks.append(f"{recipient} has never shown up here; the message waits in its inbox.")
