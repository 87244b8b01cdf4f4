"""What the delivery of mail remembers about a session."""

from __future__ import annotations

from ensemble.core.frozen import replace
from ensemble.sessions.session import Memo, Session

# Turns started or prolonged by mail, with no word from a person in between.
WAKES_MAX = 10


class MailMemo(Memo):
    # It has been given the primer.
    briefed: bool = False
    wakes: int = 0
    # The handoffs for which it has been asked for a result.
    reminded: tuple[str, ...] = ()


def count_wake(session: Session) -> Session:
    memo = session.recall(MailMemo)
    return session.remember(replace(memo, wakes=memo.wakes + 1))


def has_wakes_left(session: Session) -> bool:
    return session.recall(MailMemo).wakes < WAKES_MAX
