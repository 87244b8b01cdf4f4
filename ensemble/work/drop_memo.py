"""What is remembered about dropped commits, and where."""

from __future__ import annotations

import os

from ensemble.sessions.session import Memo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.sessions.exchange import Exchange
    from ensemble.store.project import Project

DROPS_NAME = "dropped"


class DropMemo(Memo):
    # The commits that the guard saw a call of the session endanger, and that call's fingerprint.
    foreseen_commits: tuple[str, ...] = ()
    foreseen_call: str = ""


def foresee_drop(exchange: Exchange, commit_ids: Sequence[str]) -> None:
    """With no ids, this ends what was foreseen of an earlier call, which is over or was refused."""
    call = exchange.event.fingerprint

    def add(memo: DropMemo) -> DropMemo:
        earlier = memo.foreseen_commits if memo.foreseen_call == call else ()
        ids = tuple(dict.fromkeys((*earlier, *commit_ids)))
        return DropMemo(ids, call) if ids else DropMemo()

    exchange.revise(DropMemo, add)


def has_drops(project: Project) -> bool:
    return os.path.isdir(os.path.join(project.folder, DROPS_NAME))
