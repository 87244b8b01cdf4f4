"""Noting a usage limit, and moving the work that it stopped, as the setting `fallback` says."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time
from ensemble.core.mail.tasks import find_work
from ensemble.runtimes import RUNTIME_NAMES, load_runtime
from ensemble.sessions.files import list_sessions
from ensemble.sessions.limits import LimitMemo, is_limited
from ensemble.sessions.session import IDLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.state import State
    from ensemble.sessions.exchange import Exchange
    from ensemble.sessions.session import Session
    from ensemble.store.project import Project
    from ensemble.store.snapshot import StoreDraft


def note_limit(exchange: Exchange) -> None:
    """Call it before the session counts as failed, so that no mail wakes it in between."""
    from ensemble.core.usage_limits import read_usage_limit

    now, memo = exchange.project.unchecked_store.clock(), LimitMemo()
    if limit := read_usage_limit(exchange.event.reason, now):
        memo = LimitMemo(format_time(now), format_time(limit.resets_at) if limit.resets_at else "")
    exchange.revise(LimitMemo, lambda _: memo)


def fall_back(exchange: Exchange) -> None:
    """Call it when a session hits a limit, and when one comes to rest that could take over."""
    project = exchange.project
    if not project.config.fallback or exchange.is_member or exchange.is_relayed:
        return
    now = project.store.clock()
    sessions = [
        one for one in list_sessions(project.folder, now) if one.holds_name and not one.is_headless
    ]
    try:
        for limited in (one for one in sessions if is_limited(one, now)):
            # One that is at its stop is handed its mail there, and needs no waking.
            able = [
                one
                for one in _list_idle(project.config.fallback, sessions)
                if one.session_id == exchange.session.session_id or _can_wake(project, one)
            ]
            _move_work(project, limited, able)
    except (EnsembleError, OSError) as error:
        exchange.own_up(error)


def _list_idle(names: Sequence[str], sessions: Sequence[Session]) -> list[Session]:
    """A runtime's name stands for the agent of that name, and then for its other sessions."""
    idle = [one for one in sessions if one.state == IDLE and not (one.has_helpers or one.members)]
    return [
        one
        for name in names
        for one in sorted(idle, key=lambda one: one.agent != name)
        if one.agent == name or one.runtime == name.lower()
    ]


def _can_wake(project: Project, session: Session) -> bool:
    is_woken = session.runtime in RUNTIME_NAMES and load_runtime(session.runtime).TRAITS.woken
    return is_woken and project.config.wake and not session.is_capped


def _move_work(project: Project, limited: Session, able: Sequence[Session]) -> None:
    def choose(state: State) -> tuple[str, str] | None:
        """Give the work and its new worker, who must have none of its own."""
        work = find_work(state, limited.agent)
        free = (one.agent for one in able if not find_work(state, one.agent))
        worker = next(free, None) if work else None
        return (work["messageId"], worker) if work and worker else None

    if not (choice := project.store.read(choose)):
        return
    from ensemble.core.mail.reassigning import reassign
    from ensemble.tasks.moving import trace_work

    (message_id, worker), trail = choice, trace_work(project, *choice)
    words = f"{limited.agent} hit its usage limit, and the setting `fallback` moves its work on."

    def decide(draft: StoreDraft) -> None:
        if choose(draft.state) == choice:
            # Whoever moves work is told nothing, and the limited agent must hear when it returns.
            reassign(draft, worker, message_id, worker, words, new=True, trail=trail)

    project.store.write(decide)
