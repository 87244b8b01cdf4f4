"""Gemini CLI, as of 0.72.0."""

from __future__ import annotations

import os

from ensemble.core.jsontext import format_json
from ensemble.runtimes import wire
from ensemble.runtimes.wire import read_text
from ensemble.sessions import signals
from ensemble.sessions.signals import Origin, Traits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.core.jsontext import JsonObject
    from ensemble.install.site import Plan, Site
    from ensemble.runtimes.contract import Reply
    from ensemble.sessions.signals import Answer, HookEvent

TRAITS = Traits(
    "gemini",
    "Gemini CLI",
    lead="gemini",
    enforced=True,
    delivered=True,
    verified=True,
    guarantees=("skills", "spawn", "modelRouting", "permissions"),
    lacks=("lifecycle",),
)
EVENTS = {
    "SessionStart": signals.START,
    "BeforeAgent": signals.PROMPT,
    "BeforeTool": signals.BEFORE_TOOL,
    "AfterTool": signals.AFTER_TOOL,
    "AfterAgent": signals.STOP,
    "SessionEnd": signals.END,
}
_EDITORS = ("write_file", "replace")
_SHELL = "run_shell_command"


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    event = wire.read_event(payload, EVENTS)
    if event is None:
        return None
    event.project_folder = environ.get("GEMINI_PROJECT_DIR") or event.cwd
    event.is_handover = "clear" in (payload.get("source"), payload.get("reason"))
    event.from_person = wire.is_from_person(read_text(payload, "prompt"))
    event.closing_words = read_text(payload, "prompt_response")
    if event.tool_name in _EDITORS and (path := read_text(event.tool_input, "file_path")):
        event.paths = [path]
    elif event.tool_name == _SHELL:
        wire.read_command(event, "command", "dir_path")
    return event


def find_origin(event: HookEvent, environ: Mapping[str, str]) -> Origin:
    from ensemble.sessions.processes import find_caller, read_arguments

    pid = find_caller()
    flags = {word.partition("=")[0] for word in read_arguments(pid)} if pid else set()
    return Origin(pid, is_headless=bool({"-p", "--prompt"} & flags))


def write_answer(event: HookEvent, answer: Answer) -> Reply:
    if answer.kind == signals.DENY:
        output = {"decision": "deny", "reason": answer.text}
    elif answer.kind == signals.CONTINUE:
        output = {"decision": "deny", "reason": wire.mark_automatic(answer.text)}
    elif event.kind == signals.BEFORE_TOOL:
        # Only the person can be told something about a call that goes ahead.
        output = {"systemMessage": answer.text}
    elif event.is_handover:
        # After `/clear` it drops this event's context, so the brief waits for the first prompt.
        raise wire.NoChannel
    else:
        return wire.write_answer(event, answer)
    return format_json(output) + "\n", "", 0


def locate_settings(site: Site) -> str:
    home = site.environ.get("GEMINI_CLI_HOME") or site.home
    return os.path.join(home if site.for_user else site.root, ".gemini", "settings.json")


def is_present(site: Site) -> bool:
    # Antigravity has a `.gemini` folder in the home too.
    return site.has_program("gemini") or os.path.isfile(locate_settings(site))


def plan_install(site: Site) -> Plan:
    from dataclasses import replace

    from ensemble.install.json_entries import HOOK_TIMEOUT_SECONDS, make_hook
    from ensemble.install.site import Plan

    plan = Plan(steps=["Start Gemini CLI anew, and trust the folder if it asks."])
    file, command = locate_settings(site), site.spell_hook("gemini")
    timeout_ms = HOOK_TIMEOUT_SECONDS * 1000
    for name in EVENTS:
        matcher = f"^({'|'.join([*_EDITORS, _SHELL])})$" if name == "BeforeTool" else ""
        hook = make_hook(file, name, command, matcher, timeout=timeout_ms)
        plan.entries.append(replace(hook, allows_comments=True))
    if not site.for_user:
        plan.steps.append(
            "Gemini CLI reads project settings only in the folder where it starts. To start it in "
            "subfolders and worktrees too, run: ensemble install gemini --user"
        )
    return plan
