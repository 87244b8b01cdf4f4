"""Claude Code, as of 2.1.358."""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.frozen import replace
from ensemble.runtimes import tools, wire
from ensemble.runtimes.tools import HARMLESS, ToolUse
from ensemble.runtimes.wire import read_text
from ensemble.sessions import signals
from ensemble.sessions.signals import Origin, Traits
from ensemble.system.paths import IS_WINDOWS
from ensemble.system.processes import find_caller, read_arguments
from ensemble.system.users import read_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.core.formats.jsontext import JsonObject
    from ensemble.install.site import Plan, Site
    from ensemble.runtimes.contract import Reply
    from ensemble.sessions.signals import Answer, HookEvent

TRAITS = Traits(
    "claude",
    "Claude Code",
    lead="claude-lead",
    enforced=True,
    delivered=True,
    woken=True,
    asks=True,
    mirrored=True,
    verified=True,
    guarantees=("skills", "spawn", "isolation", "modelRouting", "permissions", "lifecycle"),
    forks=("inherit-full",),
    messages_workers=True,
    has_teams=True,
)
EVENTS = {
    "SessionStart": signals.START,
    "UserPromptSubmit": signals.PROMPT,
    "PreToolUse": signals.BEFORE_TOOL,
    "PostToolUse": signals.AFTER_TOOL,
    "PostToolUseFailure": signals.AFTER_TOOL,
    "Stop": signals.STOP,
    "Interrupt": signals.INTERRUPT,
    "StopFailure": signals.FAILURE,
    "PermissionRequest": signals.ASKING,
    # A subagent that is refused a call may send nothing else.
    "SubagentStop": signals.ANSWERED,
    "CwdChanged": signals.FOLDER_CHANGED,
    "FileChanged": signals.JOURNAL_CHANGED,
    "SessionEnd": signals.END,
}
_TOOLS = {
    "Edit": ToolUse(tools.EDIT, "file_path"),
    "MultiEdit": ToolUse(tools.EDIT, "file_path"),
    "NotebookEdit": ToolUse(tools.EDIT, "notebook_path"),
    "Write": ToolUse(tools.WRITE, "file_path"),
    "Read": ToolUse(tools.READ, "file_path"),
    "Bash": ToolUse(tools.SHELL, "command"),
    "PowerShell": ToolUse(tools.POWERSHELL, "command"),
    "Monitor": ToolUse(tools.SHELL, "command"),
    **dict.fromkeys(("AskUserQuestion", "ExitPlanMode"), ToolUse(tools.QUESTION)),
    # A subagent's own calls reach the hooks one by one.
    **dict.fromkeys(("Agent", "Task", "Workflow", "Skill", "SendMessage"), HARMLESS),
    **dict.fromkeys(("Glob", "Grep", "LSP", "WebFetch", "WebSearch", "ToolSearch"), HARMLESS),
    **dict.fromkeys(("TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "TodoWrite"), HARMLESS),
    **dict.fromkeys(("TaskOutput", "TaskStop", "EnterPlanMode", "ScheduleWakeup"), HARMLESS),
}
_TEAM_TOOLS = ("SendMessage", "Agent", "TaskCreate", "TaskUpdate")
# One MCP server serves the lead and its members, and only their hooks can tell them apart.
_LEAD_ONLY_TOOLS = {
    f"mcp__ensemble__{name}": name for name in ("brief", "inbox", "wait", "send", "ack", "note")
}
# Wakes, subagents' results and teammates' messages come as prompts too.
_AUTOMATIC_PROMPTS = ("<task-notification>", "<teammate-message", signals.NUDGE)
# What `ExitWorktree` does once it may discard changes, in words that the guard can read.
_DISCARDING = "git worktree remove --force . && git branch -D HEAD"
# None of these changes a setting or, as `commit` does, runs a program. The guard asks before any
# `--force`.
_EVERYDAY_COMMANDS = (
    *("status", "inbox", "brief", "send", "reply", "ack", "done", "note", "wait", "whoami"),
    *("claim", "release", "renew", "check", "claims"),
    *("show", "search", "messages", "board", "overview", "resume", "changes", "diff"),
)


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    # Cursor runs Claude Code's hooks as well as its own.
    event = None if "cursor_version" in payload else wire.read_event(payload, EVENTS)
    if event is None:
        return None
    tasks = payload.get("background_tasks")
    running = {
        read_text(task, "type")
        for task in (tasks if isinstance(tasks, list) else ())
        if read_text(task, "status") not in ("completed", "failed", "killed")
    }
    own_tool = _LEAD_ONLY_TOOLS.get(event.tool_name)
    event = replace(
        tools.read_call(event, _TOOLS),
        project_folder=environ.get("CLAUDE_PROJECT_DIR", ""),
        from_person=not read_text(payload, "prompt").lstrip().startswith(_AUTOMATIC_PROMPTS),
        ledger_arguments=(own_tool,) if own_tool else (),
        is_failed=event.name == "PostToolUseFailure",
        is_backgrounded=bool(read_text(event.tool_response, "backgroundTaskId"))
        or event.tool_name == "Monitor",
        is_aborted=event.kind == signals.INTERRUPT,
        source=event.call_id or read_text(payload, "prompt_id"),
        has_jobs=bool(running),
        has_teammates="teammate" in running,
        has_members=bool(running & {"teammate", "subagent", "workflow"}),
    )
    if event.kind == signals.FAILURE:
        # What stands as the model's last message is the text of the error.
        error = read_text(payload, "error").replace("_", " ")
        reason = ": ".join(filter(None, [error, event.closing_words]))
        return replace(event, reason=reason, closing_words="")
    if event.tool_name == "ExitWorktree" and isinstance(given := event.tool_input, dict):
        is_discarding = given.get("action") == "remove" and given.get("discard_changes")
        return replace(event, command=_DISCARDING) if is_discarding else event
    if event.tool_name in _TEAM_TOOLS:
        from ensemble.runtimes.claude_teams import is_sent_by_teammate, read_team_step

        from_member = event.from_member or is_sent_by_teammate(event)
        return replace(event, from_member=from_member, team_step=read_team_step(event))
    return event


def find_origin(event: HookEvent, environ: Mapping[str, str]) -> Origin:

    named = environ.get("CLAUDE_PID", "")
    pid = int(named) if named.isascii() and named.isdigit() else find_caller()
    arguments = read_arguments(pid) if pid else []
    entry = environ.get("CLAUDE_CODE_ENTRYPOINT", "")
    is_headless = entry.startswith("sdk") or (
        bool(named) and bool({"-p", "--print"} & {*arguments})
    )
    return Origin(pid, is_headless=is_headless, lead_id=_find_lead_id(arguments, environ))


def _find_lead_id(arguments: list[str], environ: Mapping[str, str]) -> str | None:
    """A teammate in a pane of its own sends the events of a lead. Its process gives it away."""
    values = {arguments[at]: word for at, word in enumerate(arguments[1:])}
    values.update(word.partition("=")[::2] for word in arguments if "=" in word)
    if "--agent-name" in values:
        team = values.get("--team-name", "").removeprefix("session-")
        return values.get("--parent-session-id", team)
    if arguments or not environ.get("TMUX_PANE"):
        return None
    teams = os.path.join(_locate_home(environ), "teams")
    for team in os.listdir(teams) if os.path.isdir(teams) else ():
        try:
            with open(os.path.join(teams, team, "config.json"), encoding="utf-8") as file:
                members = parse_json(file.read())["members"]
            panes = [one.get("tmuxPaneId") for one in members if one.get("name") != "team-lead"]
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            continue
        if environ["TMUX_PANE"] in panes:
            return team.removeprefix("session-")
    return None


def write_answer(event: HookEvent, answer: Answer) -> Reply:
    if event.kind == signals.FOLDER_CHANGED:
        # A `cd` drops the watched paths, and this answer takes no other field.
        output = {"hookEventName": event.name, "watchPaths": [answer.watch]}
        return format_json({"hookSpecificOutput": output}) + "\n", "", 0
    if answer.watch and event.kind == signals.START:
        return wire.write_answer(event, answer, watchPaths=[answer.watch])
    return wire.write_answer(event, answer)


def _locate_home(environ: Mapping[str, str]) -> str:
    home = read_home(environ) or os.path.expanduser("~")
    return environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")


def locate_settings(site: Site) -> str:
    if site.for_user:
        return os.path.join(_locate_home(site.environ), "settings.json")
    # Of the project's files, only the local one is also read from subfolders and worktrees.
    return os.path.join(site.root, ".claude", "settings.local.json")


def is_present(site: Site) -> bool:
    return site.has_program("claude") or site.has_folder(".claude")


def plan_install(site: Site) -> Plan:
    from ensemble.install.json_entries import JsonItem, JsonPath, make_hook
    from ensemble.install.site import Plan

    file, plan = locate_settings(site), Plan()
    unwatched = [name for name in tools.list_unguarded(_TOOLS) if name != "SendMessage"]
    for name in EVENTS:
        matcher = tools.match_all_but(unwatched) if name == "PreToolUse" else ""
        more = {"asyncRewake": True} if name == "FileChanged" else {}
        plan.entries.append(
            make_hook(file, name, site.spell_hook("claude", is_helped=True), matcher, **more)
        )
    for tool in ("Bash", "PowerShell") if IS_WINDOWS else ("Bash",):
        rules = (f"{tool}(ensemble {command} *)" for command in _EVERYDAY_COMMANDS)
        plan.entries += [JsonItem(file, ("permissions", "allow"), rule) for rule in rules]
    if site.for_user:
        plan.steps.append(
            "With Claude Code's sandbox on, a session in a subfolder or worktree cannot write to "
            "the ledger. Run `ensemble install claude` in such a project too."
        )
    else:
        plan.entries.append(JsonPath(file, ("sandbox", "filesystem", "allowWrite"), site.ledger))
    plan.steps.append("Start Claude Code anew, and trust the folder if it asks.")
    return plan
