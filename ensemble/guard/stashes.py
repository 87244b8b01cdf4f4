"""Whose stash is whose. Git keeps one list for all worktrees, and records no maker."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ensemble.core.frozen import Frozen, replace
from ensemble.guard.asking_git import ask
from ensemble.guard.memo import STASHES_MAX, GuardMemo
from ensemble.guard.shell import StashUse
from ensemble.sessions.exchange import Exchange
from ensemble.store.checkouts.git_files import find_checkout


class Stash(Frozen):
    commit: str
    name: str
    # As in `WIP on main: ...` or `On main: ...`.
    subject: str

    @property
    def branch(self) -> str:
        return self.subject.partition(":")[0].rpartition(" ")[2]


def list_stashes(folder: str) -> list[Stash]:
    """List the entries, the newest first."""
    lines = ask(folder, "stash", "list", "--format=%H %gs", may_fail=True).split("\n")
    return [
        Stash(commit, f"stash@{{{at}}}", subject)
        for at, (commit, _, subject) in enumerate(line.partition(" ") for line in lines if line)
    ]


def expect_stash(exchange: Exchange, stashes: Sequence[Stash]) -> None:
    earlier = tuple(one.commit for one in stashes[:STASHES_MAX])
    exchange.revise(
        GuardMemo, lambda memo: replace(memo, earlier_stashes=earlier, is_stashing=True)
    )


def note_made(exchange: Exchange, uses: Sequence[StashUse]) -> None:
    """Take the new entries for the session's own, but not one that came from another worktree."""
    folder = uses[0].folder or exchange.event.cwd
    checkout = find_checkout(os.path.realpath(folder)) if os.path.isdir(folder) else None
    earlier = exchange.session.recall(GuardMemo).earlier_stashes
    listed = list_stashes(folder)[:STASHES_MAX] if checkout else []
    new = [one for one in listed if one.commit not in earlier]
    if checkout and len(new) > sum(use.action == "push" for use in uses):
        new = [one for one in new if one.branch == checkout.read_branch()]

    def add(memo: GuardMemo) -> GuardMemo:
        made = (*memo.stashes, *(one.commit for one in new))[-STASHES_MAX:]
        return replace(memo, stashes=made, earlier_stashes=(), is_stashing=False)

    exchange.revise(GuardMemo, add)
