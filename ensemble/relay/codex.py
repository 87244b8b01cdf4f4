"""Codex under the strict profile."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ensemble.planning.settings import find_codex_config, pick_table, read_toml
from ensemble.relay.profile import Launch, Transcript, pick_text
from ensemble.store.checkouts.git_files import find_checkout, list_upward

PROMPT_ON_STDIN = False
HAS_BUDGET = False
EFFORTS: tuple[str, ...] = ("none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra")
LOGIN_COMMAND = "codex login"

_FEATURES_OFF = ("apps", "plugins", "browser_use", "computer_use", "multi_agent", "multi_agent_v2")
_USER_KEYS = ("model", "model_provider", "model_reasoning_effort", "cli_auth_credentials_store")
# A command line is public, so keys that may hold a token stay behind.
_PROVIDER_KEYS = (
    *("name", "base_url", "wire_api", "env_key", "env_http_headers", "requires_openai_auth"),
    *("request_max_retries", "stream_max_retries", "stream_idle_timeout_ms"),
)
_SYSTEM_CONFIG = Path("/etc/codex/config.toml")


def build_argv(launch: Launch, session_id: str | None) -> list[str]:
    sandbox = "read-only" if launch.audit else "workspace-write"
    user = read_toml(find_codex_config(launch.environ))
    settings = {
        **_carry_model(user),
        **({"model": launch.model} if launch.model else {}),
        **({"model_reasoning_effort": launch.effort} if launch.effort else {}),
        "approval_policy": "never",
        "sandbox_mode": sandbox,
        "web_search": "disabled",
        **{f"features.{name}": False for name in _FEATURES_OFF},
        **({"features.hooks": False} if launch.audit else _allow_work(user, launch)),
        **_disable_servers(launch),
    }
    options = ["--ignore-user-config", "--ignore-rules", "--json"]
    options += [] if find_checkout(launch.cwd) else ["--skip-git-repo-check"]
    options += [] if launch.keep_session else ["--ephemeral"]
    options += [word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")]
    if session_id:
        return ["codex", "exec", "resume", *options, session_id]
    return ["codex", "-a", "never", "exec", "-C", launch.cwd, "-s", sandbox, *options]


def _carry_model(user: dict[str, Any]) -> dict[str, Any]:
    """Ignoring the user's config must not send the work to another model or provider."""
    settings = {key: user[key] for key in (*_USER_KEYS, "openai_base_url") if key in user}
    name = pick_text(user, "model_provider")
    if provider := pick_table(pick_table(user, "model_providers"), name):
        kept = {key: provider[key] for key in _PROVIDER_KEYS if key in provider}
        if version := pick_table(provider, "query_params").get("api-version"):
            kept["query_params"] = {"api-version": version}
        settings["model_providers"] = {name: kept}
    return settings


def _allow_work(user: dict[str, Any], launch: Launch) -> dict[str, Any]:
    """Open the ledger, and keep the trust that the user gave: without it the guard is skipped."""
    folders = _list_config_folders(launch)
    projects = {path: one for path, one in pick_table(user, "projects").items() if path in folders}
    homes = tuple(f"{folder}/.codex/" for folder in folders)
    homes += (f"{find_codex_config(launch.environ).parent}/",)
    approved = pick_table(pick_table(user, "hooks"), "state")
    hooks = {key: one for key, one in approved.items() if key.startswith(homes)}
    return {
        "sandbox_workspace_write.writable_roots": [launch.ledger],
        "sandbox_workspace_write.network_access": False,
        **({"projects": projects} if projects else {}),
        **({"hooks.state": hooks} if hooks else {}),
    }


def _list_config_folders(launch: Launch) -> list[str]:
    checkout = find_checkout(launch.cwd)
    main = [checkout.main_top] if checkout and checkout.main_top else []
    return [*list_upward(launch.cwd), *main]


def _disable_servers(launch: Launch) -> dict[str, Any]:
    """Codex has no switch for all MCP servers, and refuses an entry that has no transport."""
    paths = {Path(folder, ".codex/config.toml") for folder in _list_config_folders(launch)}
    servers = {}
    for path in (_SYSTEM_CONFIG, *sorted(paths - {find_codex_config(launch.environ)})):
        declared = pick_table(read_toml(path), "mcp_servers")
        for name in declared:
            is_remote = "url" in pick_table(declared, name)
            transport = {"url": "https://off.invalid"} if is_remote else {"command": "false"}
            servers[name] = {**transport, "enabled": False}
    return {"mcp_servers": servers} if servers else {}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=str)


def read_event(event: dict[str, Any], transcript: Transcript) -> None:
    kind, item = event.get("type"), pick_table(event, "item")
    if kind == "thread.started":
        transcript.session_id = pick_text(event, "thread_id") or None
    elif kind == "item.completed" and item.get("type") == "agent_message":
        transcript.text = pick_text(item, "text")
    elif kind == "turn.completed":
        transcript.outcome = "done" if transcript.text.strip() else "failed"
    elif kind == "turn.failed":
        transcript.text = pick_text(pick_table(event, "error"), "message")
        transcript.outcome = "auth" if "401 Unauthorized" in transcript.text else "failed"
