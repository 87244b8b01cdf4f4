"""How each runtime spells its events and reads its answers, written apart from the adapters."""

import os
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    """`start`, `step`, `stop` and `wake` name events; `step` is the one that brings mail mid-turn.

    `frame(name, id, folder)` gives what every event has, and `edit(path)` and `shell(command)` the
    fields of a `before_tool` event. `hear(output)` gives the kind of an answer and its text.
    """

    start: str
    before_tool: str
    step: str
    stop: str
    frame: Callable
    edit: Callable
    shell: Callable
    hear: Callable
    shell_env: Callable
    wake: str = ""
    names_event: bool = True


def frame_plain(name, session_id, folder):
    return {"hook_event_name": name, "session_id": session_id, "cwd": folder}


def frame_typed(name, session_id, folder):
    return {"type": name, "session_id": session_id, "cwd": folder, "pid": os.getpid()}


def frame_cursor(name, session_id, folder):
    own = {"conversation_id": session_id, "workspace_roots": [folder], "cursor_version": "3.0.0"}
    return {"hook_event_name": name, **own}


def frame_antigravity(name, session_id, folder):
    return {"conversationId": session_id, "workspacePaths": [folder]}


def use(tool, key, template="{}"):
    return lambda value: {"tool_name": tool, "tool_input": {key: template.format(value)}}


def hear_claude(output):
    if output.get("decision") == "block":
        return "continue", output["reason"]
    fields = output["hookSpecificOutput"]
    if "permissionDecision" in fields:
        return fields["permissionDecision"], fields["permissionDecisionReason"]
    return "context", fields["additionalContext"]


def hear_plugin(output):
    return output["kind"], output["text"]


def hear_gemini(output):
    if output.get("decision") == "ask":
        return "ask", output["systemMessage"]
    if output.get("decision") == "deny":
        return "deny", output["reason"]
    return "context", output["hookSpecificOutput"]["additionalContext"]


def hear_cursor(output):
    if "permission" in output:
        return output["permission"], output["agent_message"]
    if "followup_message" in output:
        return "continue", output["followup_message"]
    return "context", output["additional_context"]


def hear_antigravity(output):
    if "decision" in output:
        return output["decision"], output["reason"]
    [step] = output["injectSteps"]
    return "context", step["ephemeralMessage"]


PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n-a\n+b\n*** End Patch"
DIALECTS = {
    "claude": Dialect(
        *("SessionStart", "PreToolUse", "PostToolUse", "Stop"),
        frame=frame_plain,
        edit=use("Edit", "file_path"),
        shell=use("Bash", "command"),
        hear=hear_claude,
        shell_env=lambda session_id: {"CLAUDE_CODE_SESSION_ID": session_id},
        wake="FileChanged",
    ),
    "pi": Dialect(
        *("session_start", "tool_call", "tool_result", "agent_before_settle"),
        frame=frame_typed,
        edit=lambda path: {"toolName": "edit", "input": {"path": path}},
        shell=lambda command: {"toolName": "bash", "input": {"command": command}},
        hear=hear_plugin,
        shell_env=lambda session_id: {"PI_SESSION_ID": session_id},
        wake="journal_changed",
    ),
    "codex": Dialect(
        *("SessionStart", "PreToolUse", "PostToolUse", "Stop"),
        frame=frame_plain,
        edit=use("apply_patch", "command", PATCH),
        shell=use("Bash", "command"),
        hear=hear_claude,
        shell_env=lambda session_id: {"CODEX_THREAD_ID": session_id},
    ),
    "gemini": Dialect(
        *("SessionStart", "BeforeTool", "AfterTool", "AfterAgent"),
        frame=frame_plain,
        edit=use("replace", "file_path"),
        shell=use("run_shell_command", "command"),
        hear=hear_gemini,
        shell_env=lambda session_id: {"GEMINI_CLI": "1"},
    ),
    "opencode": Dialect(
        *("start", "execute.before", "execute.after", "succeeded"),
        frame=frame_typed,
        edit=use("patch", "patchText", PATCH),
        shell=use("shell", "command"),
        hear=hear_plugin,
        shell_env=lambda session_id: {"OPENCODE_SESSION_ID": session_id},
        wake="journal_changed",
    ),
    "cursor": Dialect(
        *("sessionStart", "preToolUse", "postToolUse", "stop"),
        frame=frame_cursor,
        edit=use("Write", "file_path"),
        shell=use("Shell", "command"),
        hear=hear_cursor,
        shell_env=lambda session_id: {"CURSOR_AGENT": "1", "CURSOR_CONVERSATION_ID": session_id},
    ),
    "antigravity": Dialect(
        *("PreInvocation", "PreToolUse", "PreInvocation", "Stop"),
        frame=frame_antigravity,
        edit=lambda path: {"toolCall": {"name": "write_to_file", "args": {"TargetFile": path}}},
        shell=lambda line: {"toolCall": {"name": "run_command", "args": {"CommandLine": line}}},
        hear=hear_antigravity,
        shell_env=lambda session_id: {"ANTIGRAVITY_CONVERSATION_ID": session_id},
        names_event=False,
    ),
}
