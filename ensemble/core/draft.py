"""The events that one command is about to commit."""

from __future__ import annotations

from ensemble.core.names import ID_PREFIX, check_name
from ensemble.core.times import format_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ensemble.core.areas import Area, Layout
    from ensemble.core.claims import Claim
    from ensemble.core.records import Event
    from ensemble.core.state import State


class Draft:
    """Rules read `state`, which is the ledger before the command, and add events here.

    Either all of the events are committed or, when a rule raises, none.
    """

    def __init__(
        self, state: State, layout: Layout, now: float, make_token: Callable[[], str]
    ) -> None:
        self.state = state
        self.layout = layout
        self.now = now
        self.ts = format_time(now)
        self.make_token = make_token
        self.events: list[Event] = []
        self.remarks: list[str] = []
        self.ended_claims: set[int] = set()

    def add(self, action: str, fields: Event) -> Event:
        """Add an event, leaving out the fields that are None."""
        event = {"ts": self.ts, "action": action}
        event.update((key, value) for key, value in fields.items() if value is not None)
        self.events.append(event)
        return event

    def spell(self, name: str) -> str:
        """Check a name, and give it the letter case that the ledger already uses."""
        agent = self.state.find_agent(check_name(name))
        return agent.name if agent else name

    def make_message_id(self) -> str:
        return ID_PREFIX + self.make_token()

    def add_notice(self, sender: str, recipient: str, body: str, **fields: object) -> Event:
        """Tell `recipient` about something that `sender`'s command did to them."""
        message = {"from": sender, "to": recipient, "type": "note", "body": body}
        return self.add(
            "send", {**message, "messageId": self.make_message_id(), "notice": True, **fields}
        )

    def list_clashing(self, area: Area) -> list[Claim]:
        """List the live claims that touch `area`, without those this draft has ended."""
        claims = self.state.list_clashing(area, self.ts)
        return [claim for claim in claims if claim.seq not in self.ended_claims]
