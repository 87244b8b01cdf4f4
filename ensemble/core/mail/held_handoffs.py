"""The rules for handoffs that wait for others to be done."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.mail.asides import pass_asides
from ensemble.core.mail.deferred_claims import give_promised
from ensemble.core.mail.framing import cite
from ensemble.core.mail.messages import NEEDS_ANSWER, describe_state, pick_outcomes
from ensemble.core.message_ids import require_message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.draft import Draft
    from ensemble.core.event_types import HoldEvent, Mention, SendEvent
    from ensemble.core.reports import Message

DEPENDENCIES_MAX = 100
# All results together, so that the handoff still fits into what a hook may tell a model.
RESULTS_CHARS_MAX = 4000
_RESULTS_TITLE = "\n\nWhat this waited for is done.\n"


def hold(draft: Draft, send: SendEvent, typed_ids: Sequence[str]) -> SendEvent | HoldEvent:
    """Keep `send` back until those messages are done. If they are, it goes out at once."""
    if send["type"] != "handoff" or len(typed_ids) > DEPENDENCIES_MAX:
        raise EnsembleError(
            "bad_after",
            f"Only a handoff can wait, and for at most {DEPENDENCIES_MAX} messages.",
            hint="Send it without --after, once `ensemble wait ID` has returned.",
        )
    awaited = {one["messageId"]: one for one in (_require_request(draft, id) for id in typed_ids)}
    event: HoldEvent = {**send, "action": "hold", "after": list(awaited)}
    if all(_has_succeeded(draft, one) for one in awaited.values()):
        return _deliver(draft, event, via=None)
    for one in awaited.values():
        if one.get("failed"):
            state = describe_state(one)
            draft.remarks.append(f"{one['messageId']} has ended as {state}, so this stays held.")
    return draft.add(event)


def deliver_due(draft: Draft) -> None:
    """Deliver each held handoff whose dependencies are done, counting those this draft ends."""
    due = draft.state.list_due_holds()
    for event in list(draft.events):
        if event["action"] == "done":
            due += draft.state.list_dependents(event["messageId"])
    for message in due:
        held = draft.state.find_hold(message["messageId"])
        # The draft may itself have delivered, moved or ended it.
        if not held or any(one.get("messageId") == held["messageId"] for one in draft.events):
            continue
        if all(_has_succeeded(draft, one) for one in _list_awaited(draft, held)):
            _deliver(draft, held, via="after")


def drop_results(body: str) -> str:
    """Give a delivered handoff's own words, without the results that were put after them."""
    return body.rpartition(_RESULTS_TITLE)[0] or body


def _require_request(draft: Draft, typed_id: str) -> Message:
    message = require_message(draft.state, typed_id)
    if message["type"] not in NEEDS_ANSWER:
        parent = message["replyTo"]
        raise EnsembleError(
            "bad_after",
            f"{message['messageId']} is no handoff, question or blocker, so nothing would end it.",
            hint=f"Use --after {parent}" if parent else "Pick one from: ensemble messages --open",
            value=typed_id,
        )
    return message


def _list_awaited(draft: Draft, held: HoldEvent) -> list[Message]:
    return list(filter(None, map(draft.state.find_message, held.get("after") or ())))


def _list_drafted(draft: Draft, message_id: str) -> list[Mention]:
    return [
        event
        for event in draft.events
        if (event["action"] == "done" and event["messageId"] == message_id)
        or (event["action"] == "send" and event.get("replyTo") == message_id)
    ]


def _has_succeeded(draft: Draft, message: Message) -> bool:
    for event in reversed(_list_drafted(draft, message["messageId"])):
        if event["action"] == "done":
            return not event.get("failed")
    return message["status"] == "done" and not message.get("failed")


def _deliver(draft: Draft, held: HoldEvent, via: str | None) -> SendEvent:
    awaited = _list_awaited(draft, held)
    room = RESULTS_CHARS_MAX // max(len(awaited), 1)
    results = [_describe_result(draft, one, room) for one in awaited]
    event: SendEvent = {
        **held,
        "ts": draft.ts,
        "action": "send",
        "body": held["body"].rstrip() + _RESULTS_TITLE + "\n".join(results),
        "via": via,
        "by": None,
        "formerly": None,
    }
    draft.add(event)
    if not event.get("offered"):
        give_promised(draft, event, event["to"])
        pass_asides(draft, event, event["to"])
    return event


def _describe_result(draft: Draft, message: Message, room: int) -> str:
    message_id = message["messageId"]
    said = [*draft.state.iterate_mentions(message_id), *_list_drafted(draft, message_id)]
    outcomes = pick_outcomes(said, with_notes=message["type"] != "handoff")
    send = draft.state.find_send(message_id)
    task = send.get("task") if send else None
    if isinstance(task, dict) and task.get("sensitive"):
        return f"{message_id} is done. It was sensitive, so its result is left out."
    if not outcomes:
        return f"{message_id} is done, with no report."
    last = outcomes[-1]
    refs = [f"ref: {ref}" for ref in last.get("refs") or ()]
    text = cite("\n".join([last.get("body") or "", *refs, *draft.state.describe_work(message_id)]))
    if len(text) > room:
        text = f"{text[:room]}…\nRead the rest with: ensemble show {message_id}"
    return f"Result of {message_id}, from {last['from']}:\n{text}"
