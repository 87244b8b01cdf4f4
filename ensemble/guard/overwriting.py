"""Whole-file writes over a change that the writer has not seen."""

from __future__ import annotations

import os

from ensemble.core.names import Name
from ensemble.core.text import make_harmless, make_line, quote_word
from ensemble.guard.memo import GuardMemo, name_sight
from ensemble.guard.stakes import Stakes, remark_on_gone
from ensemble.store.changes.queries import list_changes
from ensemble.work.contents import read_version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.guard.findings import Findings
    from ensemble.sessions.exchange import Exchange

_CHANGES_MAX = 50
_FILES_SHOWN_MAX = 3
_DIFF_CHARS_MAX = 2000


def check_overwrites(
    exchange: Exchange, names: Sequence[str], paths: Sequence[str], findings: Findings
) -> None:
    """`paths` are absolute. A session that saw an older version would write that back, whoever
    made the newer one. One that never saw the file is stopped only over work that is guarded."""
    project, sights = exchange.project, exchange.session.recall(GuardMemo).sights
    own, told = {Name(name) for name in names}, []
    for path in dict.fromkeys(map(os.path.realpath, filter(os.path.isfile, paths))):
        checkout, inner = project.workspace.split_path(path)
        seen_at = sights.get(name_sight(path))
        changes = _list_since(exchange, checkout, inner, seen_at)
        unseen = [
            one for one in changes if one["agents"] and own.isdisjoint(map(Name, one["agents"]))
        ]
        if unseen and seen_at is None:
            unseen = _keep_guarded(exchange, names, path, unseen, findings)
        if unseen and not _is_as_before(path, inner, unseen[0]):
            told.append(_describe(exchange, inner, unseen))
        if len(told) == _FILES_SHOWN_MAX:
            break
    if told:
        advice = "Read the file, then write it again with that change kept, or edit only your part."
        findings.objections.append("\n".join([*told, advice]))


def _list_since(exchange: Exchange, checkout: str, path: str, ts: str | None) -> list[ChangeEvent]:
    return exchange.project.store.read(
        lambda state: list_changes(
            state, path=path, checkout=checkout, since=ts, limit=_CHANGES_MAX
        )
    )


def _keep_guarded(
    exchange: Exchange,
    names: Sequence[str],
    path: str,
    changes: Sequence[ChangeEvent],
    findings: Findings,
) -> list[ChangeEvent]:
    stakes = Stakes(exchange.project, names)
    work = [one for one in stakes.list_work(os.path.dirname(path)) if one.location == path]
    guarded, left = stakes.split(work)
    stakes.raise_failure()
    if left and not guarded:
        findings.remarks.append(remark_on_gone(left, "replaces"))
    last_changes = {one.change_id for one in guarded}
    return [one for one in changes if one["changeId"] in last_changes]


def _is_as_before(path: str, inner: str, change: ChangeEvent) -> bool:
    """The change has been taken back since."""
    return any(
        file["path"] == inner and file.get("before") == read_version(path)
        for file in change["files"]
    )


def _describe(exchange: Exchange, path: str, changes: Sequence[ChangeEvent]) -> str:
    from ensemble.work.history import format_diff

    agents = " and ".join(dict.fromkeys(" or ".join(one["agents"]) for one in changes))
    shown = changes[-_FILES_SHOWN_MAX:]
    diff = "".join(format_diff(exchange.project, one, path) for one in shown).rstrip("\n")
    lines = [f"  {line}" for line in make_harmless(diff[:_DIFF_CHARS_MAX]).split("\n")]
    if len(diff) > _DIFF_CHARS_MAX or len(changes) > len(shown):
        lines.append(make_line(f"There is more: ensemble changes {quote_word(path)} --diff"))
    opening = f"This replaces all of {path}, and you have not seen what {agents} changed in it"
    return "\n".join([make_line(f"{opening} ({changes[-1]['changeId']}):"), *lines])
