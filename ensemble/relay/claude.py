"""Claude Code under the strict profile."""

from __future__ import annotations

import json
from typing import Any

from ensemble.relay.profile import Launch, Transcript, pick_text

PROMPT_ON_STDIN = True
HAS_BUDGET = True
EFFORTS: tuple[str, ...] = ("low", "medium", "high", "xhigh", "max")
LOGIN_COMMAND = "claude auth login"


def build_argv(launch: Launch, session_id: str | None) -> list[str]:
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    settings: dict[str, Any]
    if launch.audit:
        tools = ["--tools", "Read,Glob,Grep"]
        # A hook is a program, and may write.
        settings = {"sandbox": sandbox, "disableAllHooks": True}
    else:
        tools = ["--tools", "Bash,Read,Edit,Write,Glob,Grep"]
        tools += ["--allowedTools", "Bash Edit(./**) Write(./**)"]
        settings = {"sandbox": {**sandbox, "filesystem": {"allowWrite": [launch.ledger]}}}
    return [
        *("claude", "-p", "--verbose", "--output-format", "stream-json"),
        *("--permission-mode", "dontAsk", *tools, "--settings", json.dumps(settings)),
        *("--mcp-config", '{"mcpServers": {}}', "--strict-mcp-config", "--no-chrome"),
        *(("--model", launch.model) if launch.model else ()),
        *(("--effort", launch.effort) if launch.effort else ()),
        *(() if launch.keep_session else ("--no-session-persistence",)),
        *(("--max-budget-usd", f"{launch.budget_usd:.15g}") if launch.budget_usd else ()),
        *(("--resume", session_id) if session_id else ()),
    ]


def read_event(event: dict[str, Any], transcript: Transcript) -> None:
    if (event.get("type"), event.get("subtype")) == ("system", "init"):
        transcript.session_id = pick_text(event, "session_id") or None
        transcript.model = pick_text(event, "model") or None
        transcript.version = pick_text(event, "claude_code_version") or None
    elif event.get("type") == "result":
        errors, cost = event.get("errors"), event.get("total_cost_usd")
        listed = "; ".join(map(str, errors)) if isinstance(errors, list) else ""
        transcript.text = pick_text(event, "result") or listed
        transcript.cost_usd = cost if isinstance(cost, int | float) else None
        transcript.outcome = _read_outcome(event)


def _read_outcome(result: dict[str, Any]) -> str:
    if result.get("subtype") == "error_max_budget_usd":
        return "budget"
    # Claude Code 2.1 gives an API error the subtype `success`.
    if result.get("subtype") == "success" and result.get("is_error") is False:
        return "done"
    is_auth = result.get("api_error") == "no_credential" or result.get("api_error_status") == 401
    return "auth" if is_auth else "failed"
