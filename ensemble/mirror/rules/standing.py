"""Which of the mirror's notes still stand. The journal keeps them all, and reports show these."""

from __future__ import annotations

from ensemble.core.names import Name
from ensemble.mirror.rules.kinds import (
    ANSWERED,
    ASKING_KINDS,
    COMMIT,
    LAST_WORD,
    PULL_REQUEST,
    PUSH,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.core.event_types import NoteEvent

__all__ = ["ANSWERED", "COMMIT", "LAST_WORD", "PULL_REQUEST", "PUSH", "list_standing"]


def list_standing(notes: Iterable[NoteEvent]) -> list[NoteEvent]:
    """Leave out what was replaced and what has lapsed. `notes` are in journal order.

    A lead's last word on a handoff replaces the one before, and so does its push. Its questions
    and blockers lapse with the next `answered` note, which is itself left out. A last word that is
    nothing but a question or an acceptance gives way to the note of that kind.
    """
    answered: set[str] = set()
    replaced: set[tuple[str | None, str, str | None]] = set()
    standing: list[NoteEvent] = []
    for note in reversed(list(notes)):
        kind, lead = note.get("kind") if note.get("mirrored") else None, Name(note["from"])
        subject = (kind, lead, note.get("about"))
        if kind in (*ASKING_KINDS, "accept") and standing and _repeats(standing[-1], note):
            standing.pop()
        if kind == ANSWERED:
            answered.add(lead)
        elif subject not in replaced and not (kind in ASKING_KINDS and lead in answered):
            standing.append(note)
        if kind in (LAST_WORD, PUSH):
            replaced.add(subject)
    return standing[::-1]


def _repeats(later: NoteEvent, earlier: NoteEvent) -> bool:
    is_same = (later["from"], later["body"]) == (earlier["from"], earlier["body"])
    return is_same and later.get("kind") == LAST_WORD
