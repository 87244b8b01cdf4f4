"""Registering `ensemble mcp` with each runtime that is an MCP client."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from ensemble.core.errors import EnsembleError
from ensemble.install.files import read_settings
from ensemble.install.json_entries import JsonItem, JsonMember
from ensemble.install.memo import FileMemo
from ensemble.install.site import Entry, Plan, Site
from ensemble.install.text_entries import TextBlock, read_toml
from ensemble.runtimes import antigravity, claude, codex, cursor, gemini, opencode
from ensemble.system.hints import ADD_EXTRAS
from ensemble.system.paths import IS_WINDOWS

MISSING_SDK = f"The MCP server needs the MCP SDK 2. {ADD_EXTRAS}"
_NAME = "ensemble"
_START_SECONDS_MAX = 30
# Windows has no `env`.
_ON_PATH = ["env", "ensemble"]
_ON_WINDOWS_PATH = ["ensemble.exe"]
_KEPT = "{} already has a server named ensemble, which was left as it is."


@dataclass(frozen=True)
class JsonServer(JsonMember):
    """Ours starts with an absolute path, `env` or `ensemble.exe`, and names no agent."""

    def is_in(self, text: str) -> bool:
        words = self.read_words(text)
        is_named = any(word.startswith(("--agent", "--from")) for word in words)
        is_on_path = words[:2] == _ON_PATH or words[:1] == _ON_WINDOWS_PATH
        return "mcp" in words and (os.path.isabs(words[0]) or is_on_path) and not is_named

    def remove(self, text: str, memo: FileMemo) -> str:
        return super().remove(text, memo) if self.is_in(text) else text

    def read_words(self, text: str) -> list[str]:
        server = self.read(text)
        if not isinstance(server, dict):
            return []
        parts = (server.get("command"), server.get("args", []))
        return [str(word) for one in parts for word in (one if isinstance(one, list) else [one])]


def has_sdk() -> bool:
    return find_spec("mcp") is not None


def check_servable(names: Sequence[str]) -> None:
    """Refuse `--mcp` where it can do nothing."""
    if not has_sdk():
        raise EnsembleError("missing_extra", MISSING_SDK)
    if not PLANNERS.keys() & set(names):
        raise EnsembleError(
            "no_runtime",
            f"The MCP server cannot be registered with: {', '.join(names)}. Nothing was changed.",
            hint=f"Leave out --mcp, or name any of: {', '.join(PLANNERS)}",
        )


def list_programs(entry: Entry, text: str) -> list[str]:
    """Give the program that an installed registration runs."""
    if isinstance(entry, JsonServer):
        words = entry.read_words(text)
    else:
        server = read_toml(entry.file).get("mcp_servers", {}).get(_NAME, {})
        words = [str(server["command"]), *server.get("args", ())] if "command" in server else []
    return words[1:2] if words[:2] == _ON_PATH else words[:1]


def plan_server(site: Site, runtime: str) -> Plan:
    planner = PLANNERS.get(runtime)
    return planner(site) if planner else Plan()


def _plan_json(
    site: Site, file: str, server: dict[str, Any], *route: str, comments: bool = False
) -> Plan:
    entry = JsonServer(file, (*(route or ["mcpServers"]), _NAME), server, comments)
    text = "" if site.is_removing else read_settings(file)
    if entry.read(text) is not None and not entry.is_in(text):
        return Plan(steps=[_KEPT.format(file)])
    return Plan([entry])


def _spell_server(site: Site, *more: str) -> dict[str, Any]:
    program, *words = _spell_command(site)
    return {"command": program, "args": [*words, *more]}


def _spell_command(site: Site) -> list[str]:
    on_path = _ON_WINDOWS_PATH if IS_WINDOWS else _ON_PATH
    return [*(on_path if site.is_portable else site.program), "mcp"]


def _plan_claude(site: Site) -> Plan:
    settings = claude.locate_settings(site)
    if site.for_user:
        file = os.path.join(site.environ.get("CLAUDE_CONFIG_DIR") or site.home, ".claude.json")
    else:
        file = os.path.join(site.root, ".mcp.json")
    plan = _plan_json(site, file, {"type": "stdio", **_spell_server(site)})
    # The approvals carry no mark, so they come and go only with a server that is ours.
    if plan.entries and (not site.is_removing or _holds(plan)):
        plan.entries.append(JsonItem(settings, ("permissions", "allow"), f"mcp__{_NAME}"))
        if not site.for_user:
            plan.entries.append(JsonItem(settings, ("enabledMcpjsonServers",), _NAME))
    return plan


def _holds(plan: Plan) -> bool:
    text = read_settings(plan.entries[0].file)
    return f'"{_NAME}"' in text and plan.entries[0].is_in(text)


def _plan_codex(site: Site) -> Plan:
    home = codex.locate_home(site)
    folders = [home] if site.for_user else [os.path.join(one, ".codex") for one in site.checkouts]
    values = {**_spell_server(site), "startup_timeout_sec": _START_SECONDS_MAX}
    rows = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]
    text, plan = "\n".join([f"[mcp_servers.{_NAME}]", *rows]), Plan()
    for folder in folders:
        block = TextBlock(os.path.join(folder, "config.toml"), text, "# {} mcp")
        if site.is_removing:
            plan.entries.append(block)
        elif _NAME in read_toml(block.file, without=block).get("mcp_servers", ()):
            plan.steps.append(_KEPT.format(block.file))
        elif _is_inline(block.file):
            plan.steps.append(f"Add the command `ensemble mcp` to mcp_servers in {block.file}.")
        else:
            plan.entries.append(block)
    return plan


def _is_inline(file: str) -> bool:
    """TOML forbids adding to a table that was written between braces."""
    lines = read_settings(file).splitlines()
    return any(line.partition("=")[0].strip(" \t\"'") == "mcp_servers" for line in lines)


def _plan_gemini(site: Site) -> Plan:
    return _plan_json(site, gemini.locate_settings(site), _spell_server(site), comments=True)


def _plan_opencode(site: Site) -> Plan:
    folder = opencode.locate_home(site) if site.for_user else site.root
    server = {"type": "local", "command": _spell_command(site)}
    return _plan_json(site, os.path.join(folder, "opencode.json"), server, "mcp", "servers")


# An editor need not start its servers in the project, so these two are told where that is.
def _plan_cursor(site: Site) -> Plan:
    file = os.path.join(cursor.locate_folder(site), "mcp.json")
    root = "${workspaceFolder}" if site.for_user or site.is_portable else site.root
    return _plan_json(site, file, _spell_server(site, "--root", root))


def _plan_antigravity(site: Site) -> Plan:
    file = os.path.join(antigravity.locate_folder(site), "mcp_config.json")
    root = () if site.for_user else ("--root", site.root)
    return _plan_json(site, file, _spell_server(site, *root))


PLANNERS: dict[str, Callable[[Site], Plan]] = {
    "claude": _plan_claude,
    "codex": _plan_codex,
    "gemini": _plan_gemini,
    "opencode": _plan_opencode,
    "cursor": _plan_cursor,
    "antigravity": _plan_antigravity,
}
