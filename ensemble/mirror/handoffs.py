"""The handoffs that a lead's words may be about."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.core.records import Message
    from ensemble.core.state import State

HANDOFFS_MAX = 50


def list_handoffs(state: State, names: Iterable[str]) -> list[Message]:
    return [
        one
        for name in names
        for one in state.list_open(recipient=name, kind="handoff", limit=HANDOFFS_MAX)
    ]
