"""Who works on each open request, and what is known of them."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time, parse_time
from ensemble.core.frozen import replace
from ensemble.core.mail.messages import should_wake
from ensemble.core.names import Name
from ensemble.needs.claim_waits import list_claim_waits
from ensemble.needs.rules import stalls
from ensemble.needs.rules.stalls import OpenRequest, Worker
from ensemble.sessions.session import FAILED, IDLE, WAITING, WORKING, Session
from ensemble.store.history import glance_queries
from ensemble.store.lock import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

    from ensemble.needs.roster import Company
    from ensemble.store.snapshot import Snapshot

# How much later than its last recorded hook a session may have acted: killed, and on ending.
_KILLED_LAG_SECONDS = 60
_ENDED_LAG_SECONDS = 5
_RELAY_FOLDER = "relay"


class Workers:
    def __init__(self, snapshot: Snapshot, company: Company, now: float, *, wakes: bool) -> None:
        self._snapshot = snapshot
        self._company = company
        self._now = format_time(now)
        self._wakes = wakes
        self._known: dict[str, Worker] = {}
        self._rivals: dict[str, set[str]] | None = None

    def list_held_up(self) -> Iterator[Session]:
        """Give the sessions that cannot go on without the person."""
        for session in self._company.sessions:
            if session.state in (WAITING, FAILED) or self._is_capped(session):
                yield session

    def assign(
        self, requests: Sequence[OpenRequest], shown: Collection[str]
    ) -> list[tuple[OpenRequest, Worker]]:
        """Pair each request with its worker. Those named in `shown` are needs already."""
        relays = self._find_relays(requests)
        self._known.update({name: Worker(name, stalls.SHOWN) for name in shown})
        pairs = []
        for request in requests:
            name = self._find_name(request)
            worker = self._describe(name)
            if state := relays.get(request.message_id):
                is_taken_over = state == stalls.GONE and self._company.find_live(name)
                worker = worker if is_taken_over else replace(worker, state=state)
            pairs.append((request, worker))
        return pairs

    def _is_capped(self, session: Session) -> bool:
        if not (session.is_capped and session.state == IDLE):
            return False
        from ensemble.hooks.wakes import has_earned_wakes

        readers = [session.agent, *self._list_covered(session)]
        is_wanted = bool(self._find_rousing_time(readers, False))
        return is_wanted and not has_earned_wakes(self._snapshot, session, readers)

    def _list_covered(self, session: Session) -> list[str]:
        return [name for name in session.covers if not self._company.is_present(name)]

    def _find_name(self, request: OpenRequest) -> str:
        """Follow a request to the session that stands in for its recipient, or was renamed."""
        company = self._company
        is_own_ack = request.acked_by not in ("", request.sender, *company.people)
        name = request.acked_by if is_own_ack else request.recipient
        stand_in = company.find_stand_in(name)
        if stand_in is None:
            return name
        ended = company.find_ended(name)
        if not (ended and request.taken_at):
            return stand_in.agent
        # A stand-in gets only new mail, and has never seen what the ended session took.
        is_its_own = is_own_ack and not _has_ended_before(ended, request.taken_at)
        return name if is_its_own or request.taken_at <= ended.seen_at else stand_in.agent

    def _describe(self, name: str) -> Worker:
        if name not in self._known:
            self._known[name] = self._add_claim_wait(self._observe(name))
        return self._known[name]

    def _observe(self, key: str) -> Worker:
        company, snapshot = self._company, self._snapshot
        agent = snapshot.find_journalled_agent(key)
        name, acted_at = agent.name if agent else key, snapshot.find_last_seen(key) or ""
        if session := company.find_live(key):
            return self._observe_session(session, acted_at)
        if key in company.elsewhere:
            return Worker(name, stalls.ELSEWHERE, acted_at)
        if agent and agent.retired:
            return Worker(name, stalls.GONE, acted_at, is_retired=True)
        ended = company.find_ended(key)
        # A stand-in reads mail under this name, which is no sign of its own life.
        if (
            ended
            and not ended.is_unseen
            and (company.find_stand_in(key) or not _has_ended_before(ended, acted_at))
        ):
            return Worker(name, stalls.GONE, ended.seen_at, last_words=ended.last_words)
        return Worker(name, stalls.UNHOOKED, acted_at, self._find_rousing_time([key], True))

    def _observe_session(self, session: Session, acted_at: str) -> Worker:
        team = self._company.list_live(session.agent)
        if any(one.state in (WAITING, FAILED) for one in team) or self._is_capped(session):
            return Worker(session.agent, stalls.SHOWN)
        aliases = self._list_covered(session)
        names = [session.agent, *aliases]
        is_busy = session.has_helpers or any(one.state == WORKING for one in team)
        if is_busy:
            active_at = max(acted_at, *(one.seen_at for one in team))
            roused_at = self._find_rousing_time(names, True)
            return Worker(session.agent, stalls.WORKING, active_at, roused_at, tuple(aliases))
        roused_at = self._find_rousing_time(names, False) if self._wakes else ""
        if session.since > session.turn_ended_at:
            # It has only just started, or its stop hook may yet keep the turn going.
            roused_at = max(roused_at, session.since)
        return Worker(
            session.agent,
            stalls.IDLE,
            session.turn_ended_at or session.seen_at,
            roused_at,
            tuple(aliases),
            last_words=session.last_words,
            is_interrupted=session.is_interrupted,
        )

    def _find_rousing_time(self, names: Sequence[str], only_replies: bool) -> str:
        """Give the time of the oldest unread mail that is worth a wake, or nothing."""
        times = [
            message["ts"]
            for name in names
            for message in glance_queries.list_pressing_mail(self._snapshot, name, only_replies)
            if only_replies or should_wake(message)
        ]
        return min(times, default="")

    def _add_claim_wait(self, worker: Worker) -> Worker:
        if worker.state not in (stalls.WORKING, stalls.UNHOOKED, stalls.IDLE):
            return worker
        holders = self._find_rivals().get(Name(worker.name))
        if holders is None:
            return worker
        sessions = filter(None, map(self._company.find_live, sorted(holders)))
        idle = [one.agent for one in sessions if one.state == IDLE and not one.has_helpers]
        if idle:
            return replace(worker, awaits=tuple(idle))
        return replace(worker, state=stalls.WORKING, active_at=self._now)

    def _find_rivals(self) -> dict[str, set[str]]:
        """Give each agent that waits in `claim --wait`, with those who hold what it wants."""
        if self._rivals is None:
            self._rivals = {}
            for waiter, claims in list_claim_waits(self._snapshot, self._now):
                if not waiter.kept_until:
                    self._rivals.setdefault(waiter.agent, set()).update(one.agent for one in claims)
        return self._rivals

    def _find_relays(self, requests: Sequence[OpenRequest]) -> dict[str, str]:
        """Give the handoffs whose last relay has no outcome: it is running, or it is gone."""
        folder = os.path.join(self._snapshot.workspace.ledger, _RELAY_FOLDER)
        acked = {one.message_id: one for one in requests if one.acked_at}
        if not acked or not (self._company.is_shared or os.path.isdir(folder)):
            return {}
        first = min(one.seq for one in acked.values())
        last = {leg["about"]: leg for leg in glance_queries.list_relay_steps(self._snapshot, first)}
        states = {}
        for message_id, leg in last.items():
            request = acked.get(message_id)
            if request and leg["state"] in ("started", "running") and leg["ts"] >= request.taken_at:
                is_due = (leg.get("expiresAt") or "~") <= self._now
                lock = os.path.join(folder, f"{message_id}.lock")
                is_running = _is_locked(lock) if os.path.exists(lock) else not is_due
                states[message_id] = stalls.RELAYED if is_running else stalls.GONE
        return states


def _is_locked(path: str) -> bool:
    try:
        with Lock(path, 0):
            return False
    except (EnsembleError, OSError):
        return True


def _has_ended_before(session: Session, ts: str) -> bool:
    """Tell whether what was done under its name at this time was done by something else."""
    lag = _KILLED_LAG_SECONDS if session.is_killed else _ENDED_LAG_SECONDS
    return ts > session.seen_at and ts > format_time((parse_time(session.seen_at) or 0) + lag)
