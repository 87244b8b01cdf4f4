"""What the delivery of mail remembers about a session."""

from __future__ import annotations

from ensemble.core.frozen import replace
from ensemble.sessions.session import WAKES_MAX as WAKES_MAX
from ensemble.sessions.session import Memo, Session


class MailMemo(Memo):
    # It has been given the primer.
    briefed: bool = False
    # The handoffs for which it has been asked for a result.
    reminded: tuple[str, ...] = ()


def count_wake(session: Session) -> Session:
    return replace(
        session, wakes=session.wakes + 1, wakes_since=session.wakes_since or session.seen_at
    )


def has_wakes_left(session: Session) -> bool:
    return not session.is_capped
