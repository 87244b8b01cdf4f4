"""How each handoff ended, for the report that is read the morning after."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ensemble.core.event_types import Authored, DoneEvent, NoteEvent
from ensemble.core.mail.messages import describe_state
from ensemble.core.recall.pointers import find_pointers, find_text_pointers
from ensemble.core.reports import Message

_AUTOMATIC_ENDINGS = ("auto-closed by ", "replied by ")


class Ending(Authored):
    """A handoff that is over. `ts` is when it ended, and `outcome` what was said of that."""

    messageId: str
    ts: str
    to: str
    state: str
    body: str
    outcome: str
    pointers: list[str]
    # It began as a prompt, and not as mail.
    typed: bool


class LastWord(Authored):
    """A lead's latest closing message on a handoff, or on a team's run without one."""

    ts: str
    about: str | None
    body: str


def list_endings(
    mail: Sequence[Message],
    endings: Iterable[DoneEvent],
    findings: Iterable[NoteEvent],
    subjects: Mapping[str, str],
) -> list[Ending]:
    """List the handoffs that are over, in the order in which they ended.

    `findings` are the notes that point to results, and `subjects` the goals of planned tasks.
    """
    results = {
        one["replyTo"]: one for one in mail if one["type"] == "result" and not one.get("late")
    }
    pointers: dict[str | None, list[str]] = {}
    for reply in mail:
        if reply["type"] == "result":
            pointers.setdefault(reply["replyTo"] or reply.get("about"), []).extend(
                find_pointers(reply)
            )
    for ending in endings:
        pointers.setdefault(ending["messageId"], []).extend(ending.get("refs") or ())
    for note in findings:
        pointers.setdefault(note.get("about"), []).extend(find_pointers(note))

    def report(handoff: Message) -> Ending:
        message_id, outcome = handoff["messageId"], handoff.get("doneBody", "")
        if not outcome or outcome.startswith(_AUTOMATIC_ENDINGS):
            result = None if handoff.get("failed") else results.get(message_id)
            outcome = (result["body"] if result else None) or ""
        found = [*pointers.get(message_id, ()), *find_text_pointers(outcome)]
        return {
            "messageId": message_id,
            "ts": handoff["doneAt"] or handoff["ts"],
            "from": str(handoff["from"]),
            "to": str(handoff["to"]),
            "state": describe_state(handoff),
            "body": subjects.get(message_id) or handoff["body"] or "",
            "outcome": outcome,
            "pointers": list(dict.fromkeys(found)),
            "typed": "typed" in handoff,
        }

    over = (one for one in mail if one["type"] == "handoff" and one["status"] == "done")
    return sorted(map(report, over), key=lambda one: one["ts"])
