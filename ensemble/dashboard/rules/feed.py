"""How a journal event reads in the feed."""

from __future__ import annotations

from ensemble.core.changes.steps import find_author, is_change_record, summarise_change
from ensemble.core.claims.areas import Area
from ensemble.core.events import (
    describe_relay_step,
    find_former_holder,
    find_subject,
    is_relay_step,
    is_task_step,
    is_well_formed,
    summarise,
)
from ensemble.core.mail.tasks import describe_step
from ensemble.core.names import Name
from ensemble.core.text import make_excerpt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.changes.events import ChangeEvent, DismissEvent
    from ensemble.core.event_types import (
        ClaimEvent,
        Event,
        HoldEvent,
        JournalRecord,
        Mention,
        ReleaseEvent,
        SendEvent,
    )
    from ensemble.dashboard.rules.shapes import FeedEntry, FeedSentence

TOLD_EVERYONE = "told everyone"

_SEND_VERBS = {
    "handoff": "handed off to",
    "question": "asked",
    "blocker": "raised a blocker with",
    "result": "reported to",
    "ack": "acked to",
}
_CAUSE_VERBS = {
    "renew": "renewed",
    "expiry": "let expire",
    "force": "lost",
    "retire": "lost",
}


def is_echo(event: JournalRecord) -> bool:
    """Tell whether this is a notice that only passes on the deed that it was written with."""
    return bool(event.get("notice") and event.get("tx"))


def describe_event(seq: int, event: JournalRecord, root: str) -> FeedEntry:
    if is_relay_step(event):
        verb, detail = describe_relay_step(event)
        step: FeedSentence = {
            "kind": "relay",
            "actor": event["agent"],
            "verb": verb,
            "messageId": event["about"],
        }
        return {"seq": seq, "ts": event["ts"], **step, "text": make_excerpt(detail)}
    if is_task_step(event):
        deed: FeedSentence = {
            "kind": "task",
            "actor": event["agent"],
            "verb": describe_step(event),
            "messageId": event["messageId"],
        }
        return {"seq": seq, "ts": event["ts"], **deed, "text": make_excerpt(event.get("body"))}
    if is_change_record(event):
        return {"seq": seq, "ts": event["ts"], **_describe_change(event)}
    if not is_well_formed(event):
        return {"seq": seq, "ts": None, "kind": "other", "actor": None, "verb": summarise(event)}
    return {"seq": seq, "ts": event["ts"], **_make_sentence(event, root)}


def _make_sentence(event: Event, root: str) -> FeedSentence:
    match event["action"]:
        case "claim" | "claim_update" | "release":
            return _describe_claim(event, root)
        case "inbox_read" | "inbox_clear":
            return {"kind": "read", "actor": event["agent"], "verb": "read its mail"}
        case "init":
            return {"kind": "init", "actor": event["actor"], "verb": "started the ledger"}
        case "retire":
            text = make_excerpt(event.get("reason"))
            return {
                "kind": "retire",
                "actor": event.get("by"),
                "verb": "retired",
                "to": event["agent"],
                "text": text,
            }
        case "send" | "hold" if event.get("formerly") or event["action"] == "hold":
            return _describe_steering(event)
        case "send" | "note" | "ack" | "done":
            return _describe_mail(event)
    return {"kind": "other", "actor": None, "verb": summarise(event)}


def _describe_mail(event: Mention) -> FeedSentence:
    text = make_excerpt(find_subject(event))
    subject = event.get("about") if event["action"] == "note" else event.get("messageId")
    entry: FeedSentence = {
        "kind": event["action"],
        "actor": event["from"],
        "verb": "noted",
        "messageId": subject,
        "text": text,
    }
    if event["action"] == "send":
        kind = "notice" if event.get("notice") else event["type"]
        verb = "reported late to" if event.get("late") else _SEND_VERBS.get(kind, "told")
        if event.get("offered"):
            return {**entry, "kind": kind, "verb": "offered a handoff to anyone"}
        if event.get("everyone"):
            return {**entry, "kind": kind, "verb": TOLD_EVERYONE}
        return {**entry, "kind": kind, "verb": verb, "to": event["to"]}
    if event["action"] == "note":
        return entry
    if event["action"] == "ack":
        return {**entry, "verb": "acked"}
    if event.get("cancelled"):
        return {**entry, "kind": "cancelled", "verb": "cancelled", "text": text.partition(": ")[2]}
    if event.get("failed"):
        return {**entry, "kind": "failed", "verb": "gave up on"}
    return {**entry, "verb": "closed", "text": "" if text.startswith("auto-closed by ") else text}


def _describe_steering(event: SendEvent | HoldEvent) -> FeedSentence:
    former = event.get("formerly")
    entry: FeedSentence = {
        "kind": "reassign" if former else "hold",
        "actor": (event.get("by") if former else None) or event["from"],
        "verb": f"reassigned a handoff from {former} to" if former else "queued a handoff for",
        "messageId": event.get("messageId"),
        "text": make_excerpt(find_subject(event)),
    }
    if event.get("offered"):
        return {**entry, "verb": f"{entry['verb']} anyone"}
    return {**entry, "to": event["to"]}


def _describe_change(event: ChangeEvent | DismissEvent) -> FeedSentence:
    actor = event["by"] if event["action"] == "change_dismiss" else find_author(event)
    verb = summarise_change(event).removeprefix(f"{actor} " if actor else "")
    entry: FeedSentence = {"kind": "change", "actor": actor, "verb": verb}
    entry["changeId"] = event["changeId"]
    if event["action"] == "change" and (commits := event.get("commits")):
        entry["text"] = make_excerpt("; ".join(commit["subject"] for commit in commits))
    return entry


def _describe_claim(event: ClaimEvent | ReleaseEvent, root: str) -> FeedSentence:
    area = event.get("area")
    path = Area.from_json(area).label if area else event["path"].removeprefix(root + "/")
    ends, cause = event["action"] == "release", event.get("via")
    former = find_former_holder(event)
    verb = _CAUSE_VERBS.get(cause or "", "released" if ends else "claimed")
    if cause == "give":
        verb = "gave away" if ends else "was given"
    elif Name(former) != event["agent"]:
        verb = f"released {former}'s claim on" if ends else f"took from {former}"
    return {
        "kind": "release" if ends else "claim",
        "actor": event["agent"],
        "verb": verb,
        "path": path,
        "former": former,
        "text": make_excerpt(event.get("reason")),
    }
