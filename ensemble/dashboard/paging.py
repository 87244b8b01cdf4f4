"""The feed and the finished work, a page at a time.

A page never reads more than a fixed stretch of the journal, so it may be empty and yet have a
`next`: the position before which the following page starts.
"""

from __future__ import annotations

from typing import NamedTuple, TypedDict

from ensemble.core.event_types import JournalRecord
from ensemble.core.events import RECEIPTS, find_subject, is_routine
from ensemble.core.formats.times import parse_since
from ensemble.core.names import Name
from ensemble.core.recall.endings import Ending, list_endings
from ensemble.core.reports import Message
from ensemble.core.text import make_excerpt
from ensemble.dashboard.glance import FEED_MAX, add_subject
from ensemble.dashboard.rules.bundles import absorb
from ensemble.dashboard.rules.feed import describe_event, is_echo
from ensemble.dashboard.rules.shapes import FeedEntry
from ensemble.dashboard.work import Footprint, trace_work
from ensemble.mirror.rules.standing import PULL_REQUEST
from ensemble.store.history import paging_queries
from ensemble.store.history.revisions import has_revision
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot

PAGE_EVENTS_MAX = 5000
FINISHED_MAX = 20
# Ordinary edits and leases can fill thousands of events between two endings.
FINISHED_EVENTS_MAX = 20_000
_NAMED_MAX = 8
# What each choice of type takes in besides its own kind.
_KINDS = {
    "handoff": ("hold", "reassign", "task"),
    "done": ("failed", "cancelled"),
    "claim": ("release",),
}


class FeedFilter(NamedTuple):
    """`agent` is at either end of the event, and `human` stands for all of the person's names."""

    agent: str = ""
    kind: str = ""
    since: str = ""
    routine: bool = False


class FeedPage(TypedDict):
    items: list[FeedEntry]
    next: int | None


class FinishedRow(Ending, Footprint):
    seq: int
    by: str | None


class FinishedPage(TypedDict):
    items: list[FinishedRow]
    next: int | None
    # How many ended after the position that the reader had `seen`.
    unseen: int


def list_names(project: Project, agent: str) -> list[str]:
    """Give the names that a filter by this agent means: for the person, all of theirs."""
    return project.store.read(lambda snapshot: _list_names(snapshot, agent))


def _list_names(snapshot: Snapshot, agent: str) -> list[str]:
    people = snapshot.list_people()
    return [*people] if Name(agent) in people else [agent]


def is_revised(project: Project, after: int, *, only_redactions: bool) -> bool:
    """Tell whether pages that were read at this position must be read again."""
    return project.store.read(
        lambda snapshot: has_revision(snapshot, after, only_redactions=only_redactions)
    )


def read_feed(project: Project, before: int | None, wanted: FeedFilter) -> FeedPage:
    since = wanted.since and parse_since(wanted.since, project.store.clock())
    return project.store.read(
        lambda snapshot: _read_feed(snapshot, project.root, before, wanted._replace(since=since))
    )


def _read_feed(snapshot: Snapshot, root: str, before: int | None, wanted: FeedFilter) -> FeedPage:
    before = before or snapshot.find_last_seq() + 1
    names = _list_names(snapshot, wanted.agent)
    entries: list[FeedEntry] = []
    following, is_in_time = None, False
    skipped = () if wanted.routine else RECEIPTS
    for seq, event in paging_queries.iterate_before(snapshot, before, skipped):
        is_in_time = is_in_time or bool(event and str(event.get("ts")) >= wanted.since)
        entry = describe_event(seq, event, root) if event and _is_shown(event, wanted) else None
        if entry and not _is_match(entry, wanted, names):
            entry = None
        if entry and entries and absorb(entries[-1], entry):
            continue
        if (entry and len(entries) == FEED_MAX) or seq < before - PAGE_EVENTS_MAX:
            # Clocks differ, so only a whole page of older events ends the look.
            following = seq + 1 if is_in_time or not wanted.since else None
            break
        if entry:
            entries.append(entry)
    return {"items": [add_subject(snapshot, entry) for entry in entries], "next": following}


def _is_shown(event: JournalRecord, wanted: FeedFilter) -> bool:
    """Whoever asks for changes wants the ordinary edits too."""
    is_asked_for = wanted.routine or event.get("action") == wanted.kind == "change"
    is_shown = is_asked_for or not (is_routine(event) or is_echo(event))
    return is_shown and str(event.get("ts") or "") >= wanted.since


def _is_match(entry: FeedEntry, wanted: FeedFilter, names: list[str]) -> bool:
    if wanted.kind and entry["kind"] not in (wanted.kind, *_KINDS.get(wanted.kind, ())):
        return False
    ends = entry["actor"], entry.get("to"), entry.get("former")
    return not wanted.agent or any(Name(name) == end for name in names for end in ends)


def read_finished(project: Project, before: int | None, seen: int | None) -> FinishedPage:
    """List the handoffs that are over, the last to end first."""
    return project.store.read(lambda snapshot: _read_finished(snapshot, before, seen))


def _read_finished(snapshot: Snapshot, before: int | None, seen: int | None) -> FinishedPage:
    before = before or snapshot.find_last_seq() + 1
    start = max(before - FINISHED_EVENTS_MAX, 1)
    following = start if start > 1 else None
    rows: dict[str, FinishedRow] = {}
    for seq, ts, message_id in paging_queries.iterate_closings(snapshot, start, before):
        handoff = None if message_id in rows else snapshot.find_message(message_id)
        if handoff and handoff["doneAt"] == ts:
            if len(rows) == FINISHED_MAX:
                following = seq + 1
                break
            rows[message_id] = _report_finished(snapshot, seq, handoff)
    since = before if seen is None else max(seen + 1, start)
    unseen = paging_queries.count_finished(snapshot, since, before)
    return {"items": list(rows.values()), "next": following, "unseen": unseen}


def _report_finished(snapshot: Snapshot, seq: int, handoff: Message) -> FinishedRow:
    message_id = handoff["messageId"]
    mentions = list(snapshot.iterate_mentions(message_id))
    results = (one for one in mentions if one["action"] == "send" and one["type"] == "result")
    replies = [snapshot.find_message(one.get("messageId") or "") for one in results]
    notes = [one for one in mentions if one["action"] == "note"]
    send = snapshot.find_send(message_id)
    [ending] = list_endings(
        [handoff, *filter(None, replies)],
        [one for one in mentions if one["action"] == "done"],
        [note for note in notes if note.get("kind") in (PULL_REQUEST, "result", "finish")],
        {message_id: find_subject(send)} if send else {},
    )
    return {
        **ending,
        **trace_work(snapshot, message_id, _NAMED_MAX),
        "body": make_excerpt(ending["body"]),
        "outcome": make_excerpt(ending["outcome"]),
        "pointers": ending["pointers"][:_NAMED_MAX],
        "seq": seq,
        "by": handoff["doneBy"],
    }
