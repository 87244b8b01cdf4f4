"""What sessions need on a ledger that other machines share."""

from __future__ import annotations

from ensemble.core.frozen import replace
from ensemble.sessions import files, signals
from ensemble.sessions.naming import choose_name
from ensemble.sessions.stand_ins import share_live_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.exchange import Exchange
    from ensemble.sessions.session import Session


def prepare(exchange: Exchange) -> None:
    """Run before an event's own step."""
    kind, session = exchange.event.kind, exchange.session
    if kind in (signals.AFTER_TOOL, signals.JOURNAL_CHANGED) and not session.is_headless:
        exchange.project.store.rely_on_watcher()
    if kind in (signals.PROMPT, signals.AFTER_TOOL) and not exchange.is_member:
        is_lost = session.agent in share_live_names(exchange.project)
        if is_lost and session.agent != session.given:
            _give_way(exchange)


def _give_way(exchange: Exchange) -> None:
    """While the database was out of reach, a session on another machine came by this name."""
    project, former = exchange.project, exchange.agent

    def rename(session: Session) -> Session:
        if session.agent != former:
            return session
        everyone = files.list_sessions(project.folder)
        others = [one for one in everyone if one.session_id != session.session_id]
        name = choose_name(project, [former], others)
        return replace(session, agent=name, covers=(*session.covers, former))

    exchange.update(rename)
    project.enrol(exchange.agent)
    exchange.tell(
        f"ensemble: a session on another machine is {former}. You are now {exchange.agent}; "
        "claim again what you are working on."
    )
