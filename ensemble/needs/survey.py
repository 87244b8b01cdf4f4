"""Finding everything that needs the person, in one snapshot of the ledger."""

from __future__ import annotations

import os
from zlib import crc32

from ensemble.core.claims.claim import Claim, trim_history
from ensemble.core.errors import EnsembleError
from ensemble.core.events import find_subject
from ensemble.core.formats.times import format_time
from ensemble.core.frozen import Frozen
from ensemble.core.limits import COUNT_MAX
from ensemble.core.mail.tasks import find_work
from ensemble.core.message_ids import require_message
from ensemble.core.names import Name
from ensemble.core.text import make_excerpt
from ensemble.install.git.coverage import list_unguarded
from ensemble.needs.claim_waits import describe_long_wait, find_long_waits
from ensemble.needs.limits import describe_stopped_session
from ensemble.needs.roster import ABSENT, Company, list_roster
from ensemble.needs.rules import stalls, wording
from ensemble.needs.rules.phrases import is_unseen_failure, outline_message
from ensemble.needs.tasks import find_task_needs
from ensemble.needs.workers import Workers
from ensemble.sessions.failures import list_risks
from ensemble.sessions.session import FAILED, GONE, WAITING, WORKING
from ensemble.store.changes.queries import list_losses
from ensemble.store.history import glance_queries
from ensemble.system.users import read_login
from ensemble.work.drop_memo import has_drops
from ensemble.work.wishes import Wish, list_wishes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import ParamSpec, TypeVar

    from ensemble.needs.rules.shapes import ListedClaim, Need, RosterEntry
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot

    _P = ParamSpec("_P")
    _T = TypeVar("_T")

NEEDS_PER_KIND_MAX = 20
CLAIMS_MAX = 200
# The most urgent first.
KINDS = (
    *("blocker", "permission", "question", "overwritten", "dropped", "clash", "unchecked"),
    *("error", "stalled", "capped", "handoff", "overdue", "untaken", "failed", "held", "absent"),
    *("stuck", "unguarded", "uncommitted", "result", "backlog"),
)
_ROWS_MAX = COUNT_MAX + 1
_STALL_KINDS = {stalls.OVERDUE: "overdue", stalls.UNTAKEN: "untaken"}


class UnwordedNeed(Frozen):
    """A need that is not yet put into words, which most looks never ask for."""

    id: str
    kind: str
    word: Callable[[], Need]


def read_survey(project: Project, use: Callable[[Survey], _T]) -> _T:
    """Call `use` with a survey, which is valid only inside that call."""
    elsewhere = None
    if project.store.is_shared:
        from ensemble.sessions.stand_ins import share_live_names

        elsewhere = share_live_names(project)
    wishes = list_wishes(project)
    return project.store.read(lambda snapshot: use(Survey(project, snapshot, elsewhere, wishes)))


def report_claim(claim: Claim) -> ListedClaim:
    return {"seq": claim.seq, "label": claim.area.label, **trim_history(claim.to_entry())}


def _digest(*texts: str) -> str:
    """Shorten paths to something fit for an id."""
    return f"{crc32(ascii(texts).encode()):08x}"


class Survey:
    def __init__(
        self,
        project: Project,
        snapshot: Snapshot,
        elsewhere: set[str] | None,
        wishes: Sequence[Wish] = (),
    ) -> None:
        if not os.path.isdir(project.folder):
            # A view outlives its start, and a ledger that is gone would read as "all clear".
            raise EnsembleError(
                "no_ledger",
                f"{project.folder} no longer exists.",
                hint="Put it back, or start afresh with: ensemble install",
            )
        self.snapshot = snapshot
        self.seconds = project.store.clock()
        self._now = format_time(self.seconds)
        self._config, self._environ = project.config, project.environ
        self.company = Company(snapshot, self.seconds, read_login(project.environ), elsewhere)
        self.roster = list_roster(snapshot, self.company, self.seconds)
        self._workers = Workers(snapshot, self.company, self.seconds, wakes=self._config.wake)
        self.sightings: list[UnwordedNeed] = []
        self._find_mail(self._find_failures())
        self._find_tasks(project)
        self._find_held_up_sessions()
        self._find_stuck_claims()
        self._find_hazards()
        self._find_wishes(wishes)
        if has_drops(project):
            from ensemble.needs.drops import describe_drop
            from ensemble.work.drops import list_needed_drops

            for drop in list_needed_drops(project):
                self._add("dropped", drop.change_id, describe_drop, project, drop)
        self._find_stalls(self._find_absences())
        self.sightings.sort(key=lambda one: KINDS.index(one.kind))

    def describe(self, sighting: UnwordedNeed) -> Need:
        need: Need = {**sighting.word(), "id": sighting.id}
        # A planned task is shown by its goal, which only its event has.
        send = self.snapshot.find_send(need.get("messageId") or "")
        is_planned = send and send.get("task")
        return {**need, "text": make_excerpt(find_subject(send))} if send and is_planned else need

    def describe_first(self) -> list[Need]:
        groups = ([one for one in self.sightings if one.kind == kind] for kind in KINDS)
        return [self.describe(one) for group in groups for one in group[:NEEDS_PER_KIND_MAX]]

    def _add(
        self, kind: str, key: str, word: Callable[_P, Need], *values: _P.args, **named: _P.kwargs
    ) -> None:
        self.sightings.append(UnwordedNeed(f"{kind}:{key}", kind, lambda: word(*values, **named)))

    def _find_mail(self, failed: set[str]) -> None:
        snapshot, people = self.snapshot, self.company.people

        def word(kind: str, message_id: str) -> Need:
            message = require_message(snapshot, message_id)
            if kind == "result":
                return wording.describe_result(message)
            need = wording.describe_request(message)
            if later := glance_queries.list_follow_ups(snapshot, message):
                need["followUps"] = [*map(outline_message, later)]
            return need

        for message_id, kind in glance_queries.list_requests(snapshot, people, _ROWS_MAX):
            self._add(kind, message_id, word, kind, message_id)
        for message_id, parent in glance_queries.list_answers(snapshot, people, _ROWS_MAX):
            if parent not in failed:
                self._add("result", message_id, word, "result", message_id)

    def _find_failures(self) -> set[str]:
        """Give the ids of all the failed handoffs, even those that were dealt with."""
        failures = glance_queries.list_failures(self.snapshot)
        for message in failures:
            if is_unseen_failure(message, self.company.people):
                key = f"{message['messageId']}:{message['doneAt']}"
                self._add("failed", key, wording.describe_failure, message)
        for held, dependency in reversed(self.snapshot.list_stuck_holds(_ROWS_MAX)):
            key = f"{held['messageId']}:{dependency['doneAt']}"
            self._add("held", key, wording.describe_hold, held, dependency)
        return {message["messageId"] for message in failures}

    def _find_tasks(self, project: Project) -> None:
        silence = format_time(self.seconds - self._config.stall_after)
        for kind, task, cause in find_task_needs(
            project, self.snapshot, self.company, silence, _ROWS_MAX
        ):
            key = f"{task['messageId']}:{task['typed']['changedAt']}"
            self._add(kind, key, wording.describe_task, kind, task, cause)

    def _find_held_up_sessions(self) -> None:
        for one in reversed([*self._workers.list_held_up()]):
            since = one.since or one.seen_at
            key = f"{one.agent.key}:{since}"
            if one.state == WAITING:
                self._add("permission", key, wording.describe_prompt, one.agent, since, one.reason)
            elif one.state == FAILED:
                owed = find_work(self.snapshot, one.agent)
                # Once its work has gone to another, nothing waits for this session.
                alarms = [] if owed else self.snapshot.list_alarms(one.agent, _ROWS_MAX)
                if not any(alarm["ts"] >= since for alarm in alarms):
                    facts = self.snapshot, one, self.company.sessions, owed, self.seconds
                    self._add("error", key, describe_stopped_session, *facts)
            else:
                self._add("capped", key, wording.describe_cap, one.agent, since)

    def _find_absences(self) -> list[Name]:
        """Mail for an agent that never showed up is one need, however much there is."""
        absent = []
        for agent in self.roster:
            name = Name(agent["name"])
            if agent["state"] == ABSENT and not self.company.find_stand_in(name):
                latest, count = glance_queries.find_waiting_mail(self.snapshot, name)
                if latest:
                    absent.append(name)
                    # A later note must not hide a handoff, which has to be moved.
                    owed = self.snapshot.list_open(
                        recipient=name, kind="handoff", status="open", limit=1
                    )
                    shown = owed[0] if owed else latest
                    self._add("absent", name.key, wording.describe_absence, shown, count)
        return absent

    def _find_stuck_claims(self) -> None:
        def word(agent: RosterEntry, count: int) -> Need:
            held = glance_queries.list_last_claims(
                self.snapshot, self._now, CLAIMS_MAX, agent["name"]
            )
            return wording.describe_stuck(agent, [*map(report_claim, held)], count)

        for agent in self.roster:
            name = Name(agent["name"])
            if agent["state"] == GONE and (
                count := glance_queries.count_held(self.snapshot, self._now, name)
            ):
                self._add("stuck", name.key, word, agent, count)

    def _find_long_waits(self, deadline: str, circled: set[Name]) -> None:
        """A holder that is gone, held up or in a circle is a need already."""
        shown = {
            Name(one["name"]) for one in self.roster if one["state"] in (GONE, WAITING, FAILED)
        }
        for holder, (waiter, claims) in find_long_waits(self.snapshot, self._now, deadline).items():
            if holder not in shown | circled:
                facts = waiter, claims, [*map(report_claim, claims)], self.seconds
                self._add("stuck", f"{holder.key}:{waiter.since}", describe_long_wait, *facts)

    def _find_wishes(self, wishes: Sequence[Wish]) -> None:
        for wish in wishes:
            # An agent that is still at work may yet get approval.
            if not any(
                one.state in (WORKING, WAITING) for one in self.company.list_live(wish.agent)
            ):
                facts = wish.agent, wish.ts, wish.message
                self._add("uncommitted", f"{wish.agent}:{wish.ts}", wording.describe_wish, *facts)

    def _find_hazards(self) -> None:
        """Find what puts work at risk, whether or not any request is open."""
        for loss in reversed(list_losses(self.snapshot, _ROWS_MAX)):
            self._add("overwritten", f"{loss.change_id}:{loss.victim}", wording.describe_loss, loss)
        for first, second in self.snapshot.list_double_claims(self._now):
            # Renewing a claim moves it in the journal, which must not make a new need.
            holders = sorted(f"{one.agent.key}:{one.area.key}" for one in (first, second))
            facts = first, second, report_claim(second)
            self._add("clash", _digest(*holders), wording.describe_double_claim, *facts)
        for risk in list_risks(self.snapshot.workspace.ledger, self.seconds):
            self._add("unchecked", f"{risk.agent}:{risk.step}", wording.describe_risk, risk)
        for gap in list_unguarded(self.snapshot.workspace, self._environ):
            self._add("unguarded", _digest(gap.folder, *gap.names), wording.describe_gap, gap)

    def _find_stalls(self, absent: list[Name]) -> None:
        def word(stall: stalls.Stall) -> Need:
            message = require_message(self.snapshot, stall.request.message_id)
            return wording.describe_stall(stall, message, self.seconds)

        rows = glance_queries.list_open_rows(self.snapshot, _ROWS_MAX)
        requests = [stalls.OpenRequest(*row) for row in rows]
        deadlines = stalls.Deadlines(
            format_time(self.seconds - self._config.ack_within),
            format_time(self.seconds - self._config.stall_after),
        )
        assignments = self._workers.assign(requests, {*self.company.people, *absent})
        found = stalls.find_stalls(assignments, deadlines)
        self._find_long_waits(deadlines.ack, {Name(x) for one in found for x in one.circle})
        for stall in found:
            request, worker = stall.request, stall.worker
            kind = _STALL_KINDS.get(stall.cause, "stalled")
            # A worker that gets going and stalls again is a new need.
            began = worker.active_at if kind == "stalled" else request.delivered_at
            self._add(kind, f"{request.message_id}:{began}", word, stall)
        if len(rows) == _ROWS_MAX and not self.sightings:
            self._add("backlog", "open", wording.describe_backlog)
