"""A conversion in progress: the target's keys, and an account of every source field."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ensemble.roles.rules.definition import ToolGrant, denied_tools, granted_tools, split_tools

Status = Literal["translated", "prose", "not_portable"]

_PERMISSION_PROSE = {
    "plan": "Work read-only: investigate and propose, but change nothing.",
    "dontAsk": "Never ask for permission; treat any tool not already allowed as denied.",
    "default": "Ask before any action that needs permission.",
    "acceptEdits": "File edits are expected; ask before other actions that need permission.",
    "auto": "Take routine actions unasked; ask before risky ones.",
    "bypassPermissions": "This role expects no permission prompts; follow those you get.",
}


class FieldFate(NamedTuple):
    field: str
    status: Status
    detail: str


@dataclass
class RoleDraft:
    runtime: str
    fields: dict[str, Any]
    body: str
    keys: dict[str, Any] = field(default_factory=dict)
    prose: list[str] = field(default_factory=list)
    outcomes: dict[str, FieldFate] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def pending(self, name: str) -> Any:
        """The field's value, or None if it is absent or already accounted for."""
        return None if name in self.outcomes else self.fields.get(name)

    def record(self, name: str, status: Status, detail: str) -> None:
        self.outcomes[name] = FieldFate(name, status, detail)

    def translate(self, name: str, key: str, value: object) -> None:
        self.keys[key] = value
        self.record(name, "translated", key)

    def drop(self, name: str, reason: str) -> None:
        self.record(name, "not_portable", reason)
        self.warnings.append(f"`{name}` is not portable: {reason}.")

    def narrate(self, name: str) -> None:
        """Keep a field as an instruction, with a warning if it was a restriction."""
        sentence, restricts = _describe(name, self.fields)
        self.prose.append(sentence)
        self.record(name, "prose", sentence)
        if restricts:
            self.warnings.append(f"`{name}` is only prose: {self.runtime} does not enforce it.")


def join_tools(tools: list[ToolGrant]) -> str:
    return ", ".join(map(str, tools))


def split_servers(value: object) -> tuple[list[str], dict[str, dict[str, Any]]]:
    """Split `mcpServers` into the servers it names and those it defines."""
    named: list[str] = []
    inline: dict[str, dict[str, Any]] = {}
    for item in value if isinstance(value, list) else [value]:
        for name, config in item.items() if isinstance(item, dict) else [(str(item), None)]:
            if isinstance(config, dict):
                inline[name] = config
            else:
                named.append(name)
    return named, inline


def _describe(name: str, fields: dict[str, Any]) -> tuple[str, bool]:
    value = fields[name]
    if name == "tools":
        tools = join_tools(granted_tools(fields) or [])
        return f"Use only these tools, or their equivalents: {tools}." if tools else (
            "Use no tools."
        ), True
    if name == "disallowedTools":
        tools = join_tools(denied_tools(fields))
        return f"Never use these tools, or their equivalents: {tools}.", True
    if name == "permissionMode":
        return _PERMISSION_PROSE[value], value in ("plan", "dontAsk", "default")
    if name == "maxTurns":
        return f"Finish within {value} turns.", True
    if name == "mcpServers":
        # Names only: a definition may hold tokens, and prose is sent to the model.
        named, inline = split_servers(value)
        return f"This role expects these MCP servers: {', '.join([*named, *inline])}.", False
    if name == "skills":
        return f"Load these skills before you start: {join_tools(split_tools(value))}.", False
    if name == "background":
        place = "background" if str(value).lower() == "true" else "foreground"
        return f"This role is meant to run in the {place}.", False
    if name == "memory":
        return f"Keep notes that outlast the session, in {value} scope.", False
    return f"This role was written for the {name} `{value}`.", False
