"""A message with everything that was said about it."""

from __future__ import annotations

from ensemble.core.event_types import NoteEvent
from ensemble.core.message_ids import require_message
from ensemble.core.recall.pointers import find_pointers
from ensemble.core.reports import Message, Thread
from ensemble.store.snapshot import Snapshot


def read_thread(snapshot: Snapshot, typed_id: str, now: str) -> Thread:
    message = require_message(snapshot, typed_id)
    thread = [_find_top(snapshot, message)]
    seen = {thread[0]["messageId"]}
    notes: list[NoteEvent] = []
    pointers: list[str] = []
    for member in thread:
        pointers += find_pointers(member) if member["type"] == "result" else member.get("refs", [])
        for event in snapshot.iterate_mentions(member["messageId"]):
            if event["action"] == "note":
                notes.append(event)
            if event["action"] == "note" or event["action"] == "done":
                pointers += find_pointers(event)
            elif (
                event["action"] == "send"
                and (reply := event.get("messageId"))
                and reply not in seen
            ):
                seen.add(reply)
                thread.append(require_message(snapshot, reply))
    order = snapshot.find_positions(seen)
    thread.sort(key=lambda member: order[member["messageId"]])
    return {
        "message": message,
        "thread": thread,
        "notes": notes,
        "claims": [
            claim.to_report(snapshot.workspace)
            for member in thread
            for claim in snapshot.list_claims(now, handoff=member["messageId"])
        ],
        "pointers": list(dict.fromkeys(pointers)),
    }


def _find_top(snapshot: Snapshot, message: Message) -> Message:
    seen = set()
    while (above := message["replyTo"] or message.get("about")) and above not in seen:
        seen.add(above)
        message = snapshot.find_message(above) or message
    return message
