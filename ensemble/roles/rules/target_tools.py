"""Tool lists, for the two runtimes that enforce one."""

from __future__ import annotations

import re

from ensemble.roles.rules.definition import ToolGrant, denied_tools, granted_tools, split_mcp_name
from ensemble.roles.rules.draft import RoleDraft, join_tools

_GEMINI_TOOLS = {
    "Read": "read_file",
    "Write": "write_file",
    "Edit": "replace",
    "MultiEdit": "replace",
    "Bash": "run_shell_command",
    "Glob": "glob",
    "Grep": "grep_search",
    "LS": "list_directory",
    "WebSearch": "google_web_search",
    "WebFetch": "web_fetch",
    "TodoWrite": "write_todos",
    "Skill": "activate_skill",
}
# Version 1's permission names, which version 2 reads too.
_OPENCODE_PERMISSIONS = {
    "Read": "read",
    "Write": "edit",
    "Edit": "edit",
    "MultiEdit": "edit",
    "Bash": "bash",
    "Glob": "glob",
    "Grep": "grep",
    "WebSearch": "websearch",
    "WebFetch": "webfetch",
    "Agent": "task",
    "Skill": "skill",
    "AskUserQuestion": "question",
    "*": "*",
}
# Gemini CLI rejects the whole file for one tool name outside this form.
_GEMINI_MCP_TOOL = re.compile(r"mcp_(?:\*|[A-Za-z0-9.:-]+_(?:\*|[A-Za-z0-9][\w.:-]*))", re.ASCII)


def translate_gemini_tools(draft: RoleDraft) -> None:
    granted = granted_tools(draft.fields)
    if granted is None:
        return
    names = {tool: _name_in_gemini(tool) for tool in granted}
    draft.translate("tools", "tools", list(dict.fromkeys(filter(None, names.values()))))
    _warn_missing(draft, [tool for tool in granted if not names[tool]])
    if any(tool.scope and names[tool] for tool in granted):
        _keep_scopes(draft, "tools")
    partial = any(tool.scope or split_mcp_name(tool.name) for tool in denied_tools(draft.fields))
    if draft.pending("disallowedTools") and not partial:
        draft.record("disallowedTools", "translated", "left out of tools")


def _name_in_gemini(tool: ToolGrant) -> str | None:
    if mcp := split_mcp_name(tool.name):
        name = "mcp_*" if mcp[0] == "*" else f"mcp_{mcp[0]}_{mcp[1]}"
        return name if _GEMINI_MCP_TOOL.fullmatch(name) else None
    return _GEMINI_TOOLS.get(tool.name)


def translate_opencode_tools(draft: RoleDraft) -> None:
    """Fill `permission`. OpenCode obeys the last rule that matches, so denials come last."""
    rules: dict[str, dict[str, str]] = {}
    granted = granted_tools(draft.fields)
    if granted is not None:
        rules["*"] = {"*": "deny"}
        _add_rules(draft, rules, "tools", granted, "allow")
        _warn_missing(draft, [tool for tool in granted if not _name_in_opencode(tool)])
        if len(rules) > 1:
            draft.warnings.append(
                "OpenCode runs the allowed tools without asking; "
                "change `allow` to `ask` where you want a prompt."
            )
    if draft.pending("disallowedTools"):
        denied = denied_tools(draft.fields)
        _add_rules(draft, rules, "disallowedTools", denied, "deny")
        if not all(map(_name_in_opencode, denied)):
            draft.narrate("disallowedTools")
    for tools, effect in ((granted or [], "allowed"), (denied_tools(draft.fields), "denied")):
        if len({"Write", "Edit"} & {tool.name for tool in tools}) == 1:
            draft.warnings.append(f"OpenCode has one permission for Write and Edit: both {effect}.")
    if rules:
        draft.keys["permission"] = {
            name: patterns["*"] if list(patterns) == ["*"] else patterns
            for name, patterns in rules.items()
        }


def _add_rules(
    draft: RoleDraft,
    rules: dict[str, dict[str, str]],
    field: str,
    tools: list[ToolGrant],
    effect: str,
) -> None:
    draft.record(field, "translated", "permission")
    unscoped = False
    for tool in tools:
        name = _name_in_opencode(tool)
        patterns = _patterns_in_opencode(tool)
        if name and patterns:
            # Taken out and put back, so that this rule follows the ones it overrides.
            rule = rules[name] = rules.pop(name, {})
            for pattern in patterns:
                if pattern == "*":
                    rule.clear()
                rule.pop(pattern, None)
                rule[pattern] = effect
        elif name:
            unscoped = True
            if effect == "allow":
                rules.setdefault(name, {"*": "ask"})
    if unscoped:
        _keep_scopes(draft, field)


def _name_in_opencode(tool: ToolGrant) -> str | None:
    if mcp := split_mcp_name(tool.name):
        return None if mcp[0] == "*" else f"{mcp[0]}_{mcp[1]}"
    return _OPENCODE_PERMISSIONS.get(tool.name)


def _patterns_in_opencode(tool: ToolGrant) -> list[str]:
    if not tool.scope:
        return ["*"]
    if tool.name == "Bash":
        return [re.sub(r":\*$", " *", tool.scope)]
    if tool.name == "Agent":
        return [name.strip() for name in tool.scope.split(",")]
    return []


def _keep_scopes(draft: RoleDraft, field: str) -> None:
    draft.narrate(field)
    draft.warnings[-1] = (
        f"The limits in parentheses in `{field}` are only prose: "
        f"{draft.runtime} does not enforce them."
    )


def _warn_missing(draft: RoleDraft, tools: list[ToolGrant]) -> None:
    if tools:
        draft.warnings.append(f"Not portable, so not granted: {join_tools(tools)}.")
