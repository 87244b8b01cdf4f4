"""The whole story of the work, for whoever has to pick it up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from ensemble.core.claims.entries import ClaimReport
from ensemble.core.event_types import DoneEvent, NoteEvent
from ensemble.core.mail.messages import describe_state
from ensemble.core.mail.tasks import ASKED, BLOCKED, INTERRUPTED, TASK, WAITING, find_task
from ensemble.core.names import Name
from ensemble.core.recall.claim_talk import is_claim_talk
from ensemble.core.recall.pointers import find_pointers
from ensemble.core.reports import Message, NextStep, Story, StoryEntry

_Told: TypeAlias = Message | NoteEvent | DoneEvent

_RECENT_NOTES = 20
_TASK_VERBS = {
    **dict.fromkeys((ASKED, BLOCKED, WAITING), "continue, once it has an answer,"),
    INTERRUPTED: "if the person says so, resume the interrupted",
}
_RESULT_KINDS = ("result", "finish", "commit", "push", "pull_request")


def narrow_mail(messages: Iterable[Message], agent: str | None) -> list[Message]:
    """Keep what was really sent and, with `agent`, only what that agent sent or got."""
    return [
        message
        for message in messages
        if message["from"]
        and (agent is None or any(Name(agent) == message[end] for end in ("from", "to")))
    ]


def tell_story(
    messages: Iterable[Message],
    notes: Iterable[NoteEvent],
    endings: Iterable[DoneEvent],
    claims: Sequence[ClaimReport],
    retired: set[str],
    agent: str | None,
) -> Story:
    """Sort what the journal holds under the five questions of a resume.

    `endings` are the `done` events. With `agent`, keep what that agent asked for or was asked,
    and what was recorded about that work.
    """
    mail = narrow_mail(messages, agent)
    ids = {message["messageId"] for message in mail}
    waiting = [message for message in mail if message["status"] != "done"]
    workers = {Name(str(one["to"])) for one in waiting if one["type"] == "handoff"}

    def concerns(name: str, message_id: str | None) -> bool:
        return agent is None or Name(agent) == name or message_id in ids

    posts = [note for note in notes if concerns(note["from"], note.get("about"))]
    owned = [
        claim
        for claim in claims
        if concerns(claim["agent"], claim.get("for")) or Name(claim["agent"]) in workers
    ]
    parents = {message["messageId"]: message for message in mail}
    said = [one for one in mail if not is_claim_talk(one, parents.get(one["replyTo"] or ""))]
    progress = [one for one in said if one["type"] == "note" and not one.get("notice")]
    spoken: list[NoteEvent | Message] = [*posts, *progress]
    results: list[_Told] = [
        *(one for one in said if one["type"] == "result"),
        *(one for one in endings if one["messageId"] in ids and _has_outcome(one)),
        *(one for one in spoken if one.get("refs") or _is_mirrored_result(one)),
    ]
    open_ids = {message["messageId"] for message in waiting}
    remarks = sorted(spoken, key=lambda one: str(one["ts"]))
    first_recent = len(remarks) - _RECENT_NOTES
    # Nothing ever closes a mirrored note, so one about no handoff counts only while it is recent.
    obstacles = [
        one
        for at, one in enumerate(remarks)
        if one.get("kind") in ("blocker", "question")
        and (one["about"] in open_ids if one.get("about") else at >= first_recent)
    ]
    told = {id(one) for one in (*results, *obstacles)}
    return {
        "requested": [_report_request(one) for one in mail if one["type"] == "handoff"],
        "owned": owned,
        "results": [
            {**_report_entry(one), "pointers": find_pointers(one)}
            for one in sorted(results, key=lambda one: str(one["ts"]))
        ],
        "unresolved": [
            *(_report_request(one) for one in waiting if one["type"] != "handoff"),
            *map(_report_entry, obstacles),
        ],
        "next": _list_next(waiting, owned, retired),
        "notes": [
            _report_entry(one)
            for at, one in enumerate(remarks)
            if id(one) not in told and (at >= first_recent or _find_subject(one) in open_ids)
        ],
    }


def _find_subject(entry: _Told) -> str | None:
    subject = entry.get("replyTo") or entry.get("about")
    return str(subject) if subject else None


def _has_outcome(ending: DoneEvent) -> bool:
    return bool(ending.get("failed") or find_pointers(ending))


def _is_mirrored_result(entry: _Told) -> bool:
    if not entry.get("mirrored"):
        return False
    return entry.get("kind") in _RESULT_KINDS or (
        entry.get("kind") == "fact" and bool(find_pointers(entry))
    )


def _report_entry(entry: _Told) -> StoryEntry:
    is_ending = entry.get("action") == "done"
    handle, recipient = entry.get("messageId"), entry.get("to")
    report: StoryEntry = {
        "messageId": str(handle) if handle and not is_ending else None,
        "ts": entry["ts"],
        "from": str(entry["from"]),
        "to": str(recipient) if recipient else None,
        "body": entry.get("body") or "",
        "about": str(handle) if is_ending else _find_subject(entry),
    }
    if entry.get("failed"):
        report["failed"] = True
    if entry.get("mirrored"):
        report["mirrored"] = True
    if kind := entry.get("kind"):
        report["kind"] = str(kind)
    return report


def _report_request(message: Message) -> StoryEntry:
    return {
        **_report_entry(message),
        "type": message["type"],
        "status": message["status"],
        "state": describe_state(message),
    }


def _list_next(
    waiting: list[Message], owned: list[ClaimReport], retired: set[str]
) -> list[NextStep]:
    clearers = {one["replyTo"]: one["to"] for one in reversed(waiting) if one["type"] == "blocker"}
    labels: dict[tuple[str, str | None], list[str]] = {}
    for claim in owned:
        labels.setdefault((Name(claim["agent"]), claim.get("for")), []).append(claim["label"])
    steps = []
    for message in waiting:
        message_id, worker = message["messageId"], Name(str(message["to"]))
        paths = [*labels.get((worker, message_id), ()), *labels.get((worker, None), ())]
        steps.append(_report_next(message, clearers.get(message_id), paths, retired))
    return steps


def _report_next(
    message: Message, clearer: str | None, paths: list[str], retired: set[str]
) -> NextStep:
    message_id, worker = message["messageId"], str(message["to"])
    agent, verb, kind = worker, "answer", message["type"]
    if Name(worker) in retired:
        agent, verb = str(message["from"]), f"reassign ({worker} is retired)"
    elif typed := find_task(message):
        kind, verb = TASK, _TASK_VERBS.get(typed["state"], "finish")
    elif message["status"] == "held":
        verb = "wait for the work that comes before"
    elif message["status"] == "blocked":
        verb = f"continue, once {clearer or 'someone'} clears the blocker,"
    elif message["type"] == "handoff":
        verb = "finish" if message["ackedBy"] else "ack and start"
    return {
        "agent": agent,
        "action": f"{verb} {kind} {message_id}",
        "messageId": message_id,
        "body": message["body"],
        "paths": paths,
        "command": f"ensemble show {message_id}",
    }
