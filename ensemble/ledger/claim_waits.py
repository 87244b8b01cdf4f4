"""Waiting for claims: in the queue, with a word to a holder who has stopped."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING
from zlib import crc32

from ensemble.core.claims.claim import Claim
from ensemble.core.claims.conflicts import find_cycle
from ensemble.core.claims.granting import spell_area
from ensemble.core.claims.turns import PLACE_KEPT_SECONDS, Waiter, find_place, list_ahead
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import ClaimEvent
from ensemble.core.formats.times import format_duration, format_time, parse_time
from ensemble.core.frozen import replace
from ensemble.core.text import make_line
from ensemble.ledger.claim_queue import leave_queue
from ensemble.sessions.files import list_sessions
from ensemble.sessions.holders import judge_holder
from ensemble.sessions.session import IDLE
from ensemble.store import disk
from ensemble.store.claims import waiters
from ensemble.store.snapshot import StoreDraft
from ensemble.store.transaction import Store

if TYPE_CHECKING:
    from ensemble.ledger.claiming import ClaimRequest

# The journal shows neither that a waiter has left the queue nor that a holder has stopped.
_LOOK_SECONDS = 2.0
_CLAIMS_NAMED_MAX = 10


def wait_for_claim(
    store: Store,
    request: ClaimRequest,
    wait_seconds: float,
    decide: Callable[[StoreDraft], list[ClaimEvent]],
) -> list[ClaimEvent]:
    """Try `decide` again on each change and each expiry, until it is granted or time is up."""
    deadline = time.monotonic() + wait_seconds
    own: Waiter | None = None
    has_sleepers = False

    def attempt(draft: StoreDraft, place: str) -> list[ClaimEvent]:
        nonlocal own, has_sleepers
        try:
            return decide(draft)
        except EnsembleError as error:
            if error.code == "claimed":
                own = own or _join_queue(draft, store, request, place)
                _refuse_deadlock(draft, own)
                has_sleepers = bool(_find_sleepers(draft, own))
            raise

    try:
        with waiters.reserve_place(store.folder) as place, store.watch() as watcher:
            while True:
                try:
                    return store.write(lambda draft: attempt(draft, place))
                except EnsembleError as error:
                    if error.code != "claimed":
                        raise
                    refusal = error
                assert own is not None
                if has_sleepers:
                    _rouse_holders(store, own)
                left = deadline - time.monotonic()
                if left <= 0:
                    raise _give_up(store, own, wait_seconds, refusal)
                ends = _list_seconds_to_expiry(refusal, store.clock())
                watcher.sleep(min([left, _LOOK_SECONDS, *ends]))
    except OSError as error:
        raise disk.explain_failure(error, store.folder) from error


def _join_queue(draft: StoreDraft, store: Store, request: ClaimRequest, place: str) -> Waiter:
    queue = waiters.list_waiters(store.folder, draft.ts)
    kept = find_place(draft, queue, request.agent, request.areas)
    ticket = kept.ticket if kept else max((one.ticket for one in queue), default=0) + 1
    since = kept.since if kept else draft.ts
    own = Waiter(draft.spell(request.agent), request.shared, tuple(request.areas), ticket, since)
    waiters.announce_wait(place, own)
    leave_queue(store, request)
    return own


def _give_up(store: Store, own: Waiter, seconds: float, refusal: EnsembleError) -> EnsembleError:
    until = format_time(store.clock() + PLACE_KEPT_SECONDS)
    waiters.keep_place(store.folder, replace(own, kept_until=until))
    text = (
        f"Gave up after {seconds:g} s. {refusal.message}\n"
        f"You keep your place in the queue for {format_duration(PLACE_KEPT_SECONDS)}."
    )
    return EnsembleError("timeout", text, hint=refusal.hint, value=refusal.value)


def _list_seconds_to_expiry(refusal: EnsembleError, now: float) -> list[float]:
    conflicts = refusal.value if isinstance(refusal.value, list) else []
    ends = filter(None, (parse_time(conflict.get("expiresAt")) for conflict in conflicts))
    return [max(end - now, 0) + 0.002 for end in ends]


def _make_key(claim: Claim) -> str:
    """It stays the same when the claim is renewed."""
    return f"waiting:{claim.since}:{crc32(ascii((claim.agent.key, claim.area.key)).encode()):08x}"


def _find_sleepers(draft: StoreDraft, own: Waiter) -> dict[str, list[Claim]]:
    """Give the claims in the way, by holder, of the idle holders that this waiter has not told."""
    ledger, held = draft.layout.ledger, dict[str, list[Claim]]()
    for claim in {one.seq: one for one in own.list_obstacles(draft)}.values():
        held.setdefault(claim.agent, []).append(claim)
    sessions = list_sessions(ledger, draft.now)
    return {
        holder: claims
        for holder, claims in held.items()
        if judge_holder(ledger, sessions, holder) == IDLE
        if not any(draft.state.find_keyed_send(own.agent, _make_key(one)) for one in claims)
    }


def _rouse_holders(store: Store, own: Waiter) -> None:
    def decide(draft: StoreDraft) -> None:
        for holder, claims in _find_sleepers(draft, own).items():
            named = [one.area for one in claims[:_CLAIMS_NAMED_MAX]]
            text = (
                f"{own.agent} is waiting for {', '.join(one.label for one in named)}, which you "
                "hold. If you still need it, do nothing. If you have finished with it: "
                f"ensemble release {' '.join(map(spell_area, named))}"
            )
            draft.add_notice(
                own.agent, holder, make_line(text), key=_make_key(claims[-1]), via="wait"
            )

    # The wait goes on where the ledger cannot be written, and tries again.
    with suppress(EnsembleError):
        store.write(decide)


def _refuse_deadlock(draft: StoreDraft, own: Waiter) -> None:
    # A kept place runs out by itself, so it is in no circle.
    everyone = waiters.list_waiters(draft.layout.ledger, draft.ts)
    queue = [one for one in everyone if not one.kept_until]
    waits_for: dict[str, set[str]] = {}
    for one in queue:
        holders = [claim.agent for claim in one.list_obstacles(draft)]
        ahead = [] if holders else list_ahead(draft, queue, one.agent, one.areas, shared=one.shared)
        waits_for.setdefault(one.agent, set()).update(holders, (other.agent for other in ahead))
    cycle = find_cycle(own.agent, waits_for)
    if cycle:
        raise EnsembleError(
            "deadlock",
            f"Waiting would deadlock, as each waits for the next: {' → '.join(cycle)}.",
            hint=f"Let go first (ensemble release --all --agent {own.agent}), then claim all the "
            "paths in one command.",
            value=cycle,
        )
