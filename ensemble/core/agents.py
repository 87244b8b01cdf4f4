"""What the journal says about one agent."""

from __future__ import annotations

from ensemble.core.frozen import Frozen
from ensemble.core.names import Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class Agent(Frozen):
    """`listed` agents have a folder: they ran `init`, got mail or read their inbox.

    A retired name starts afresh; `since` and `first_seq` give the start of its present life.
    """

    name: Name
    since: str
    first_seq: int = 0
    listed: bool = False
    retired: bool = False
    acted_at: str | None = None
    last_read_at: str | None = None
    pending: int = 0
    unread: int = 0
    # The person has written under this name, which is their login.
    is_person: bool = False


def read_agent(row: Sequence[Any]) -> Agent:
    """Read a row of the index, which starts with the agent's key."""
    return Agent(Name(row[1]), *row[2:])
