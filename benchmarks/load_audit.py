"""Holding what the load test's workers were told against what the ledger kept."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ensemble import Ledger


class Record(NamedTuple):
    kind: str
    subject: str
    seconds: float
    at: float


# The records of one process.
Life = list[Record]


def read_records(log: Path) -> Life:
    rows = (line.split() for line in log.read_text().split("\n")[:-1])
    return [Record(kind, subject, float(seconds), float(at)) for kind, subject, seconds, at in rows]


def _count(lives: list[Life], *kinds: str) -> Counter[str]:
    return Counter(one.subject for life in lives for one in life if one.kind in kinds)


def list_lost(ledger: Ledger, lives: list[Life]) -> list[str]:
    """List confirmed writes that the journal lacks, and mail marked as read but never shown."""
    journalled: Counter[tuple[str, str]] = Counter()
    for event in ledger.audit(0):
        subject = event.get("body") or event.get("messageId") or event.get("area", {}).get("path")
        journalled[event.get("action"), subject] += 1
    writes = ("send", "note", "ack", "claim", "release")
    confirmed = Counter(one[:2] for life in lives for one in life if one.kind in writes)
    shown = _count(lives, "shown")
    unseen = [one for one in ledger.messages(0) if one["readAt"] and one["body"] not in shown]
    return [*map(" ".join, confirmed - journalled), *(f"unseen {one['body']}" for one in unseen)]


def list_doubled(ledger: Ledger, lives: list[Life]) -> list[str]:
    """List texts journalled or shown twice, and files granted while another agent held them."""
    events = ledger.audit(0)
    texts = Counter(one["body"] for one in events if one.get("action") in ("send", "note"))
    doubled = [f"journalled {text}" for text, count in texts.items() if count > 1]
    # A reader killed between showing mail and marking it leaves the mail to be shown again.
    shown = _count(lives, "shown")
    for life in map(list, lives):
        while life and life[-1].kind == "shown":
            shown[life.pop().subject] -= 1
    doubled += [f"shown {text}" for text, count in shown.items() if count > 1]
    holders: dict[str, str] = {}
    for event in events:
        if event.get("action") == "release":
            holders.pop(event["path"], None)
        elif event.get("action") in ("claim", "claim_update"):
            holder = holders.setdefault(event["path"], event["agent"])
            doubled += [f"granted {event['path']}"] * (holder != event["agent"])
    return doubled


def list_starved(lives: list[Life]) -> list[str]:
    """List calls that gave up on the lock, and processes served at under a quarter of the rate."""
    starved = [f"gave up on {subject}" for subject in _count(lives, "busy").elements()]
    calls = [[one for one in life if one.seconds] for life in lives]
    waited = [sum(one.seconds for one in life) for life in calls]
    mean_seconds = sum(waited) / sum(map(len, calls))
    for life, seconds in zip(calls, waited, strict=True):
        # A few slow calls in a short life are chance.
        if seconds > 4 * mean_seconds * (len(life) + 10):
            starved.append(f"{len(life)} calls in {seconds:.0f} s")
    return starved
