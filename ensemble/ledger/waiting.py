"""Waiting for mail and for claims."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from threading import Event as Flag

from ensemble.core.claims.areas import Area
from ensemble.core.claims.conflicts import find_cycle, list_rivals
from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import ClaimEvent
from ensemble.core.formats.times import parse_time
from ensemble.core.message_ids import require_message
from ensemble.core.names import Name
from ensemble.core.reports import Message, Wake
from ensemble.ledger.absence import report_gone_workers
from ensemble.ledger.offers import fetch_offers
from ensemble.sessions.identity import list_inboxes
from ensemble.store import disk
from ensemble.store.claims import waiters
from ensemble.store.mail.delivery import group_by_reader, hand_over, list_unread
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.store.transaction import Store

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


def wait_for_claim(
    store: Store,
    agent: str,
    areas: Sequence[Area],
    shared: bool,
    wait_seconds: float,
    decide: Callable[[Draft], list[ClaimEvent]],
) -> list[ClaimEvent]:
    """Try `decide` again on each change and each expiry, until it is granted or time is up."""
    deadline = time.monotonic() + wait_seconds

    def attempt(draft: Draft, place: str) -> list[ClaimEvent]:
        try:
            return decide(draft)
        except EnsembleError as error:
            if error.code == "claimed":
                waiters.announce_wait(place, agent, areas, shared)
                _refuse_deadlock(draft, store.folder, agent)
            raise

    try:
        with waiters.reserve_place(store.folder) as place, store.watch() as watcher:
            while True:
                try:
                    return store.write(lambda draft: attempt(draft, place))
                except EnsembleError as error:
                    if error.code != "claimed":
                        raise
                    left = deadline - time.monotonic()
                    if left <= 0:
                        text = f"Gave up after {wait_seconds:g} s. {error.message}"
                        raise EnsembleError(
                            "timeout", text, hint=error.hint, value=error.value
                        ) from None
                    watcher.sleep(min([left, *_list_seconds_to_expiry(error, store.clock())]))
    except OSError as error:
        raise disk.explain_failure(error, store.folder) from error


def _list_seconds_to_expiry(refusal: EnsembleError, now: float) -> list[float]:
    conflicts = refusal.value if isinstance(refusal.value, list) else []
    ends = filter(None, (parse_time(conflict.get("expiresAt")) for conflict in conflicts))
    return [max(end - now, 0) + 0.002 for end in ends]


def _refuse_deadlock(draft: Draft, ledger: str, agent: str) -> None:
    waits_for: dict[str, set[str]] = {}
    for waiter, shared, areas in waiters.list_waiters(ledger):
        for area in areas:
            rivals = list_rivals(draft, waiter, area, shared=shared)
            holders = {rival.agent for rival in rivals}
            waits_for.setdefault(waiter, set()).update(holders)
    cycle = find_cycle(Name(agent), waits_for)
    if cycle:
        raise EnsembleError(
            "deadlock",
            f"Waiting would deadlock, as each waits for the next: {' → '.join(cycle)}.",
            hint=f"Let go first (ensemble release --all --agent {agent}), then claim all the "
            "paths in one command.",
            value=cycle,
        )


class _ReadersChanged(Exception):
    """Ends a hand-over before its mail is marked as read."""
