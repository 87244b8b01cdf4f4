"""What the guard remembers about a session."""

from __future__ import annotations

import os
from zlib import crc32

from ensemble.sessions.session import Memo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

SIGHTS_MAX = 200
STASHES_MAX = 50


class GuardMemo(Memo):
    # When it last had each file before its eyes, by `name_sight`, the most recent last.
    sights: Mapping[str, str] = {}
    # The stashes that it made, and those that there were when its last `git stash` began.
    stashes: tuple[str, ...] = ()
    earlier_stashes: tuple[str, ...] = ()
    is_stashing: bool = False


def name_sight(path: str) -> str:
    """Every hook loads the session's file, so a path goes in by a short name."""
    return f"{crc32(ascii(os.path.realpath(path)).encode()):08x}"
