"""Milestones from what a tool call did: commits, pushes and pull requests."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence

from ensemble.core.changes.events import ChangeEvent
from ensemble.core.text import shorten
from ensemble.mirror.rules import publishing
from ensemble.mirror.rules.entries import Milestone
from ensemble.mirror.rules.kinds import COMMIT, PULL_REQUEST, PUSH
from ensemble.mirror.rules.publishing import Push
from ensemble.sessions.exchange import Exchange
from ensemble.work.git import GitRun, make_environ

COMMITS_NAMED_MAX = 5
GIT_SECONDS_MAX = 0.4
_SUBJECT_CHARS = 200
_ID_CHARS = 7
_PUSH_LOG = (
    *("log", "--walk-reflogs", "--remotes", "--grep-reflog=^update by push", "--max-count=50"),
    *("--no-show-signature", "--date=unix", "--format=%gD %H"),
)


def list_deeds(
    exchange: Exchange, changes: Sequence[ChangeEvent], about: str | None
) -> Iterator[Milestone]:
    event = exchange.event
    # Claude Code reports a failed call's output as its error.
    told = [event.tool_response, event.payload.get("error")]
    output = "\n".join(publishing.iterate_texts(told))

    def make(kind: str, text: str, refs: Sequence[str] = ()) -> Milestone:
        return Milestone(kind, None, text, event.source, about=about, refs=refs)

    for change in changes:
        if change.get("commits") and change["agents"] == [exchange.agent]:
            yield make(COMMIT, _describe_commits(change))
    if publishing.may_push(event.command):
        for push in _list_pushes(exchange, output):
            remote, _, branch = push.ref.partition("/")
            yield make(PUSH, f"Pushed {branch} to {remote} at {push.commit[:_ID_CHARS]}")
    opened = publishing.find_opened(
        event.tool_name, event.command, output, is_failed=event.is_failed
    )
    for address in opened:
        yield make(PULL_REQUEST, f"Opened pull request {address}", [address])


def _describe_commits(change: ChangeEvent) -> str:
    commits = change.get("commits") or []
    place = f" on {branch}" if (branch := change.get("branch")) else ""
    lines = [
        f"Committed {one['id'][:_ID_CHARS]}{place}: {shorten(one['subject'], _SUBJECT_CHARS)}"
        for one in commits[-COMMITS_NAMED_MAX:]
    ]
    more = len(commits) - len(lines)
    return "\n".join([*lines, f"and {more} more"] if more else lines)


def _list_pushes(exchange: Exchange, output: str) -> list[Push]:
    """Only git's own record proves a push. The call's output says whose it was."""
    event, until = exchange.event, time.monotonic() + GIT_SECONDS_MAX

    def ask(*words: str) -> str:
        run = GitRun(event.cwd, make_environ(os.environ), words)
        return os.fsdecode(run.finish(until, may_fail=True))

    pushes = publishing.parse_pushes(ask(*_PUSH_LOG))
    if event.is_failed or not publishing.is_quiet(event.command, output):
        return publishing.find_reported(pushes, output)
    recent = [one for one in pushes if one.at >= time.time() - publishing.QUIET_PUSH_SECONDS_MAX]
    head = ask("rev-parse", "HEAD").strip() if recent else ""
    return [one for one in recent if one.commit == head]
