"""Waiting for mail."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from threading import Event as Flag

from ensemble.core.message_ids import require_message
from ensemble.core.names import Name
from ensemble.core.reports import Message, Wake
from ensemble.hooks.absence import report_gone_workers
from ensemble.ledger.offers import fetch_offers
from ensemble.sessions.identity import list_inboxes
from ensemble.store.mail.delivery import group_by_reader, hand_over, list_unread
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot

_ATTENTION_MAX = 50
# A worker that is killed leaves no word in the journal, so a wait looks for itself.
_LOOK_SECONDS = 2.0


def wait_as(
    project: Project,
    agent: str | None,
    message_id: str | None,
    timeout_seconds: float | None,
    deliver: Callable[[Wake], None] | None,
    cancel: Flag | None,
) -> Wake:
    """Wait on the caller's inboxes, and begin again if those change."""
    readers, started = list_inboxes(project, agent), time.monotonic()
    project.mark_seen(readers[0])

    def check(wake: Wake) -> None:
        # The session that the waiter stood in for may have come back meanwhile.
        if wake["mail"] and not set(readers) <= set(list_inboxes(project, agent)):
            raise _ReadersChanged
        if deliver:
            deliver(wake)

    try:
        checked = check if len(readers) > 1 else deliver
        return wait_for_mail(project, readers, message_id, timeout_seconds, checked, cancel)
    except _ReadersChanged:
        spent = time.monotonic() - started
        left = None if timeout_seconds is None else max(timeout_seconds - spent, 0)
    return wait_as(project, agent, message_id, left, deliver, cancel)


def wait_for_mail(
    project: Project,
    readers: Sequence[str],
    typed_id: str | None,
    timeout_seconds: float | None,
    deliver: Callable[[Wake], None] | None,
    cancel: Flag | None,
) -> Wake:
    deadline = None if timeout_seconds is None else time.monotonic() + timeout_seconds
    store, message_id = project.store, None
    if typed_id is not None:
        message_id = store.read(lambda state: require_message(state, typed_id))["messageId"]

    def select(snapshot: Snapshot) -> tuple[Wake, dict[str, list[str]]]:
        wake = _find_wake(snapshot, readers, message_id)
        if cancel and cancel.is_set():
            wake = {**wake, "outcome": "timeout", "mail": []}
        return wake, group_by_reader(wake["mail"])

    def deliver_if_woken(wake: Wake) -> None:
        if deliver and wake["outcome"] != "timeout":
            deliver(wake)

    def look() -> Wake:
        if message_id is None:
            fetch_offers(project, readers[0])
        report_gone_workers(project, readers, message_id)
        return hand_over(store, readers, select, deliver_if_woken)

    wake = look()
    if wake["outcome"] == "timeout" and timeout_seconds != 0:
        with store.watch() as watcher:
            while (wake := look())["outcome"] == "timeout":
                left = _LOOK_SECONDS if deadline is None else deadline - time.monotonic()
                if left <= 0 or (cancel and cancel.is_set()):
                    break
                watcher.sleep(min(left, _LOOK_SECONDS), cancel)
    if deliver and wake["outcome"] == "timeout":
        deliver(wake)
    return wake


def _find_wake(snapshot: Snapshot, readers: Sequence[str], message_id: str | None) -> Wake:
    if message_id is None:
        mail = list_unread(snapshot, readers)
        return {"outcome": "mail" if mail else "timeout", "message": None, "mail": mail}
    message = require_message(snapshot, message_id)
    if message["status"] == "done":
        replies = [
            require_message(snapshot, reply)
            for step in message["events"]
            if step["action"] == "reply" and (reply := step["messageId"]) and step["type"] != "ack"
        ]
        own = [one for one in replies if any(Name(name) == one["to"] for name in readers)]
        mail = [one for one in own if not one["readAt"] or one is own[-1]]
        outcome = "failed" if message.get("failed") else "done"
        return {"outcome": outcome, "message": message, "mail": mail}
    mail = [one for name in readers for one in _list_pressing(snapshot, name, message)]
    return {"outcome": "attention" if mail else "timeout", "message": message, "mail": mail}


def _list_pressing(snapshot: Snapshot, reader: str, awaited: Message) -> list[Message]:
    """List what the waiter must deal with first.

    An ack means "later", so it silences a request, except a question or blocker from the very
    agent that is being waited for: then each would wait for the other.
    """
    fresh = snapshot.list_open(recipient=reader, status="open", limit=_ATTENTION_MAX)
    mutual = snapshot.list_open(
        recipient=reader, sender=awaited["to"], status="acked", limit=_ATTENTION_MAX
    )
    return snapshot.list_alarms(reader, _ATTENTION_MAX) + [
        message
        for message in (
            *fresh,
            *(one for one in mutual if one["type"] != "handoff" and not one.get("notice")),
        )
        if message["messageId"] not in (awaited["messageId"], awaited["replyTo"])
    ]


class _ReadersChanged(Exception):
    """Ends a hand-over before its mail is marked as read."""
