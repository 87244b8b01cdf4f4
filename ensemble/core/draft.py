"""The events that one command is about to commit."""

from __future__ import annotations

from ensemble.core.formats.times import format_time
from ensemble.core.names import HUMAN, ID_PREFIX, Name, check_name, check_new_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import TypeAlias, TypeVar

    from typing_extensions import Unpack

    from ensemble.core.changes.events import ChangeEvent, DismissEvent
    from ensemble.core.claims.areas import Area, Layout
    from ensemble.core.claims.claim import Claim
    from ensemble.core.event_types import (
        Event,
        ReadEvent,
        RelayEvent,
        SendEvent,
        SendMarks,
        TaskEvent,
    )
    from ensemble.core.state import State

    # Whatever a command may append.
    Drafted: TypeAlias = Event | RelayEvent | TaskEvent | ChangeEvent | DismissEvent
    E = TypeVar("E", bound=Drafted)


def drop_nulls(event: E) -> E:
    """Remove the optional fields that are None, which count as absent."""
    for key in [key for key, value in event.items() if value is None]:
        del event[key]
    return event


def _drop_transaction_mark(event: E) -> E:
    """A copy of a journalled event would otherwise read as part of a command that was cut short."""
    for key in [key for key in event if key == "tx"]:
        del event[key]
    return event


def _mark_person(event: Drafted, login: str) -> None:
    match event["action"]:
        case "send" | "hold" | "note" | "ack" | "done":
            # A handoff that is moved or delivered stays in the words of whoever sent it.
            is_resent = event.get("via") or event.get("formerly")
            if Name(login) == event["from"] and not is_resent:
                event["person"] = True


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
        self.events: list[Drafted] = []
        self.remarks: list[str] = []
        self.ended_claims: set[int] = set()
        # The login under which the person runs this command, if they do.
        self.person: str | None = None
        # The names whose mail the caller reads, if it has several.
        self.aliases: tuple[str, ...] = ()

    def add(self, event: E) -> E:
        self.events.append(_drop_transaction_mark(drop_nulls(event)))
        if self.person:
            _mark_person(event, self.person)
        return event

    def note_person(self, name: str, agent_names: Collection[str]) -> None:
        """The person is acting. A login such as `pi` must not make that agent the person."""
        if Name(name) not in (HUMAN, *agent_names):
            self.person = name

    def is_person(self, name: str | None) -> bool:
        return name is not None and (
            name == HUMAN or Name(name) == self.person or self.state.is_person(name)
        )

    def is_same_party(self, one: str, other: str) -> bool:
        """Tell whether both names reach the same reader, who needs no news of their own deed."""
        return (
            Name(one) == other
            or {Name(one), Name(other)} <= {Name(name) for name in self.aliases}
            or (self.is_person(one) and self.is_person(other))
        )

    def is_retired(self, name: str) -> bool:
        """A notice would start a retired name afresh, so it gets none."""
        return self.state.is_retired(name)

    def spell(self, name: str) -> Name:
        """Check a name, and give it the letter case that the ledger already uses."""
        agent = self.state.find_agent(check_name(name))
        return agent.name if agent else Name(check_new_name(name))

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
        self,
        reader: str,
        ids: list[str],
        *,
        clear: bool = False,
        since_last_read: bool = True,
        via: str | None = None,
    ) -> None:
        """`via` gives the cause where mail is withdrawn from a reader who did nothing."""
        read: ReadEvent = {
            "ts": self.ts,
            "action": "inbox_clear" if clear else "inbox_read",
            "agent": self.spell(reader),
            "sinceLastRead": since_last_read,
            "messageIds": ids,
            "via": via,
        }
        self.add(read)

    def list_clashing(self, area: Area) -> list[Claim]:
        """List the live claims that touch `area`, without those this draft has ended."""
        claims = self.state.list_clashing(area, self.ts)
        return [claim for claim in claims if claim.seq not in self.ended_claims]
