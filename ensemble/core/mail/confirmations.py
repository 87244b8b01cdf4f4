"""The line with which the command line and the MCP tools confirm mail. Scripts cut it by words."""

from __future__ import annotations

from ensemble.core.names import EVERYONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import DoneEvent, HoldEvent, SendEvent


def confirm_sending(event: SendEvent | HoldEvent) -> str:
    """The id is always the fourth word."""
    message_id = event["messageId"]
    if event["action"] == "hold":
        return f"held for {event['to']}: {message_id} (after {', '.join(event['after'] or ())})"
    if names := event.get("everyone"):
        return f"sent to {EVERYONE}: {message_id} ({', '.join(names)})"
    late = "late " if event.get("late") else ""
    parent = f" ({late}reply to {event['replyTo']})" if event.get("replyTo") else ""
    return f"sent to {event['to']}: {message_id}{parent}"


def confirm_ending(event: DoneEvent | SendEvent) -> str:
    if event["action"] == "send":
        return confirm_sending(event)
    if event.get("cancelled"):
        return f"cancelled {event['messageId']}"
    return f"resolved {event['messageId']}{' as failed' if event.get('failed') else ''}"
