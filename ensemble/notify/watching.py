"""Waiting for something to nudge about, and nudging once for each burst of it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from hashlib import sha256
from typing import NoReturn, Protocol, TypeVar

from ensemble.core.errors import EnsembleError
from ensemble.notify.alerts import AgentMail, Alert, AlertSource, open_source
from ensemble.store import disk
from ensemble.store.presence import PRESENCE_NAME
from ensemble.store.project import Project
from ensemble.store.transaction import Store
from ensemble.store.watcher import Watcher
from ensemble.system.hints import spell_find_user

QUIET_SECONDS = 1.0
BURST_SECONDS_MAX = 10.0
# Nobody else will tell the person, so a nudge that failed is tried again after each of these.
RETRY_SECONDS = (10.0, 60.0, 300.0)

_T = TypeVar("_T")


class Alerter(Protocol):
    """`key` tells one target from another across restarts; `label` is for people."""

    key: str
    label: str

    def nudge(self, mail: Sequence[Alert]) -> str | None:
        """Give the reason if it failed this time. Raise if it can never work again."""


def watch_mail(
    project: Project, agent: str, target: Alerter, report: Callable[[str], None]
) -> NoReturn:
    """Nudge `target` until interrupted. Nothing is journalled, so the mail stays unread."""
    store = project.store
    digest = sha256(os.fsencode(target.key)).hexdigest()[:16]
    name = os.path.join(PRESENCE_NAME, f"{agent.lower()}.{digest}")
    record = os.path.join(store.folder, f"{name}.nudged")
    source = open_source(project, agent)
    with ExitStack() as stack:
        _take_post(stack, store, f"{name}.notifier", f"{agent} through {target.label}")
        watcher = stack.enter_context(store.watch())
        is_agent = isinstance(source, AgentMail)
        if is_agent and not store.read(lambda snapshot: snapshot.find_agent(agent)):
            report(f"No agent is called {agent} yet. See the names with: ensemble status")
        vigil = _Vigil(source, watcher, record, report)
        report(f"Watching {source.subject}, to nudge {target.label}.")
        failures = 0
        while True:
            delays = () if is_agent or not failures else RETRY_SECONDS[failures - 1 :]
            waiting = vigil.await_burst(delays[0] if delays else None)
            mail = [alert for alert in waiting.values() if alert]
            if mail and (failure := target.nudge(mail)):
                failures += 1
                report(f"{failure} What it was to say joins the next nudge.")
                continue
            failures = 0
            vigil.remember(set(waiting))
            if mail:
                report(f"Nudged {agent} about {len(mail)} {source.noun}(s).")


class _Vigil:
    """Knows what was nudged about. What has cleared is forgotten, so its return is news."""

    def __init__(
        self, source: AlertSource, watcher: Watcher, record: str, report: Callable[[str], None]
    ) -> None:
        self._source = source
        self._watcher = watcher
        self._record = record
        self._report = report
        self._nudged = set(disk.read_view(record).split())
        self._tried = set(self._nudged)

    def remember(self, ids: set[str]) -> None:
        if ids == self._nudged:
            return
        self._nudged = ids
        try:
            disk.replace_file(self._record, "".join(f"{one}\n" for one in sorted(ids)).encode())
        except OSError as error:
            self._report(
                f"Cannot write {self._record}: {error.strerror}. A restart will nudge again."
            )

    def await_burst(self, retry_seconds: float | None) -> dict[str, Alert | None]:
        """Give all that is waiting, once some of it is new and no more has come for a moment."""
        seen: set[str] = set()
        first = last = started = time.monotonic()
        while True:
            ids, now = self._look(self._source.list_ids), time.monotonic()
            self.remember(self._nudged & ids)
            is_retry = retry_seconds is not None and now >= started + retry_seconds
            self._tried &= self._nudged if is_retry else ids
            fresh = ids - self._tried
            if fresh - seen:
                first, last = (first if seen else now), now
            seen = fresh
            left = min(last + QUIET_SECONDS, first + BURST_SECONDS_MAX) - now
            if fresh and left <= 0:
                waiting = self._look(lambda: self._source.collect(self._nudged))
                self._tried = set(waiting)
                return waiting
            self._watcher.sleep(left if fresh else self._source.poll_seconds)

    def _look(self, read: Callable[[], _T]) -> _T:
        """Outlast a ledger that cannot be read for a while: nobody is there to start us again."""
        said = ""
        while True:
            try:
                return read()
            except EnsembleError as error:
                if error.code == "no_ledger":
                    raise
                if error.code != said:
                    self._report(f"{error.message} Still watching.")
                said = error.code
                time.sleep(QUIET_SECONDS)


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
            hint=f"Leave it running, or find it with: {spell_find_user(str(error.value))}",
        ) from None
