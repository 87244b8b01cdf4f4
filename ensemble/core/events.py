"""What a journal event must look like to count, and how it reads in one line."""

from __future__ import annotations

from ensemble.core.mail import tasks
from ensemble.core.names import is_message_id, is_name
from ensemble.core.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import TypeGuard

    from ensemble.core.event_types import (
        ClaimEvent,
        Event,
        HoldEvent,
        JournalRecord,
        Mention,
        RelayEvent,
        ReleaseEvent,
        TaskEvent,
    )

_REQUIRED = {
    "init": ("actor",),
    "send": ("from", "to", "type", "body"),
    "hold": ("from", "to", "type", "body", "messageId", "after"),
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
RECEIPTS = ("inbox_read", "inbox_clear")
CLAIM_ACTIONS = ("claim", "claim_update", "release")
# Their rules are in `core.changes`, which a command that meets none of them never loads.
CHANGE_ACTIONS = ("change", "change_dismiss")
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


def _is_areas(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_area, value))


def _is_ids(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_id, value))


def _is_holder(value: object) -> bool:
    return isinstance(value, dict) and _is_text(value.get("agent", ""))


_CHECKS = {
    **dict.fromkeys(("ts", "type", "expiresAt", "since"), _is_word),
    **dict.fromkeys(("actor", "from", "to", "agent", "by", "formerly"), _is_name),
    **dict.fromkeys(("messageId", "replyTo", "about", "for"), _is_id),
    **dict.fromkeys(("body", "path", "root", "reason", "key", "archivedTo"), _is_text),
    **dict.fromkeys(("via", "branch", "checkout", "kind"), _is_text),
    **dict.fromkeys(("messageIds", "refs", "everyone", "work", "given"), _is_texts),
    "after": _is_ids,
    "give": _is_areas,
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


def is_known_action(event: JournalRecord) -> bool:
    action = event.get("action")
    return isinstance(action, str) and action in _REQUIRED


def is_well_formed(event: JournalRecord) -> TypeGuard[Event]:
    """Tell whether `event` has a known action, and fields that are safe to rely on.

    A null optional field counts as absent.
    """
    return is_known_action(event) and _has_fields(event, _REQUIRED[str(event["action"])], _CHECKS)


def is_relay_step(event: JournalRecord) -> TypeGuard[RelayEvent]:
    """Tell whether `event` is a relay's record, with fields that are safe to rely on."""
    required = ("agent", "about", "leg", "state")
    return event.get("action") == RELAY_ACTION and _has_fields(event, required, _RELAY_CHECKS)


def is_task_step(event: JournalRecord) -> TypeGuard[TaskEvent]:
    """Tell whether `event` is a step of a typed task, with fields that are safe to rely on."""
    return (
        event.get("action") == tasks.TASK
        and event.get("state") in tasks.STATES
        and _has_fields(event, ("agent", "messageId"), {**_CHECKS, "replica": _is_word})
    )


def _has_fields(
    event: JournalRecord, required: tuple[str, ...], checks: Mapping[str, Callable[[object], bool]]
) -> bool:
    if not event.get("ts") or any(event.get(field) is None for field in required):
        return False
    for field, value in event.items():
        check = checks.get(field)
        if check and value is not None and not check(value):
            return False
    return True


def describe_relay_step(event: RelayEvent) -> tuple[str, str]:
    """Give what the worker did to the handoff, and a detail that may be empty."""
    verb = _RELAY_VERBS.get(event["state"], "relayed")
    if event["state"] == "running":
        return verb, event.get("sessionId") or ""
    fix = event.get("fix") and f"fix: {event['fix']}"
    terms = (
        event.get("runtime"),
        "audit" * bool(event.get("audit")),
        event.get("resumes") and "warm",
    )
    return verb, ", ".join(filter(None, (*terms, fix)))


def find_subject(event: Mention | HoldEvent) -> str:
    """Give a message's body or, for a planned task, whose body is a whole capsule, its goal."""
    task = event.get("task")
    goal = task.get("goal") if isinstance(task, dict) else None
    return goal if isinstance(goal, str) and goal else event.get("body") or ""


def find_actor(event: Event) -> str | None:
    """Name the agent that did this. Being retired, or losing a claim, is not acting."""
    if event["action"] == "retire":
        return event.get("by")
    if event.get("via") not in (None, "renew"):
        return None
    if (event["action"] == "send" or event["action"] == "hold") and event.get("formerly"):
        return event.get("by")
    record: JournalRecord = event
    return str(record[_REQUIRED[event["action"]][0]])


def find_former_holder(event: ClaimEvent | ReleaseEvent) -> str:
    previous = event.get("previous")
    return (previous.get("agent") if previous else None) or event["agent"]


def is_about_claim(event: Event) -> TypeGuard[ClaimEvent | ReleaseEvent]:
    return event["action"] in CLAIM_ACTIONS


def is_routine(event: JournalRecord) -> bool:
    """Tell whether this is a read receipt, or an automatic lease that nobody overrode."""
    action = event.get("action")
    if action in CHANGE_ACTIONS:
        from ensemble.core.changes.steps import is_routine_change

        return is_routine_change(event)
    if action not in CLAIM_ACTIONS:
        return action in RECEIPTS
    if action != "release":
        return bool(event.get("auto"))
    previous = event.get("previous")
    return isinstance(previous, dict) and bool(previous.get("auto")) and not event.get("force")


def summarise(event: JournalRecord) -> str:
    """Describe any journal record in one line."""
    if event.get("malformed"):
        return "malformed audit record"
    if event.get("action") == "doctor":
        return "doctor ok" if event.get("ok") else "doctor failed"
    if event.get("action") == "redact":
        return shorten(f"{event.get('agent')} redacted {event.get('subject')}")
    if event.get("action") in CHANGE_ACTIONS:
        from ensemble.core.changes.steps import is_change_record, summarise_change

        if is_change_record(event):
            return summarise_change(event)
    if is_relay_step(event):
        verb, detail = describe_relay_step(event)
        return f"{event['agent']} {verb} {event['about']}" + f" — {shorten(detail)}" * bool(detail)
    if is_task_step(event):
        deed, words = tasks.describe_step(event), shorten(event.get("body") or "")
        return f"{event['agent']} {deed} {event['messageId']}" + f" — {words}" * bool(words)
    if not is_well_formed(event):
        return shorten(str(event.get("action") or "unknown"))
    match event["action"]:
        case "send" | "hold":
            if former := event.get("formerly"):
                route = f"from {former} to {event['to']}"
                return f"{event.get('by') or '?'} reassigned {event.get('messageId')} {route}"
            handle = f"{event['messageId']} " if event.get("messageId") else ""
            state = "held " if event["action"] == "hold" else "late " if event.get("late") else ""
            body = shorten(find_subject(event))
            return f"{event['from']} → {event['to']} [{state}{event['type']}] {handle}{body}"
        case "done" if event.get("cancelled"):
            reason = shorten(find_subject(event).partition(": ")[2])
            return f"{event['from']} cancelled {event['messageId']}" + f" — {reason}" * bool(reason)
        case "ack" | "done":
            ended = "failed" if event.get("failed") else "resolved"
            verb, body = (
                "acked" if event["action"] == "ack" else ended,
                shorten(find_subject(event)),
            )
            return f"{event['from']} {verb} {event['messageId']}" + (f" — {body}" if body else "")
        case "note":
            return f"{event['from']} noted {shorten(find_subject(event))}"
        case "claim" | "claim_update" | "release":
            verb = "released" if event["action"] == "release" else "claimed"
            via = f" ({event['via']})" if event.get("via") not in (None, "retire") else ""
            return f"{event['agent']} {verb} {event['path']}{via}"
        case "retire":
            count = event.get("pendingMessages")
            archived = f" ({count} pending message(s) archived)" if count else ""
            return f"{event.get('by') or '?'} retired {event['agent']}{archived}"
        case "init":
            return f"{event['actor']} initialized {event.get('root')}"
        case "inbox_read" | "inbox_clear":
            verb = "cleared" if event["action"] == "inbox_clear" else "read"
            return f"{event['agent']} {verb} inbox"
