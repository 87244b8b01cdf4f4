"""What needs the person, and how it is put to them."""

from __future__ import annotations

from ensemble.core.limits import COUNT_MAX
from ensemble.core.messages import describe_state
from ensemble.core.names import HUMAN, is_same_name
from ensemble.dashboard.rules.feed import make_excerpt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.records import Message
    from ensemble.dashboard.rules.records import Counts, ListedClaim, Need, Outline, RosterEntry

_REQUEST_VERBS = {"blocker": "is blocked", "question": "asks"}


def format_count(count: int) -> str:
    """Counting stops just past `COUNT_MAX`, so that it costs the same in any ledger."""
    return f"{COUNT_MAX}+" if count > COUNT_MAX else str(count)


def count_things(count: int, noun: str) -> str:
    return f"{format_count(count)} {noun}{'' if count == 1 else 's'}"


def outline_message(message: Message) -> Outline:
    return {
        "messageId": message["messageId"],
        "ts": message["ts"],
        "from": message["from"],
        "to": message["to"],
        "state": describe_state(message),
        "text": make_excerpt(message["body"]),
    }


def is_unseen_failure(message: Message) -> bool:
    """A failed handoff needs the person until they respond, or it is handed off again."""
    if not message.get("failed") or message["type"] != "handoff":
        return False
    for step in reversed(message["events"]):
        if step["action"] == "done":
            return not is_same_name(step["from"], HUMAN)
        is_follow_up = step["action"] == "reply" and step["type"] == "handoff"
        if is_follow_up or is_same_name(step["from"], HUMAN):
            return False
    return False


def _make_need(message: Message, kind: str, agent: str | None, says: str) -> Need:
    outline = outline_message(message)
    return {
        "messageId": outline["messageId"],
        "ts": outline["ts"],
        "from": outline["from"],
        "to": outline["to"],
        "state": outline["state"],
        "text": outline["text"],
        "kind": kind,
        "agent": agent,
        "says": says,
    }


def describe_request(message: Message) -> Need:
    kind = message["type"] or "handoff"
    return _make_need(message, kind, message["from"], _REQUEST_VERBS.get(kind, "handed you work"))


def describe_overdue(message: Message) -> Need:
    says = f"has not acked a handoff from {message['from']}"
    return _make_need(message, "overdue", message["to"], says)


def describe_failure(message: Message) -> Need:
    says = f"failed a handoff from {message['from']}"
    need = _make_need(message, "failed", message["doneBy"], says)
    return {**need, "ts": message["doneAt"], "reason": make_excerpt(message.get("doneBody"))}


def describe_absence(latest: Message, count: int) -> Need:
    says = f"never showed up for {count_things(count, 'message')}"
    return _make_need(latest, "absent", latest["to"], says)


def describe_stuck(agent: RosterEntry, claims: Sequence[ListedClaim], count: int) -> Need:
    return {
        "kind": "stuck",
        "agent": agent["name"],
        "says": f"is gone and holds {count_things(count, 'claim')}",
        "ts": agent["lastSeenAt"],
        "text": make_excerpt(", ".join(claim["label"] for claim in claims)),
        "claims": list(claims),
    }


def format_status_line(counts: Counts) -> str:
    """Give the counts in one short line, leaving out those that are zero."""
    needs = counts["needs"]
    parts = [
        f"{format_count(needs)} need{'s' if needs == 1 else ''} you" if needs else "all clear",
        f"{counts['working']} working" if counts["working"] else "",
        count_things(counts["handoffs"], "handoff") if counts["handoffs"] else "",
        count_things(counts["claims"], "claim") if counts["claims"] else "",
    ]
    return " · ".join(filter(None, parts))
