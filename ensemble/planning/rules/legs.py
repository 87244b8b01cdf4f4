"""Whether a handoff may be relayed once more. A leg is one run of a runtime."""

from __future__ import annotations

from collections.abc import Sequence

from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import RelayEvent
from ensemble.core.mail.messages import describe_state
from ensemble.core.names import HUMAN
from ensemble.core.reports import Message

FIX_ROUNDS_MAX = 3
FAILURES_MAX = 2
_NOT_RELAYED = {
    "held": "Relay it once what it waits for is done. See: ensemble show {}",
    "offered": "Give it a worker first: ensemble reassign {} AGENT",
    "cancelled": "Write a new handoff: ensemble send AGENT '...'",
}


def is_unfinished(leg: RelayEvent) -> bool:
    return leg["state"] in ("started", "running")


def is_running_elsewhere(leg: RelayEvent, replica: str | None, now: str) -> bool:
    """A lock file does not reach another replica, so its leg counts until its timeout."""
    is_foreign = replica is not None and leg.get("replica") != replica
    return is_foreign and is_unfinished(leg) and now < (leg.get("expiresAt") or "")


def refuse_busy(message_id: str, where: str = "") -> EnsembleError:
    return EnsembleError(
        "busy",
        f"Another relay is running {message_id}{where}.",
        hint=f"Wait for it: ensemble wait {message_id}",
        value=message_id,
    )


def check_turn(
    message: Message, legs: Sequence[RelayEvent], runtime: str, fix: str | None, *, audit: bool
) -> None:
    message_id = message["messageId"]
    again = f"ensemble relay {message_id} --to {runtime}"
    if message["to"] == HUMAN:
        raise EnsembleError(
            "for_human",
            f"{message_id} is for {HUMAN}, and a model cannot stand in for a person.",
            hint=f"Hand the work to an agent first: ensemble send {runtime} '...'",
        )
    if (state := describe_state(message)) in _NOT_RELAYED:
        raise EnsembleError(
            "not_open", f"{message_id} is {state}.", hint=_NOT_RELAYED[state].format(message_id)
        )
    if fix and not legs:
        raise EnsembleError(
            "not_relayed", f"{message_id} has no recorded run to fix.", hint=f"Run: {again}"
        )
    if audit:
        return
    if message["status"] == "done" and not message.get("failed") and not fix:
        raise EnsembleError(
            "message_done", f"{message_id} is already done.", hint=f"Run: {again} --fix '...'"
        )
    if spent := _find_spent(legs, fix):
        raise EnsembleError(
            "relay_spent",
            f"{message_id} has had {spent}, so it is time to take over.",
            hint=f"Do it yourself, or write a new handoff: ensemble send {message['to']} '...'",
        )


def _find_spent(legs: Sequence[RelayEvent], fix: str | None) -> str | None:
    ended = [leg for leg in legs if leg["state"] in ("done", "failed")]
    if [leg["state"] for leg in ended[-FAILURES_MAX:]] == ["failed"] * FAILURES_MAX:
        return f"{FAILURES_MAX} failures in a row"
    fixed = [(leg["state"], text) for leg in ended if (text := leg.get("fix"))]
    if len(fixed) >= FIX_ROUNDS_MAX:
        return f"{FIX_ROUNDS_MAX} fixes"
    # The worker said that it had closed this very gap, so asking again is unlikely to.
    closed = [text.casefold().split() for state, text in fixed if state == "done"]
    return "this same fix already" if fix and fix.casefold().split() in closed else None
