"""Cursor, from its documentation of hooks. No test runs the program."""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json
from ensemble.core.frozen import replace
from ensemble.runtimes import tools, wire
from ensemble.runtimes.tools import HARMLESS, ToolUse
from ensemble.runtimes.wire import read_text
from ensemble.sessions import signals
from ensemble.sessions.signals import Origin, Traits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.core.formats.jsontext import JsonObject
    from ensemble.install.site import Plan, Site
    from ensemble.runtimes.contract import Reply
    from ensemble.sessions.signals import Answer, HookEvent

TRAITS = Traits(
    "cursor",
    "Cursor",
    lead="cursor",
    enforced=True,
    delivered=True,
    guarantees=("skills", "modelRouting"),
    lacks=("lifecycle",),
)
EVENTS = {
    "sessionStart": signals.START,
    "beforeSubmitPrompt": signals.PROMPT,
    "preToolUse": signals.BEFORE_TOOL,
    "postToolUse": signals.AFTER_TOOL,
    "postToolUseFailure": signals.AFTER_TOOL,
    "stop": signals.STOP,
    "sessionEnd": signals.END,
}
_TOOLS = {
    "Write": ToolUse(tools.EDIT, "file_path"),
    "Delete": ToolUse(tools.EDIT, "file_path"),
    "Read": ToolUse(tools.READ, "file_path"),
    "Shell": ToolUse(tools.NATIVE_SHELL, "command", "working_directory"),
    **dict.fromkeys(("Grep", "Task"), HARMLESS),
}
_TURN_ENDS = {"aborted": signals.INTERRUPT, "error": signals.FAILURE}


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    event = wire.read_event(payload, EVENTS)
    if event is None:
        return None
    status = read_text(payload, "status") if event.kind == signals.STOP else ""
    is_failed = event.name == "postToolUseFailure"
    # The documentation does not name the field of a path.
    if not read_text(event.tool_input, "file_path") and (
        path := read_text(event.tool_input, "path")
    ):
        event = replace(event, tool_input={"file_path": path})
    event = replace(
        wire.read_workspace(event, "workspace_roots"),
        kind=_TURN_ENDS.get(status, event.kind),
        session_id=read_text(payload, "conversation_id") or event.session_id,
        from_person=wire.is_from_person(read_text(payload, "prompt")),
        is_failed=is_failed,
        # The event after a failed call takes no answer.
        is_unheard=is_failed,
        is_aborted=status == "aborted",
    )
    return tools.read_call(event, _TOOLS)


def find_origin(event: HookEvent, environ: Mapping[str, str]) -> Origin:
    from ensemble.system.processes import find_caller, is_program, read_arguments

    pid = find_caller()
    arguments = read_arguments(pid) if pid else []
    is_headless = is_program(arguments, "cursor") and bool({"-p", "--print"} & {*arguments})
    return Origin(pid, is_headless=is_headless, is_shared=True, is_endless=True)


def write_answer(event: HookEvent, answer: Answer) -> Reply:
    if answer.kind == signals.DENY:
        output = {"permission": "deny", "agent_message": answer.text, "user_message": answer.text}
    elif answer.kind == signals.CONTINUE:
        output = {"followup_message": wire.mark_automatic(answer.text)}
    elif event.kind in (signals.START, signals.AFTER_TOOL) and not event.is_failed:
        output = {"additional_context": answer.text}
    else:
        raise wire.NoChannel
    return format_json(output) + "\n", "", 0


def locate_folder(site: Site) -> str:
    return os.path.join(site.home if site.for_user else site.root, ".cursor")


def is_present(site: Site) -> bool:
    return any(map(site.has_program, ("cursor", "cursor-agent"))) or site.has_folder(".cursor")


def plan_install(site: Site) -> Plan:
    from ensemble.install.json_entries import HOOK_TIMEOUT_SECONDS, JsonHeader, JsonItem
    from ensemble.install.site import Plan

    file = os.path.join(locate_folder(site), "hooks.json")
    handler = {"command": site.spell_hook("cursor"), "timeout": HOOK_TIMEOUT_SECONDS}
    more: dict[str, JsonObject] = {
        "preToolUse": {"matcher": "Write|Delete|Shell|MCP:.*"},
        # Past its own limit Cursor would drop mail that counts as read. `WAKES_MAX` ends a loop.
        "stop": {"loop_limit": None},
    }
    hooks = [JsonItem(file, ("hooks", name), handler | more.get(name, {})) for name in EVENTS]
    return Plan(
        [JsonHeader(file, ("version",), 1), *hooks],
        ["Trust the workspace and start a new chat. This adapter is not verified by a run."],
    )
