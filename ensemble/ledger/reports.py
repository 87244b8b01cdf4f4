"""Reading the whole ledger. Nothing here appends an event."""

from __future__ import annotations

from ensemble.core.claims.claim import map_claims
from ensemble.core.events import summarise
from ensemble.core.formats.times import DAY_SECONDS, parse_time
from ensemble.core.settings import PROTOCOL_VERSION
from ensemble.store.project import check_limit
from ensemble.store.views.agent_state import compose_state, read_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.agents import Agent
    from ensemble.core.reports import AgentStatus, Overview, StaleAgent, Status, TimelineRow
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot


def report_status(snapshot: Snapshot, now: str) -> Status:
    return {
        "root": snapshot.workspace.root,
        "version": PROTOCOL_VERSION,
        "agents": [_report_agent(snapshot, one) for one in snapshot.list_agents() if one.listed],
        "worktrees": map_claims(snapshot.list_claims(now), snapshot.workspace),
    }


def _report_agent(snapshot: Snapshot, agent: Agent) -> AgentStatus:
    return {
        "agent": agent.name,
        "pending": agent.pending,
        "unread": agent.unread,
        "stale": agent.pending - agent.unread,
        "lastReadAt": agent.last_read_at,
        "oldestPendingAt": snapshot.find_mail_time(agent.name, only_unread=False, newest=False),
        "newestPendingAt": snapshot.find_mail_time(agent.name, only_unread=False, newest=True),
        "state": compose_state(
            read_state(snapshot.workspace.ledger, agent.name), agent.since, agent.last_read_at
        ),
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
        for agent in report_status(snapshot, project.stamp_now())["agents"]:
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
