"""What the page opens whole: a thread, or a note."""

from __future__ import annotations

from typing import TypedDict

from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import NoteEvent
from ensemble.core.mail.messages import describe_state
from ensemble.core.mail.tasks import find_task
from ensemble.core.recall.pointers import find_pointers
from ensemble.core.reports import Message, Step
from ensemble.core.text import shorten
from ensemble.dashboard.work import Footprint, trace_work
from ensemble.mirror.rules.standing import list_standing
from ensemble.store.history.paging_queries import list_notes_at
from ensemble.store.history.threads import read_thread
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot

POINTERS_MAX = 100
_FILES_NAMED_MAX = 8


class ToldStep(Step):
    """A message has only its last outcome. Each of its endings has its own."""

    failed: bool


class ThreadPost(Message):
    state: str
    pointers: list[str]
    steps: list[ToldStep]
    footprint: Footprint


class WholeNote(NoteEvent):
    pointers: list[str]


class Holder(TypedDict):
    agent: str
    label: str


class Conversation(TypedDict):
    messageId: str
    messages: list[ThreadPost]
    notes: list[WholeNote]
    claims: list[Holder]
    # Those that no message shows as its own.
    pointers: list[str]


def read_conversation(project: Project, typed_id: str) -> Conversation:
    def query(snapshot: Snapshot) -> Conversation:
        thread = read_thread(snapshot, typed_id, project.stamp_now())
        posts = [_report_post(snapshot, message) for message in thread["thread"]]
        attached = {pointer for post in posts for pointer in post["pointers"]}
        return {
            "messageId": thread["message"]["messageId"],
            "messages": posts,
            "notes": [*map(_report_note, list_standing(thread["notes"]))],
            "claims": [{"agent": one["agent"], "label": one["label"]} for one in thread["claims"]],
            "pointers": [one for one in thread["pointers"] if one not in attached][:POINTERS_MAX],
        }

    return project.store.read(query)


def read_last_word(project: Project, task_id: str) -> str | None:
    typed = find_task(project.store.read(lambda snapshot: snapshot.find_message(task_id)))
    return typed["lastWord"] if typed else None


def read_notes(project: Project, ts: str) -> list[WholeNote]:
    """Give the notes that were written at this moment."""
    notes = project.store.read(lambda snapshot: list_notes_at(snapshot, ts))
    if not notes:
        raise EnsembleError(
            "unknown_note",
            f"No note has the time {shorten(ts)!r}.",
            hint="Search for its words instead.",
            value=ts,
        )
    return [*map(_report_note, notes)]


def _report_note(note: NoteEvent) -> WholeNote:
    return {**note, "pointers": find_pointers(note)[:POINTERS_MAX]}


def _report_post(snapshot: Snapshot, message: Message) -> ThreadPost:
    message_id = message["messageId"]
    endings = [one for one in snapshot.iterate_mentions(message_id) if one["action"] == "done"]
    failures = [(one["ts"], one["from"], one.get("body")) for one in endings if one.get("failed")]
    return {
        **message,
        "state": describe_state(message),
        "pointers": find_pointers(message)[:POINTERS_MAX],
        "steps": [
            {**step, "failed": (step["ts"], step["from"], step.get("body")) in failures}
            for step in message["events"]
            if step["action"] in ("ack", "done", "cancel", "reassign")
        ],
        "footprint": trace_work(snapshot, message_id, _FILES_NAMED_MAX),
    }
