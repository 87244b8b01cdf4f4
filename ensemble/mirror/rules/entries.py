"""What the mirror adds to the journal: notes and mail that change the state of nothing else."""

from __future__ import annotations

from collections.abc import Sequence

from ensemble.core.mail.messages import GONE_KIND
from ensemble.core.names import Name
from ensemble.core.secrets import redact
from ensemble.core.text import make_encodable
from ensemble.mirror.rules.kinds import LAST_WORD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import NoteEvent, Post, PostMarks, SendEvent, SendMarks
    from ensemble.core.reports import Message

MIRRORED_CHARS_MAX = 4000
LAST_WORD_CHARS_MAX = 100_000
CUT_MARK = " … [cut]"

# These reach an inbox as mail that wakes its reader. Any other kind is a note.
_MAIL_TYPES = {
    "question": "question",
    "blocker": "blocker",
    "result": "result",
    "finish": "result",
    GONE_KIND: "blocker",
}


def prepare(text: str, chars_max: int = MIRRORED_CHARS_MAX) -> str:
    """Make text fit to be written: secrets redacted, and at most `chars_max` characters."""
    # Cutting first could leave half a key, which no pattern would recognise.
    text = redact(text).strip()
    return text if len(text) <= chars_max else text[: chars_max - len(CUT_MARK)] + CUT_MARK


class Milestone:
    """A milestone on its way in. `text` is redacted and cut here, so no caller can forget to.

    source: names the event or line that it came from, by which a replay is known.
    about: its handoff, where that is known and need not be chosen.
    is_worded: the words are the lead's. Fixed words may recur, and are told apart by `source`.
    """

    __slots__ = ("about", "is_worded", "kind", "recipient", "refs", "source", "text")

    def __init__(
        self,
        kind: str,
        recipient: str | None,
        text: str,
        source: str,
        *,
        about: str | None = None,
        refs: Sequence[str] = (),
        is_worded: bool = True,
    ) -> None:
        self.kind = kind
        self.recipient = recipient
        chars_max = LAST_WORD_CHARS_MAX if kind == LAST_WORD else MIRRORED_CHARS_MAX
        self.text = prepare(make_encodable(text), chars_max)
        self.refs = refs
        self.source = source
        self.about = about
        self.is_worded = is_worded


def choose_handoff(handoffs: Sequence[Message], entry: Milestone) -> Message | None:
    """Choose the one that the text names, else the newest from the recipient, else the newest."""
    if len(handoffs) < 2:
        return handoffs[0] if handoffs else None
    named = [one for one in handoffs if one["messageId"] in entry.text]
    theirs = [one for one in handoffs if Name(entry.recipient or "") == one["from"]]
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
    if entry.refs:
        marks["refs"] = list(entry.refs)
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
