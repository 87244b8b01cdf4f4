"""The form of events and answers that Claude Code defined and other runtimes took up."""

from __future__ import annotations

import os

from ensemble.core.jsontext import format_json
from ensemble.hooks.events import ASK, CONTINUE, DENY, WAKE, HookEvent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.core.records import Report
    from ensemble.hooks.events import Answer
    from ensemble.runtimes.contract import Reply

_EXIT_WAKE = 2


def read_text(record: object, key: str) -> str:
    """Give a field that should be text, or "" where it or its record is anything else."""
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""


def read_event(
    payload: Report, kinds: Mapping[str, str], name_key: str = "hook_event_name"
) -> HookEvent | None:
    """Read the fields that all these runtimes share."""
    name = read_text(payload, name_key)
    if name not in kinds:
        return None
    cwd = os.path.abspath(read_text(payload, "cwd") or ".")
    event = HookEvent(kinds[name], name, read_text(payload, "session_id"), cwd, payload)
    event.tool_name = read_text(payload, "tool_name")
    event.tool_input = payload.get("tool_input")
    event.tool_response = payload.get("tool_response")
    event.closing_words = read_text(payload, "last_assistant_message")
    # An id that is there but empty still does not come from the lead.
    event.from_member = "agent_id" in payload or "teammate_name" in payload
    event.member_id = read_text(payload, "agent_id")
    event.role = read_text(payload, "agent_type")
    return event


def write_answer(event: HookEvent, answer: Answer, **more: object) -> Reply:
    if answer.kind == WAKE:
        return "", answer.text + "\n", _EXIT_WAKE
    output: Report
    if answer.kind == CONTINUE:
        output = {"decision": "block", "reason": answer.text}
    else:
        decision = {"permissionDecision": answer.kind, "permissionDecisionReason": answer.text}
        fields = decision if answer.kind in (DENY, ASK) else {"additionalContext": answer.text}
        output = {"hookSpecificOutput": {"hookEventName": event.name, **fields, **more}}
    return format_json(output) + "\n", "", 0
