"""What a journal event must look like to count, and how it reads in one line."""

from __future__ import annotations

from ensemble.core.names import is_message_id, is_name
from ensemble.core.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.records import Event

_REQUIRED = {
    "init": ("actor",),
    "send": ("from", "to", "type", "body"),
    "note": ("from", "body"),
    "ack": ("from", "messageId"),
    "done": ("from", "messageId"),
    "claim": ("agent", "path"),
    "claim_update": ("agent", "path"),
    "release": ("agent", "path"),
    "inbox_read": ("agent",),
    "inbox_clear": ("agent",),
    "retire": ("agent",),
}


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.isascii() and value.isprintable() and " " not in value


def _is_name(value: object) -> bool:
    return isinstance(value, str) and is_name(value)


def _is_id(value: object) -> bool:
    return isinstance(value, str) and is_message_id(value)


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_seconds(value: object) -> bool:
    return isinstance(value, (int, float)) and 0 < value < 1e10


def _is_area(value: object) -> bool:
    return isinstance(value, dict) and all(
        _is_text(value.get(field, "")) for field in ("path", "checkout", "resource")
    )


def _is_holder(value: object) -> bool:
    return isinstance(value, dict) and _is_text(value.get("agent", ""))


_CHECKS = {
    **dict.fromkeys(("ts", "type", "expiresAt", "since"), _is_word),
    **dict.fromkeys(("actor", "from", "to", "agent", "by"), _is_name),
    **dict.fromkeys(("messageId", "replyTo", "about", "for"), _is_id),
    **dict.fromkeys(("body", "path", "root", "reason", "key", "archivedTo"), _is_text),
    **dict.fromkeys(("via", "branch", "checkout", "kind"), _is_text),
    **dict.fromkeys(("messageIds", "refs"), _is_texts),
    "ttlSeconds": _is_seconds,
    "area": _is_area,
    "previous": _is_holder,
}


def is_known_action(event: Event) -> bool:
    action = event.get("action")
    return isinstance(action, str) and action in _REQUIRED


def is_well_formed(event: Event) -> bool:
    """Tell whether `event` has a known action, and fields that are safe to rely on.

    A null optional field counts as absent.
    """
    if not is_known_action(event) or not event.get("ts"):
        return False
    if any(event.get(field) is None for field in _REQUIRED[event["action"]]):
        return False
    for field, value in event.items():
        check = _CHECKS.get(field)
        if check and value is not None and not check(value):
            return False
    return True


def find_actor(event: Event) -> str | None:
    """Name the agent that did this. Being retired, or losing a claim, is not acting."""
    action = event["action"]
    if action == "retire":
        return event.get("by")
    if action in ("claim", "claim_update", "release") and event.get("via") not in (None, "renew"):
        return None
    actor: str = event[_REQUIRED[action][0]]
    return actor


def summarise(event: Event) -> str:
    """Describe any journal record in one line."""
    if event.get("malformed"):
        return "malformed audit record"
    if event.get("action") == "doctor":
        return "doctor ok" if event.get("ok") else "doctor failed"
    if not is_well_formed(event):
        return shorten(str(event.get("action") or "unknown"))
    action, body = event["action"], shorten(event.get("body") or "")
    if action == "send":
        handle = f"{event['messageId']} " if event.get("messageId") else ""
        return f"{event['from']} → {event['to']} [{event['type']}] {handle}{body}"
    if action in ("ack", "done"):
        verb = "acked" if action == "ack" else "failed" if event.get("failed") else "resolved"
        return f"{event['from']} {verb} {event['messageId']}" + (f" — {body}" if body else "")
    if action == "note":
        return f"{event['from']} noted {body}"
    if action in ("claim", "claim_update", "release"):
        verb = "released" if action == "release" else "claimed"
        via = f" ({event['via']})" if event.get("via") not in (None, "retire") else ""
        return f"{event['agent']} {verb} {event['path']}{via}"
    if action == "retire":
        count = event.get("pendingMessages")
        archived = f" ({count} pending message(s) archived)" if count else ""
        return f"{event.get('by') or '?'} retired {event['agent']}{archived}"
    if action == "init":
        return f"{event['actor']} initialized {event.get('root')}"
    return f"{event['agent']} {'cleared' if action == 'inbox_clear' else 'read'} inbox"
