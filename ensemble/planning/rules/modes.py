"""What a worker starts with: the six context modes. The first rule that matches wins."""

from __future__ import annotations

from collections.abc import Sequence

from ensemble.planning.rules.capabilities import Setup
from ensemble.planning.rules.ladders import Fallback, Rung
from ensemble.planning.rules.lineage import HOT, Lineage
from ensemble.planning.rules.tasks import Task, is_reviewer

LOCAL, RESUME, CAPSULE, TEAM = "local", "resume", "fresh-capsule", "coordinated-team"
INHERIT_FULL, INHERIT_RECENT = "inherit-full", "inherit-recent"
WARM_MODES = (RESUME, INHERIT_FULL, INHERIT_RECENT)
DEPTH_MAX = 2
WARM_WRITERS_MAX = 2
TEAMS_VARIABLE = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"


def choose_mode(
    task: Task,
    setup: Setup,
    *,
    holders: Sequence[str] = (),
    lineage: Lineage | None = None,
    warm_writers: int = 0,
    team_obstacle: str | None = None,
    has_peers: bool = False,
) -> Rung:
    """`holders` have live claims on its paths; `warm_writers` are those already in its wave."""
    if fixed := _find_fixed_mode(task, holders):
        return fixed
    is_crowded = bool(task.writes) and warm_writers >= WARM_WRITERS_MAX
    crowd = f"{WARM_WRITERS_MAX} writers in its wave already carry earlier context"
    wishes: list[tuple[str, str | None, str]] = []
    if lineage:
        stale = None if lineage.state == HOT else str(lineage)
        wishes.append((RESUME, crowd if is_crowded else stale, str(lineage)))
    if task.context != "none":
        for mode in (INHERIT_RECENT, INHERIT_FULL)[task.context == "full" :]:
            obstacle = crowd if is_crowded else _find_fork_obstacle(mode, setup)
            wishes.append((mode, obstacle, f"it needs the chat, and {setup.runtime} can fork it"))
    if has_peers:
        wishes.append((TEAM, team_obstacle, "its peers must talk, and a team is on and approved"))
    wishes.append((CAPSULE, None, "a new worker can do it from a brief"))
    at = next(at for at, (_, obstacle, _) in enumerate(wishes) if obstacle is None)
    mode, _, reason = wishes[at]
    missed = (
        Fallback("mode", wanted, mode, f"CAPABILITY_FALLBACK: {obstacle}")
        for wanted, obstacle, _ in wishes[:at]
    )
    return Rung(mode, reason, tuple(missed))


def _find_fixed_mode(task: Task, holders: Sequence[str]) -> Rung | None:
    if is_reviewer(task.role):
        chained = "; at this depth the lead must start it" if task.depth >= DEPTH_MAX else ""
        return Rung(CAPSULE, f"a reviewer must not share the builder's context{chained}")
    if holders:
        return Rung(LOCAL, f"{', '.join(holders)} holds its paths, so it waits with the lead")
    if task.depth >= DEPTH_MAX:
        return Rung(LOCAL, f"nesting stops at depth {DEPTH_MAX}")
    if task.trivial:
        return Rung(LOCAL, "it is trivial, so handing it over costs more than doing it")
    if task.sensitive:
        return Rung(CAPSULE, "it is sensitive, so it inherits no chat")
    return None


def _find_fork_obstacle(mode: str, setup: Setup) -> str | None:
    if not setup.traits.forks:
        return f"{setup.runtime} is not known to fork a chat"
    if mode not in setup.traits.forks:
        return f"{setup.runtime} forks the whole chat or none of it"
    return "forks are turned off" if setup.forks_off else None


def find_team_obstacle(setup: Setup, approved: bool) -> str | None:
    if not setup.traits.has_teams:
        return f"{setup.runtime} has no teams"
    if not setup.teams_on:
        return f"teams are off ({TEAMS_VARIABLE}=1 turns them on)"
    return None if approved else "a team needs --approve-team on this run"
