"""The list of tools, which every turn of a model pays for, and the checking of calls."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mcp import types
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from ensemble.core.errors import EnsembleError
from ensemble.core.text import shorten
from ensemble.mcp import reading, writing
from ensemble.mcp.tool import Tool

TOOLS: dict[str, type[Tool]] = {
    "brief": reading.BriefTool,
    "inbox": reading.InboxTool,
    "send": writing.SendTool,
    "ack": writing.AckTool,
    "note": writing.NoteTool,
    "claim": writing.ClaimTool,
    "wait": reading.WaitTool,
    "search": reading.SearchTool,
    "diff": reading.DiffTool,
}
_SCHEMA_KEYS = ("type", "enum", "items", "description")
_PROBLEMS_SHOWN_MAX = 3
# Gemini CLI 0.72 adds this argument to every tool for its own use, and passes it on.
_CLIENT_ARGUMENT = "wait_for_previous"


def describe_tools() -> list[types.Tool]:
    return [
        types.Tool(
            name=name,
            description=" ".join((tool.__doc__ or "").split()),
            input_schema=_describe_arguments(tool),
            annotations=_annotate(tool),
        )
        for name, tool in TOOLS.items()
    ]


def _describe_arguments(tool: type[Tool]) -> dict[str, Any]:
    full = tool.model_json_schema()
    properties = {
        name: {key: field[key] for key in _SCHEMA_KEYS if key in field}
        for name, field in full["properties"].items()
    }
    required = {"required": full["required"]} if "required" in full else {}
    return {"type": "object", "properties": properties, **required}


def _annotate(tool: type[Tool]) -> types.ToolAnnotations:
    if tool.is_read_only:
        return types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    # The journal only grows, and whoever loses a handoff to a tool is told.
    return types.ToolAnnotations(destructive_hint=False, open_world_hint=False)


def require_tool(name: str) -> None:
    """The protocol counts an unknown tool as an error of the request, not of a tool."""
    if name not in TOOLS:
        text = f"There is no tool {shorten(name)!r}. Use one of: {', '.join(TOOLS)}."
        raise MCPError(types.INVALID_PARAMS, text)


def parse_call(name: str, arguments: Mapping[str, Any]) -> Tool:
    """Check a call's arguments. A null counts as left out."""
    tool = TOOLS[name]
    given = {key: one for key, one in arguments.items() if one is not None}
    given.pop(_CLIENT_ARGUMENT, None)
    try:
        return tool.model_validate(given)
    except ValidationError as error:
        problems = (
            f"{shorten('.'.join(map(str, problem['loc'])))}: {problem['msg']}"
            for problem in error.errors()[:_PROBLEMS_SHOWN_MAX]
        )
        known = ", ".join(field.alias or key for key, field in tool.model_fields.items())
        raise EnsembleError(
            "bad_arguments",
            f"Bad arguments. {'. '.join(problems)}.",
            hint=f"Call {name} again. It takes: {known or 'no arguments'}.",
        ) from None
