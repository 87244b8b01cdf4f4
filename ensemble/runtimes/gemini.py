"""Gemini CLI, as of 0.72.0."""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json
from ensemble.core.frozen import replace
from ensemble.runtimes import tools, transcripts, wire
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
    "gemini",
    "Gemini CLI",
    lead="gemini",
    enforced=True,
    delivered=True,
    asks=True,
    awaits_nobody=True,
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
    "Notification": signals.ASKING,
    "SessionEnd": signals.END,
}
_TOOLS = {
    "write_file": ToolUse(tools.WRITE, "file_path"),
    "replace": ToolUse(tools.EDIT, "file_path"),
    "read_file": ToolUse(tools.READ, "file_path"),
    "run_shell_command": ToolUse(tools.NATIVE_SHELL, "command", "dir_path"),
    **dict.fromkeys(("glob", "grep_search", "list_directory", "read_many_files"), HARMLESS),
    **dict.fromkeys(("web_fetch", "google_web_search", "write_todos"), HARMLESS),
    "ask_user": ToolUse(tools.QUESTION),
    **dict.fromkeys(("activate_skill", "enter_plan_mode", "update_topic"), HARMLESS),
}
# A shell's response ends with its exit code, if that is not 0.
_TAIL_CHARS = 100
_CANCELLED = "Command was cancelled by user"
_BACKGROUNDED = ("Command is running in background", "Command moved to background")
_NO_WORDS = "[no response text]"


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    event = wire.read_event(payload, EVENTS)
    if event is None:
        return None
    if event.kind == signals.ASKING:
        if payload.get("notification_type") != "ToolPermission":
            return None
        details = payload.get("details")
        command = read_text(details, "command")
        reason = ": ".join(filter(None, [read_text(details, "title"), command]))
        event = replace(event, command=command, reason=reason)
    response = event.tool_response
    is_failed = isinstance(response, dict) and bool(response.get("error"))
    event = replace(
        event,
        project_folder=environ.get("GEMINI_PROJECT_DIR") or event.cwd,
        from_person=wire.is_from_person(read_text(payload, "prompt")),
        closing_words=read_text(payload, "prompt_response").replace(_NO_WORDS, ""),
        is_failed=is_failed or "\nExit Code: " in read_text(response, "llmContent")[-_TAIL_CHARS:],
    )
    transcript = read_text(payload, "transcript_path")
    if event.kind == signals.STOP and (error := transcripts.find_gemini_failure(transcript)):
        return replace(event, kind=signals.FAILURE, reason=error)
    event = tools.read_call(event, _TOOLS)
    # After Esc this is the turn's last event, and the model is not shown its answer.
    output = read_text(response, "llmContent").removeprefix("<untrusted_context>\n")
    if event.command and output.startswith(_CANCELLED):
        return replace(event, kind=signals.INTERRUPT, is_aborted=True)
    if event.command and output.startswith(_BACKGROUNDED):
        event = replace(event, is_backgrounded=True)
    # Its calls have no id, and it may correct an edit's text between the two events.
    return replace(event, call_id=event.fingerprint) if event.tool_name else event


def find_origin(event: HookEvent, environ: Mapping[str, str]) -> Origin:
    from ensemble.system.processes import find_caller, is_program, is_redirected, read_arguments

    pid = find_caller()
    arguments = read_arguments(pid) if pid else []
    if pid is None or not is_program(arguments, "gemini"):
        return Origin(pid)
    flags = {word.partition("=")[0] for word in arguments}
    # With piped input or output it runs one turn, unless an editor is driving it.
    is_piped = is_redirected(pid) and not {"--acp", "--experimental-acp"} & flags
    is_headless = is_piped or bool({"-p", "--prompt"} & flags)
    return Origin(pid, is_headless)


def write_answer(event: HookEvent, answer: Answer) -> Reply:
    if answer.kind == signals.DENY:
        output = {"decision": "deny", "reason": answer.text}
    elif answer.kind == signals.ASK:
        output = {"decision": "ask", "systemMessage": answer.text}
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
    from ensemble.install.json_entries import HOOK_TIMEOUT_SECONDS, JsonItem, make_hook
    from ensemble.install.site import Plan

    plan = Plan(steps=["Start Gemini CLI anew, and trust the folder if it asks."])
    file, command = locate_settings(site), site.spell_hook("gemini", is_helped=True)
    timeout_ms = HOOK_TIMEOUT_SECONDS * 1000
    for name in EVENTS:
        matcher = tools.match_all_but(tools.list_unguarded(_TOOLS)) if name == "BeforeTool" else ""
        hook = make_hook(file, name, command, matcher, timeout=timeout_ms)
        plan.entries.append(JsonItem(hook.file, hook.route, hook.value, allows_comments=True))
    if not site.for_user:
        plan.steps.append(
            "Gemini CLI reads project settings only in the folder where it starts. To start it in "
            "subfolders too, run: ensemble install gemini --user"
        )
    return plan
