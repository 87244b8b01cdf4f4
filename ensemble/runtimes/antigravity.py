"""Antigravity, from descriptions of its hooks. No test runs the program."""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json
from ensemble.core.frozen import replace
from ensemble.runtimes import tools, wire
from ensemble.runtimes.tools import ToolUse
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
    "antigravity",
    "Antigravity",
    lead="antigravity",
    enforced=True,
    delivered=True,
    guarantees=("skills",),
    lacks=("lifecycle",),
)
# No event starts or ends a session. The first of these comes before every call to the model.
EVENTS = {
    "PreInvocation": signals.PROMPT,
    "PreToolUse": signals.BEFORE_TOOL,
    "Stop": signals.STOP,
}
_EDITORS = ("write_to_file", "replace_file_content", "multi_replace_file_content")
_TOOLS = {
    **dict.fromkeys(_EDITORS, ToolUse(tools.EDIT, "TargetFile")),
    "run_command": ToolUse(tools.NATIVE_SHELL, "CommandLine", "Cwd"),
}
# After any other reason, such as a cancel or an error, the turn may not go on.
_OWN_STOPS = ("", "model_stop", "no_tool_call")


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    event = wire.read_event(payload, EVENTS)
    if event is None:
        return None
    call, reason = payload.get("toolCall"), read_text(payload, "terminationReason").lower()
    is_cut_short = event.kind == signals.STOP and reason not in _OWN_STOPS
    event = replace(
        wire.read_workspace(event, "workspacePaths"),
        kind=signals.INTERRUPT if is_cut_short else event.kind,
        session_id=read_text(payload, "conversationId"),
        from_person=not payload.get("invocationNum"),
        has_members=payload.get("fullyIdle") is False,
        tool_name=read_text(call, "name"),
        tool_input=call.get("args") if isinstance(call, dict) else None,
    )
    return tools.read_call(event, _TOOLS)


def find_origin(event: HookEvent, environ: Mapping[str, str]) -> Origin:
    from ensemble.system.processes import find_caller

    return Origin(find_caller(), is_shared=True, is_endless=True)


def write_answer(event: HookEvent, answer: Answer) -> Reply:
    output: JsonObject
    if answer.kind == signals.DENY:
        output = {"decision": "deny", "reason": answer.text}
    elif answer.kind == signals.CONTINUE:
        output = {"decision": "continue", "reason": wire.mark_automatic(answer.text)}
    elif event.kind == signals.PROMPT:
        output = {"injectSteps": [{"ephemeralMessage": answer.text}]}
    else:
        # Before a tool only silence is neutral: `allow` skips the user's approval, and `{}` denies.
        raise wire.NoChannel
    return format_json(output) + "\n", "", 0


def locate_folder(site: Site) -> str:
    parts = (site.home, ".gemini", "config") if site.for_user else (site.root, ".agents")
    return os.path.join(*parts)


def is_present(site: Site) -> bool:
    has_program = any(map(site.has_program, ("agy", "antigravity")))
    return has_program or site.has_folder(os.path.join(".gemini", "antigravity"))


def plan_install(site: Site) -> Plan:
    from ensemble.install.json_entries import HOOK_TIMEOUT_SECONDS, JsonItem
    from ensemble.install.site import Plan

    file = os.path.join(locate_folder(site), "hooks.json")
    plan = Plan(steps=["Start a new conversation. This adapter is not verified by a run."])
    for name in EVENTS:
        # Its events do not say what they are.
        command = f"{site.spell_hook('antigravity')} --event={name}"
        item: JsonObject = {"type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS}
        if name == "PreToolUse":
            item = {"matcher": "|".join(_TOOLS), "hooks": [item]}
        plan.entries.append(JsonItem(file, ("ensemble", name), item))
    return plan
