"""What a refusal says of those in its way: how each holder is doing, and who waits already."""

from __future__ import annotations

import os

from ensemble.core.claims.conflicts import report_conflict
from ensemble.core.limits import CONFLICTS_SHOWN_MAX
from ensemble.sessions.endings import is_outlived
from ensemble.sessions.files import list_sessions
from ensemble.sessions.session import FAILED, GONE, IDLE, WAITING, WORKING
from ensemble.store.checkouts.git_files import find_checkout
from ensemble.store.presence import list_places, read_seen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.claims.areas import Area
    from ensemble.core.claims.claim import Claim
    from ensemble.core.claims.entries import Conflict, HolderFacts
    from ensemble.core.claims.turns import Waiter
    from ensemble.core.draft import Draft
    from ensemble.sessions.session import Session


def list_queue(ledger: str, now: str) -> list[Waiter]:
    if not list_places(ledger):
        return []
    from ensemble.store.claims.waiters import list_waiters

    return list_waiters(ledger, now)


def report_rivals(draft: Draft, rivals: Sequence[tuple[Claim, Area]]) -> list[Conflict]:
    """Report each claim with the area that it blocks. This needs no write and no database."""
    ledger = draft.layout.ledger
    sessions, queue = list_sessions(ledger, draft.now), list_queue(ledger, draft.ts)

    def observe(claim: Claim, area: Area) -> HolderFacts:
        standing: HolderFacts = {}
        if state := judge_holder(ledger, sessions, claim.agent):
            standing["holderState"] = state
        if branch := _find_other_branch(draft, sessions, claim):
            standing["holderBranch"] = branch
        if waiting := [one.agent for one in queue if one.wants(draft.layout, [area])]:
            standing["queue"] = list(dict.fromkeys(waiting))
        return standing

    return [
        report_conflict(draft, *pair, observe(*pair) if at < CONFLICTS_SHOWN_MAX else None)
        for at, pair in enumerate(rivals)
    ]


def judge_holder(ledger: str, sessions: Sequence[Session], agent: str) -> str:
    """Give the state of an agent's sessions, or nothing where they do not tell."""
    own = [one for one in sessions if one.agent == agent]
    states = {WORKING if one.has_helpers and one.state == IDLE else one.state for one in own}
    if live := next((one for one in (WAITING, FAILED, WORKING, IDLE) if one in states), ""):
        return live
    # From a sandbox no process can be seen, and a session that is merely idle looks gone.
    if not own or any(one.is_unseen for one in own):
        return ""
    return "" if is_outlived(own[-1], read_seen(ledger, agent)) else GONE


def _find_other_branch(draft: Draft, sessions: Sequence[Session], claim: Claim) -> str:
    place = draft.layout.find_place()
    if place is None:
        return ""
    folders = [one.folder for one in sessions if one.agent == claim.agent and one.holds_name]
    if not folders and (name := claim.event.get("checkout")):
        folders = draft.layout.list_folders(name)
    checkout = find_checkout(folders[-1]) if folders and os.path.isdir(folders[-1]) else None
    branch = checkout.read_branch() if checkout else claim.event.get("branch") or ""
    return "" if branch == place[1] else branch
