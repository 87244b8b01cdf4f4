"""What a journal event must look like to count, and how it reads in one line."""

from __future__ import annotations

from ensemble.core.names import is_message_id, is_name
from ensemble.core.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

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
# The record of a relay's run. It changes no state, so the fold skips it as it does unknown actions.
RELAY_ACTION = "relay"
_RELAY_VERBS = {
    "started": "began a relay of",
    "running": "has a session for",
    "lost": "could not resume the session for",
    "done": "finished the relay of",
    "failed": "failed the relay of",
    "budget": "ran out of budget on",
    "auth": "was not logged in for",
    "timeout": "ran out of time on",
    "interrupted": "was interrupted on",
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
_RELAY_CHECKS = {
    **_CHECKS,
    **dict.fromkeys(("state", "runtime", "cwd", "fix", "prompt", "sessionId"), _is_text),
    "leg": lambda value: isinstance(value, int),
    "lineage": lambda value: isinstance(value, dict) and all(map(_is_text, value.values())),
    "changed": _is_texts,
}


def is_known_action(event: Event) -> bool:
    action = event.get("action")
    return isinstance(action, str) and action in _REQUIRED


def is_well_formed(event: Event) -> bool:
    """Tell whether `event` has a known action, and fields that are safe to rely on.

    A null optional field counts as absent.
    """
    return is_known_action(event) and _has_fields(event, _REQUIRED[event["action"]], _CHECKS)


def is_relay_step(event: Event) -> bool:
    """Tell whether `event` is a relay's record, with fields that are safe to rely on."""
    required = ("agent", "about", "leg", "state")
    return event.get("action") == RELAY_ACTION and _has_fields(event, required, _RELAY_CHECKS)


def _has_fields(
    event: Event, required: tuple[str, ...], checks: Mapping[str, Callable[[object], bool]]
) -> bool:
    if not event.get("ts") or any(event.get(field) is None for field in required):
        return False
    for field, value in event.items():
        check = checks.get(field)
        if check and value is not None and not check(value):
            return False
    return True


def describe_relay_step(event: Event) -> tuple[str, str]:
    """Give what the worker did to the handoff, and a detail that may be empty."""
    verb = _RELAY_VERBS.get(event["state"], "relayed")
    if event["state"] == "running":
        return verb, event.get("sessionId") or ""
    fix = event.get("fix") and f"fix: {event['fix']}"
    terms = (event.get("runtime"), event.get("audit") and "audit", event.get("resumes") and "warm")
    return verb, ", ".join(filter(None, (*terms, fix)))


def find_subject(event: Event) -> str:
    """Give a message's body or, for a planned task, whose body is a whole capsule, its goal."""
    task = event.get("task")
    goal = task.get("goal") if isinstance(task, dict) else None
    return goal if isinstance(goal, str) and goal else event.get("body") or ""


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
    if is_relay_step(event):
        verb, detail = describe_relay_step(event)
        return f"{event['agent']} {verb} {event['about']}" + f" — {shorten(detail)}" * bool(detail)
    if not is_well_formed(event):
        return shorten(str(event.get("action") or "unknown"))
    action, body = event["action"], shorten(find_subject(event))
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
