"""Which agents there are, and the state of each."""

from __future__ import annotations

from ensemble.core.formats.times import format_time, parse_time
from ensemble.core.names import Name
from ensemble.sessions.files import SILENCE_SECONDS_MAX, list_sessions
from ensemble.sessions.session import FAILED, GONE, IDLE, WAITING, WORKING, Session
from ensemble.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.needs.rules.shapes import RosterEntry

ABSENT = "absent"
# Without hooks, all that is known of an agent is when it last ran a command.
WORKING_SECONDS = 5 * 60
IDLE_SECONDS = 12 * 3600

# Of an agent's sessions, the first in this order speaks for it.
_RANKS = {WAITING: 0, FAILED: 1, WORKING: 2, IDLE: 3, GONE: 4, ABSENT: 5}


class Company:
    """Who is around. `elsewhere` names the live sessions of other machines."""

    def __init__(
        self, snapshot: Snapshot, now: float, login: str, elsewhere: set[str] | None
    ) -> None:
        self.sessions = list_sessions(snapshot.workspace.ledger, now)
        self.is_shared = elsewhere is not None
        self.elsewhere = elsewhere or set()
        self._by_name: dict[str, list[Session]] = {}
        for session in self.sessions:
            self._by_name.setdefault(session.agent, []).append(session)
        # Of several that could stand in for a name, the oldest does.
        by_age = sorted(self.sessions, key=lambda one: one.started_at, reverse=True)
        self._stand_ins = {name: one for one in by_age if one.is_live for name in one.covers}
        # The Node tool leaves no mark on what the person sent, but their login still says it.
        names = dict.fromkeys(filter(None, (*snapshot.list_people(), Name(login))))
        self.people = [name for name in names if name not in (*self._by_name, *self.elsewhere)]

    def list_live(self, name: str) -> list[Session]:
        """List a lead's session and those of its teammates."""
        return [one for one in self._by_name.get(Name(name), ()) if one.is_live]

    def find_live(self, name: str) -> Session | None:
        live = self.list_live(name)[::-1]
        return min(live, key=lambda one: one.member, default=None)

    def find_ended(self, name: str) -> Session | None:
        named = reversed(self._by_name.get(Name(name), ()))
        return next((one for one in named if not (one.is_live or one.member)), None)

    def is_present(self, name: str) -> bool:
        return bool(self.list_live(name)) or Name(name) in self.elsewhere

    def find_stand_in(self, name: str) -> Session | None:
        """Find the session that takes the mail of `name`, while no session has that name."""
        stand_in = self._stand_ins.get(Name(name))
        return stand_in if stand_in and not self.is_present(name) else None


def list_roster(snapshot: Snapshot, company: Company, now: float) -> list[RosterEntry]:
    """List the agents, those that are around first. The person and the retired are left out."""
    ranked = sorted(company.sessions, key=lambda one: _RANKS[one.state], reverse=True)
    sessions = {one.agent: one for one in ranked}
    known = {agent.name: agent for agent in snapshot.list_agents()}
    roster: list[RosterEntry] = []
    for key in {*known, *sessions} - {*company.people}:
        agent, session = known.get(key), sessions.get(key)
        if (agent is None or agent.retired) and not (session and session.is_live):
            continue
        name = agent.name if agent else sessions[key].agent
        seen_at = max(snapshot.find_last_seen(name) or "", session.seen_at if session else "")
        is_elsewhere = key in company.elsewhere and not (session and session.is_live)
        roster.append(
            {
                "name": name,
                "runtime": session.runtime if session and not is_elsewhere else None,
                "state": _judge(session, seen_at, now, is_elsewhere),
                "lastSeenAt": seen_at or None,
                "unread": agent.unread if agent else 0,
                "firstSeq": agent.first_seq if agent else 0,
            }
        )
    # The live states sort alike, so that an agent keeps its place from turn to turn.
    return sorted(
        roster, key=lambda one: (max(_RANKS[one["state"]], _RANKS[IDLE]), Name(one["name"]).key)
    )


def _judge(session: Session | None, seen_at: str, now: float, is_elsewhere: bool) -> str:
    if session and session.is_live:
        return session.state
    if is_elsewhere:
        return WORKING if seen_at > format_time(now - WORKING_SECONDS) else IDLE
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
