"""Removing a secret from a message or a note, and from every copy of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import Mention
from ensemble.core.formats.times import parse_time
from ensemble.core.limits import BODY_BYTES_MAX
from ensemble.core.message_ids import require_message
from ensemble.core.recall.redaction import RedactEvent, Redaction
from ensemble.core.reports import Message
from ensemble.core.text import check_text
from ensemble.store import disk
from ensemble.store.history.redacting import clean_file, rewrite
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot, StoreDraft
from ensemble.work.pruning import redact_copies
from ensemble.work.trees import PRUNED_NAME, locate_work


def redact(project: Project, agent: str, typed_id: str, text: str | None) -> RedactEvent:
    """`typed_id` is a message's id or, since a note has none, a note's time."""
    wanted = None if text is None else check_text(text, "text", BODY_BYTES_MAX).strip()
    if wanted == "":
        raise EnsembleError(
            "empty_body",
            "The text to remove is empty.",
            hint="Give the exact text, or none at all to remove the recognised secrets.",
        )

    def decide(draft: StoreDraft) -> tuple[Redaction, RedactEvent]:
        subject, events = _find_events(draft.state, typed_id)
        redaction = Redaction((one for event in events for one in _list_texts(event)), wanted)
        if not redaction.count:
            raise EnsembleError(
                "nothing_to_redact",
                f"{subject} holds no recognised secret."
                if text is None
                else f"{subject} does not hold that text.",
                hint=f"Give the exact text, in its letter case: ensemble redact {subject} 'TEXT'",
                value=subject,
            )
        event: RedactEvent = {
            "ts": draft.ts,
            "action": "redact",
            "agent": draft.spell(agent),
            "subject": subject,
            "count": redaction.count,
        }
        return redaction, event

    return rewrite(project.store, decide, lambda redaction: _clean_work(project, redaction))


def _clean_work(project: Project, redaction: Redaction) -> None:
    redact_copies(project, redaction.clean_text)
    # Open calls hold commands, and pictures hold the subjects of commits.
    for name in ("calls", "trees"):
        for path in Path(locate_work(project, name)).glob("*"):
            if path.is_file():
                clean_file(path, redaction)
    for path in Path(locate_work(project, "sightings")).glob("*"):
        text = disk.read_bytes(str(path)).decode("utf-8", "surrogateescape")
        if redaction.clean_text(text) != text:
            # The next look then takes the file as it is.
            disk.remove_file(str(path))
    # In a sandbox the spare is out of reach, so have the next hook's pruning bring it into step.
    disk.remove_file(locate_work(project, PRUNED_NAME))


def _find_events(snapshot: Snapshot, typed_id: str) -> tuple[str, Sequence[Mention | Message]]:
    """Give what the id names in full, and the events that hold its words."""
    if ":" in typed_id and parse_time(typed_id):
        notes = [one for one in snapshot.iterate_notes() if one["ts"] == typed_id]
        if not notes:
            raise EnsembleError(
                "unknown_message",
                f"No note has the time {typed_id}.",
                hint="Copy the whole time from: ensemble board",
                value=typed_id,
            )
        return typed_id, notes
    message = require_message(snapshot, typed_id)
    said = snapshot.iterate_mentions(message["messageId"])
    return message["messageId"], [message, *(one for one in said if one["action"] != "send")]


def _list_texts(event: Mention | Message) -> Iterator[str]:
    yield event.get("body") or ""
    refs = event.get("refs")
    yield from refs if isinstance(refs, list) else ()
