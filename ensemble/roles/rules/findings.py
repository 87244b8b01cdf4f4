"""What lint is told about a file, and what it answers."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Finding(NamedTuple):
    line: int
    rule: str
    severity: Severity
    message: str
    fix: str


class Setting(NamedTuple):
    """Where a file stands.

    `plugin` is the name of the plugin that ships it, or None. `agents` maps the bare name of each
    agent that ships with it to the name a call must use.
    """

    kind: Literal["agent", "skill", "prompt"]
    plugin: str | None
    agents: dict[str, str]
