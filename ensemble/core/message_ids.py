"""Finding a message from what a user typed."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.names import ID_PREFIX
from ensemble.core.text import make_encodable, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.reports import Message
    from ensemble.core.state import State


def require_message(state: State, typed: str) -> Message:
    """Find the message with this id, or the only one whose id starts so. `msg_` is optional."""
    word = make_encodable(typed.strip())
    rest = word[len(ID_PREFIX) :] if word.lower().startswith(ID_PREFIX) else word
    matches = state.match_ids(ID_PREFIX + rest) if rest else []
    if rest and not matches:
        matches = state.match_ids(ID_PREFIX + rest.lower())
    if len(matches) > 1 and matches[0] != ID_PREFIX + rest:
        raise EnsembleError(
            "ambiguous_message",
            f"More than one message id starts with {word}: {', '.join(matches)}.",
            hint="Type more of the id. `ensemble messages` lists them.",
            value=typed,
        )
    message = state.find_message(matches[0]) if matches else None
    if message is None:
        raise EnsembleError(
            "unknown_message",
            f"No message has the id {shorten(word)!r}." if word else "A message id is required.",
            hint="List the ids with: ensemble messages --open",
            value=typed,
        )
    return message


def check_handoff(message: Message) -> Message:
    if message["type"] != "handoff":
        raise EnsembleError(
            "not_a_handoff",
            f"{message['messageId']} is not a handoff: its type is {message['type'] or 'unknown'}.",
            hint="Pick a handoff from: ensemble messages --open",
            value=message["messageId"],
        )
    return message
