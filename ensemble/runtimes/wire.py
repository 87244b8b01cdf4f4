"""The form of events and answers that Claude Code defined and other runtimes took up."""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json
from ensemble.core.frozen import replace
from ensemble.sessions.signals import ASK, CONTINUE, DENY, WAKE, HookEvent
from ensemble.store.checkouts.discovery import search_root
from ensemble.system.paths import make_native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.core.formats.jsontext import JsonObject
    from ensemble.runtimes.contract import Reply
    from ensemble.sessions.signals import Answer

_EXIT_WAKE = 2
_MILLIS_MAX = 10**9
_AUTOMATIC = "[ensemble] This message is automatic, and not from the user."


class NoChannel(Exception):
    """The runtime takes no such answer at this event. Mail in it stays unread for a later one."""


def mark_automatic(text: str) -> str:
    """Label text that a runtime can only enter as a prompt."""
    return f"{_AUTOMATIC}\n{text}"


def is_from_person(prompt: str) -> bool:
    return _AUTOMATIC not in prompt


def read_text(record: object, key: str) -> str:
    """Give a field that should be text, or "" where it or its record is anything else."""
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""


def keep_folder(text: str) -> str:
    """Give `text` as this system spells it, or "" where no folder can have that name."""
    try:
        return "" if b"\0" in os.fsencode(text) else make_native(text)
    except UnicodeEncodeError:
        return ""


def read_event(
    payload: JsonObject, kinds: Mapping[str, str], name_key: str = "hook_event_name"
) -> HookEvent | None:
    """Read the fields that all these runtimes share."""
    name = read_text(payload, name_key)
    if name not in kinds:
        return None
    millis = payload.get("duration_ms")
    return HookEvent(
        kinds[name],
        name,
        read_text(payload, "session_id"),
        os.path.abspath(keep_folder(read_text(payload, "cwd")) or "."),
        payload,
        tool_name=read_text(payload, "tool_name"),
        tool_input=payload.get("tool_input"),
        tool_response=payload.get("tool_response"),
        call_id=read_text(payload, "tool_use_id"),
        prompt=read_text(payload, "prompt"),
        ran_seconds=millis / 1000 if type(millis) is int and 0 <= millis < _MILLIS_MAX else None,
        closing_words=read_text(payload, "last_assistant_message"),
        is_handover="clear" in (payload.get("source"), payload.get("reason")),
        # An id that is there but empty still does not come from the lead.
        from_member="agent_id" in payload or "teammate_name" in payload,
        member_id=read_text(payload, "agent_id"),
        role=read_text(payload, "agent_type"),
    )


def read_workspace(event: HookEvent, key: str) -> HookEvent:
    """Place an editor's event by its open folders, since the hook itself may run anywhere."""
    listed = event.payload.get(key)
    texts = [one for one in listed if isinstance(one, str)] if isinstance(listed, list) else []
    folders = list(filter(None, map(keep_folder, texts)))
    if not folders:
        return event
    folder = next(filter(search_root, folders), folders[0])
    cwd = event.cwd if read_text(event.payload, "cwd") else os.path.abspath(folder)
    return replace(event, project_folder=folder, cwd=cwd)


def write_answer(event: HookEvent, answer: Answer, **more: object) -> Reply:
    if answer.kind == WAKE:
        return "", answer.text + "\n", _EXIT_WAKE
    output: JsonObject
    if answer.kind == CONTINUE:
        output = {"decision": "block", "reason": answer.text}
    else:
        decision = {"permissionDecision": answer.kind, "permissionDecisionReason": answer.text}
        fields = decision if answer.kind in (DENY, ASK) else {"additionalContext": answer.text}
        output = {"hookSpecificOutput": {"hookEventName": event.name, **fields, **more}}
    return format_json(output) + "\n", "", 0


def write_for_plugin(answer: Answer) -> Reply:
    """A plugin of ours takes the answer as it is."""
    return format_json({"kind": answer.kind, "text": answer.text, "watch": answer.watch}), "", 0
