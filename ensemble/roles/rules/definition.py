"""The fields of a Claude Code agent, and the values each takes (as of 2.1.358)."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

REQUIRED_FIELDS = ("name", "description")
TOOL_FIELDS = ("tools", "disallowedTools")
PLUGIN_IGNORED_FIELDS = ("hooks", "mcpServers", "permissionMode")
CHOICES = {
    "permissionMode": ("default", "acceptEdits", "auto", "dontAsk", "bypassPermissions", "plan"),
    "memory": ("user", "project", "local"),
    "isolation": ("worktree", "remote"),
    "effort": ("low", "medium", "high", "xhigh", "max"),
}
FIELDS = (
    *REQUIRED_FIELDS,
    *TOOL_FIELDS,
    *CHOICES,
    *("model", "color", "maxTurns", "background", "skills", "mcpServers", "hooks", "initialPrompt"),
)
WRITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")

_TOOL_TOKEN = re.compile(r"[(),]|\s+|[^(),\s]+")


class ToolGrant(NamedTuple):
    """One entry of a tool list: `Bash(git log:*)` has the name `Bash` and a scope."""

    name: str
    scope: str = ""

    def __str__(self) -> str:
        return f"{self.name}({self.scope})" if self.scope else self.name


def split_tools(value: object) -> list[ToolGrant]:
    """Read a list, or a string split at commas and spaces outside parentheses."""
    tools = []
    for item in value if isinstance(value, list) else [value]:
        for entry in _split_entries(item) if isinstance(item, str) else ():
            name, _, scope = entry.partition("(")
            scope = scope.removesuffix(")")
            # `Task` is the older name of `Agent`, and still works.
            tools.append(
                ToolGrant("Agent" if name == "Task" else name, "" if scope == "*" else scope)
            )
    return list(dict.fromkeys(tools))


def _split_entries(text: str) -> list[str]:
    entries: list[list[str]] = [[]]
    depth = 0
    for token in _TOOL_TOKEN.findall(text):
        if depth == 0 and (token == "," or token.isspace()):
            entries.append([])
        else:
            depth = max(0, depth + (token == "(") - (token == ")"))
            entries[-1].append(token)
    return ["".join(entry) for entry in entries if entry]


def denied_tools(fields: Mapping[str, Any]) -> list[ToolGrant]:
    return split_tools(fields.get("disallowedTools"))


def granted_tools(fields: Mapping[str, Any]) -> list[ToolGrant] | None:
    """The allowlist less the denials, or None when the agent inherits every tool."""
    tools = split_tools(fields.get("tools", "*"))
    if ToolGrant("*") in tools:
        return None
    denied = set(denied_tools(fields))
    return [tool for tool in tools if denied.isdisjoint(_covering_entries(tool))]


def _covering_entries(tool: ToolGrant) -> list[ToolGrant]:
    entries = [tool, ToolGrant(tool.name), ToolGrant("*")]
    if mcp := split_mcp_name(tool.name):
        entries += [
            ToolGrant(f"mcp__{mcp[0]}"),
            ToolGrant(f"mcp__{mcp[0]}__*"),
            ToolGrant("mcp__*"),
        ]
    return entries


def split_mcp_name(name: str) -> tuple[str, str] | None:
    """Server and tool of `mcp__server__tool`; the tool is `*` for a whole server."""
    if not name.startswith("mcp__"):
        return None
    server, _, tool = name.removeprefix("mcp__").partition("__")
    return server, tool or "*"


def text_field(fields: Mapping[str, Any], name: str) -> str:
    """The field's text, or "" when it is absent or is not text."""
    value = fields.get(name)
    return value.strip() if isinstance(value, str) else ""


def positive_integer(value: object) -> int | None:
    text = str(value)
    return int(text) if re.fullmatch(r"[1-9][0-9]{0,8}", text) else None


def expected_value(field: str, value: object) -> str:
    """What the field takes, in words, or "" when `value` is fine."""
    if field == "effort" and positive_integer(value):
        return ""
    if field in CHOICES and value not in CHOICES[field]:
        return "one of " + ", ".join(CHOICES[field])
    if field == "maxTurns" and not positive_integer(value):
        return "a positive integer"
    if field == "background" and str(value).lower() not in ("true", "false"):
        return "true or false"
    if field in (*TOOL_FIELDS, "skills"):
        items = value if isinstance(value, list) else [value]
        fine = all(isinstance(item, str) for item in items)
        return "" if fine else "a list of names, or names separated by commas"
    if field == "mcpServers" and not isinstance(value, list | dict):
        return "a list of server names or definitions"
    if field == "hooks" and not isinstance(value, dict):
        return "a map from events to hooks"
    if field in ("model", "initialPrompt") and not isinstance(value, str):
        return "text"
    return ""
