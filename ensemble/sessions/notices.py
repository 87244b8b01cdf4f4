"""What a session is told besides its mail, and the record of what it has heard."""

from __future__ import annotations

from ensemble.core.frozen import Frozen
from ensemble.sessions.session import Memo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# A session remembers so many keys of each kind, which is the part of a key before its colon.
TOLD_PER_KIND_MAX = 200
PRIMER_KEY = "primer"


class Notice(Frozen):
    """A notice is made from the state at the moment of delivery, and is never stored."""

    text: str
    # What it tells of. It is left out once a session has heard of all of these.
    keys: tuple[str, ...] = ()
    # It is worth keeping a turn going for.
    is_urgent: bool = False


class ToldMemo(Memo):
    # The keys of the notices that were written out, the latest last.
    told: tuple[str, ...] = ()

    def add(self, keys: Sequence[str]) -> ToldMemo:
        by_kind: dict[str, list[str]] = {}
        for key in dict.fromkeys((*self.told, *keys)):
            by_kind.setdefault(key.partition(":")[0], []).append(key)
        return ToldMemo(tuple(key for one in by_kind.values() for key in one[-TOLD_PER_KIND_MAX:]))
