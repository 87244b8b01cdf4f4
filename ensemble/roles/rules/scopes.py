"""Which of several agents with one name Claude Code uses."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

SCOPES = ("managed", "cli", "project", "user", "plugin")


class Role(NamedTuple):
    """`call_name` is what a call must say: the name, or `plugin:name` for a plugin's agent."""

    name: str
    call_name: str
    scope: str
    path: str | None
    fields: dict[str, Any]


def resolve_shadowing(roles: Iterable[Role]) -> list[tuple[Role, Role | None]]:
    """Pair each role with the one that shadows it, if any, sorted by name and then rank.

    Within a scope, the earlier role wins. Plugins do not shadow one another, since each has its
    own prefix.
    """
    winners: dict[str, Role] = {}
    resolved = []
    for role in sorted(roles, key=lambda role: (role.name, SCOPES.index(role.scope))):
        winner = winners.get(role.name) or winners.get(role.call_name)
        if winner is None:
            winners[role.call_name] = role
        resolved.append((role, winner))
    return resolved
