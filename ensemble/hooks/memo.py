"""What the delivery of mail remembers about a session."""

from __future__ import annotations

from ensemble.sessions.session import WAKES_MAX as WAKES_MAX
from ensemble.sessions.session import Memo, Session


class MailMemo(Memo):
    # It has been given the primer.
    briefed: bool = False
    # The handoffs for which it has been asked for a result.
    reminded: tuple[str, ...] = ()


def has_wakes_left(session: Session) -> bool:
    return not session.is_capped
