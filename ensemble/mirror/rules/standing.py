"""Which of the mirror's notes still stand. The journal keeps them all, and reports show these."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.core.event_types import NoteEvent

LAST_WORD = "last_word"
COMMIT = "commit"
PUSH = "push"
PULL_REQUEST = "pull_request"
ANSWERED = "answered"
ASKING_KINDS = ("question", "blocker")


def list_standing(notes: Iterable[NoteEvent]) -> list[NoteEvent]:
    """Leave out what was replaced and what has lapsed. `notes` are in journal order.

    A lead's last word on a handoff replaces the one before, and so does its push. Its questions
    and blockers lapse with the next `answered` note, which is itself left out.
    """
    answered: set[str] = set()
    replaced: set[tuple[str | None, str, str | None]] = set()
    standing = []
    for note in reversed(list(notes)):
        kind, lead = note.get("kind") if note.get("mirrored") else None, note["from"].lower()
        subject = (kind, lead, note.get("about"))
        if kind == ANSWERED:
            answered.add(lead)
        elif subject not in replaced and not (kind in ASKING_KINDS and lead in answered):
            standing.append(note)
        if kind in (LAST_WORD, PUSH):
            replaced.add(subject)
    return standing[::-1]
