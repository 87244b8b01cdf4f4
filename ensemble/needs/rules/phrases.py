"""What all needs share: their counts, and how one reads."""

from __future__ import annotations

from ensemble.core.limits import COUNT_MAX
from ensemble.core.mail.messages import describe_state
from ensemble.core.names import Name
from ensemble.core.text import make_excerpt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from ensemble.core.reports import Message
    from ensemble.needs.rules.shapes import Counts, Need, Outline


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


def is_unseen_failure(message: Message, people: Collection[str]) -> bool:
    """A failed handoff needs the person until they accept that, or it is handed off again.

    A note or a question about it settles nothing.
    """
    if not message.get("failed") or message["type"] != "handoff":
        return False
    for step in reversed(message["events"]):
        is_theirs = Name(step["from"]) in people
        if step["action"] == "done":
            return not is_theirs
        kind = step["type"] if step["action"] == "reply" else step["action"]
        if kind == "handoff" or (is_theirs and kind not in ("note", "question", "blocker")):
            return False
    return False


def phrase_need(need: Need) -> str:
    """Give a need as one sentence. It holds other people's text."""
    detail = need.get("reason") or need["text"]
    return " ".join(filter(None, (need["agent"], need["says"]))) + (f": {detail}" if detail else "")


def phrase_remedy(need: Need) -> str:
    return f"{need['advice']}: {need['command']}" if need["command"] else f"{need['advice']}."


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
