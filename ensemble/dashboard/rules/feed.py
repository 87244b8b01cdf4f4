"""How a journal event reads in the feed."""

from __future__ import annotations

from ensemble.core.areas import Area
from ensemble.core.events import (
    describe_relay_step,
    find_subject,
    is_relay_step,
    is_well_formed,
    summarise,
)
from ensemble.core.names import is_same_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.records import Event, Report

EXCERPT_CHARS_MAX = 600
RECEIPTS = ("inbox_read", "inbox_clear")
CLAIM_ACTIONS = ("claim", "claim_update", "release")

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


def make_excerpt(text: str | None) -> str:
    text = (text or "").strip()
    return text if len(text) <= EXCERPT_CHARS_MAX else text[: EXCERPT_CHARS_MAX - 1] + "…"


def is_routine(event: Event) -> bool:
    """Tell whether this is a read receipt, or an automatic lease that nobody overrode."""
    action = event.get("action")
    if action not in CLAIM_ACTIONS:
        return action in RECEIPTS
    if action != "release":
        return bool(event.get("auto"))
    previous = event.get("previous")
    return isinstance(previous, dict) and bool(previous.get("auto")) and not event.get("force")


def describe_event(seq: int, event: Event, root: str) -> Report:
    """Give an event as a sentence: `actor`, `verb`, then `to` or `path`, and a `text`."""
    if is_relay_step(event):
        verb, detail = describe_relay_step(event)
        step = {"actor": event["agent"], "verb": verb, "messageId": event["about"]}
        return {
            "seq": seq,
            "ts": event["ts"],
            "kind": "relay",
            **step,
            "text": make_excerpt(detail),
        }
    if not is_well_formed(event):
        return {"seq": seq, "ts": None, "kind": "other", "actor": None, "verb": summarise(event)}
    action = event["action"]
    entry: Report = {"seq": seq, "ts": event["ts"], "kind": action}
    if action in CLAIM_ACTIONS:
        return entry | _describe_claim(event, root)
    if action in RECEIPTS:
        return entry | {"kind": "read", "actor": event["agent"], "verb": "read its mail"}
    if action == "init":
        return entry | {"actor": event["actor"], "verb": "started the ledger"}
    if action == "retire":
        parties = {"actor": event.get("by"), "verb": "retired", "to": event["agent"]}
        return entry | parties | {"text": make_excerpt(event.get("reason"))}
    return entry | _describe_mail(event)


def _describe_mail(event: Event) -> Report:
    action, text = event["action"], make_excerpt(find_subject(event))
    entry = {"actor": event["from"], "messageId": event.get("messageId"), "text": text}
    if action == "send":
        kind = "notice" if event.get("notice") else event["type"]
        return entry | {"kind": kind, "verb": _SEND_VERBS.get(kind, "told"), "to": event["to"]}
    if action == "note":
        return entry | {"verb": "noted", "messageId": event.get("about")}
    if action == "ack":
        return entry | {"verb": "acked"}
    if event.get("failed"):
        return entry | {"kind": "failed", "verb": "gave up on"}
    return entry | {"verb": "closed", "text": "" if text.startswith("auto-closed by ") else text}


def _describe_claim(event: Event, root: str) -> Report:
    area = event.get("area")
    path = Area.from_json(area).label if area else event["path"].removeprefix(root + "/")
    ends, cause = event["action"] == "release", event.get("via")
    former = (event.get("previous") or {}).get("agent") or event["agent"]
    verb = _CAUSE_VERBS.get(cause or "", "released" if ends else "claimed")
    if cause == "give":
        verb = "gave away" if ends else "was given"
    elif not is_same_name(former, event["agent"]):
        verb = f"released {former}'s claim on" if ends else f"took from {former}"
    return {
        "kind": "release" if ends else "claim",
        "actor": event["agent"],
        "verb": verb,
        "path": path,
        "former": former,
        "text": make_excerpt(event.get("reason")),
    }
