"""The events that one command is about to commit."""

from __future__ import annotations

from ensemble.core.names import ID_PREFIX, check_name
from ensemble.core.times import format_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from typing_extensions import Unpack

    from ensemble.core.areas import Area, Layout
    from ensemble.core.claims import Claim
    from ensemble.core.event_types import Event, ReadEvent, RelayEvent, SendEvent, SendMarks
    from ensemble.core.state import State

    E = TypeVar("E", bound=Event | RelayEvent)


def drop_nulls(event: E) -> E:
    """Remove the optional fields that are None, which count as absent."""
    for key in [key for key, value in event.items() if value is None]:
        del event[key]
    return event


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
        self.events: list[Event | RelayEvent] = []
        self.remarks: list[str] = []
        self.ended_claims: set[int] = set()

    def add(self, event: E) -> E:
        self.events.append(drop_nulls(event))
        return event

    def spell(self, name: str) -> str:
        """Check a name, and give it the letter case that the ledger already uses."""
        agent = self.state.find_agent(check_name(name))
        return agent.name if agent else name

    def make_message_id(self) -> str:
        return ID_PREFIX + self.make_token()

    def add_notice(
        self, sender: str, recipient: str, body: str, **marks: Unpack[SendMarks]
    ) -> SendEvent:
        """Tell `recipient` about something that `sender`'s command did to them."""
        notice: SendEvent = {
            "ts": self.ts,
            "action": "send",
            "from": sender,
            "to": recipient,
            "type": "note",
            "body": body,
            "messageId": self.make_message_id(),
            "notice": True,
            **marks,
        }
        return self.add(notice)

    def add_read(
        self, reader: str, ids: list[str], *, clear: bool = False, since_last_read: bool = True
    ) -> None:
        read: ReadEvent = {
            "ts": self.ts,
            "action": "inbox_clear" if clear else "inbox_read",
            "agent": self.spell(reader),
            "sinceLastRead": since_last_read,
            "messageIds": ids,
        }
        self.add(read)

    def list_clashing(self, area: Area) -> list[Claim]:
        """List the live claims that touch `area`, without those this draft has ended."""
        claims = self.state.list_clashing(area, self.ts)
        return [claim for claim in claims if claim.seq not in self.ended_claims]
