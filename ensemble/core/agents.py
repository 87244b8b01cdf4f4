"""What the journal says about one agent."""

from __future__ import annotations


class Agent:
    """`listed` agents have a folder: they ran `init`, got mail or read their inbox.

    A retired name starts afresh; `since` and `first_seq` give the start of its present life.
    """

    __slots__ = (
        "acted_at",
        "first_seq",
        "last_read_at",
        "listed",
        "name",
        "pending",
        "retired",
        "since",
        "unread",
    )

    def __init__(
        self,
        name: str,
        since: str,
        first_seq: int = 0,
        listed: bool = False,
        retired: bool = False,
        acted_at: str | None = None,
        last_read_at: str | None = None,
        pending: int = 0,
        unread: int = 0,
    ) -> None:
        self.name = name
        self.since = since
        self.first_seq = first_seq
        self.listed = listed
        self.retired = retired
        self.acted_at = acted_at
        self.last_read_at = last_read_at
        self.pending = pending
        self.unread = unread
