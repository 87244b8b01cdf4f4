"""The ledger at one moment: what the rules and the reports read."""

from __future__ import annotations

import os

from ensemble.core.agents import Agent, read_agent
from ensemble.core.draft import Draft
from ensemble.core.frozen import replace
from ensemble.core.names import Name, is_name
from ensemble.store import presence
from ensemble.store.claims.queries import ClaimQueries
from ensemble.store.journal.file import Journal
from ensemble.store.mail.held_and_offered import SteeringQueries
from ensemble.store.mail.tasks import read_words
from ensemble.store.views.agent_state import STATE_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.reports import Message
    from ensemble.store.checkouts.workspace import Workspace
    from ensemble.store.index.database import Index

# Where this file exists, the ledger is a replica of one in a database.
LINK_NAME = "shared.json"


class Snapshot(SteeringQueries, ClaimQueries):
    """Valid only inside the call that it was passed to."""

    def __init__(self, index: Index, workspace: Workspace) -> None:
        self.connection = index.connection
        self.generation = index.generation
        self.workspace = workspace
        self._position = index.position

    def _load_messages(self, clause: str, values: Sequence[object] = ()) -> list[Message]:
        """The words of a typed task are not in the journal."""
        messages = super()._load_messages(clause, values)
        for message in messages:
            if "typed" in message:
                words = read_words(self.workspace.ledger, message["messageId"])
                message["body"] = words or message["body"]
        return messages

    def is_shared(self) -> bool:
        return os.path.exists(os.path.join(self.workspace.ledger, LINK_NAME))

    def is_overtaken(self) -> bool:
        """Tell whether the journal has changed since this snapshot."""
        return Journal(self.workspace.ledger).stamp() != self._position.stamp

    def find_journalled_agent(self, name: str) -> Agent | None:
        sql = "SELECT * FROM agents WHERE key = ?"
        row = self.connection.execute(sql, (name,)).fetchone()
        return read_agent(row) if row else None

    def list_journalled_agents(self) -> list[Agent]:
        return [read_agent(row) for row in self.connection.execute("SELECT * FROM agents")]

    def find_agent(self, name: str) -> Agent | None:
        agent = self.find_journalled_agent(name)
        if agent and not agent.retired:
            return agent
        return next((one for one in self.list_agents() if one.name == name), None)

    def list_agents(self) -> list[Agent]:
        """List agents by name. One that has only looked has no event, but has its `state.json`."""
        agents = {agent.name: agent for agent in self.list_journalled_agents()}
        listed = {str(one.name) for one in agents.values() if one.listed}
        for name in self._list_folders(besides=listed):
            known = agents.get(Name(name)) or Agent(Name(name), "")
            agents[Name(name)] = replace(known, listed=True, retired=False)
        return sorted(agents.values(), key=lambda agent: agent.name)

    def find_last_seen(self, name: str) -> str | None:
        agent = self.find_journalled_agent(name)
        seen = presence.read_seen(self.workspace.ledger, name)
        return max(filter(None, (agent.acted_at if agent else None, seen)), default=None)

    def describe_work(self, handoff_id: str, *, is_ending: bool = True) -> list[str]:
        """Give the files, branch and commits of the changes made for a handoff, in a few lines."""
        if not (self.has_changes_for(handoff_id) or self._exists("guesses WHERE is_open")):
            return []
        from ensemble.core.changes.steps import describe_work
        from ensemble.store.changes.queries import summarise_work

        summary = summarise_work(self, handoff_id, is_ending=is_ending)
        return describe_work(summary) if summary else []

    def _list_folders(self, besides: set[str]) -> list[str]:
        try:
            with os.scandir(os.path.join(self.workspace.ledger, "agents")) as entries:
                named = [one for one in entries if one.name not in besides and is_name(one.name)]
        except (FileNotFoundError, NotADirectoryError):
            return []
        return sorted(one.name for one in named if os.path.isfile(f"{one.path}/{STATE_NAME}"))


class StoreDraft(Draft):
    """A draft as the store makes it, whose state answers every query and not only the rules'."""

    state: Snapshot
