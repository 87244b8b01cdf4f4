"""What the mirror knows of a lead: its team, and the handoffs that its words may be about."""

from __future__ import annotations

from ensemble.core.names import Name
from ensemble.sessions.session import Memo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from ensemble.core.reports import Message
    from ensemble.core.state import State
    from ensemble.store.snapshot import Snapshot

HANDOFFS_MAX = 50
# A hook's time must not grow with the journal.
LOOKBACK_EVENTS_MAX = 2000


class TeamMemo(Memo):
    teammates: tuple[str, ...] = ()
    # The id of the team's run, while one is under way.
    run: str = ""
    # The subjects of the tasks that the lead marked for the mirror, by their ids.
    tasks: Mapping[str, str] = {}


class TurnMemo(Memo):
    # The length of the journal when the turn began.
    turn_seq: int = 0
    # A question or blocker was mirrored since the person last wrote.
    has_asked: bool = False


def list_handoffs(state: State, names: Iterable[str]) -> list[Message]:
    return [
        one
        for name in names
        for one in state.list_open(recipient=name, kind="handoff", limit=HANDOFFS_MAX)
    ]


def is_taken(snapshot: Snapshot, handoff: Message, agent: str) -> bool:
    """The lead has acked it, said that it takes it, or started a team on it."""
    return any(
        Name(agent) == event["from"]
        and (event["action"] == "ack" or event.get("kind") in ("accept", "run"))
        for event in snapshot.iterate_mentions(handoff["messageId"])
    )


def list_in_hand(snapshot: Snapshot, names: Sequence[str], turn_seq: int) -> list[Message]:
    """List the handoffs that the lead has taken, or has ended in this turn, the latest last.

    `names` are the lead's own name and then those that it stands in for.
    """
    agent = names[0]
    taken = [one for one in list_handoffs(snapshot, names) if is_taken(snapshot, one, agent)]
    found = {one["messageId"]: one for one in taken}
    start = max(turn_seq, snapshot.find_last_seq() - LOOKBACK_EVENTS_MAX)
    for _, event in snapshot.iterate_deeds(agent, start) if turn_seq else ():
        if event["action"] == "ack" and event["messageId"] in found:
            found[event["messageId"]] = found.pop(event["messageId"])
        elif event["action"] == "done":
            ended = snapshot.find_message(event["messageId"])
            is_own = ended and any(Name(name) == ended["to"] for name in names)
            if ended and is_own and ended["type"] == "handoff":
                found[ended["messageId"]] = ended
    return list(found.values())
