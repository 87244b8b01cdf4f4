"""Claude Code, as of 2.1.358."""

from __future__ import annotations

import os

from ensemble.core.jsontext import parse_json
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
    "FileChanged": signals.JOURNAL_CHANGED,
    "SessionEnd": signals.END,
}
_PATH_FIELDS = {
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "Write": "file_path",
    "NotebookEdit": "notebook_path",
}
_SHELLS = ("Bash", "Monitor")
_TEAM_TOOLS = ("SendMessage", "Agent", "TaskCreate", "TaskUpdate")
# One MCP server serves the lead and its members, and only their hooks can tell them apart.
_LEAD_ONLY_TOOLS = {
    f"mcp__ensemble__{name}": name for name in ("brief", "inbox", "wait", "send", "ack", "note")
}
_WATCHED_TOOLS = (*_PATH_FIELDS, *_SHELLS, "SendMessage", *_LEAD_ONLY_TOOLS)
# Wakes, subagents' results and teammates' messages come as prompts too.
_AUTOMATIC_PROMPTS = ("<task-notification>", "<teammate-message", signals.NUDGE)
# None of these runs a program or changes a setting. The guard asks before any `--force`.
_EVERYDAY_COMMANDS = (
    *("status", "inbox", "brief", "send", "ack", "done", "note", "wait", "whoami"),
    *("claim", "release", "renew", "check", "claims"),
    *("show", "search", "messages", "board", "overview", "resume"),
)


def read_event(payload: JsonObject, environ: Mapping[str, str]) -> HookEvent | None:
    # Cursor runs Claude Code's hooks as well as its own.
    event = None if "cursor_version" in payload else wire.read_event(payload, EVENTS)
    if event is None:
        return None
    event.project_folder = environ.get("CLAUDE_PROJECT_DIR", "")
    event.is_handover = "clear" in (payload.get("source"), payload.get("reason"))
    event.from_person = not read_text(payload, "prompt").lstrip().startswith(_AUTOMATIC_PROMPTS)
    if path := read_text(event.tool_input, _PATH_FIELDS.get(event.tool_name, "")):
        event.paths = [path]
    if event.tool_name in _SHELLS:
        event.command = read_text(event.tool_input, "command")
    if event.tool_name in _LEAD_ONLY_TOOLS:
        event.ledger_arguments = [_LEAD_ONLY_TOOLS[event.tool_name]]
    if event.tool_name in _TEAM_TOOLS:
        from ensemble.runtimes.claude_teams import is_sent_by_teammate, read_team_step

        event.from_member = event.from_member or is_sent_by_teammate(event)
        event.team_step = read_team_step(event)
    event.source = read_text(payload, "tool_use_id") or read_text(payload, "prompt_id")
    tasks = payload.get("background_tasks")
    running = {
        read_text(task, "type")
        for task in (tasks if isinstance(tasks, list) else ())
        if read_text(task, "status") not in ("completed", "failed", "killed")
    }
    event.has_teammates = "teammate" in running
    event.has_members = event.has_teammates or "subagent" in running
    return event


def find_origin(event: HookEvent, environ: Mapping[str, str]) -> Origin:
    from ensemble.sessions.processes import find_caller, read_arguments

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
    if answer.watch and event.kind == signals.START:
        return wire.write_answer(event, answer, watchPaths=[answer.watch])
    return wire.write_answer(event, answer)


def _locate_home(environ: Mapping[str, str]) -> str:
    home = environ.get("HOME") or os.path.expanduser("~")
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
    for name in EVENTS:
        matcher = "|".join(_WATCHED_TOOLS) if name == "PreToolUse" else ""
        more = {"asyncRewake": True} if name == "FileChanged" else {}
        plan.entries.append(make_hook(file, name, site.spell_hook("claude"), matcher, **more))
    for command in _EVERYDAY_COMMANDS:
        plan.entries.append(JsonItem(file, ("permissions", "allow"), f"Bash(ensemble {command} *)"))
    if site.for_user:
        plan.steps.append(
            "With Claude Code's sandbox on, a session in a subfolder or worktree cannot write to "
            "the ledger. Run `ensemble install claude` in such a project too."
        )
    else:
        plan.entries.append(JsonPath(file, ("sandbox", "filesystem", "allowWrite"), site.ledger))
    plan.steps.append("Start Claude Code anew, and trust the folder if it asks.")
    return plan
