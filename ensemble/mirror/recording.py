"""The mirror on a ledger: judge a team's messages, record the milestones, count the rest."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time
from ensemble.core.names import Name
from ensemble.mirror.counts import count_decisions
from ensemble.mirror.leads import list_handoffs
from ensemble.mirror.rules.entries import Milestone, add_entry, choose_handoff
from ensemble.mirror.rules.history import RESTATED_SECONDS_MAX, History, fingerprint
from ensemble.mirror.rules.kinds import LAST_WORD
from ensemble.mirror.rules.team import DROP, Decision, Judged, Team
from ensemble.mirror.rules.user_rules import Rule, parse_rules
from ensemble.mirror.weights import load_model
from ensemble.store.config import CONFIG_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import Post
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot, StoreDraft

REPEAT_RULE = "repeat:already-recorded"


def load_rules(project: Project) -> tuple[Rule, ...]:
    """A bad rule stops the mirror alone: mail and the guard do not depend on it."""
    try:
        return parse_rules(project.config.mirror_rules)
    except EnsembleError as error:
        if error.code != "bad_mirror_rule":
            raise
        message = f"{os.path.join(project.folder, CONFIG_NAME)}: {error.message}"
        raise EnsembleError(error.code, message, hint=error.hint, value=error.value) from None


class Mirror:
    """Records under the name `agent`, which also takes the handoffs sent to its `aliases`.

    Repeats are looked for in the last `events_max` events, or with 0 in the whole journal.
    """

    def __init__(
        self, project: Project, agent: str, *, aliases: Sequence[str] = (), events_max: int = 0
    ) -> None:
        self._project = project
        self._agent = agent
        self._names = [agent, *aliases]
        self._events_max = events_max
        self._history = History()
        self._generation = ""
        self._seq = 0

    def list_agents(self) -> list[str]:
        agents = self._project.store.read(lambda snapshot: snapshot.list_agents())
        return [one.name for one in agents if not one.retired]

    def make_team(self, lead: str, teammates: Iterable[str] = ()) -> Team:
        rules = load_rules(self._project)
        team = Team(lead, load_model, rules, teammates=teammates, own_names=self._names)
        team.admit_outsiders(self.list_agents())
        return team

    def record(self, judged: Sequence[Judged]) -> list[tuple[Decision, Post | None]]:
        """Write the entries in one transaction. One that is a repeat comes back as dropped."""
        entries = [entry for _, entry in judged if entry]
        if entries and not self._generation:
            # The first look may be long, so it is taken without the lock.
            self._project.store.read(self._catch_up)
        added = (
            self._project.store.write(lambda draft: self._add(draft, entries)) if entries else []
        )
        events = iter(added)
        outcomes: list[tuple[Decision, Post | None]] = []
        for decision, entry in judged:
            event = next(events) if entry else None
            is_repeat = entry and not event
            outcomes.append(
                (Decision(DROP, decision.kind, REPEAT_RULE) if is_repeat else decision, event)
            )
        count_decisions(self._project.folder, [decision for decision, _ in outcomes])
        return outcomes

    def _catch_up(self, snapshot: Snapshot) -> None:
        last = snapshot.find_last_seq()
        if snapshot.generation != self._generation:
            self._history = History()
            self._seq = max(last - self._events_max, 0) if self._events_max else 0
        for seq, event in snapshot.iterate_deeds(self._agent, self._seq):
            self._history.learn(seq, event)
        self._generation, self._seq = snapshot.generation, last

    def _add(self, draft: StoreDraft, entries: Sequence[Milestone]) -> list[Post | None]:
        snapshot = draft.state
        self._catch_up(snapshot)
        # The lead cannot be speaking of a handoff that it has not seen.
        waiting = list_handoffs(snapshot, self._names)
        handoffs = [one for one in waiting if one["readAt"] or one["ackedBy"]]
        starts = snapshot.find_positions(one["messageId"] for one in handoffs)
        sender, recent = draft.spell(self._agent), format_time(draft.now - RESTATED_SECONDS_MAX)
        # The history learns only from the journal, as this draft may yet be thrown away.
        in_draft: set[tuple[str, int]] = set()
        events: list[Post | None] = []
        for entry in entries:
            named = [one for one in handoffs if entry.about in (None, one["messageId"])]
            handoff = choose_handoff(named, entry)
            about = entry.about or (handoff["messageId"] if handoff else "")
            start, mark = starts.get(about, 0), fingerprint(entry.text)
            recipient = Name(entry.recipient or "")
            if (
                ((recipient, mark) in in_draft and entry.kind != LAST_WORD)
                or self._history.holds(entry, mark, about, start)
                or self._history.covers(entry, handoff, start, recent)
            ):
                events.append(None)
            else:
                in_draft.update([("", mark), (recipient, mark)])
                events.append(add_entry(draft, sender, entry, about or None))
        return events
