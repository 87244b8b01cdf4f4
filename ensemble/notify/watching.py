"""Waiting for mail that needs an answer, and nudging once for each burst of it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from hashlib import sha256
from typing import NoReturn, Protocol

from ensemble.core.errors import EnsembleError
from ensemble.core.messages import NEEDS_ANSWER
from ensemble.core.records import Message
from ensemble.store import disk
from ensemble.store.presence import PRESENCE_NAME
from ensemble.store.project import Project
from ensemble.store.transaction import Store
from ensemble.store.watcher import Watcher

QUIET_SECONDS = 1.0
BURST_SECONDS_MAX = 10.0


class Alerter(Protocol):
    """`key` tells one target from another across restarts; `label` is for people."""

    key: str
    label: str

    def nudge(self, mail: Sequence[Message]) -> str | None:
        """Give the reason if it failed this time. Raise if it can never work again."""


def watch_mail(
    project: Project, agent: str, target: Alerter, report: Callable[[str], None]
) -> NoReturn:
    """Nudge `target` until interrupted. Nothing is journalled, so the mail stays unread."""
    store = project.store
    digest = sha256(os.fsencode(target.key)).hexdigest()[:16]
    name = os.path.join(PRESENCE_NAME, f"{agent.lower()}.{digest}")
    record = os.path.join(store.folder, f"{name}.nudged")
    with ExitStack() as stack:
        _take_post(stack, store, f"{name}.notifier", f"{agent} through {target.label}")
        watcher = stack.enter_context(store.watch())
        nudged = set(disk.read_view(record).split())
        tried = set(nudged)
        if not store.read(lambda snapshot: snapshot.find_agent(agent)):
            report(f"No agent is called {agent} yet. See the names with: ensemble status")
        report(f"Watching the mail of {agent}, to nudge {target.label}.")
        while True:
            waiting = _await_burst(store, watcher, agent, tried)
            mail = [message for message in waiting if message["messageId"] not in nudged]
            tried = _collect_ids(waiting)
            failure = target.nudge(mail)
            if failure:
                report(f"{failure} The mail stays unread, and joins the next nudge.")
                continue
            nudged = tried
            try:
                disk.replace_file(record, "".join(f"{one}\n" for one in sorted(nudged)).encode())
            except OSError as error:
                report(f"Cannot write {record}: {error.strerror}. A restart will nudge again.")
            report(f"Nudged {agent} about {len(mail)} message(s).")


def _take_post(stack: ExitStack, store: Store, lock_name: str, what: str) -> None:
    try:
        disk.make_folder(os.path.join(store.folder, PRESENCE_NAME))
        stack.enter_context(store.lock(0, lock_name))
    except OSError as error:
        raise disk.explain_failure(error, store.folder) from error
    except EnsembleError as error:
        raise EnsembleError(
            "already_notifying",
            f"Another ensemble notify already nudges {what}.",
            hint=f"Leave it running, or find it with: fuser {error.value}",
        ) from None


def _await_burst(store: Store, watcher: Watcher, agent: str, tried: set[str]) -> list[Message]:
    """Give all the waiting mail, once some of it is new and no more has come for a moment."""
    seen: set[str] = set()
    first = last = 0.0
    while True:
        waiting, now = _list_waiting(store, agent), time.monotonic()
        fresh = _collect_ids(waiting) - tried
        if fresh - seen:
            first, last = (first if seen else now), now
        seen = fresh
        left = min(last + QUIET_SECONDS, first + BURST_SECONDS_MAX) - now
        if fresh and left <= 0:
            return waiting
        watcher.sleep(left if fresh else None)


def _list_waiting(store: Store, agent: str) -> list[Message]:
    unread = store.read(lambda snapshot: snapshot.list_mail(agent, only_unread=True))
    return [one for one in unread if one["type"] in NEEDS_ANSWER and one["status"] == "open"]


def _collect_ids(mail: Sequence[Message]) -> set[str]:
    return {message["messageId"] for message in mail}
