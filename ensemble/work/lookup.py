"""FileFinding changes from what a user typed."""

from ensemble.core.changes.events import ChangeEvent
from ensemble.core.changes.steps import CHANGE_PREFIX
from ensemble.core.errors import EnsembleError
from ensemble.core.message_ids import require_message
from ensemble.core.names import ID_PREFIX
from ensemble.core.text import make_encodable, shorten
from ensemble.store.changes.queries import list_changes, match_changes
from ensemble.store.snapshot import Snapshot


def find_change(snapshot: Snapshot, typed: str) -> ChangeEvent | None:
    """Find the only change whose id starts so. `chg_` is optional."""
    rest = make_encodable(typed.strip()).lower().removeprefix(CHANGE_PREFIX)
    matches = match_changes(snapshot, CHANGE_PREFIX + rest) if rest else []
    if len(matches) > 1:
        ids = ", ".join(change["changeId"] for change in matches)
        raise EnsembleError(
            "ambiguous_change",
            f"More than one change id starts with {shorten(typed)}: {ids}.",
            hint="Type more of the id. `ensemble changes` lists them.",
            value=typed,
        )
    return matches[0] if matches else None


def find_handoff(snapshot: Snapshot, typed: str) -> str:
    """Give the id of a handoff, named by itself or by a reply to it, such as its result."""
    message = require_message(snapshot, typed)
    parent = message["replyTo"]
    return parent if parent and message["type"] != "handoff" else message["messageId"]


def require_changes(snapshot: Snapshot, typed: str) -> list[ChangeEvent]:
    """Give the change with this id, or all the changes of the handoff that has it."""
    word = typed.strip().lower()
    if not word.startswith(ID_PREFIX):
        if change := find_change(snapshot, word):
            return [change]
        if not (word and snapshot.match_ids(ID_PREFIX + make_encodable(word))):
            raise EnsembleError(
                "unknown_change",
                f"No change has the id {shorten(typed)!r}." if word else "An id is required.",
                hint="List the ids with: ensemble changes",
                value=typed,
            )
    return list_changes(snapshot, about=find_handoff(snapshot, typed))
