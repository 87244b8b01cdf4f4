"""Everything at a glance, read from one snapshot of the ledger."""

from __future__ import annotations

import os
from itertools import islice

from ensemble.core.events import find_subject
from ensemble.core.formats.times import format_time
from ensemble.core.mail.tasks import NO_WORDS
from ensemble.core.text import shorten
from ensemble.dashboard.cards import add_uncommitted, gather_uncommitted, list_cards, retell
from ensemble.dashboard.rules.bundles import absorb
from ensemble.dashboard.rules.claim_tree import grow_tree
from ensemble.dashboard.rules.feed import describe_event, is_echo
from ensemble.dashboard.rules.lanes import lay_out_lanes
from ensemble.needs.survey import CLAIMS_MAX, Survey, read_survey, report_claim
from ensemble.store.history import glance_queries
from ensemble.store.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.dashboard.rules.shapes import FeedEntry, Glance
    from ensemble.needs.rules.shapes import Counts, Need
    from ensemble.store.snapshot import Snapshot
    from ensemble.work.owners import Uncommitted


HANDOFFS_MAX = 30
FEED_MAX = 60
_FEED_EVENTS_MAX = 600
_SUBJECT_CHARS_MAX = 48
_NAMELESS_KINDS = ("ack", "done", "failed", "cancelled", "relay", "task")
# Leases expire, acks fall due and sessions die without an event, so views also look this often.
REFRESH_SECONDS = 1.0
_GIT_REFRESH_SECONDS = 5
_UNCOMMITTED: dict[tuple[str, int, float], list[list[Uncommitted]]] = {}


def take_glance(project: Project, *, routine: bool = False) -> Glance:
    """Give what needs the person, the agents, open handoffs, claims, the feed and its timeline.

    Each list is cut to a fixed length; `counts` says how much there is. `routine` adds automatic
    leases, read receipts, ordinary edits and the ledger's own notices to the feed.
    """
    glance = read_survey(project, lambda survey: _Look(survey, project.root).report(routine))
    # A view looks every second. It asks git again after an event, and otherwise now and then.
    key = project.folder, glance["head"], glance["now"] // _GIT_REFRESH_SECONDS
    found = _UNCOMMITTED.get(key)
    if found is None:
        found = [*gather_uncommitted(project).values()]
        _UNCOMMITTED.clear()
        _UNCOMMITTED[key] = found
    add_uncommitted(glance["agents"], found)
    return glance


def take_counts(project: Project) -> Counts:
    """Give only the `counts` of a glance."""
    return read_survey(project, count_survey)


def count_survey(survey: Survey) -> Counts:
    return {
        "needs": len(survey.sightings),
        "agents": len(survey.roster),
        "working": sum(agent["state"] == "working" for agent in survey.roster),
        "handoffs": glance_queries.count_handoffs(survey.snapshot),
        "claims": glance_queries.count_claims(survey.snapshot, format_time(survey.seconds)),
    }


def list_needs(project: Project) -> list[Need]:
    """Give only the `needs` of a glance: the most urgent kinds first, and the newest of each."""
    return read_survey(project, Survey.describe_first)


def add_subject(snapshot: Snapshot, entry: FeedEntry) -> FeedEntry:
    """Say what an ack, an ending or a step is `about`, since its event has only an id."""
    if entry["kind"] in _NAMELESS_KINDS and "to" not in entry:
        message_id = entry["messageId"] or ""
        subject = _find_subject(snapshot, message_id) or message_id
        entry["about"] = shorten(subject, _SUBJECT_CHARS_MAX)
    return entry


def _find_subject(snapshot: Snapshot, message_id: str) -> str:
    send = snapshot.find_send(message_id)
    if send and send["body"] != NO_WORDS:
        return find_subject(send)
    message = snapshot.find_message(message_id)
    return (message["body"] if message else None) or ""


class _Look:
    def __init__(self, survey: Survey, root: str) -> None:
        self._survey = survey
        self._snapshot = survey.snapshot
        self._root = root
        self._seconds = survey.seconds
        self._now = format_time(self._seconds)

    def report(self, routine: bool) -> Glance:
        snapshot = self._snapshot
        claims = [
            *map(report_claim, glance_queries.list_last_claims(snapshot, self._now, CLAIMS_MAX))
        ]
        feed = self._list_feed(routine)
        handoffs = snapshot.list_open(kind="handoff", limit=HANDOFFS_MAX)
        return {
            "project": os.path.basename(self._root),
            "now": self._seconds,
            "head": snapshot.find_last_seq(),
            "counts": count_survey(self._survey),
            "people": [name.key for name in self._survey.company.people],
            "needs": self._survey.describe_first(),
            "agents": list_cards(self._survey),
            "handoffs": [retell(snapshot, message) for message in reversed(handoffs)],
            "claims": grow_tree(claims),
            "feed": feed[::-1],
            "timeline": lay_out_lanes(feed, [c for c in claims if routine or not c.get("auto")]),
        }

    def _list_feed(self, routine: bool) -> list[FeedEntry]:
        """Give the last entries, oldest first."""
        entries: list[FeedEntry] = []
        events = glance_queries.iterate_recent_events(self._snapshot, routine=routine)
        for seq, event in islice(events, _FEED_EVENTS_MAX):
            if is_echo(event) and not routine:
                continue
            entry = describe_event(seq, event, self._root)
            if not (entries and absorb(entries[-1], entry)):
                if len(entries) == FEED_MAX:
                    break
                entries.append(add_subject(self._snapshot, entry))
        return entries[::-1]
