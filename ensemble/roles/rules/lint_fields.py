"""Lint rules on frontmatter."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator

from ensemble.roles.rules import definition
from ensemble.roles.rules.definition import ToolGrant, granted_tools, split_tools, text_field
from ensemble.roles.rules.findings import Finding, Setting
from ensemble.roles.rules.frontmatter import Document
from ensemble.roles.rules.showing import shorten

TEAM_TOOL_FIX = "Remove it: the first teammate forms the team, and cleanup is automatic."
_REMOVED_TOOLS = ("TeamCreate", "TeamDelete")
_TEAM_TASK_TOOLS = ("TaskCreate", "TaskUpdate", "TaskList", "TaskGet")
_FOREIGN_FIELDS = {
    "temperature": "Gemini CLI",
    "timeout_mins": "Gemini CLI",
    "kind": "Gemini CLI",
    "readonly": "Cursor",
    "is_background": "Cursor",
    "permission": "OpenCode",
    "sandbox_mode": "Codex",
}
_FIELD_BY_SPELLING = {field.lower(): field for field in definition.FIELDS} | {
    "allowedtools": "tools"
}
_SPELLING_LIKENESS = 0.85
_AUDITOR_NAME = re.compile(r"(?:^|[-_ ])(?:audit|auditor|review|reviewer)$", re.I)
_READ_ONLY = re.compile(r"(?:^|\ban? |\bis )read[- ]only (?:\w+ )?(?:audit|review|agent)", re.I)
_NESTING_CAP = re.compile(
    r"\b(?:depth|nest(?:ing|ed)|levels? deep|(?:not|never) (?:spawn|delegate))\b", re.I
)


def check_fields(document: Document, setting: Setting) -> Iterator[Finding]:
    yield from _check_removed_tools(document)
    if document.flaw and setting.kind != "prompt":
        line, cause, fix = document.flaw
        message = f"Claude Code ignores this frontmatter: {cause}."
        yield Finding(line, "frontmatter", "error", message, fix)
    if setting.kind != "agent":
        return
    yield from _check_identity(document, setting)
    for field in document.fields:
        yield from _check_field(document, field, setting)
    yield from _check_auditor(document)
    yield from _check_granted_tools(document)


def _check_removed_tools(document: Document) -> Iterator[Finding]:
    for field in ("tools", "allowed-tools"):
        for tool in split_tools(document.fields.get(field)):
            if tool.name in _REMOVED_TOOLS:
                message = f"`{field}` lists {tool.name}, which Claude Code no longer has."
                yield Finding(
                    document.line_of(field), "removed-tool", "error", message, TEAM_TOOL_FIX
                )


def _check_identity(document: Document, setting: Setting) -> Iterator[Finding]:
    for field in definition.REQUIRED_FIELDS:
        if not text_field(document.fields, field):
            yield Finding(
                document.line_of(field),
                "missing-field",
                "error",
                f"The agent has no `{field}` text, so Claude Code "
                + ("skips it." if setting.plugin is None else "makes one up."),
                f"Add `{field}: ...` to the frontmatter, between two --- lines at the top.",
            )
    name = text_field(document.fields, "name")
    if name and not re.fullmatch(r"[a-z0-9][a-z0-9-]*", name):
        refused = setting.plugin is None and (":" in name or name.startswith("-"))
        yield Finding(
            document.line_of("name"),
            "bad-name",
            "error" if refused else "warning",
            f"The name `{shorten(name)}` is "
            + ("refused by Claude Code." if refused else "not portable to other runtimes."),
            "Use lowercase letters, digits and hyphens, starting with a letter or digit.",
        )


def _check_field(document: Document, field: str, setting: Setting) -> Iterator[Finding]:
    line, value = document.line_of(field), document.fields[field]
    if setting.plugin is not None and field in definition.PLUGIN_IGNORED_FIELDS:
        yield Finding(
            line,
            "plugin-ignored-field",
            "error",
            f"Claude Code ignores `{field}` in a plugin's agent.",
            "Remove it, or move the agent to .claude/agents/.",
        )
    elif field not in definition.FIELDS:
        yield from _check_unknown_field(field, line)
    elif value is None and field != "tools":
        return
    elif expected := definition.expected_value(field, value):
        shown = "empty" if value is None else f"`{shorten(value)}`"
        yield Finding(line, "bad-value", "error", f"`{field}` is {shown}.", f"Use {expected}.")


def _check_unknown_field(field: str, line: int) -> Iterator[Finding]:
    # Other unknown fields pass: collections add their own, and Claude Code gains new ones.
    spelling = re.sub(r"[-_ ]", "", shorten(field).lower())
    if field in _FOREIGN_FIELDS:
        message = f"`{field}` is a {_FOREIGN_FIELDS[field]} field; Claude Code ignores it."
        yield Finding(line, "unknown-field", "warning", message, "Remove it.")
    elif near := difflib.get_close_matches(spelling, _FIELD_BY_SPELLING, 1, _SPELLING_LIKENESS):
        meant = _FIELD_BY_SPELLING[near[0]]
        yield Finding(
            line,
            "unknown-field",
            "error" if meant in (*definition.TOOL_FIELDS, "permissionMode") else "warning",
            f"Claude Code ignores `{shorten(field)}` in an agent.",
            f"Rename it to `{meant}`.",
        )


def _check_auditor(document: Document) -> Iterator[Finding]:
    fields = document.fields
    promised = bool(_READ_ONLY.search(text_field(fields, "description")))
    if not promised and not _AUDITOR_NAME.search(text_field(fields, "name")):
        return
    granted = granted_tools(fields)
    if granted is None:
        denied = definition.denied_tools(fields)
        writers = [name for name in ("Write", "Edit") if ToolGrant(name) not in denied]
    else:
        writers = [name for name in definition.WRITING_TOOLS if ToolGrant(name) in granted]
    if writers:
        yield Finding(
            document.line_of("tools" if "tools" in fields else "name"),
            "auditor-writes",
            "error" if promised else "warning",
            f"This auditor {'inherits' if granted is None else 'has'} {', '.join(writers)}, "
            "so it can change what it judges.",
            "Set `tools: Read, Glob, Grep`, and let the caller save the report.",
        )


def _check_granted_tools(document: Document) -> Iterator[Finding]:
    names = {tool.name for tool in granted_tools(document.fields) or ()}
    line = document.line_of("tools")
    about = (text_field(document.fields, field) for field in definition.REQUIRED_FIELDS)
    words = "\n".join([*about, document.body])
    if "ToolSearch" not in names and any(name.startswith("mcp__") for name in names):
        yield Finding(
            line,
            "mcp-without-toolsearch",
            "warning",
            "MCP tools are listed without ToolSearch, which loads the deferred ones.",
            "Add ToolSearch to `tools`.",
        )
    if "Agent" in names and not _NESTING_CAP.search(words):
        yield Finding(
            line,
            "uncapped-nesting",
            "warning",
            "The agent can start agents, and nothing says how deep that may go.",
            "State a maximum depth of 2 in the body, or remove Agent from `tools`.",
        )
    tasks = [name for name in _TEAM_TASK_TOOLS if name in names]
    if tasks and not re.search(r"\bteam(?:mate)?s?\b", words, re.I):
        yield Finding(
            line,
            "subagent-team-tools",
            "warning",
            f"The agent has {', '.join(tasks)}, but is not described as part of a team.",
            "Remove them: a subagent returns its result to the caller.",
        )
