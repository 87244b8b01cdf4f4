"""When a call opens and ends in one tree. It stays open for as long as its command really runs."""

from __future__ import annotations

import time

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.sessions import signals
from ensemble.store.mail.tasks import find_current_work
from ensemble.work.callers import is_edit, name_call, name_caller, name_member
from ensemble.work.picture import load_calls, save_call
from ensemble.work.rules.authors import OpenCall
from ensemble.work.running import find_processes, is_alive, list_words, may_detach
from ensemble.work.trees import digest_text
from ensemble.work.visiting import visit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.sessions.exchange import Exchange
    from ensemble.work.reach import Reach
    from ensemble.work.trees import Tree

# Calls that run side by side begin together. An older one of the same caller is over, unless its
# command is still running.
PARALLEL_SECONDS = 5
_ASKED_CHARS_KEPT = 2000
_TEXT_CHARS_KEPT = 64 * 1024
_GIT_PROGRAMS = ("git", "jj")
# On a busy machine, this long may pass between a command's end and its hook.
_HOOK_LAG_SECONDS_MAX = 5


def begin_in(exchange: Exchange, tree: Tree, paths: Sequence[str], reach: Reach) -> None:
    call = _describe_call(exchange, tree, paths, reach)
    early = call.started - PARALLEL_SECONDS
    parent = digest_text(exchange.event.parent_call_id)
    older = [
        one
        for one in _load_own(exchange, tree)
        if one.key == call.key or (one.started < early and parent not in one.key)
    ]
    ending = _give_up(exchange, [one for one in older if not one.is_job])
    visit(exchange, tree, paths, opening=_add_handoff(exchange, call), ending=ending)


def end_in(exchange: Exchange, tree: Tree, paths: Sequence[str], reach: Reach) -> list[ChangeEvent]:
    saved = load_calls(exchange.project, start=name_call(exchange), end=tree.key)
    call = saved[0] if saved else _describe_call(exchange, tree, paths, reach)
    job = _find_job(exchange, tree, call)
    return visit(exchange, tree, paths, opening=job, ending=[_add_outcome(exchange, call)])


def close_in(exchange: Exchange, tree: Tree, paths: Sequence[str]) -> None:
    event, own = exchange.event, _load_own(exchange, tree)
    # Claude Code lists its jobs at a stop. No other event says that none is left.
    may_run = event.has_jobs or event.kind not in (signals.STOP, signals.END)
    ending = _give_up(exchange, [one for one in own if not (one.is_job and may_run)])
    visit(exchange, tree, paths, ending=ending, is_wide=any(not one.is_edit for one in own))


def _load_own(exchange: Exchange, tree: Tree) -> list[OpenCall]:
    return load_calls(exchange.project, start=name_caller(exchange), end=tree.key)


def _give_up(exchange: Exchange, calls: Sequence[OpenCall]) -> list[OpenCall]:
    """Give the calls that are over, though no event said so. Those that run on become jobs."""
    project, over = exchange.project, []
    for call in calls:
        if is_alive(call):
            continue
        if found := not call.is_job and find_processes(call, exchange.session.process):
            save_call(project, replace(call, is_job=True, processes=found))
        else:
            over.append(call.abandon(project.store.clock()))
    return over


def _find_job(exchange: Exchange, tree: Tree, call: OpenCall) -> OpenCall | None:
    """Give the call that stands for what a command leaves running in the background."""
    event = exchange.event
    if not (event.command and (event.is_backgrounded or may_detach(event.command))):
        return None
    found = find_processes(call, exchange.session.process)
    if not (found or event.is_backgrounded):
        return None
    # Where calls have no ids, the same command may be run again beside it.
    key = f"{name_caller(exchange)}.{digest_text(f'{call.key}{call.began_ns}')}.{tree.key}"
    return replace(call, key=key, is_job=True, processes=found, asked="")


def _add_outcome(exchange: Exchange, call: OpenCall) -> OpenCall:
    event, ran_ns = exchange.event, 0
    if event.ran_seconds is not None and not event.is_backgrounded:
        ran_ns = time.time_ns() - int((event.ran_seconds + _HOOK_LAG_SECONDS_MAX) * 1e9)
    return replace(call, is_failed=event.is_failed, ran_ns=ran_ns if ran_ns > call.began_ns else 0)


def _describe_call(exchange: Exchange, tree: Tree, paths: Sequence[str], reach: Reach) -> OpenCall:
    command = exchange.event.command
    words = list_words(command[:_TEXT_CHARS_KEPT])
    return OpenCall(
        f"{name_call(exchange)}.{tree.key}",
        exchange.event.session_id,
        exchange.list_readers(),
        exchange.project.store.clock(),
        tree.start,
        paths,
        is_edit=is_edit(exchange),
        runs_git=not words.isdisjoint(_GIT_PROGRAMS) or {"ensemble", "commit"} <= words,
        asked=command[:_ASKED_CHARS_KEPT] if exchange.is_answered else "",
        member=name_member(exchange),
        text=command[:_TEXT_CHARS_KEPT],
        wipes=reach.wipes,
    )


def _add_handoff(exchange: Exchange, call: OpenCall) -> OpenCall:
    """Asked before the call, which may itself send the result that closes the handoff."""
    if call.is_edit:
        return call
    # Nothing before a call waits for a shared ledger's database.
    store = exchange.project.open_local_store()
    try:
        about = store.read(lambda snapshot: find_current_work(snapshot, exchange.agent))
    except EnsembleError:
        # An index that is being rebuilt must not keep the files from being kept.
        return call
    return replace(call, about=about or "")
