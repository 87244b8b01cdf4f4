"""What the mirror adds to the journal: notes and mail that change the state of nothing else."""

from __future__ import annotations

from ensemble.core.names import is_same_name
from ensemble.core.text import make_encodable
from ensemble.mirror.rules.text import prepare

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.draft import Draft
    from ensemble.core.event_types import NoteEvent, Post, PostMarks, SendEvent, SendMarks
    from ensemble.core.records import Message

# These reach an inbox as mail that wakes its reader. Any other kind is a note.
_MAIL_TYPES = {"question": "question", "blocker": "blocker", "result": "result", "finish": "result"}


class Milestone:
    """A milestone on its way in. `text` is redacted and cut here, so no caller can forget to.

    source: names the event or line that it came from, by which a replay is known.
    about: its handoff, where that is known and need not be chosen.
    is_worded: the words are the lead's. Fixed words may recur, and are told apart by `source`.
    """

    __slots__ = ("about", "is_worded", "kind", "recipient", "source", "text")

    def __init__(
        self,
        kind: str,
        recipient: str | None,
        text: str,
        source: str,
        *,
        about: str | None = None,
        is_worded: bool = True,
    ) -> None:
        self.kind = kind
        self.recipient = recipient
        self.text = prepare(make_encodable(text))
        self.source = source
        self.about = about
        self.is_worded = is_worded


def choose_handoff(handoffs: Sequence[Message], entry: Milestone) -> Message | None:
    """Choose the one that the text names, else the newest from the recipient, else the newest."""
    if len(handoffs) < 2:
        return handoffs[0] if handoffs else None
    named = [one for one in handoffs if one["messageId"] in entry.text]
    theirs = [one for one in handoffs if is_same_name(one["from"], entry.recipient)]
    acked = [one for one in theirs or handoffs if one["ackedBy"]]
    return (named or acked or theirs or handoffs)[-1]


def add_entry(draft: Draft, sender: str, entry: Milestone, about: str | None) -> Post:
    """Add one event. `mail.send` is avoided on purpose: it lets a result close a handoff."""
    marks: SendMarks = {
        "mirrored": True,
        "kind": entry.kind,
        "about": about,
        "source": entry.source or None,
    }
    if not entry.recipient:
        shared: PostMarks = marks
        note: NoteEvent = {
            "ts": draft.ts,
            "action": "note",
            "from": sender,
            "type": "note",
            "body": entry.text,
            **shared,
        }
        return draft.add(note)
    kind = _MAIL_TYPES.get(entry.kind, "note")
    mail: SendEvent = {
        "ts": draft.ts,
        "action": "send",
        "from": sender,
        "to": entry.recipient,
        "type": kind,
        "body": entry.text,
        "messageId": draft.make_message_id(),
        **marks,
    }
    return draft.add(mail)
