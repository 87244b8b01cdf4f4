"""What the page can ask for. Asking writes nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from heapq import merge

from ensemble.core.recall.search_terms import make_search_excerpt
from ensemble.dashboard import paging, reading, review, work
from ensemble.dashboard.rules.feed import describe_event
from ensemble.dashboard.rules.net import FileDiff
from ensemble.dashboard.rules.shapes import FeedEntry
from ensemble.ledger import Ledger, listings
from ensemble.web import lines
from ensemble.web.dressing import dress_post, quote
from ensemble.web.prose import flatten_prose
from ensemble.web.wire import read_number

SEARCH_RESULTS_MAX = 50
CHANGES_SHOWN = 10
_HIT_CHARS_MAX = 240

Query = Mapping[str, str]


def feed(ledger: Ledger, query: Query) -> paging.FeedPage:
    agent, kind, since = (query.get(name, "") for name in ("agent", "type", "since"))
    wanted = paging.FeedFilter(agent, kind, since, routine="all" in query)
    page = paging.read_feed(ledger.project, read_number(query, "before"), wanted)
    for entry in page["items"]:
        if "messageId" in entry and "text" in entry:
            entry["text"] = flatten_prose(entry["text"])
    return page


def finished(ledger: Ledger, query: Query) -> paging.FinishedPage:
    before, seen = read_number(query, "before"), read_number(query, "seen")
    page = paging.read_finished(ledger.project, before, seen)
    for row in page["items"]:
        row["body"], row["outcome"] = flatten_prose(row["body"]), flatten_prose(row["outcome"])
    return page


def search(ledger: Ledger, query: Query) -> list[FeedEntry]:
    """Give whole-word matches and then partial ones, the newest of each first."""
    text, offset = query.get("text", ""), read_number(query, "offset") or 0
    agent, end = query.get("agent"), offset + SEARCH_RESULTS_MAX
    found = [
        listings.search(ledger.project, text, name, query.get("type"), query.get("since"), end)
        for name in (paging.list_names(ledger.project, agent) if agent else [agent])
    ]
    whole, partial = (
        [*merge(*lists, key=lambda hit: str(hit["ts"]))] for lists in zip(*found, strict=True)
    )
    return [
        {
            **describe_event(0, hit, ledger.root),
            "text": make_search_excerpt(hit["body"], text, _HIT_CHARS_MAX),
        }
        for hit in [*reversed(whole), *reversed(partial)][offset:end]
    ]


def thread(ledger: Ledger, query: Query) -> dict[str, object]:
    found = reading.read_conversation(ledger.project, query.get("id", ""))
    messages, notes = map(dress_post, found["messages"]), map(dress_post, found["notes"])
    return {**found, "messages": [*messages], "notes": [*notes]}


def notes(ledger: Ledger, query: Query) -> list[dict[str, object]]:
    return [*map(dress_post, reading.read_notes(ledger.project, query.get("ts", "")))]


def revised(ledger: Ledger, query: Query) -> bool:
    after = read_number(query, "after") or 0
    return paging.is_revised(ledger.project, after, only_redactions="redactions" in query)


def changes(ledger: Ledger, query: Query) -> list[review.ReviewedChange]:
    limit = read_number(query, "limit") or CHANGES_SHOWN
    return review.list_reviewed(ledger.project, query.get("id", ""), query.get("path", ""), limit)


def net(ledger: Ledger, query: Query) -> dict[str, object]:
    found = work.read_review(ledger.project, query.get("id", ""))
    return {**found, "quote": found["asked"] and quote(found["asked"]["text"])}


def diff(ledger: Ledger, query: Query) -> FileDiff:
    return work.read_file_diff(ledger.project, query.get("id", ""), query.get("path", ""))


def claims(ledger: Ledger, query: Query) -> review.FoundClaims:
    return review.find_claims(ledger.project, query.get("text", ""))


REPORTS: dict[str, Callable[[Ledger, Query], object]] = {
    "feed": feed,
    "finished": finished,
    "revised": revised,
    "search": search,
    "thread": thread,
    "notes": notes,
    "changes": changes,
    "net": net,
    "diff": diff,
    "authors": lines.authors,
    "lines": lines.diff,
    "claims": claims,
}
