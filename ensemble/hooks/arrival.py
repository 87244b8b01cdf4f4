"""A session's first event, which may already be a tool call that has to be stopped."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.sessions.exchange import Exchange
from ensemble.sessions.naming import bind_session, guess_session
from ensemble.sessions.signals import ASK, BEFORE_TOOL, DENY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ensemble.sessions.naming import Arrival
    from ensemble.sessions.session import Session
    from ensemble.sessions.signals import Answer
    from ensemble.store.project import Project


def admit_session(
    project: Project, arrival: Arrival, emit: Callable[[Answer], None]
) -> Session | None:
    """Record a session, unless its call is denied first: a denial waits for no database."""
    if arrival.event.kind != BEFORE_TOOL:
        return bind_session(project, arrival)
    if project.store.is_shared and _guard_unbound(project, arrival, emit, DENY):
        return None
    try:
        return bind_session(project, arrival)
    except (OSError, EnsembleError):
        _guard_unbound(project, arrival, emit, DENY, ASK)
        raise


def _guard_unbound(
    project: Project, arrival: Arrival, emit: Callable[[Answer], None], *kinds: str
) -> bool:
    """Guard a call under the name that its session is likely to get. Only `kinds` are said."""
    from ensemble.guard.check import guard_tool

    exchange = Exchange(
        project,
        arrival.traits,
        arrival.event,
        guess_session(project, arrival),
        lambda answer: emit(answer) if answer.kind in kinds else None,
    )
    exchange.is_unsaved = True
    settings = project.config
    # Nothing is leased to a name that may not become its own.
    project.assume_settings(replace(settings, auto_claim=False))
    guard_tool(exchange)
    project.assume_settings(settings)
    return exchange.verdict in kinds
