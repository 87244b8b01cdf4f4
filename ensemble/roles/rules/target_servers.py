"""Inline MCP servers, in the keys of the runtimes whose agent files hold them."""

from __future__ import annotations

from typing import Any

from ensemble.roles.rules.draft import RoleDraft, split_servers


def translate_servers(draft: RoleDraft, keys: dict[str, str], transports: tuple[str, ...]) -> None:
    """Fill `mcp_servers`. `keys` maps Claude Code's settings to the target's."""
    if not draft.pending("mcpServers"):
        return
    named, inline = split_servers(draft.fields["mcpServers"])
    servers = {}
    for name, config in inline.items():
        transport = config.get("type", "stdio" if "command" in config else "http")
        needed = "command" if transport == "stdio" else "url"
        if transport not in transports or not isinstance(config.get(needed), str):
            draft.warnings.append(f"The MCP server `{name}` has no form in {draft.runtime}.")
            named.append(name)
            continue
        server = {}
        for key, value in config.items():
            if key == "type" and (key not in keys or transport == "stdio"):
                continue
            if key in keys and (setting := _as_strings(key, value)) is not None:
                server[keys[key]] = setting
            else:
                draft.warnings.append(f"`{key}` of the MCP server `{name}` is not portable.")
        if "${" in str(server):
            draft.warnings.append(
                f"The MCP server `{name}` uses ${{...}}, which {draft.runtime} may not expand."
            )
        servers[name] = server
    if servers:
        draft.translate("mcpServers", "mcp_servers", servers)
    if named:
        draft.narrate("mcpServers")


def _as_strings(key: str, value: Any) -> object:
    if key == "args":
        return [_spell(item) for item in value] if isinstance(value, list) else None
    if key in ("env", "headers"):
        if not isinstance(value, dict):
            return None
        return {name: _spell(item) for name, item in value.items()}
    return value if isinstance(value, str) else None


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
