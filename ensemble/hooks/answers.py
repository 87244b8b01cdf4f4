"""What a session has asked the person ends once the person writes in that session's window."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.reports import Message
    from ensemble.sessions.exchange import Exchange
    from ensemble.store.snapshot import Snapshot, StoreDraft

_REQUESTS_MAX = 50
_NAMED_MAX = 5


def settle_questions(exchange: Exchange) -> None:
    """They end as withdrawn: the person's words are never stored, so no work may start on them."""
    session, store = exchange.session, exchange.project.store
    if not exchange.event.from_person or session.is_headless:
        return

    def select(snapshot: Snapshot) -> list[Message]:
        return [
            one
            for kind in ("question", "blocker")
            for one in snapshot.list_open(sender=session.agent, kind=kind, limit=_REQUESTS_MAX)
            # The person cannot see in this window what another session of that name asked.
            if one["ts"] >= session.started_at and snapshot.is_person(str(one["to"]))
            if not (one.get("notice") or one.get("mirrored"))
        ]

    def decide(draft: StoreDraft) -> list[str]:
        from ensemble.core.mail.ending import end, make_cancellation

        asked = select(draft.state)
        for one in asked:
            end(draft, session.agent, one, make_cancellation("answered in the session"))
        return [one["messageId"] for one in asked]

    try:
        ended = store.write(decide) if store.read(select) else []
    except EnsembleError as error:
        exchange.own_up(error)
        return
    if ended:
        exchange.tell(
            f"ensemble: the user has written here, which closes what you asked them in "
            f"{', '.join(ended[-_NAMED_MAX:])}. If you still need an answer, ask again."
        )
