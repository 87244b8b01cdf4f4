"""The form of events and answers that Claude Code defined and other runtimes took up."""

from __future__ import annotations

import os

from ensemble.core.jsontext import format_json
from ensemble.sessions.signals import ASK, CONTINUE, DENY, WAKE, HookEvent
from ensemble.store.discovery import search_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.core.jsontext import JsonObject
    from ensemble.runtimes.contract import Reply
    from ensemble.sessions.signals import Answer

_EXIT_WAKE = 2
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
    """Give `text`, or "" where no folder can have that name."""
    try:
        return "" if b"\0" in os.fsencode(text) else text
    except UnicodeEncodeError:
        return ""


def read_event(
    payload: JsonObject, kinds: Mapping[str, str], name_key: str = "hook_event_name"
) -> HookEvent | None:
    """Read the fields that all these runtimes share."""
    name = read_text(payload, name_key)
    if name not in kinds:
        return None
    cwd = os.path.abspath(keep_folder(read_text(payload, "cwd")) or ".")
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


def read_workspace(event: HookEvent, key: str) -> None:
    """Place an editor's event by its open folders, since the hook itself may run anywhere."""
    listed = event.payload.get(key)
    folders = [one for one in listed if isinstance(one, str)] if isinstance(listed, list) else []
    if folders := list(filter(keep_folder, folders)):
        event.project_folder = next(filter(search_root, folders), folders[0])
        if not read_text(event.payload, "cwd"):
            event.cwd = os.path.abspath(event.project_folder)


def read_command(event: HookEvent, key: str, folder_key: str) -> None:
    """Read a shell call that may name a folder to run in."""
    event.command = read_text(event.tool_input, key)
    event.project_folder = event.project_folder or event.cwd
    folder = keep_folder(read_text(event.tool_input, folder_key))
    event.cwd = os.path.normpath(os.path.join(event.cwd, folder))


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
