"""`claim`, `release`, `renew`, `check` and `claims`."""

from __future__ import annotations

import os
import time

from ensemble.cli.call import Call
from ensemble.cli.spec import AGENT, JSON, argument, command, flag, option, repeated, words
from ensemble.core.claims.areas import Area
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import parse_duration
from ensemble.core.text import make_line
from ensemble.sessions.identity import identify_caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ensemble.core.event_types import ClaimEvent, ReleaseEvent

_PATHS = words("paths", "[PATH]...", "Files, folders, or quoted patterns with *, ? and **.")
_RESOURCES = repeated(
    "resources", "--resource", "NAME", "Something that is no path: a port, a deploy."
)
_TTL = option("ttl", "--ttl", "DURATION", "Expire after this long, such as 30m.")


@command(
    _PATHS,
    AGENT,
    _RESOURCES,
    option("reason", "--reason", "TEXT", "Why; shown to whoever is refused."),
    option("handoff", "--for", "ID", "Release it when this message is done."),
    flag("shared", "--shared", "Read access: shared claims coexist, and keep writers out."),
    flag("here", "--here", "Cover this checkout only, not the other worktrees."),
    _TTL,
    option("wait", "--wait", "DURATION", "Wait this long for it to be free; then exit 124."),
    flag("force", "--force", "Take it from its holder, who gets mail."),
    JSON,
)
def claim_command(
    call: Call,
    paths: list[str],
    agent: str | None,
    resources: list[str],
    reason: str | None,
    handoff: str | None,
    shared: bool,
    here: bool,
    ttl: str | None,
    wait: str | None,
    force: bool,
) -> None:
    """Take paths that must be yours alone: all of them, or none."""
    paths = _rejoin(paths)
    events = call.ledger.claim(
        *paths,
        agent=agent,
        resources=resources,
        reason=reason,
        handoff=handoff,
        shared=shared,
        here=here,
        ttl_seconds=None if ttl is None else parse_duration(ttl),
        wait_seconds=0 if wait is None else parse_duration(wait),
        force=force,
    )
    call.confirm(_bundle(events), _echo("claimed", paths, resources))


@command(
    _PATHS,
    AGENT,
    _RESOURCES,
    flag("everything", "--all", "Release everything that you hold."),
    flag("force", "--force", "Release another agent's claim; it gets mail."),
    JSON,
)
def release_command(
    call: Call,
    paths: list[str],
    agent: str | None,
    resources: list[str],
    everything: bool,
    force: bool,
) -> None:
    """Give paths back."""
    if not everything:
        paths = _rejoin(paths)
        events = call.ledger.release(*paths, agent=agent, resources=resources, force=force)
        call.confirm(_bundle(events), _echo("released", paths, resources))
        return
    if paths or resources:
        raise EnsembleError(
            "bad_path", "--all takes no paths.", hint="Name the paths, or use --all alone."
        )
    events = call.ledger.release_all(agent=agent)
    lines = [f"released {_label(event)}" for event in events]
    call.confirm(_bundle(events), lines or ["nothing to release"])


@command(_PATHS, AGENT, _RESOURCES, _TTL, JSON)
def renew_command(
    call: Call, paths: list[str], agent: str | None, resources: list[str], ttl: str | None
) -> None:
    """Restart the time limit of your claims: those named, or all."""
    seconds = None if ttl is None else parse_duration(ttl)
    events = call.ledger.renew(*paths, agent=agent, resources=resources, ttl_seconds=seconds)
    lines = [f"renewed {_label(one)} until {one.get('expiresAt', 'released')}" for one in events]
    call.confirm(_bundle(events), lines or ["nothing to renew"])


@command(_PATHS, AGENT, _RESOURCES, JSON)
def check_command(call: Call, paths: list[str], agent: str | None, resources: list[str]) -> None:
    """Exit 1 if another agent holds any of these paths."""
    conflicts = call.ledger.check(*paths, agent=agent, resources=resources)
    lines = [] if conflicts else _echo("free", paths, resources)
    call.report({"ok": not conflicts, "conflicts": conflicts}, lines)
    if conflicts:
        from ensemble.core.claims.conflicts import refuse_conflicts, spell_arguments

        name, now = identify_caller(call.project, agent).name, time.time()
        raise refuse_conflicts(conflicts, name, now, spell_arguments(paths, resources))


@command(
    argument("path", "[PATH]", "Only the claims that touch this path."),
    option("agent", "--agent --from", "NAME", "Only this agent's claims."),
    JSON,
)
def claims_command(call: Call, path: str | None, agent: str | None) -> None:
    """List the live claims: a table on a terminal, JSON when piped."""
    claims = call.ledger.claims(path, agent=agent)
    if call.on_terminal:
        from ensemble.cli.terminal import print_claims

        print_claims(claims, call.ledger.root, time.time())
    else:
        call.print_json(claims)


def _rejoin(paths: list[str]) -> list[str]:
    """Protocol v1 joined loose words into one path; so do we, where that path exists."""
    joined = " ".join(paths)
    return [joined] if len(paths) > 1 and os.path.lexists(joined) else paths


def _bundle(events: Sequence[ClaimEvent | ReleaseEvent]) -> Mapping[str, object]:
    """One event keeps the shape of v1; several add the list."""
    return events[0] if len(events) == 1 else {**(events[0] if events else {}), "claims": events}


def _echo(verb: str, paths: list[str], resources: list[str]) -> list[str]:
    names = [*paths, *(Area.for_resource(name).label for name in resources)]
    return [f"{verb} {make_line(name)}" for name in names]


def _label(event: ReleaseEvent | ClaimEvent) -> str:
    return make_line(Area.from_json(event["area"]).label)
