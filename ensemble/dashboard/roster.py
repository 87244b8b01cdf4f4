"""Which agents there are, and whether each is working, idle, gone or has never come."""

from __future__ import annotations

from ensemble.core.names import HUMAN
from ensemble.core.times import format_time, parse_time
from ensemble.sessions.files import SILENCE_SECONDS_MAX, list_sessions
from ensemble.sessions.session import GONE, IDLE, WORKING, Session
from ensemble.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.dashboard.rules.records import RosterEntry

ABSENT = "absent"
# Without hooks, all that is known of an agent is when it last ran a command.
WORKING_SECONDS = 5 * 60
IDLE_SECONDS = 12 * 3600

_RANKS = {WORKING: 0, IDLE: 1, GONE: 2, ABSENT: 3}


def list_roster(snapshot: Snapshot, now: float) -> list[RosterEntry]:
    """List the agents, those that are around first. The person and the retired are left out."""
    sessions: dict[str, Session] = {}
    # Of an agent's sessions, the liveliest speaks for it, and among equals the latest.
    for one in sorted(list_sessions(snapshot.workspace.ledger, now), key=_rank, reverse=True):
        sessions[one.agent.lower()] = one
    known = {agent.name.lower(): agent for agent in snapshot.list_agents()}
    roster: list[RosterEntry] = []
    for key in {*known, *sessions} - {HUMAN}:
        agent, session = known.get(key), sessions.get(key)
        if (agent is None or agent.retired) and not (session and session.is_live):
            continue
        name = agent.name if agent else sessions[key].agent
        seen_at = max(snapshot.find_last_seen(name) or "", session.seen_at if session else "")
        roster.append(
            {
                "name": name,
                "runtime": session.runtime if session else None,
                "state": _judge(session, seen_at, now),
                "lastSeenAt": seen_at or None,
                "unread": agent.unread if agent else 0,
                "firstSeq": agent.first_seq if agent else 0,
            }
        )
    # Working and idle sort alike, so that an agent keeps its place from turn to turn.
    return sorted(roster, key=lambda one: (max(_RANKS[one["state"]], 1), one["name"].lower()))


def _rank(session: Session) -> int:
    return _RANKS.get(session.state, _RANKS[IDLE])


def _judge(session: Session | None, seen_at: str, now: float) -> str:
    if session and session.is_live:
        return WORKING if session.state == WORKING else IDLE
    if session and not _has_outlived(session, seen_at):
        return GONE
    if not seen_at:
        return ABSENT
    if seen_at > format_time(now - WORKING_SECONDS):
        return WORKING
    return IDLE if seen_at > format_time(now - IDLE_SECONDS) else GONE


def _has_outlived(session: Session, seen_at: str) -> bool:
    """Tell whether the name went on being used, without hooks, long after its session."""
    if seen_at == session.seen_at:
        return False
    return (parse_time(seen_at) or 0) - (parse_time(session.seen_at) or 0) > SILENCE_SECONDS_MAX
