"""Reading the whole ledger. Nothing here appends an event."""

from __future__ import annotations

from ensemble.core.claims import map_claims
from ensemble.core.settings import PROTOCOL_VERSION
from ensemble.store.agent_state import compose_state, read_state
from ensemble.store.project import LedgerBase, check_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.agents import Agent
    from ensemble.core.records import (
        AgentStatus,
        Event,
        Message,
        Overview,
        Status,
        Story,
        Thread,
        TimelineRow,
    )
    from ensemble.store.snapshot import Snapshot


class ReportMethods(LedgerBase):
    def status(self) -> Status:
        """Give each agent's mail counts, and the live claims."""
        return self.store.read(lambda snapshot: report_status(snapshot, self.stamp_now()))

    def overview(self, limit: int = 10) -> Overview:
        """Give the status with the last open messages and events. A `limit` of 0 means all."""

        def query(snapshot: Snapshot) -> Overview:
            status = report_status(snapshot, self.stamp_now())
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
                "recent": _list_timeline(snapshot, limit),
            }

        return self.store.read(query)

    def messages(self, limit: int = 50, *, open: bool = False) -> list[Message]:
        """List the last messages, or the last that are not done, oldest first."""
        return self.store.read(
            lambda state: state.list_messages(check_limit(limit), only_open=open)
        )

    def audit(self, limit: int = 50) -> list[Event]:
        """List the last journal records."""
        rows = self.store.read(lambda snapshot: snapshot.list_records(check_limit(limit)))
        return [record for _, record in rows]

    def timeline(self, limit: int = 50) -> list[TimelineRow]:
        """List the last journal records, each with a one-line summary."""
        return self.store.read(lambda snapshot: _list_timeline(snapshot, limit))

    def board(self) -> str:
        """Give the blackboard: every note, and whatever was typed into the file."""
        from ensemble.ledger.recall import read_board

        return self.store.read(read_board)

    def show(self, message_id: str) -> Thread:
        """Give a message with its whole thread, its claims and its pointers."""
        from ensemble.ledger.recall import read_thread

        return self.store.read(lambda state: read_thread(state, message_id, self.stamp_now()))

    def search(
        self,
        text: str,
        *,
        agent: str | None = None,
        type: str | None = None,
        since: str | None = None,
        limit: int = 50,
    ) -> list[Event]:
        """List the last mail and notes that hold every word of `text`, in any letter case.

        `agent` is the sender. `since` is a duration back from now, or an ISO date or time.
        """
        from ensemble.ledger.recall import search

        return search(self.store, text, agent, type, since, check_limit(limit))

    def resume(self, *, agent: str | None = None) -> Story:
        """Tell what was asked, owned, found and left open, and who goes on. `agent` narrows it."""
        from ensemble.ledger.recall import read_story

        return self.store.read(lambda snapshot: read_story(snapshot, agent, self.stamp_now()))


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


def _list_timeline(snapshot: Snapshot, limit: int) -> list[TimelineRow]:
    from ensemble.core.events import summarise

    return [
        {
            "ts": record.get("ts"),
            "action": record.get("action"),
            "summary": summarise(record),
            "record": record,
        }
        for _, record in snapshot.list_records(check_limit(limit))
    ]
