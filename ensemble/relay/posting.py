"""What a relay writes in the ledger, as the handoff's recipient."""

from __future__ import annotations

from collections.abc import Sequence

from ensemble.core.claims import granting
from ensemble.core.claims.areas import Area
from ensemble.core.claims.conflicts import describe_conflicts, list_conflicts
from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import ClaimTerms, LegFacts, RelayEvent
from ensemble.core.mail import sending
from ensemble.core.message_ids import require_message
from ensemble.core.reports import Message

RESULT_CHARS_MAX = 16_000
_PAUSE_KIND = "relay-paused"


def record_leg(draft: Draft, message: Message, leg: int, state: str, facts: LegFacts) -> None:
    event: RelayEvent = {
        "ts": draft.ts,
        "action": "relay",
        "agent": str(message["to"]),
        "about": message["messageId"],
        "leg": leg,
        "state": state,
        **facts,
    }
    draft.add(event)


def take_up(draft: Draft, message: Message, areas: Sequence[Area], lease_seconds: float) -> None:
    """Ack the handoff, and take back the claims that an earlier ending released."""
    message_id, worker = message["messageId"], str(message["to"])
    current = require_message(draft.state, message_id)
    if current["doneAt"] != message["doneAt"]:
        raise EnsembleError(
            "message_done",
            f"{current['doneBy']} has just ended {message_id}.",
            hint=f"See: ensemble show {message_id}",
        )
    if conflicts := list_conflicts(draft, worker, areas, shared=current["status"] != "done"):
        raise EnsembleError(
            "claimed",
            describe_conflicts(conflicts, draft.now),
            hint="Run the relay again once that is released. See: ensemble claims",
            value=conflicts,
        )
    if current["status"] == "done":
        # A lease, because nothing ends this handoff again if the relay is killed.
        terms: ClaimTerms = {"for": message_id, **granting.make_lease(draft, lease_seconds)}
        for area in areas:
            if not any(held.area.is_same(area) for held in draft.list_clashing(area)):
                granting.grant(draft, worker, area, terms)
    elif not current["ackedBy"]:
        sending.ack(draft, worker, message_id)
    if not current["readAt"]:
        draft.add_read(worker, [message_id])
    for blocker in draft.state.list_open(sender=worker, kind="blocker"):
        if blocker["replyTo"] == message_id and blocker.get("kind") == _PAUSE_KIND:
            sending.done(draft, worker, blocker["messageId"], "the relay was started again")


def post_outcome(draft: Draft, message: Message, outcome: str, text: str, log: str) -> str:
    """Tell the requester, and give the outcome: a worker that ended the handoff has the say."""
    message_id, worker, requester = message["messageId"], str(message["to"]), str(message["from"])
    current = require_message(draft.state, message_id)
    if current["doneAt"] != message["doneAt"]:
        if current.get("failed"):
            return "failed"
        if outcome == "done" and any(step.get("type") == "result" for step in current["events"]):
            return outcome
    if len(text) > RESULT_CHARS_MAX:
        text = f"{text[:RESULT_CHARS_MAX]}\n[The rest is in {log}]"
    is_closed = current["status"] == "done"
    if outcome == "auth" and not is_closed:
        sending.send(
            draft,
            worker,
            requester,
            text,
            kind="blocker",
            reply_to=message_id,
            new=True,
            marks={"kind": _PAUSE_KIND},
        )
    elif outcome == "done":
        body = text or "Done, with no report."
        sent = sending.send(
            draft, worker, requester, body, kind="result", reply_to=message_id, new=True
        )
        if is_closed:
            sending.done(draft, worker, message_id, f"auto-closed by {sent['messageId']}")
    else:
        report = f"relay {outcome}: {text}"
        sending.done(draft, worker, message_id, report, failed=True)
        if is_closed:
            draft.add_notice(worker, requester, report, replyTo=message_id)
    return outcome


def post_audit(draft: Draft, message: Message, outcome: str, text: str) -> None:
    """A recorded audit of finished work must not change how that work ended."""
    body = f"Audit of {message['messageId']} ({outcome}): {text[:RESULT_CHARS_MAX]}"
    draft.add_notice(str(message["to"]), str(message["from"]), body, about=message["messageId"])
