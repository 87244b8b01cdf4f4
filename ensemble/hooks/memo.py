"""What the delivery of mail remembers about a session."""

from __future__ import annotations

from ensemble.sessions.session import Memo


class MailMemo(Memo):
    # It has been given the primer.
    briefed: bool = False
    # The handoffs for which it has been asked for a result.
    reminded: tuple[str, ...] = ()
