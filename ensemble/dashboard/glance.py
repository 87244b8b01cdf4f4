"""Everything at a glance, read from one snapshot of the ledger."""

from __future__ import annotations

import os

from ensemble.core.claims import Claim, trim_history
from ensemble.core.errors import EnsembleError
from ensemble.core.events import find_subject
from ensemble.core.names import HUMAN
from ensemble.core.text import shorten
from ensemble.core.times import format_time
from ensemble.dashboard.roster import list_roster
from ensemble.dashboard.rules import needs
from ensemble.dashboard.rules.claim_tree import grow_tree
from ensemble.dashboard.rules.feed import describe_event, make_excerpt
from ensemble.dashboard.rules.lanes import lay_out_lanes
from ensemble.store import glance_queries
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from ensemble.dashboard.rules.records import (
        AgentCard,
        Counts,
        FeedEntry,
        Glance,
        ListedClaim,
        Need,
        Outline,
        RosterEntry,
    )

    _T = TypeVar("_T", Need, Outline)


NEEDS_PER_KIND_MAX = 20
AGENTS_MAX = 50
HANDOFFS_MAX = 30
CLAIMS_MAX = 200
FEED_MAX = 60
_SUBJECT_CHARS_MAX = 48
# Leases expire, acks fall due and sessions die without an event, so views also look this often.
REFRESH_SECONDS = 1.0


def take_glance(project: Project, *, routine: bool = False) -> Glance:
    """Give what needs the person, the agents, open handoffs, claims, the feed and its timeline.

    Each list is cut to a fixed length; `counts` says how much there is. `routine` adds automatic
    leases and read receipts to the feed.
    """
    return project.store.read(lambda snapshot: _Look(project, snapshot).report(routine))


def take_counts(project: Project) -> Counts:
    """Give only the `counts` of a glance."""
    return project.store.read(lambda snapshot: _Look(project, snapshot).count())


def _report_claim(claim: Claim) -> ListedClaim:
    return {"seq": claim.seq, "label": claim.area.label, **trim_history(claim.to_entry())}


class _Look:
    def __init__(self, project: Project, snapshot: Snapshot) -> None:
        if not os.path.isdir(project.folder):
            # A view outlives its start, and a ledger that is gone would read as "all clear".
            raise EnsembleError(
                "no_ledger",
                f"{project.folder} no longer exists.",
                hint="Put it back, or start afresh with: ensemble init",
            )
        self._snapshot = snapshot
        self._root = project.root
        self._seconds = project.store.clock()
        self._now = format_time(self._seconds)
        ack_seconds = project.config.ack_within
        self._ack_due = format_time(self._seconds - ack_seconds)
        self._roster = list_roster(snapshot, self._seconds)
        self._needs: list[Need] = []
        self._needs_count = 0
        self._find_requests()
        self._find_neglected_handoffs()
        self._find_missing_agents()

    def count(self) -> Counts:
        return {
            "needs": self._needs_count,
            "agents": len(self._roster),
            "working": sum(agent["state"] == "working" for agent in self._roster),
            "handoffs": glance_queries.count_handoffs(self._snapshot),
            "claims": glance_queries.count_claims(self._snapshot, self._now),
        }

    def report(self, routine: bool) -> Glance:
        snapshot = self._snapshot
        claims = [
            *map(_report_claim, glance_queries.list_last_claims(snapshot, self._now, CLAIMS_MAX))
        ]
        events = glance_queries.list_last_events(snapshot, FEED_MAX, routine=routine)
        feed = [self._add_subject(describe_event(*row, self._root)) for row in events]
        handoffs = snapshot.list_open(kind="handoff", limit=HANDOFFS_MAX)
        return {
            "project": os.path.basename(self._root),
            "now": self._seconds,
            "counts": self.count(),
            "needs": [*map(self._retell, self._needs)],
            "agents": [self._add_handoff(agent) for agent in self._roster[:AGENTS_MAX]],
            "handoffs": [
                self._retell(needs.outline_message(message)) for message in reversed(handoffs)
            ],
            "claims": grow_tree(claims),
            "feed": feed[::-1],
            "timeline": lay_out_lanes(feed, [c for c in claims if routine or not c.get("auto")]),
        }

    def _add_subject(self, entry: FeedEntry) -> FeedEntry:
        """Say what an ack, an ending or a relay is `about`, since its event has only an id."""
        if entry["kind"] in ("ack", "done", "failed", "relay") and "to" not in entry:
            message_id = entry["messageId"] or ""
            entry["about"] = shorten(
                self._find_subject(message_id) or message_id, _SUBJECT_CHARS_MAX
            )
        return entry

    def _find_subject(self, message_id: str) -> str:
        send = self._snapshot.find_send(message_id)
        return find_subject(send) if send else ""

    def _retell(self, outline: _T) -> _T:
        """Show a planned task by its goal, which only its event has."""
        retold = outline.copy()
        if subject := self._find_subject(outline.get("messageId") or ""):
            retold["text"] = make_excerpt(subject)
        return retold

    def _add_handoff(self, agent: RosterEntry) -> AgentCard:
        found = self._snapshot.list_open(
            recipient=agent["name"], kind="handoff", status="acked", limit=1
        ) or self._snapshot.list_open(
            recipient=agent["name"], kind="handoff", status="open", limit=1
        )
        handoff = self._retell(needs.outline_message(found[0])) if found else None
        return {**agent, "handoff": handoff}

    def _add_needs(self, found: list[Need], count: int) -> None:
        self._needs += found[:NEEDS_PER_KIND_MAX]
        self._needs_count += count

    def _find_requests(self) -> None:
        for kind in ("blocker", "question", "handoff"):
            found, count = glance_queries.list_requests(
                self._snapshot, HUMAN, kind, NEEDS_PER_KIND_MAX
            )
            self._add_needs([*map(needs.describe_request, found)], count)

    def _find_neglected_handoffs(self) -> None:
        # Mail for an agent that never showed up is one need, however many handoffs it holds.
        exempt = {HUMAN, *(one["name"].lower() for one in self._roster if one["state"] == "absent")}
        agents = self._snapshot.list_journalled_agents()
        names = [agent.name for agent in agents if agent.name.lower() not in exempt]
        late, count = glance_queries.list_unacked(
            self._snapshot, names, self._ack_due, NEEDS_PER_KIND_MAX
        )
        self._add_needs([*map(needs.describe_overdue, late)], count)
        failed = [*filter(needs.is_unseen_failure, glance_queries.list_failures(self._snapshot))]
        self._add_needs([*map(needs.describe_failure, failed)], len(failed))

    def _find_missing_agents(self) -> None:
        absences, stuck = [], []
        for agent in self._roster:
            name = agent["name"]
            if agent["state"] == "absent":
                latest, count = glance_queries.find_waiting_mail(self._snapshot, name)
                absences += [needs.describe_absence(message, count) for message in latest]
            elif agent["state"] == "gone":
                held = glance_queries.list_last_claims(self._snapshot, self._now, CLAIMS_MAX, name)
                if held:
                    count = glance_queries.count_held(self._snapshot, self._now, name)
                    stuck.append(needs.describe_stuck(agent, [*map(_report_claim, held)], count))
        self._add_needs(absences, len(absences))
        self._add_needs(stuck, len(stuck))
