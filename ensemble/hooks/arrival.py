"""A session's first event, which may already be a tool call that has to be stopped."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.guard.check import guard_tool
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
    """Record a session, unless its call is denied first: that waits for no lock or database."""
    answer = _guard_unbound(project, arrival, emit) if arrival.event.kind == BEFORE_TOOL else None
    if answer and answer.kind == DENY:
        return None
    try:
        return bind_session(project, arrival)
    except (OSError, EnsembleError):
        if answer and answer.kind == ASK:
            emit(answer)
        raise


def _guard_unbound(
    project: Project, arrival: Arrival, emit: Callable[[Answer], None]
) -> Answer | None:
    """Guard a call under the name that its session is likely to get. Only a denial is said."""
    answers: list[Answer] = []

    def take(answer: Answer) -> None:
        answers.append(answer)
        if answer.kind == DENY:
            emit(answer)

    session = guess_session(project, arrival)
    exchange = Exchange(project, arrival.traits, arrival.event, session, take)
    exchange.is_unsaved = True
    guard_tool(exchange)
    return next(iter(answers), None)
