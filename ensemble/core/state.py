"""What the rules may ask about the world. The store answers; only type checkers import this."""

from __future__ import annotations

from typing import Protocol

from ensemble.core.agents import Agent
from ensemble.core.areas import Area
from ensemble.core.claims import Claim
from ensemble.core.event_types import ReleaseEvent, SendEvent
from ensemble.core.records import Message


class State(Protocol):
    """The journal, folded. Names may be given in any case."""

    def find_agent(self, name: str) -> Agent | None: ...

    def list_agents(self) -> list[Agent]: ...

    def find_last_seen(self, name: str) -> str | None: ...

    def find_message(self, message_id: str) -> Message | None: ...

    def match_ids(self, prefix: str) -> list[str]: ...

    def find_keyed_send(self, sender: str, key: str) -> SendEvent | None: ...

    def list_open(
        self,
        *,
        recipient: str | None = None,
        sender: str | None = None,
        kind: str | None = None,
        status: str | None = None,
        limit: int = 0,
    ) -> list[Message]: ...

    def list_claims(
        self, now: str, *, agent: str | None = None, handoff: str | None = None
    ) -> list[Claim]: ...

    def list_clashing(self, area: Area, now: str) -> list[Claim]: ...

    def list_lapsed(self, now: str) -> list[Claim]: ...

    def find_foreign_release(self, area: Area, checkout: str) -> ReleaseEvent | None: ...
