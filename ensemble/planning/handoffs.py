"""What the ledger knows about one handoff."""

from __future__ import annotations

from collections.abc import Iterable

from ensemble.core.claims.areas import Area
from ensemble.core.draft import drop_nulls
from ensemble.core.event_types import DoneEvent, RelayEvent
from ensemble.core.mail.held_handoffs import drop_results
from ensemble.core.mail.messages import pick_outcomes, tells_outcome
from ensemble.core.message_ids import check_handoff, require_message
from ensemble.core.recall.pointers import is_url
from ensemble.core.reports import Message
from ensemble.planning.rules.capsule import Assignment, Evidence
from ensemble.planning.rules.shapes import TaskRecord
from ensemble.store.history.threads import read_thread
from ensemble.store.snapshot import Snapshot


def require_handoff(snapshot: Snapshot, typed_id: str) -> Message:
    return check_handoff(require_message(snapshot, typed_id))


def read_task(snapshot: Snapshot, message_id: str) -> TaskRecord:
    """Give the `task` that a plan put on a handoff. A field that is missing or odd is empty."""
    send = snapshot.find_send(message_id)
    task = send.get("task") if send else None
    given = task if isinstance(task, dict) else {}

    def pick_text(key: str) -> str:
        return value if isinstance(value := given.get(key), str) else ""

    def pick_texts(key: str) -> list[str]:
        value = given.get(key)
        return (
            value if isinstance(value, list) and all(isinstance(one, str) for one in value) else []
        )

    return {
        "plan": pick_text("plan"),
        "id": pick_text("id"),
        "goal": pick_text("goal"),
        "role": pick_text("role"),
        "runtime": pick_text("runtime"),
        "mode": pick_text("mode"),
        "writes": pick_texts("writes"),
        "reads": pick_texts("reads"),
        "after": pick_texts("after"),
        "resume": pick_text("resume"),
        "sensitive": given.get("sensitive") is True,
        "checkpoint": pick_text("checkpoint"),
    }


def group_legs(snapshot: Snapshot) -> dict[str, list[RelayEvent]]:
    """Give each relayed handoff's runs, each with what its later events added."""
    legs: dict[str, dict[int, RelayEvent]] = {}
    for event in map(drop_nulls, snapshot.iterate_relay_steps()):
        legs.setdefault(event["about"], {}).setdefault(event["leg"], event).update(event)
    return {message_id: list(own.values()) for message_id, own in legs.items()}


def list_legs(snapshot: Snapshot, message_id: str) -> list[RelayEvent]:
    return group_legs(snapshot).get(message_id, [])


def list_owned(snapshot: Snapshot, message: Message, now: str) -> list[Area]:
    """Give what is claimed for a handoff or, once it has ended, what its end released."""
    message_id = message["messageId"]
    areas = [claim.area for claim in snapshot.list_claims(now, handoff=message_id)]
    if message["status"] == "done":
        areas += [
            Area.from_json(event["area"])
            for event in snapshot.iterate_releases()
            if event.get("via") == "done"
            and event.get("area")
            and (previous := event.get("previous"))
            and previous.get("for") == message_id
        ]
    return list({area.key: area for area in areas}.values())


def list_outcomes(snapshot: Snapshot, message_ids: Iterable[str]) -> list[Evidence]:
    """Give each handoff's results and its last word. The result of a fix tells only the change."""
    outcomes = []
    for message in filter(None, map(snapshot.find_message, message_ids)):
        message_id = message["messageId"]
        sensitive = read_task(snapshot, message_id)["sensitive"]
        is_answer = message["type"] != "handoff"
        for event in pick_outcomes(snapshot.iterate_mentions(message_id), with_notes=is_answer):
            text = _add_refs(event.get("body") or "", event.get("refs") or ())
            outcomes.append(Evidence(message_id, event["from"], "result of", text, sensitive))
    return outcomes


def _add_refs(body: str, refs: Iterable[str]) -> str:
    return "\n".join([body, *(f"ref: {ref}" for ref in refs)]).strip()


def read_assignment(snapshot: Snapshot, typed_id: str, now: str) -> Assignment:
    message = require_handoff(snapshot, typed_id)
    message_id = message["messageId"]
    task = read_task(snapshot, message_id)
    body, after = message["body"] or "", task["after"] or message.get("after", [])
    return Assignment(
        message_id,
        str(message["from"]),
        str(message["to"]),
        task["goal"] or (drop_results(body) if "after" in message else body),
        owned=[area.label for area in list_owned(snapshot, message, now)],
        reads=task["reads"],
        refs=[_make_relative(snapshot, ref) for ref in message.get("refs", ())],
        role=task["role"],
        sensitive=task["sensitive"],
        evidence=[*list_outcomes(snapshot, after), *_list_said(snapshot, message_id, now)],
        task_id=task["id"],
        checkpoint=task["checkpoint"],
    )


def _list_said(snapshot: Snapshot, message_id: str, now: str) -> list[Evidence]:
    """Give the handoff's thread, and why earlier tries failed."""
    said: list[tuple[str, Message | DoneEvent]] = [
        (str(one["type"]), one)
        for one in read_thread(snapshot, message_id, now)["thread"]
        if one["from"] and one["messageId"] != message_id and one["type"] != "ack"
    ]
    said += [
        ("failure of", event)
        for event in snapshot.iterate_mentions(message_id)
        if event["action"] == "done" and event.get("failed") and tells_outcome(event)
    ]
    return [
        Evidence(
            one["messageId"],
            str(one["from"]),
            kind,
            _add_refs(one.get("body") or "", one.get("refs") or ()),
        )
        for kind, one in said
        # Mirrored chatter is a transcript, and notices add nothing to the work.
        if not one.get("notice") and not one.get("mirrored")
    ]


def _make_relative(snapshot: Snapshot, ref: str) -> str:
    if is_url(ref) or not ref.startswith("/"):
        return ref
    return snapshot.workspace.split_path(ref)[1] or "."
