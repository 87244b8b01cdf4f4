"""Which drops were foreseen, and so are no surprise, and where dropped commits are noted."""

from __future__ import annotations

import os
from zlib import crc32

from ensemble.sessions.files import list_sessions
from ensemble.sessions.session import Memo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.sessions.exchange import Exchange
    from ensemble.store.project import Project

DROPS_NAME = "dropped"
FORESEEN_MAX = 1000


class DropMemo(Memo):
    # What the guard saw a call endanger: commits by id, and the person's files by
    # `name_file`. Then that call's fingerprint.
    foreseen: tuple[str, ...] = ()
    foreseen_call: str = ""


def foresee_drop(exchange: Exchange, stakes: Sequence[str]) -> None:
    """What was foreseen of an earlier call ends here: that is over, or was refused."""
    call = exchange.event.fingerprint

    def add(memo: DropMemo) -> DropMemo:
        earlier = memo.foreseen if memo.foreseen_call == call else ()
        ids = tuple(dict.fromkeys((*earlier, *stakes)))[:FORESEEN_MAX]
        return DropMemo(ids, call) if ids else DropMemo()

    exchange.revise(DropMemo, add)


def name_file(path: str) -> str:
    return f"{crc32(ascii(path).encode()):08x}"


def list_foreseen(project: Project, agents: Sequence[str]) -> set[str]:
    sessions = list_sessions(project.folder, project.store.clock())
    return {
        stake for one in sessions if one.agent in agents for stake in one.recall(DropMemo).foreseen
    }


def has_drops(project: Project) -> bool:
    folder = os.path.join(project.folder, DROPS_NAME)
    return os.path.isdir(folder) and bool(os.listdir(folder))
