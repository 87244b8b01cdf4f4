"""The names by which a call, and whoever makes it, are known again at a later hook."""

from __future__ import annotations

from ensemble.work.trees import digest_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.exchange import Exchange


def name_member(exchange: Exchange) -> str:
    """Tell a subagent or teammate from its lead and from its siblings. The lead has no name."""
    event = exchange.event
    return event.member_id or (event.session_id if exchange.session.member else "")


def name_caller(exchange: Exchange) -> str:
    return digest_text(f"{exchange.event.session_id}:{exchange.event.member_id}")


def name_call(exchange: Exchange) -> str:
    event = exchange.event
    return f"{name_caller(exchange)}.{digest_text(event.call_id or event.fingerprint)}"


def is_edit(exchange: Exchange) -> bool:
    return not (exchange.event.command or exchange.event.is_opaque)
