"""Telling a requester that the worker is gone. A killed session cannot say so itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import SendEvent
from ensemble.core.formats.times import parse_time
from ensemble.core.mail.messages import GONE_KIND, NEEDS_ANSWER, list_workers
from ensemble.core.names import Name
from ensemble.core.reports import Message
from ensemble.mirror.progress import describe_progress
from ensemble.sessions.endings import LAST_COMMAND_SECONDS, find_end
from ensemble.sessions.files import list_sessions
from ensemble.sessions.session import Session
from ensemble.sessions.stand_ins import share_live_names
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot, StoreDraft

# A session that ends may go on at once under a new id, as after `/clear`.
GRACE_SECONDS = 3
_REQUESTS_MAX = 200


def report_gone_workers(project: Project, readers: Sequence[str], message_id: str | None) -> None:
    """Send a blocker for each request that the wait depends on and whose worker is gone."""
    ended = _find_ended_sessions(project, project.store.clock())
    _report(project, ended, lambda snapshot: _list_awaited(snapshot, readers, message_id))


def report_killed_workers(project: Project) -> None:
    """Send a blocker for each handoff that an agent gave to a session which has been killed.

    The person is shown such a handoff as a need.
    """
    ended = _find_ended_sessions(project, project.store.clock())
    killed = {name: one for name, one in ended.items() if one.is_killed}

    def list_requests(snapshot: Snapshot) -> list[Message]:
        return [
            one
            for name in killed
            for one in snapshot.list_open(recipient=name, kind="handoff", limit=_REQUESTS_MAX)
            if not (snapshot.is_person(str(one["from"])) or snapshot.is_retired(str(one["from"])))
            if name != one["from"]
        ]

    _report(project, killed, list_requests)


def _report(
    project: Project, ended: dict[str, Session], list_requests: Callable[[Snapshot], list[Message]]
) -> None:
    def select(snapshot: Snapshot) -> list[tuple[Message, Session]]:
        return [
            (request, session)
            for request in list_requests(snapshot)
            if (session := _find_deserter(snapshot, request, ended))
        ]

    def decide(draft: StoreDraft) -> None:
        for request, session in select(draft.state):
            draft.add(_compose_blocker(draft, request, session))

    if not ended:
        return
    if project.store.read(select):
        # The name may have passed to a session on another machine.
        for name in share_live_names(project):
            ended.pop(name, None)
        # Where the ledger cannot be written, the next look tries again.
        with suppress(EnsembleError):
            project.store.write(decide)


def _find_ended_sessions(project: Project, now: float) -> dict[str, Session]:
    """Map each name whose sessions have all ended to the last of them."""
    ended: dict[str, Session] = {}
    present = set()
    for session in list_sessions(project.folder, now):
        names = [session.agent, *session.covers]
        is_fresh = not session.is_killed and now - find_end(session) < GRACE_SECONDS
        if session.is_live or session.is_unseen or is_fresh:
            present.update(names)
        elif not session.member:
            ended.update(dict.fromkeys(names, session))
    return {name: session for name, session in ended.items() if name not in present}


def _list_awaited(
    snapshot: Snapshot, readers: Sequence[str], message_id: str | None
) -> list[Message]:
    """List the readers' own requests: the awaited one with all that it is held for, or any."""
    if message_id is None:
        return [
            one for name in readers for one in snapshot.list_open(sender=name, limit=_REQUESTS_MAX)
        ]
    found, queue = [], [message_id]
    for one in queue:
        if (message := snapshot.find_message(one)) and message["status"] == "held":
            queue += [awaited for awaited in message["after"] if awaited not in queue]
        elif message and Name(message["from"] or "") in readers:
            found.append(message)
    return found


def _find_deserter(
    snapshot: Snapshot, request: Message, ended: dict[str, Session]
) -> Session | None:
    """Find the session that took the request and ended, unless that has been reported."""
    acks, message_id = request["ackedBy"], request["messageId"]
    taken_at = parse_time(acks[-1]["ts"] if acks else request["readAt"])
    workers = list_workers(request)
    if request["type"] not in NEEDS_ANSWER or request["status"] == "done" or not taken_at:
        return None
    session = ended.get(workers[-1]) if workers else None
    if session is None:
        return None
    end = find_end(session)
    # What was taken after the session's end is in other hands, such as a script's.
    if taken_at > end + LAST_COMMAND_SECONDS * session.is_killed:
        return None
    for event in snapshot.iterate_mentions(message_id):
        is_report = event.get("type") == "blocker" and (
            event.get("kind") == GONE_KIND or event.get("mirrored")
        )
        if is_report and (parse_time(event["ts"]) or 0) >= max(end - GRACE_SECONDS, taken_at):
            return None
    # A relay reports the end of its own run.
    legs = [leg for leg in snapshot.iterate_relay_steps() if leg["about"] == message_id]
    return None if legs and legs[-1]["ts"] >= request["ts"] else session


def _compose_blocker(draft: StoreDraft, request: Message, session: Session) -> SendEvent:
    message_id, worker = request["messageId"], list_workers(request)[-1]
    fate = "was killed" if session.is_killed else "has ended"
    lines = [f"The session of {worker} {fate} with your {request['type']} {message_id} still open."]
    if request["type"] == "handoff":
        lines += describe_progress(session, message_id)
        lines.append(f"To see how far it got: ensemble show {message_id}")
        lines.append(f"To give it to another agent: ensemble reassign {message_id} AGENT")
    lines.append(f"To give it up: ensemble cancel {message_id}")
    return {
        "ts": draft.ts,
        "action": "send",
        "from": worker,
        "to": str(request["from"]),
        "type": "blocker",
        "body": "\n".join(lines),
        "messageId": draft.make_message_id(),
        "replyTo": message_id,
        "notice": True,
        "kind": GONE_KIND,
        "via": GONE_KIND,
    }
