"""The rule for moving a handoff to another worker."""

from __future__ import annotations

from ensemble.core.claims.areas import Area
from ensemble.core.claims.entries import ClaimEntry
from ensemble.core.claims.granting import make_lease
from ensemble.core.claims.releasing import end_claim
from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import ClaimTerms, HoldEvent, SendEvent
from ensemble.core.mail import ending
from ensemble.core.mail.deferred_claims import give_if_free, give_promised, report_withheld
from ensemble.core.mail.messages import (
    NEWS_KIND,
    describe_state,
    is_untaken,
    list_workers,
    tells_outcome,
)
from ensemble.core.mail.recipients import check_recipient, is_group
from ensemble.core.message_ids import require_message
from ensemble.core.names import ANYONE, EVERYONE, Name
from ensemble.core.reports import Message
from ensemble.core.text import check_body, shorten

THREAD_ENTRIES_MAX = 8
_ENTRY_CHARS_MAX = 400
_CLAIMS_NAMED_MAX = 5


def reassign(
    draft: Draft,
    by: str,
    typed_id: str,
    worker: str,
    reason: str = "",
    *,
    new: bool = False,
) -> SendEvent | HoldEvent:
    """Send an open or failed handoff afresh under its own id, and tell all whom that affects."""
    by, worker = draft.spell(by), draft.spell(worker)
    reason = shorten(check_body(reason, required=False), ending.NOTICE_CHARS_MAX)
    message = require_message(draft.state, typed_id)
    message_id, is_offer = message["messageId"], is_group(draft, worker, ANYONE)
    _check_move(draft, by, message, worker)
    if not is_offer:
        check_recipient(draft, by, worker, new)
    last = draft.state.find_hold(message_id) or draft.state.find_send(message_id)
    assert last is not None
    event = last.copy()
    event.update({"ts": draft.ts, "to": ANYONE if is_offer else worker, "by": by, "via": None})
    event.update({"formerly": message["to"], "offered": is_offer or None})
    deed = f"{by} reassigned {message_id} from {message['to']} to {event['to']}"
    news = f"{deed}: {reason}" if reason else f"{deed}."

    _let_go(draft, by, message, worker, news)
    draft.add(event)
    if event["action"] == "send":
        _move_claims(draft, by, message, event)
        work = draft.state.describe_work(message_id)
        changes = [f"The changes so far (ensemble changes {message_id} --diff):", *work]
        story = "\n".join([*_tell_thread(draft, message), *(changes if work else ())])
        # The handoff itself is sent as it was, so this tells the worker what came of it.
        if not is_offer:
            story = story or f"Nothing has been reported on it yet. See: ensemble show {message_id}"
            draft.add_notice(by, worker, f"{news}\n{story}", about=message_id)
    requester = event["from"]
    involved = [by, worker, *list_workers(message)]
    if not (
        any(draft.is_same_party(requester, x) for x in involved) or draft.is_retired(requester)
    ):
        draft.add_notice(by, requester, news, about=message_id, kind=NEWS_KIND)
    return event


def _check_move(draft: Draft, by: str, message: Message, worker: str) -> None:
    message_id, state = message["messageId"], describe_state(message)
    if message["type"] != "handoff":
        raise EnsembleError(
            "not_a_handoff",
            f"{message_id} is not a handoff: its type is {message['type'] or 'unknown'}.",
            hint="Pick a handoff from: ensemble messages --open",
            value=message_id,
        )
    if state in ("done", "cancelled"):
        raise EnsembleError(
            "message_done",
            f"{message_id} is {state}. Only an open or failed handoff can move.",
            hint=f"Send a new one: ensemble send {worker} '...'",
            value=message_id,
        )
    if is_group(draft, worker, EVERYONE):
        raise EnsembleError(
            "bad_recipient",
            "A handoff has one worker.",
            hint=f"To offer it to the idle agents: ensemble reassign {message_id} {ANYONE}",
            value=worker,
        )
    if state != "failed" and Name(worker) == message["to"]:
        raise EnsembleError(
            "same_worker",
            f"{message_id} is already with {message['to']}.",
            hint="Name another agent from: ensemble status",
            value=worker,
        )
    ending.refuse_bystander(draft, by, message)


def _let_go(draft: Draft, by: str, message: Message, worker: str, news: str) -> None:
    """Take the handoff out of the old worker's inbox and hands."""
    message_id, old = message["messageId"], str(message["to"])
    if message.get("offered"):
        ending.withdraw_invitations(draft, message_id)
    elif message["status"] != "held" and not draft.is_retired(old):
        draft.add_read(old, [message_id], clear=True, via="reassign")
    ending.drop_side_requests(draft, by, message, all_of_them=True)
    for name in list_workers(message):
        if draft.is_same_party(name, by) or name == worker or draft.is_retired(name):
            continue
        kind = ending.choose_urgency(message)
        draft.add_notice(by, name, f"{news}\n{ending.STOP_ADVICE}", about=message_id, kind=kind)


def _move_claims(draft: Draft, by: str, message: Message, event: SendEvent) -> None:
    message_id, worker = event["messageId"], event["to"]
    old = [name for name in list_workers(message) if name != worker]
    moving: list[tuple[Area, ClaimEntry | ClaimTerms]] = []
    for claim in draft.state.list_claims(draft.ts, handoff=message_id):
        if claim.seq not in draft.ended_claims and any(map(claim.is_held_by, old)):
            moving.append((claim.area, claim.event))
            end_claim(draft, claim, "give", by=by)
    if message.get("failed"):
        freed = draft.state.list_freed_by(message_id)
        moving += [(Area.from_json(one["area"]), one.get("previous") or {}) for one in freed]
    for name in old:
        _free_leftovers(draft, by, message, name)
    if event.get("offered"):
        if not is_untaken(message):
            event["give"] = [area.to_json() for area, _ in moving]
        return
    if is_untaken(message):
        give_promised(draft, event, worker)
    withheld = []
    for area, before in {area.key: (area, before) for area, before in moving}.values():
        seconds = before.get("ttlSeconds")
        terms: ClaimTerms = {
            "by": by,
            "for": message_id,
            "reason": before.get("reason"),
            "shared": before.get("shared"),
            **make_lease(draft, seconds if isinstance(seconds, (int, float)) else None),
        }
        withheld += give_if_free(draft, event["from"], worker, area, terms)
    report_withheld(draft, event, worker, withheld)


def _free_leftovers(draft: Draft, by: str, message: Message, name: str) -> None:
    """What a worker with no other handoff was editing, it was editing for this one."""
    others = draft.state.list_open(recipient=name, kind="handoff", status="acked", limit=2)
    if any(one["messageId"] != message["messageId"] for one in others):
        return
    kept = []
    for claim in draft.state.list_claims(draft.ts, agent=name):
        if claim.seq not in draft.ended_claims and not claim.event.get("for"):
            if claim.auto and not message.get("failed"):
                end_claim(draft, claim, "give", by=by)
            elif claim.since >= message["ts"]:
                kept.append(claim.area.label)
    if kept:
        draft.remarks.append(
            f"{name} still holds {shorten(', '.join(kept[:_CLAIMS_NAMED_MAX]), 300)}, which it "
            "did not claim for this handoff. To free a path: ensemble release PATH --force"
        )


def _tell_thread(draft: Draft, message: Message) -> list[str]:
    """Give the last things said about the handoff, with the answers to what was asked."""
    entries = []
    for event in list(draft.state.iterate_mentions(message["messageId"])):
        said = [event]
        if event["action"] == "send" and event["type"] in ("question", "blocker"):
            said += draft.state.iterate_mentions(event.get("messageId") or "")
        for one in said:
            if tells_outcome(one) and not one.get("notice") and not one.get("cancelled"):
                kind = "failed" if one.get("failed") else one.get("type") or one["action"]
                refs = one.get("refs")
                words = [one.get("body") or "", *(refs if isinstance(refs, list) else ())]
                entries.append(
                    f"> {one['from']} ({kind}): {shorten(' '.join(words), _ENTRY_CHARS_MAX)}"
                )
    if not entries:
        return []
    title = f"The thread so far (all of it: ensemble show {message['messageId']}):"
    return [title, *list(dict.fromkeys(entries))[-THREAD_ENTRIES_MAX:]]
