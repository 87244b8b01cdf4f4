"""Reading the whole ledger. Nothing here appends an event."""

from __future__ import annotations

import os

from ensemble.core.claims.claim import map_claims
from ensemble.core.events import summarise
from ensemble.core.formats.times import DAY_SECONDS, parse_time
from ensemble.core.mail.tasks import NO_WORDS, find_taken_work
from ensemble.core.names import HUMAN, Name
from ensemble.core.settings import PROTOCOL_VERSION
from ensemble.core.text import shorten
from ensemble.runtimes import RUNTIME_NAMES
from ensemble.sessions import locate_sessions
from ensemble.store.mail.queries import Desk
from ensemble.store.project import check_limit
from ensemble.store.views.agent_state import compose_state, read_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from ensemble.core.agents import Agent
    from ensemble.core.reports import AgentStatus, Overview, StaleAgent, Status, TimelineRow
    from ensemble.sessions.session import Session
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot


def report_status(snapshot: Snapshot, now: str, login: str = "") -> Status:
    sessions = _map_sessions(snapshot.workspace.ledger)
    rows = _report_agents(snapshot, sessions)
    people = {*snapshot.list_people(), Name(login)} - {*sessions, *RUNTIME_NAMES}
    return {
        "root": snapshot.workspace.root,
        "version": PROTOCOL_VERSION,
        "agents": _join_person(rows, people),
        "worktrees": map_claims(snapshot.list_claims(now), snapshot.workspace),
    }


def _map_sessions(ledger: str) -> dict[Name, Session]:
    """Give the session that speaks for each name: a live one, and a lead before its teammates."""
    if not os.path.isdir(locate_sessions(ledger)):
        return {}
    from ensemble.sessions.files import list_sessions

    ranked = sorted(list_sessions(ledger), key=lambda one: (one.is_live, not one.member))
    return {one.agent: one for one in ranked}


def _join_person(rows: list[AgentStatus], people: Collection[Name]) -> list[AgentStatus]:
    """The person reads the inboxes of all their names as one, so those are one row."""
    own = [row for row in rows if Name(row["agent"]) in people]
    if not own[1:]:
        return rows
    first = next((row for row in own if row["agent"] == HUMAN), own[0])
    for key in ("pending", "unread", "stale"):
        first[key] = sum(row[key] for row in own)
    for time in ("lastReadAt", "oldestPendingAt", "newestPendingAt"):
        times = sorted(filter(None, (row[time] for row in own)), reverse=time != "oldestPendingAt")
        first[time] = times[0] if times else None
    return [row for row in rows if row is first or row not in own]


def _report_agents(snapshot: Snapshot, sessions: Mapping[Name, Session]) -> list[AgentStatus]:
    desks, empty = snapshot.map_desks(), Desk()
    return [
        _report_agent(snapshot, one, desks.get(one.name, empty), sessions.get(one.name))
        for one in snapshot.list_agents()
        if one.listed
    ]


def _describe_work(snapshot: Snapshot, agent: Name, desk: Desk) -> str | None:
    """Give the words of the task or handoff that an agent has in hand."""
    if desk.has_task or desk.handoff_body == NO_WORDS:
        work = find_taken_work(snapshot, agent, among=1)
        return (work["body"] or "") if work else None
    return desk.handoff_body


def _report_agent(
    snapshot: Snapshot, agent: Agent, desk: Desk, session: Session | None
) -> AgentStatus:
    found = read_state(snapshot.workspace.ledger, agent.name)
    state = compose_state(found, agent.since, agent.last_read_at)
    work = _describe_work(snapshot, agent.name, desk)
    # What somebody has written into `state.json` stands.
    if state["status"] == "idle" and (session or work is not None):
        state["status"] = session.state if session else "working"
    if state["task"] is None and work is not None:
        state["task"] = shorten(work)
    return {
        "agent": agent.name,
        "pending": agent.pending,
        "unread": agent.unread,
        "stale": agent.pending - agent.unread,
        "lastReadAt": agent.last_read_at,
        "oldestPendingAt": desk.oldest_at,
        "newestPendingAt": desk.newest_at,
        "state": state,
    }


def list_timeline(snapshot: Snapshot, limit: int) -> list[TimelineRow]:
    return [
        {
            "ts": record.get("ts"),
            "action": record.get("action"),
            "summary": summarise(record),
            "record": record,
        }
        for _, record in snapshot.list_records(check_limit(limit))
    ]


def report_overview(snapshot: Snapshot, now: str, limit: int) -> Overview:
    status = report_status(snapshot, now)
    agents = status["agents"]
    return {
        "root": status["root"],
        "version": status["version"],
        "agents": agents,
        "pending": [agent for agent in agents if agent["pending"]],
        "unread": [agent for agent in agents if agent["unread"]],
        "stale": [agent for agent in agents if agent["stale"]],
        "claims": [{"path": path, **entry} for path, entry in status["worktrees"].items()],
        "openMessages": snapshot.list_messages(check_limit(limit), only_open=True),
        "recent": list_timeline(snapshot, limit),
    }


def list_stale(project: Project, days: float) -> list[StaleAgent]:
    now = project.store.clock()

    def query(snapshot: Snapshot) -> list[StaleAgent]:
        rows: list[StaleAgent] = []
        for agent in _report_agents(snapshot, {}):
            name = agent["agent"]
            active_at = snapshot.find_last_seen(name) or str(agent["state"]["since"])
            moment = parse_time(active_at)
            if moment is None or moment < now - days * DAY_SECONDS:
                held = snapshot.list_claims(project.stamp_now(), agent=name)
                rows.append(
                    {
                        "agent": name,
                        "lastActiveAt": None if moment is None else active_at,
                        "idleDays": None if moment is None else int(now - moment) // DAY_SECONDS,
                        "pending": agent["pending"],
                        "claims": [project.workspace.locate(claim.area) for claim in held],
                    }
                )
        return sorted(rows, key=lambda row: row["lastActiveAt"] or "")

    return project.store.read(query)
