"""What a lead has asked lapses once the person has answered in its session."""

from __future__ import annotations

from ensemble.core.frozen import replace
from ensemble.core.mail.ending import end, make_cancellation
from ensemble.core.names import HUMAN
from ensemble.mirror.leads import HANDOFFS_MAX, TurnMemo
from ensemble.mirror.rules.kinds import ANSWERED, ASKING_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import NoteEvent
    from ensemble.core.reports import Message
    from ensemble.sessions.exchange import Exchange
    from ensemble.sessions.session import Session
    from ensemble.store.snapshot import Snapshot, StoreDraft

RECENT_NOTES_MAX = 20
_ANSWER = "The person has answered in the session."


def lapse_questions(exchange: Exchange) -> None:
    """Record only that there was an answer: the person's words are never stored."""
    session, store = exchange.session, exchange.project.store
    if session.recall(TurnMemo).has_asked or store.read(lambda state: _has_asked(state, session)):
        store.write(lambda draft: _add_lapse(draft, session.agent))
        exchange.revise(TurnMemo, lambda memo: replace(memo, has_asked=False))


def _has_asked(snapshot: Snapshot, session: Session) -> bool:
    """Find what `ensemble mirror` recorded under the session's name, of which no hook knows."""
    for note in snapshot.list_recent_notes(RECENT_NOTES_MAX):
        if note.get("mirrored") and session.agent == note["from"]:
            if note.get("kind") == ANSWERED or note["ts"] < session.started_at:
                break
            if note.get("kind") in ASKING_KINDS:
                return True
    return any(one["ts"] >= session.started_at for one in _list_asking(snapshot, session.agent))


def _list_asking(snapshot: Snapshot, agent: str) -> list[Message]:
    return [
        one
        for kind in ASKING_KINDS
        for one in snapshot.list_open(sender=agent, recipient=HUMAN, kind=kind, limit=HANDOFFS_MAX)
        if one.get("mirrored")
    ]


def _add_lapse(draft: StoreDraft, agent: str) -> None:
    sender = draft.spell(agent)
    for message in _list_asking(draft.state, agent):
        fields = make_cancellation("answered in the session")
        end(draft, sender, message, {**fields, "mirrored": True, "kind": ANSWERED})
    note: NoteEvent = {
        "ts": draft.ts,
        "action": "note",
        "from": sender,
        "type": "note",
        "body": _ANSWER,
        "mirrored": True,
        "kind": ANSWERED,
    }
    draft.add(note)
