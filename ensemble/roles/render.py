"""Results as plain text, without a final newline. No file's words can start a line of their own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ensemble.roles.rules.showing import escape_controls, shorten

_STATUS_WORDS = {
    "translated": "translated",
    "prose": "kept as prose",
    "not_portable": "not portable",
}


def render_roles(result: dict[str, Any]) -> str:
    rows = [("NAME", "SCOPE", "SOURCE")]
    for role in result["roles"]:
        source = role["path"] or "--agents"
        if winner := role["shadowedBy"]:
            source += f"  (shadowed by {winner['scope']}: {winner['path'] or '--agents'}"
            prefixed = role["scope"] == "plugin" != winner["scope"]
            source += "; still called with its prefix)" if prefixed else ")"
        rows.append((role["callName"], role["scope"], source))
    lines = list(_align(rows)) if result["roles"] else ["No agents. Add one in .claude/agents/."]
    lines += [f"skipped {s['path']}: {s['message']} {s['fix']}" for s in result["skipped"]]
    return _join(lines)


def render_lint(result: dict[str, Any]) -> str:
    lines = []
    for finding in result["findings"]:
        lines.append("{file}:{line}: {severity}: {message} [{rule}]".format_map(finding))
        lines.append(f"  fix: {finding['fix']}")
    counts = (
        f"{result[key]} {key.removesuffix('s') if result[key] == 1 else key}"
        for key in ("files", "errors", "warnings")
    )
    return _join([*lines, ", ".join(counts)])


def render_conversion(result: dict[str, Any]) -> str:
    """The report alone, so that `result["text"]` can go to another stream."""
    rows = [(row["field"], _STATUS_WORDS[row["status"]], row["detail"]) for row in result["fields"]]
    action = result["action"] or "--write installs it as"
    warnings = (f"warning: {warning}" for warning in result["warnings"])
    lines = [*_align(rows), *warnings, f"{action} {result['target']}"]
    if result["action"] and result["runtime"] == "gemini":
        lines.append("Run `gemini` here once and accept the agent; until then it does not load.")
    return _join(lines)


def _align(rows: Sequence[tuple[str, str, str]]) -> Iterator[str]:
    first, second = (max(len(shorten(row[column])) for row in rows) for column in (0, 1))
    return (f"{row[0]:{first}}  {row[1]:{second}}  {row[2]}" for row in rows)


def _join(lines: Iterable[str]) -> str:
    return "\n".join(escape_controls(line).replace("\n", "\\n") for line in lines)
